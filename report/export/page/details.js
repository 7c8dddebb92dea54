// The side panel: the selected function, with its callers and callees.

import { button, byId, element, swatch, withBar } from "./dom.js";
import { formatPercent, formatWeight, fractionOf } from "./format.js";
import { RUN_TITLES } from "./profile.js";
import { weighNeighbours } from "./weights.js";

/** @typedef {import("./state.js").State} State */

const MOST_NEIGHBOURS = 100;

/** @param {State} state */
function figures({ profile, weights, selected, unit }) {
    /** @param {string} title @param {"self" | "inclusive"} kind */
    const row = (title, kind) => element("tr", "", element("th", "", title),
        ...weights.map(run => element("td", "number",
            element("b", "", formatPercent(fractionOf(run[kind][selected], run.total))),
            element("small", "", formatWeight(run[kind][selected], unit)))));
    const table = element("table", "figures", row("Self", "self"), row("Total", "inclusive"));
    if (profile.isComparison) {
        table.prepend(element("tr", "", element("th", ""),
            ...RUN_TITLES.map(title => element("th", "number", title))));
    }
    return table;
}

/** @param {State} state @param {string} title @param {-1 | 1} direction */
function neighbours(state, title, direction) {
    const { profile, weights, selected } = state;
    const sums = weights.map(run => weighNeighbours(profile, run, selected, direction));
    /** @param {number} id */
    const weightOf = id => sums.reduce((sum, run) => sum + run[id], 0);
    const whole = weights.reduce((sum, run) => sum + run.inclusive[selected], 0);
    const ids = [...profile.functions.keys()].filter(weightOf)
        .sort((a, b) => weightOf(b) - weightOf(a));

    const items = ids.slice(0, MOST_NEIGHBOURS).map(id => {
        const select = () => {
            state.update({ selected: id });
            byId("details").querySelectorAll("h2")[0].focus();
        };
        const item = button("neighbour bar", select, element("span", "mono", profile.nameOf(id)),
            ...weights.map(({ total }, run) =>
                element("span", "number", formatPercent(fractionOf(sums[run][id], total)))));
        item.title = profile.nameOf(id);
        item.disabled = !profile.isCode(id);
        return withBar(item, weightOf(id) / whole);
    });
    const list = element("section", title.toLowerCase(), element("h3", "", title), ...items);
    if (!ids.length)
        list.append(element("p", "muted", "None"));
    else if (ids.length > items.length)
        list.append(element("p", "muted", `${ids.length - items.length} more`));
    return list;
}

/** @param {State} state @param {import("./colours.js").Colours} colours */
export function showDetails(state, colours) {
    const { profile, selected } = state;
    if (selected < 0) {
        byId("details").replaceChildren(element("p", "muted", "No function is selected."));
        return;
    }
    const heading = element("h2", "mono", profile.nameOf(selected));
    heading.tabIndex = -1;
    const binary = element("p", "muted", swatch(colours.ofBinary(profile.functions[selected][1])),
        profile.binaryOf(selected).path);
    const showCode = button("link", () => state.update({ tab: "code" }), "Show its code");
    showCode.hidden = !profile.listings.some(listing => listing.function === selected);
    byId("details").replaceChildren(heading, binary, figures(state), showCode,
        neighbours(state, "Callers", -1), neighbours(state, "Callees", 1));
}
