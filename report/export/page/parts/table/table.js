// The tabs that are tables. Each has a function that makes its sheet; this draws and sorts it.

import { button, byId, element, onClick, showPressed } from "../../base/dom.js";
import { formatCount } from "../../base/format.js";
import { absence, explainEmptySelection } from "../absence.js";
import { binarySheet, functionSheet, processSheet, threadSheet } from "./costs.js";
import { waitSheet } from "./waits.js";

/** @typedef {import("../colours.js").Colours} Colours */
/** @typedef {import("./sheet.js").Column} Column */
/** @typedef {import("./sheet.js").Sheet} Sheet */
/** @typedef {import("../../model/state.js").State} State */

const ROWS_AT_A_TIME = 200;

/** @type {Record<string, (state: State, colours: Colours) => Sheet>} */
const SHEETS = {
    functions: functionSheet,
    binaries: binarySheet,
    processes: processSheet,
    threads: threadSheet,
    waits: waitSheet,
};

/** @param {Column} column @param {boolean} reversed Numbers fall and text rises, unless so. */
function isDescending(column, reversed) {
    return column.style.includes("number") !== reversed;
}

export class Table {
    /** @param {State} state @param {Colours} colours */
    constructor(state, colours) {
        this.state = state;
        this.colours = colours;
        this.shown = ROWS_AT_A_TIME;
        /** @type {Map<number, HTMLElement>} */
        this.rows = new Map();

        onClick("table-more", () => {
            this.shown *= 2;
            this.draw();
        });
        state.watch(["selection", "matches", "tab", "theme", "changes", "waits"],
            () => this.show());
        state.watch(["sort", "reversed"], () => {
            this.draw();
            byId("table-scroller").scrollTop = 0;
        });
        state.watch(["current", "wait"], () => this.follow());
        this.reveal();
    }

    /** The row that the side panel is about, or -1. */
    get current() {
        const { current, view: { tab, wait } } = this.state;
        return tab === "functions" ? current : tab === "waits" ? wait : -1;
    }

    /** @param {Column} column @param {boolean} isSorted */
    heading(column, isSorted) {
        const { reversed } = this.state.view;
        const sort = () => {
            this.state.update({ sort: column.title, reversed: isSorted && !reversed });
            /** @type {HTMLElement} */ (document.querySelector("[aria-sort] button")).focus();
        };
        const heading = element("th", column.style, button("", sort, column.title));
        const order = isDescending(column, reversed) ? "descending" : "ascending";
        if (isSorted)
            heading.setAttribute("aria-sort", order);
        return heading;
    }

    /** @param {Sheet} sheet @param {number} id */
    row({ columns, chosen, visit, open }, id) {
        const row = element("tr", chosen.includes(id) ? "selected" : "", ...columns.map(column => {
            const cell = column.cell(id);
            cell.className += ` ${column.style}`;
            return cell;
        }));
        /** @param {MouseEvent | KeyboardEvent} how */
        const openRow = how => {
            open(id, how);
            (this.rows.get(id) || row).focus();
        };
        row.tabIndex = -1;
        row.addEventListener("click", click => visit ? visit(id) : openRow(click));
        row.addEventListener("dblclick", click => visit && openRow(click));
        row.addEventListener("keydown", key => {
            const step = { ArrowUp: -1, ArrowDown: 1 }[key.key];
            const ids = [...this.rows.keys()];
            const next = step && this.rows.get(ids[ids.indexOf(id) + step]);
            if (next) {
                key.preventDefault();
                next.focus();
                if (visit)
                    visit(ids[ids.indexOf(id) + step]);
            } else if (key.key === "Enter") {
                openRow(key);
            }
        });
        return row;
    }

    /** @param {Sheet} sheet */
    drawToolbar({ choices, note }) {
        const { state } = this;
        byId("table-choices").replaceChildren(...!choices ? [] : choices.options.map(
            ([value, label]) => {
                const option = button("", () => state.update({ [choices.key]: value }), label);
                showPressed(option, choices.value === value);
                return option;
            }));
        byId("table-note").textContent = note;
        /** @type {HTMLElement} */ (byId("table-note").parentElement).hidden = !choices && !note;
    }

    draw() {
        const { state, state: { view } } = this;
        this.rows.clear();
        if (!(view.tab in SHEETS))
            return;
        const sheet = SHEETS[view.tab](state, this.colours);
        const sorter = sheet.columns.find(({ title }) => title === view.sort) || sheet.columns[0];
        const sign = isDescending(sorter, view.reversed) ? -1 : 1;
        const ids = sheet.ids.map(id => ({ id, value: sorter.value(id) }))
            .sort((a, b) => sign * (Number(a.value > b.value) - Number(a.value < b.value)))
            .map(({ id }) => id);
        // A chosen row is there however far down it is.
        this.rows = new Map(ids.filter((id, at) => at < this.shown || sheet.chosen.includes(id))
            .map(id => [id, this.row(sheet, id)]));

        this.drawToolbar(sheet);
        byId("table-head").replaceChildren(element("tr", "",
            ...sheet.columns.map(column => this.heading(column, column === sorter))));
        byId("table-body").replaceChildren(...this.rows.values());
        byId("table-absence").replaceChildren(ids.length ? "" : sheet.absence ||
            explainEmptySelection(state) || absence("No row passes the search and the choices."));
        byId("table-more").hidden = ids.length <= this.shown;
        byId("table-more").textContent = `Show more of ${formatCount(ids.length)} rows`;
        this.placeTabStop();
    }

    /** Tab stops at one row only, from which the arrows go on. */
    placeTabStop() {
        const stop = byId("table-body").querySelector(".selected") ||
            byId("table-body").firstElementChild;
        this.rows.forEach(row => row.tabIndex = row === stop ? 0 : -1);
    }

    reveal() {
        const [row, scroller] = [this.rows.get(this.current), byId("table-scroller")];
        if (row) {
            const highest = row.offsetTop - byId("table-head").offsetHeight;
            const lowest = row.offsetTop + row.offsetHeight - scroller.clientHeight;
            scroller.scrollTop = Math.max(lowest, Math.min(highest, scroller.scrollTop));
        }
    }

    show() {
        this.draw();
        this.reveal();
    }

    follow() {
        if (!["functions", "waits"].includes(this.state.view.tab))
            return;
        if (!this.rows.has(this.current))
            this.draw();
        this.rows.forEach((row, id) => row.classList.toggle("selected", id === this.current));
        this.placeTabStop();
        this.reveal();
    }
}
