// The code of the current function, in one pane for each run.

import { byId, onChoice, onClick, showChoice, showPressed } from "../../base/dom.js";
import { cutName, formatPercent, fractionOf } from "../../base/format.js";
import { explainEmptySelection } from "../absence.js";
import { findHosts } from "./hosts.js";
import { CodePane } from "./pane.js";

const PICKER_ROOM = 80;
const [SMALLEST_SCALE, SCALE_STEP, LARGEST_SCALE] = [0.1, 1.25, 2];

export class CodeView {
    /** @param {import("../../model/state.js").State} state */
    constructor(state) {
        this.state = state;
        this.picker = /** @type {HTMLSelectElement} */ (byId("code-function"));
        /** @type {CodePane[]} */
        this.panes = [];

        this.picker.addEventListener("change", () => state.select(Number(this.picker.value)));
        onChoice("code-mode", mode => state.update({ mode }));
        onClick("unfold", () => state.update({ unfolded: !state.view.unfolded }));
        onClick("fit", () => state.update({ scale: state.view.scale ? 0 : 1 }));
        onClick("shrink", () => this.rescale(1 / SCALE_STEP));
        onClick("enlarge", () => this.rescale(SCALE_STEP));
        onClick("next-hot", () => this.step(1));
        onClick("previous-hot", () => this.step(-1));
        state.watch(["selection", "current", "tab", "mode", "unfolded", "scale", "host"],
            () => this.draw());
        state.watch(["places"], () => this.point());
    }

    /** @param {number} factor */
    rescale(factor) {
        const scale = factor * Math.min(...this.panes.map(pane => pane.scale));
        this.state.update({
            scale: Number(Math.min(LARGEST_SCALE, Math.max(SMALLEST_SCALE, scale)).toFixed(2)),
        }, "scale");
    }

    /** Of the current line among the hot ones, in the pane that has most of them; or -1. */
    rank() {
        const [pane] = [...this.panes].sort((a, b) => b.hotStops.length - a.hotStops.length);
        return pane ? [pane.hotStops.indexOf(pane.currentStop()), pane.hotStops.length] : [-1, 0];
    }

    /** @param {-1 | 1} direction */
    step(direction) {
        const [rank, count] = this.rank();
        const next = rank < 0 ? 0 : (rank + direction + count) % count;
        this.state.update({ places: this.panes.map(pane => pane.placeOf(next)) }, "step");
    }

    point() {
        this.panes.forEach(pane => pane.point());
        const [rank, count] = this.rank();
        byId("hot-rank").textContent = rank < 0 ? "" : `${rank + 1} of ${count}, hottest first`;
    }

    fillPicker() {
        const { profile, selection, current } = this.state;
        /** @param {number} id */
        const selfShare = id => Math.max(
            ...selection.runs.map(({ self, total }) => fractionOf(self.weight[id], total.weight)));
        const ids = new Set([current, ...profile.listings.map(listing => listing.function)]);
        this.picker.replaceChildren(...[...ids].filter(id => id >= 0)
            .sort((a, b) => selfShare(b) - selfShare(a)).map(id => new Option(
                `${formatPercent(selfShare(id))} ${cutName(profile.nameOf(id), PICKER_ROOM)}`,
                String(id))));
        this.picker.value = String(current);
    }

    draw() {
        const { state, state: { profile, selection, current, view } } = this;
        this.panes = [];
        if (view.tab !== "code")
            return;
        this.fillPicker();
        showChoice("code-mode", view.mode);
        byId("unfold").hidden = view.mode === "flow";
        byId("flow-zoom").hidden = view.mode !== "flow";
        showPressed(byId("unfold"), view.unfolded);
        showPressed(byId("fit"), !view.scale);

        if (current < 0) {
            byId("code-panes").replaceChildren(explainEmptySelection(state) || "");
        } else {
            this.panes = profile.runs.map(
                (_, run) => new CodePane(state, run, findHosts(selection, run, current)));
            byId("code-panes").replaceChildren(...this.panes.map(pane => pane.element));
        }
        const fullBar = Math.max(...this.panes.map(pane => pane.weight));
        this.panes.forEach(pane => pane.draw(fullBar));
        this.point();
    }
}
