// A function's code as lines: its instructions among their source, or its source alone.

import { button, element, withBar } from "./dom.js";
import { formatCount, formatFileName, formatPercent } from "./format.js";

/** @typedef {import("./profile.js").Listing} Listing */

/**
 * @typedef {object} Drawing
 * @property {HTMLElement} content
 * @property {HTMLElement[]} stops What has samples, hottest first.
 *
 * @typedef {object} Line
 * @property {number} share Of the function.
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

/** @param {[number, HTMLElement][]} shares */
export function hottestFirst(shares) {
    return shares.filter(([share]) => share).sort((a, b) => b[0] - a[0]).map(([, stop]) => stop);
}

/** @param {string} kind @param {number} share @param {string} place @param {Node | string} text */
export function codeLine(kind, share, place, text) {
    return element("div", `line ${kind} ${heatOf(share)}`,
        withBar(element("span", "number bar", share ? formatPercent(share) : ""), share),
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

    /** @type {[number, HTMLElement][]} */
    const shares = [];
    /** @param {number} from @param {number} to */
    const drawRange = (from, to) => {
        const range = document.createDocumentFragment();
        for (let at = from; at < to; at++) {
            const drawn = lines[at].draw(at === from);
            shares.push([lines[at].share, drawn[drawn.length - 1]]);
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
            pending = end;
        }
        from = kept.indexOf(0, end);
    }
    content.append(drawRange(pending, lines.length));
    return { content, stops: hottestFirst(shares) };
}

/**
 * @param {Listing} listing @param {Float64Array} shares For each instruction.
 * @param {boolean} fold @param {(instruction: number) => void} goTo
 */
export function drawAssembly({ instructions, sources }, shares, fold, goTo) {
    const texts = sources.map(({ lines }) => new Map(lines));
    return drawLines(instructions.map(([address, text, source, line, target], at) => ({
        share: shares[at],
        draw: afterGap => {
            const code = instructionText(text);
            const drawn = codeLine("instruction", shares[at], address,
                target < 0 ? code : button("link", () => goTo(target), code));
            drawn.dataset.instruction = String(at);
            const [, , lastSource, lastLine] = afterGap ? [] : instructions[at - 1];
            if (source < 0 || (source === lastSource && line === lastLine))
                return [drawn];

            const heading = texts[source].get(line);
            const lines = heading ? [codeLine("source", 0, "", heading.trim()), drawn] : [drawn];
            const file = formatFileName(sources[source].path);
            lines[0].append(element("small", "", `${file}:${line}`));
            return lines;
        },
    })), fold);
}

/** @param {Listing} listing @param {Float64Array} shares @param {boolean} fold */
export function drawSource({ instructions, sources }, shares, fold) {
    /** @type {Map<number, number>[]} For each file, each line's share. */
    const files = sources.map(({ lines }) => new Map(lines.map(([line]) => [line, 0])));
    const texts = sources.map(({ lines }) => new Map(lines));
    let unplaced = 0;
    instructions.forEach(([, , source, line], at) => {
        if (source < 0)
            unplaced += shares[at];
        else
            files[source].set(line, (files[source].get(line) || 0) + shares[at]);
    });

    /** @type {Line[]} */
    const lines = files.flatMap((file, source) => [...file].sort((a, b) => a[0] - b[0])
        .map(([line, share], at) => ({
            share,
            draw: afterGap => [
                ...!at || (afterGap && files.length > 1)
                    ? [element("div", "file", sources[source].path)] : [],
                codeLine(at && !file.has(line - 1) ? "after-gap" : "", share, String(line),
                    texts[source].get(line) || ""),
            ],
        })));
    if (unplaced)
        lines.push({ share: unplaced, draw: () => [codeLine("", unplaced, "", "(no line)")] });

    const drawing = drawLines(lines, fold);
    if (!sources.some(source => source.lines.length)) {
        drawing.content.prepend(element("p", "notice", sources.length
            ? "The source files were not found. Export again with --source DIR or --source OLD=NEW."
            : "This code has no line table. Build it with -g; pass that file with --binaries."));
    }
    return drawing;
}
