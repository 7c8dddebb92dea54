// What a table is made of, and the columns that several tables have.

import { element, withBar } from "../../base/dom.js";
import { formatCostChange, formatCount, formatGrowth, formatPercent, formatPoints, formatWeight,
    fractionOf } from "../../base/format.js";
import { RUN_TITLES } from "../../model/profile.js";

/** @typedef {import("../../model/selection.js").Costs} Costs */
/** @typedef {import("../../model/state.js").State} State */

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} style Classes for its cells. "minor" ones give way when room is short.
 * @property {(id: number) => number | string} value What it is sorted by.
 * @property {(id: number) => HTMLElement} cell
 *
 * @typedef {object} Sheet
 * @property {Column[]} columns
 * @property {number[]} ids The rows.
 * @property {number[]} chosen
 * @property {(id: number) => void} [visit] When the keyboard or a click comes to a row.
 * @property {(id: number, how: MouseEvent | KeyboardEvent) => void} open On Enter; and on a click,
 *     which must be a double one if there is `visit`.
 * @property {{key: "changes" | "waits", value: string, options: string[][]}} [choices] Each option
 *     is a value and its label.
 * @property {string} note
 * @property {HTMLElement | null} [absence] Why there are no rows, if the usual reasons are not it.
 */

const UNJUDGED = "No noise marks: to judge a part of several runs, use report diff's filters.";

/**
 * @param {string} title @param {string} style @param {(id: number) => number} value
 * @param {(value: number) => string} format @returns {Column}
 */
export function numberColumn(title, style, value, format) {
    const cell = (/** @type {number} */ id) => element("td", "", format(value(id)));
    return { title, style: `number ${style}`, value, cell };
}

/**
 * @param {string} title @param {string} style @param {(id: number) => string} value
 * @param {(id: number) => import("../../base/dom.js").Content[]} content @returns {Column}
 */
export function textColumn(title, style, value, content = id => [value(id)]) {
    return { title, style, value, cell: id => element("td", "", ...content(id)) };
}

/** @param {string} title @param {Float64Array} weights @param {number} total @returns {Column} */
export function shareColumn(title, weights, total) {
    const column = numberColumn(title, "", id => fractionOf(weights[id], total), formatPercent);
    const cell = (/** @type {number} */ id) =>
        withBar(element("td", "bar", formatPercent(Number(column.value(id)))), weights[id] / total);
    return { ...column, cell };
}

/** @param {State} state @param {string} title @param {Costs} costs */
export function costColumns({ unit }, title, { weight, samples }) {
    return [
        numberColumn(title, "", id => weight[id], sum => formatWeight(sum, unit)),
        numberColumn("Samples", "minor", id => samples[id], formatCount),
    ];
}

/**
 * It sorts by size, as the text view does: else the largest gains would be the last of many rows.
 * @param {string} title @param {(id: number) => number} value
 * @param {(id: number) => string} format @param {Set<number>} marked @returns {Column}
 */
function changeColumn(title, value, format, marked) {
    /** @param {number} id */
    const styleOf = id => marked.has(id) ? (value(id) > 0 ? "more" : "less") : "muted";
    return {
        title,
        style: "number wide",
        value: id => Math.abs(value(id)),
        cell: id => element("td", `change ${styleOf(id)}`, format(id)),
    };
}

/**
 * Makes a sheet that compares the runs.
 * @param {State} state @param {Sheet} sheet With only the columns that name its rows.
 * @param {Costs[]} costs @param {number[]} totals
 * @param {import("../../model/noise.js").Marks | null} verdicts @returns {Sheet}
 */
export function compareRuns({ selection: { event }, unit, view }, sheet, costs, totals, verdicts) {
    const marks = verdicts || { share: new Set(), cost: new Set() };
    const hasCosts = event.significant && event.significant.hasCosts;
    const [before, after] = costs.map(({ weight }) => weight);
    /** @param {number} id */
    const points = id => fractionOf(after[id], totals[1]) - fractionOf(before[id], totals[0]);
    /** @param {number} id */
    const cost = id => after[id] - before[id];
    const ofShare = changeColumn("Points", points, id => formatPoints(points(id)), marks.share);
    const ofCost = [
        changeColumn("Cost", cost, id => formatCostChange(cost(id), unit), marks.cost),
        changeColumn("Change", id => cost(id) && cost(id) / before[id],
            id => formatGrowth(before[id], after[id]), marks.cost),
    ];
    const sign = { slower: 1, faster: -1 }[view.changes];
    return {
        ...sheet,
        columns: [
            { ...ofShare, style: "number" },
            ...costs.map(({ weight }, run) => shareColumn(RUN_TITLES[run], weight, totals[run])),
            ...hasCosts ? ofCost : [],
            ...sheet.columns,
        ],
        ids: sheet.ids.filter(id => !sign || Math.sign((hasCosts ? cost : points)(id)) === sign),
        choices: {
            key: "changes",
            value: view.changes,
            options: [["all", "All"], ["slower", hasCosts ? "Slower" : "Larger share"],
                ["faster", hasCosts ? "Faster" : "Smaller share"]],
        },
        note: `${verdicts ? "* beyond noise." : UNJUDGED} Points are the change in share. ` +
            sheet.note,
    };
}
