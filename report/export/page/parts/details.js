// The side panel: the current function with its callers and callees, or a wait.

import { button, byId, element, nameLabel, swatch, withBar } from "../base/dom.js";
import { formatCount, formatPercent, formatWeight, fractionOf } from "../base/format.js";
import { RUN_TITLES } from "../model/profile.js";
import { describeWait } from "./wait_details.js";

/** @typedef {import("../model/state.js").State} State */

const MOST_NEIGHBOURS = 100;

/** @param {State} state */
function figures({ profile, selection, current, unit }) {
    /** @param {string} title @param {"self" | "inclusive"} kind */
    const row = (title, kind) => element("tr", "", element("th", "", title),
        ...selection.runs.map(({ [kind]: { weight }, total }) => element("td", "number",
            element("b", "", formatPercent(fractionOf(weight[current], total.weight))),
            element("small", "", formatWeight(weight[current], unit)))));
    const table = element("table", "figures", row("Self", "self"), row("Total", "inclusive"));
    if (profile.isComparison) {
        table.prepend(element("tr", "", element("th", ""),
            ...RUN_TITLES.map(title => element("th", "number", title))));
    }
    return table;
}

/**
 * The calls that the reader followed up to the current function. Its callers are then only those
 * that lead down the same way: else all ways would meet in `start_thread`, and part again.
 * @param {State} state
 */
function wayDown({ view, current }) {
    return current === view.selected ? view.via : [];
}

/** @param {State} state @param {number} id @param {-1 | 1} direction */
function follow(state, id, direction) {
    const [via, { view }] = [wayDown(state), state];
    if (direction > 0)
        state.select(id, { via: via[0] === id ? via.slice(1) : [] });
    else if (state.selection.holds(id))
        state.select(id, { via: [state.current, ...via] });
    else // Above the root, only an inverted graph has it.
        state.select(id, { via: [view.root], inverted: true, zoom: [] });
    byId("details").querySelectorAll("h2")[0].focus();
}

/** @param {State} state @param {string} title @param {-1 | 1} direction */
function neighbours(state, title, direction) {
    const { profile, selection, selection: { runs }, current } = state;
    const via = direction < 0 ? wayDown(state) : [];
    const sums = runs.map((_, run) => selection.weighNeighbours(run, [current, ...via], direction));
    /** @param {number} id */
    const weightOf = id => sums.reduce((sum, run) => sum + run[id], 0);
    const whole = runs.reduce((sum, run) => sum + run.inclusive.weight[current], 0);
    const ids = [...profile.functions.keys()].filter(weightOf)
        .sort((a, b) => weightOf(b) - weightOf(a));

    const list = element("section", title.toLowerCase(), element("h3", "", title));
    if (via.length) {
        list.append(element("p", "via muted",
            `On the way to ${profile.nameOf(via[via.length - 1])}. `,
            button("link", () => state.update({ via: [] }), "Show all")));
    }
    list.append(...ids.slice(0, MOST_NEIGHBOURS).map(id => {
        const item = button("neighbour bar", () => follow(state, id, direction),
            nameLabel(profile.nameOf(id)), ...runs.map(({ total }, run) =>
                element("span", "number", formatPercent(fractionOf(sums[run][id], total.weight)))));
        item.title = profile.fullNameOf(id);
        item.disabled = !profile.isCode(id);
        return withBar(item, weightOf(id) / whole);
    }));
    if (!ids.length)
        list.append(element("p", "muted", "None"));
    else if (ids.length > MOST_NEIGHBOURS)
        list.append(element("p", "muted", `${formatCount(ids.length - MOST_NEIGHBOURS)} more`));
    return list;
}

/**
 * By way of the selection, since `navigator.clipboard` is not there on a plain HTTP server.
 * @param {HTMLElement} text @param {MouseEvent} click
 */
function copyText(text, click) {
    /** @type {globalThis.Selection} */ (getSelection()).selectAllChildren(text);
    if (document.execCommand("copy"))
        /** @type {HTMLElement} */ (click.target).textContent = "Copied";
}

/** @param {State} state @param {import("./colours.js").Colours} colours */
function describeFunction(state, colours) {
    const { profile, current } = state;
    if (current < 0)
        return [element("p", "muted", "No function has samples here.")];
    const [name, fullName] = [profile.nameOf(current), profile.fullNameOf(current)];
    const heading = element("h2", "mono", name);
    heading.tabIndex = -1;
    const whole = fullName === name ? heading : element("p", "full-name mono muted", fullName);
    return [
        ...new Set([heading, whole]),
        element("p", "muted", swatch(colours.ofFunction(current)), profile.binaryOf(current).path),
        figures(state),
        element("div", "actions",
            button("link", () => state.rootAt(current, false), "Root here"),
            button("link", () => state.rootAt(current, true), "All callers"),
            button("link", () => state.update({ selected: current, tab: "code" }), "Show its code"),
            button("link", click => copyText(whole, click), "Copy name")),
        neighbours(state, "Callers", -1),
        neighbours(state, "Callees", 1),
    ];
}

/** @param {State} state @param {import("./colours.js").Colours} colours */
export function setUpDetails(state, colours) {
    state.watch(["selection", "current", "via", "wait", "theme"], () => {
        byId("details").replaceChildren(...state.view.wait < 0 ? describeFunction(state, colours)
            : describeWait(state, colours));
        byId("details").scrollTop = 0;
    });
}
