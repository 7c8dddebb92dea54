// What the flame graph's colours mean.

import { button, element, showPressed, swatch } from "../base/dom.js";
import { formatCount } from "../base/format.js";
import { STRONGEST_CHANGE } from "./colours.js";

/** @typedef {import("../model/state.js").State} State */
/** @typedef {import("./colours.js").Colours} Colours */

/**
 * One entry for each colour that the boxes have, the most used first.
 * @param {State} state @param {Colours} colours
 * @param {{node: {id: number}, width: number}[]} boxes
 */
export function binaryLegend(state, colours, boxes) {
    const { profile, view } = state;
    const room = profile.binaries.map(() => 0);
    for (const { node, width } of boxes.filter(box => profile.isCode(box.node.id)))
        room[profile.functions[node.id][1]] += width;
    const shown = [...room.keys()].filter(id => room[id]).sort((a, b) => room[b] - room[a]);
    const coloured = shown.filter(id => colours.ofBinary(id) !== colours.ofOthers);

    const entries = coloured.map(id => {
        const entry = button("entry", click => state.choose("binaries", id, click),
            swatch(colours.ofBinary(id)), profile.binaries[id].name);
        entry.title = `Select the samples in ${profile.binaries[id].path}`;
        showPressed(entry, view.binaries.includes(id));
        return entry;
    });
    if (coloured.length < shown.length) {
        entries.push(button("entry", () => state.update({ tab: "binaries" }),
            swatch(colours.ofOthers), `${formatCount(shown.length - coloured.length)} more`));
    }
    return entries;
}

/** @param {State} state @param {Colours} colours */
export function changeLegend({ view }, colours) {
    const unit = view.measure === "share" ? " points" : "% of the total before";
    return [element("span", "scale", `−${100 * STRONGEST_CHANGE} `,
        ...[-1, -0.3, 0, 0.3, 1].map(part => swatch(colours.ofChange(part * STRONGEST_CHANGE))),
        ` +${100 * STRONGEST_CHANGE}${unit}`)];
}
