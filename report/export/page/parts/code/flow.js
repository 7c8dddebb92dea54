// A function's control flow: its basic blocks, weighted by their samples.

import { element, svgElement } from "../../base/dom.js";
import { formatCount, formatFileName } from "../../base/format.js";
import { layOutGraph, MARGIN } from "./flow_layout.js";
import { codeLine, heatOf, instructionText, shareOf } from "./listing.js";

/** @typedef {import("../../model/profile.js").Block} Block */
/** @typedef {import("../../model/profile.js").Listing} Listing */
/** @typedef {import("./listing.js").Heat} Heat */
/** @typedef {import("./flow_layout.js").Vertex} Vertex */
/** @typedef {{from: number, to: number, isDirect: boolean}} Edge */

/** Of a larger function, only the hottest blocks are drawn. */
const MOST_BLOCKS = 60;
const MOST_BLOCK_LINES = 12;
/** From one block, through those that are left out. */
const MOST_INDIRECT_EDGES = 2;
const PORT_SPACING = 18;
const ARROW_LENGTH = 7;

/** @param {Block} block */
function instructionsOf({ first, count }) {
    return Array.from({ length: count }, (_, at) => first + at);
}

/** @param {number[]} shares For each block. @returns {number[]} In the order of addresses. */
function chooseBlocks(shares) {
    const all = [...shares.keys()];
    if (all.length <= MOST_BLOCKS)
        return all;
    const hottest = all.filter(block => block && shares[block])
        .sort((a, b) => shares[b] - shares[a]).slice(0, MOST_BLOCKS - 1);
    return [0, ...hottest.sort((a, b) => a - b)];
}

/** @param {Block[]} blocks @param {number[]} chosen @returns {Edge[]} Within `chosen`. */
function findEdges(blocks, chosen) {
    const placeOf = new Map(chosen.map((block, place) => [block, place]));
    return chosen.flatMap((start, from) => {
        const edges = [];
        let indirect = 0;
        // A set visits what is added to it on the way, so this searches breadth first.
        const reached = new Set(blocks[start].next);
        for (const block of reached) {
            const to = placeOf.get(block);
            const isDirect = blocks[start].next.includes(block);
            if (to === undefined)
                blocks[block].next.forEach(next => reached.add(next));
            else if (isDirect || indirect++ < MOST_INDIRECT_EDGES)
                edges.push({ from, to, isDirect });
        }
        return edges;
    });
}

/** @param {Listing} listing @param {Block} block @param {Heat} heat */
function drawBlock({ instructions, sources }, block, heat) {
    const { first, count, leaves, guessed } = block;
    const [share, last] = [shareOf(instructionsOf(block), heat), first + count - 1];
    const hottest = instructionsOf(block).sort((a, b) => heat.shares[b] - heat.shares[a]);
    const shown = [...new Set([last, ...hottest])].slice(0, MOST_BLOCK_LINES).sort((a, b) => a - b);

    const [, , source, line] = instructions[hottest[0]];
    const place = source < 0 ? "" : `${formatFileName(sources[source].path)}:${line}`;
    const drawn = element("button", `block mono ${heatOf(share)}`, element("div", "block-title",
        element("span", "", instructions[first][0]), element("small", "", place),
        element("b", "", heat.cell(share).textContent || "")));
    const sourceLine = source >= 0 && sources[source].lines.find(([number]) => number === line);
    if (sourceLine)
        drawn.append(element("div", "line source", element("span", "text", sourceLine[1].trim())));
    shown.forEach((at, index) => {
        const skipped = at - (index ? shown[index - 1] + 1 : first);
        const [, text, , , target] = instructions[at];
        // The edge shows where a branch leads, so `<function+0x1c>` would only take room.
        const code = instructionText(target < 0 ? text : text.replace(/ <.*/, ""));
        drawn.append(codeLine(skipped ? "after-gap" : "", heat, heat.shares[at], "", code));
    });
    const remarks = [
        count > shown.length && `${count - shown.length} more`,
        guessed && "targets guessed",
        leaves && "exit",
    ].filter(Boolean);
    if (remarks.length)
        drawn.append(element("div", "block-exit", remarks.join(" · ")));
    return drawn;
}

