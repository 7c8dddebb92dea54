// The table of functions.

import { button, byId, element, swatch, withBar } from "./dom.js";
import { formatChange, formatCount, formatPercent, formatPoints, formatWeight, fractionOf }
    from "./format.js";
import { RUN_TITLES } from "./profile.js";

/** @typedef {import("./state.js").State} State */

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(id: number) => number | string} value What it is sorted by.
 * @property {(id: number) => HTMLElement} cell
 * @property {boolean} [isText]
 */

const ROWS_AT_A_TIME = 200;

/**
 * @param {string} title @param {(id: number) => number} value
 * @param {(value: number) => string} format @returns {Column}
 */
function numberColumn(title, value, format) {
    return { title, value, cell: id => element("td", "number", format(value(id))) };
}

/** @param {string} title @param {Float64Array} weights @param {number} total @returns {Column} */
function shareColumn(title, weights, total) {
    /** @param {number} id */
    const value = id => fractionOf(weights[id], total);
    return {
        title,
        value,
        cell: id => withBar(element("td", "number bar", formatPercent(value(id))), value(id)),
    };
}

/**
 * It sorts by size, as the text view does: else the largest gains would be the last of many rows.
 * @param {string} title @param {(id: number) => number} value
 * @param {(value: number) => string} format @param {number[]} significant @returns {Column}
 */
function changeColumn(title, value, format, significant) {
    const marked = new Set(significant);
    return {
        title,
        value: id => Math.abs(value(id)),
        cell: id => {
            if (!marked.has(id))
                return element("td", "number change muted", format(value(id)));
            const cell = element("td", `number change ${value(id) > 0 ? "more" : "less"}`,
                format(value(id)));
            cell.title = "Beyond sampling noise";
            return cell;
        },
    };
}

/** @param {State} state */
function profileColumns({ weights: [{ self, selfSamples, inclusive, total }], unit }) {
    return [
        shareColumn("Self", self, total),
        numberColumn("Self cost", id => self[id], weight => formatWeight(weight, unit)),
        numberColumn("Samples", id => selfSamples[id], formatCount),
        shareColumn("Total", inclusive, total),
    ];
}

/** @param {State} state */
function comparisonColumns({ profile, weights, filter, isFiltered, unit }) {
    const { significant } = profile.events[filter.event];
    if (!significant)
        return [];
    // The verdicts are about whole runs.
    const marks = isFiltered ? { share: [], cost: [] } : significant;
    const costs = weights.map(run => significant.withCallees ? run.inclusive : run.self);
    const shares = weights.map(({ total }, run) => shareColumn(RUN_TITLES[run], costs[run], total));
    const cost = changeColumn("Cost", id => costs[1][id] - costs[0][id],
        change => formatChange(change, size => formatWeight(size, unit)), marks.cost);
    return [
        changeColumn("Points", id => Number(shares[1].value(id)) - Number(shares[0].value(id)),
            formatPoints, marks.share),
        ...shares,
        ...significant.hasCosts ? [cost] : [],
    ];
}

export class FunctionTable {
    /** @param {State} state @param {import("./colours.js").Colours} colours */
    constructor(state, colours) {
        this.state = state;
        this.colours = colours;
        this.sortColumn = 0;
        this.descending = true;
        this.shown = ROWS_AT_A_TIME;
        /** @type {Map<number, HTMLElement>} */
        this.rows = new Map();

        byId("table-more").addEventListener("click", () => {
            this.shown *= 2;
            this.draw();
        });
        state.watch(["filter", "search", "tab", "dark"], () => this.draw());
        state.watch(["selected"], () => this.showSelection());
    }

    /** @returns {Column[]} */
    columns() {
        const { profile } = this.state;
        return [
            ...profile.isComparison ? comparisonColumns(this.state) : profileColumns(this.state),
            {
                title: "Function",
                isText: true,
                value: id => profile.nameOf(id),
                cell: id => element("td", "name mono", profile.nameOf(id)),
            },
            {
                title: "Binary",
                isText: true,
                value: id => profile.binaryOf(id).name,
                cell: id => element("td", "binary muted",
                    swatch(this.colours.ofBinary(profile.functions[id][1])),
                    profile.binaryOf(id).name),
            },
        ];
    }

    /** @param {Column} column @param {number} index */
    heading(column, index) {
        const sort = () => {
            this.descending = index === this.sortColumn ? !this.descending : !column.isText;
            this.sortColumn = index;
            this.draw();
            byId("table-head").querySelectorAll("button")[index].focus();
        };
        const heading =
            element("th", column.isText ? "" : "number", button("", sort, column.title));
        if (index === this.sortColumn)
            heading.setAttribute("aria-sort", this.descending ? "descending" : "ascending");
        return heading;
    }

    /** @param {Column[]} columns @param {number} id */
    row(columns, id) {
        const row = element("tr", "", ...columns.map(column => column.cell(id)));
        const openCode = () => this.state.update({ selected: id, tab: "code" });
        row.title = this.state.profile.nameOf(id);
        row.addEventListener("focus", () => this.state.update({ selected: id }));
        row.addEventListener("dblclick", openCode);
        row.addEventListener("keydown", key => {
            const neighbour =
                { ArrowUp: row.previousElementSibling, ArrowDown: row.nextElementSibling }[key.key];
            if (neighbour instanceof HTMLElement) {
                key.preventDefault();
                neighbour.focus();
            } else if (key.key === "Enter") {
                openCode();
            }
        });
        return row;
    }

    draw() {
        const { profile, tab } = this.state;
        if (tab !== "table")
            return;
        const columns = this.columns();
        const { value } = columns[this.sortColumn];
        const sign = this.descending ? -1 : 1;
        const ids = [...profile.functions.keys()]
            .filter(id => this.state.isListed(id))
            .sort((a, b) => sign * (Number(value(a) > value(b)) - Number(value(a) < value(b))));

        this.rows = new Map(ids.slice(0, this.shown).map(id => [id, this.row(columns, id)]));
        byId("table-head").replaceChildren(
            element("tr", "", ...columns.map((column, index) => this.heading(column, index))));
        byId("table-body").replaceChildren(...this.rows.values());
        byId("table-more").hidden = ids.length <= this.shown;
        byId("table-more").textContent = `Show more of ${formatCount(ids.length)} functions`;
        this.showSelection();
    }

    /** Tab stops at one row only, from which the arrows go on. */
    showSelection() {
        const { selected } = this.state;
        const stop = this.rows.get(selected) || byId("table-body").firstElementChild;
        for (const [id, row] of this.rows) {
            row.classList.toggle("selected", id === selected);
            row.tabIndex = row === stop ? 0 : -1;
        }
    }
}
