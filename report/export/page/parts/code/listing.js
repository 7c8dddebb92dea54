// A function's code as lines: its instructions among their source, or its source alone.

import { button, element } from "../../base/dom.js";
import { formatCount, formatFileName, formatPercent, formatPlural } from "../../base/format.js";

/** @typedef {import("../../model/profile.js").Listing} Listing */

/**
 * @typedef {object} Heat How the samples lie in a listing.
 * @property {Float64Array} shares For each instruction, of the function.
 * @property {(share: number) => HTMLElement} cell Shows a share; in a comparison, as a cost.
 *
 * @typedef {object} Stop A line or a block.
 * @property {number[]} instructions
 * @property {number} share
 * @property {() => Element} show Unfolds it if need be.
 *
 * @typedef {object} Drawing
 * @property {HTMLElement} content
 * @property {Stop[]} stops
 * @property {string} [remark] What the reader must know of it.
 *
 * @typedef {object} Line
 * @property {number[]} instructions
 * @property {number} share
 * @property {(afterGap: boolean) => HTMLElement[]} draw The last element is the line itself.
 */

/** Lines kept on each side of one that has samples. */
const CONTEXT = 3;
const SHORTEST_FOLD = 5;
/** As in LNT, colour starts at 1% of the function and is strongest from 10%. */
const WARM_SHARE = 0.01;
const HOT_SHARE = 0.1;

/** @param {number} share */
export function heatOf(share) {
    return share >= HOT_SHARE ? "hot" : share >= WARM_SHARE ? "warm" : share ? "mild" : "";
}

/**
 * @param {string} kind @param {Heat} heat @param {number} share @param {string} place
 * @param {Node | string} text
 */
export function codeLine(kind, heat, share, place, text) {
    return element("div", `line ${kind} ${heatOf(share)}`, heat.cell(share),
        element("span", "place", place), element("span", "text", text));
}

/**
 * With its operands in a column.
 * @param {string} text
 */
export function instructionText(text) {
    return text.replace(/^(\S+) +/, (_, mnemonic) => `${mnemonic.padEnd(7)} `);
}

/** @param {Line[]} lines @param {boolean} fold @returns {Drawing} */
function drawLines(lines, fold) {
    const kept = new Uint8Array(lines.length).fill(Number(!fold));
    lines.forEach(({ share }, at) => {
        if (share)
            kept.fill(1, Math.max(0, at - CONTEXT), at + CONTEXT + 1);
    });

    /** @type {HTMLElement[]} */
    const elements = [];
    /** @type {HTMLElement[]} For each line that is not drawn yet, its fold. */
    const folds = new Array(lines.length);
    /** @param {number} from @param {number} to */
    const drawRange = (from, to) => {
        const range = document.createDocumentFragment();
        for (let at = from; at < to; at++) {
            const drawn = lines[at].draw(at === from);
            elements[at] = drawn[drawn.length - 1];
            range.append(...drawn);
        }
        return range;
    };

    const content = element("div", "listing mono");
    let pending = 0;
    for (let from = kept.indexOf(0); from >= 0;) {
        const [start, end] = [from, kept.includes(1, from) ? kept.indexOf(1, from) : lines.length];
        if (end - start >= SHORTEST_FOLD) {
            const folded = button("fold", () => {
                /** @type {HTMLElement} */ (content.parentElement).focus();
                folded.replaceWith(drawRange(start, end));
            }, `${formatCount(end - start)} lines without samples`);
            content.append(drawRange(pending, start), folded);
            folds.fill(folded, start, end);
            pending = end;
        }
        from = kept.indexOf(0, end);
    }
    content.append(drawRange(pending, lines.length));
    /** @param {number} at */
    const show = at => {
        if (!elements[at])
            folds[at].click();
        return elements[at];
    };
    return { content, stops: lines.map((line, at) => ({ ...line, show: () => show(at) })) };
}

/**
 * @param {Listing} listing @param {Heat} heat @param {boolean} fold
 * @param {(instruction: number) => void} goTo
 */
export function drawAssembly({ instructions, sources }, heat, fold, goTo) {
    const texts = sources.map(({ lines }) => new Map(lines));
    return drawLines(instructions.map(([address, text, source, line, target], at) => ({
        instructions: [at],
        share: heat.shares[at],
        draw: afterGap => {
            const code = instructionText(text);
            const drawn = codeLine("instruction", heat, heat.shares[at], address,
                target < 0 ? code : button("link", () => goTo(target), code));
            const [, , lastSource, lastLine] = afterGap ? [] : instructions[at - 1];
            if (source < 0 || (source === lastSource && line === lastLine))
                return [drawn];

            const heading = texts[source].get(line);
            const lines = heading ? [codeLine("source", heat, 0, "", heading.trim()), drawn]
                : [drawn];
            const file = formatFileName(sources[source].path);
            lines[0].append(element("small", "", `${file}:${line}`));
            return lines;
        },
    })), fold);
}

/** @param {number[]} instructions @param {Heat} heat */
export function shareOf(instructions, { shares }) {
    return instructions.reduce((sum, at) => sum + shares[at], 0);
}

/**
 * What keeps hot instructions from having their source shown, or "".
 * @param {Listing} listing @param {Heat} heat
 */
export function explainMissingSource({ instructions, sources }, heat) {
    if (!sources.length)
        return "This code has no line table. Build it with -g, and pass that file with --binaries.";
    const lacking = [...instructions.keys()].filter(at => {
        const source = sources[instructions[at][2]];
        return heat.shares[at] && source && !source.lines.length;
    }).sort((a, b) => heat.shares[b] - heat.shares[a]);
    const paths = [...new Set(lacking.map(at => sources[instructions[at][2]].path))];
    const others = paths.length > 1 ? ` and ${formatPlural(paths.length - 1, "more file")}` : "";
    return paths.length ? `No source was found for ${formatPercent(shareOf(lacking, heat))} of ` +
        `this code: ${paths[0]}${others}. Export again with --source DIR or --source OLD=NEW.` : "";
}

/** @param {Listing} listing @param {Heat} heat @param {boolean} fold */
export function drawSource({ instructions, sources }, heat, fold) {
    /** @type {Map<number, number[]>[]} For each file, each line's instructions. */
    const files = sources.map(({ lines }) => new Map(lines.map(([line]) => [line, []])));
    const texts = sources.map(({ lines }) => new Map(lines));
    /** @type {number[]} */
    const unplaced = [];
    instructions.forEach(([, , source, line], at) => {
        const members = source < 0 ? unplaced : files[source].get(line) || [];
        members.push(at);
        if (source >= 0)
            files[source].set(line, members);
    });

    /**
     * @param {number[]} members @param {(share: number, afterGap: boolean) => HTMLElement[]} draw
     * @returns {Line}
     */
    const lineOf = (members, draw) => {
        const share = shareOf(members, heat);
        return { instructions: members, share, draw: afterGap => draw(share, afterGap) };
    };
    const lines = files.flatMap((file, source) => [...file].sort((a, b) => a[0] - b[0])
        .map(([line, members], at) => lineOf(members, (share, afterGap) => [
            ...!at || (afterGap && files.length > 1)
                ? [element("div", "file", sources[source].path)] : [],
            codeLine(at && !file.has(line - 1) ? "after-gap" : "", heat, share, String(line),
                texts[source].get(line) || ""),
        ])));
    if (unplaced.length)
        lines.push(lineOf(unplaced, share => [codeLine("", heat, share, "", "(no line)")]));
    return drawLines(lines, fold);
}