/**
 * Edges meet a block side by side, in the order of where they lead.
 * @param {Vertex} vertex @param {Vertex[]} neighbours @param {Vertex} neighbour
 * @param {boolean} isLoop Parts the two edges between blocks that lead to each other.
 */
function portOf(vertex, neighbours, neighbour, isLoop) {
    const sorted = [...neighbours].sort((a, b) => a.x - b.x);
    const index = isLoop ? sorted.lastIndexOf(neighbour) : sorted.indexOf(neighbour);
    const spacing = Math.min(PORT_SPACING, vertex.width / sorted.length);
    return vertex.x + (index - (sorted.length - 1) / 2) * spacing;
}

/** @param {import("./flow_layout.js").Route} route @param {number} height Of its upper block. */
function pathOf({ vertices, isLoop }, height) {
    const [top] = vertices;
    if (vertices.length === 1) {
        const [side, reach] = [top.x + top.width / 2, 0.8 * MARGIN];
        return `M${side},${top.y + 10} c${reach},0 ${reach},${height - 20} 0,${height - 20}`;
    }
    let path = `M${portOf(top, top.below, vertices[1], isLoop)},${top.y + height}`;
    for (let at = 1; at < vertices.length; at++) {
        const [upper, lower] = [vertices[at - 1], vertices[at]];
        const fromX = portOf(upper, upper.below, lower, isLoop);
        const toX = portOf(lower, lower.above, upper, isLoop);
        const [fromY, toY] = [upper.y + upper.height + ARROW_LENGTH, lower.y - ARROW_LENGTH];
        const middle = (fromY + toY) / 2;
        path += ` V${fromY} C${fromX},${middle} ${toX},${middle} ${toX},${toY} V${lower.y}`;
    }
    return path;
}

/**
 * @param {HTMLElement} parent Blocks are measured, so they need to be in the document.
 * @param {Listing} listing @param {Heat} heat
 * @param {(instruction: number) => void} goTo @returns {import("./listing.js").Drawing}
 */
export function drawFlow(parent, listing, heat, goTo) {
    const { blocks } = listing;
    if (!blocks.length)
        return { content: element("div", ""), stops: [], remark: "It has no basic blocks." };
    const blockShares = blocks.map(block => shareOf(instructionsOf(block), heat));
    const chosen = chooseBlocks(blockShares);
    const drawn = chosen.map(block => drawBlock(listing, blocks[block], heat));
    const content = parent.appendChild(element("div", "flow", ...drawn));

    const sizes = drawn.map(block => ({ width: block.offsetWidth, height: block.offsetHeight }));
    const edges = findEdges(blocks, chosen);
    const { nodes, routes, width, height } =
        layOutGraph(sizes, edges.map(edge => [edge.from, edge.to]));
    nodes.forEach(({ x, y }, place) => {
        drawn[place].style.left = `${x - sizes[place].width / 2}px`;
        drawn[place].style.top = `${y}px`;
        drawn[place].addEventListener("click", () => goTo(blocks[chosen[place]].first));
    });

    const lines = svgElement("svg", { width, height });
    lines.append(...routes.map((route, edge) => svgElement("path", {
        d: pathOf(route, sizes[nodes.indexOf(route.vertices[0])].height),
        class: `${route.isLoop ? "loop" : "forward"} ${edges[edge].isDirect ? "" : "indirect"}`,
    })));
    content.prepend(lines);
    Object.assign(content.style, { width: `${width}px`, height: `${height}px` });
    const stops = chosen.map((block, place) => ({
        instructions: instructionsOf(blocks[block]),
        share: blockShares[block],
        show: () => drawn[place],
    }));
    const remark = chosen.length === blocks.length ? ""
        : `The entry and the ${chosen.length - 1} hottest of ${formatCount(blocks.length)} ` +
            "blocks. Dashed edges pass through the others.";
    return { content, stops, remark };
}
