// The code of the selected function, in one pane for each run.

import { byId, element, onChoice, showChoice } from "./dom.js";
import { drawFlow } from "./flow.js";
import { formatPercent, fractionOf } from "./format.js";
import { drawAssembly, drawSource } from "./listing.js";
import { RUN_TITLES } from "./profile.js";

/** @typedef {import("./profile.js").Listing} Listing */

/** @param {Element} target */
function point(target) {
    const pane = /** @type {HTMLElement} */ (target.closest(".scroller"));
    pane.querySelectorAll(".current").forEach(old => old.classList.remove("current"));
    target.classList.add("current");
    const [inner, outer] = [target.getBoundingClientRect(), pane.getBoundingClientRect()];
    pane.scrollTop += inner.top + inner.height / 2 - outer.top - outer.height / 2;
    if (target.matches(".block"))
        pane.scrollLeft += inner.left + inner.width / 2 - outer.left - outer.width / 2;
}

export class CodeView {
    /** @param {import("./state.js").State} state */
    constructor(state) {
        this.state = state;
        this.picker = /** @type {HTMLSelectElement} */ (byId("code-function"));
        this.mode = "assembly";
        this.folded = true;
        this.fitted = false;
        this.rank = 0;
        /** @type {HTMLElement[][]} For each pane, what has samples, hottest first. */
        this.stops = [];

        if (state.profile.isComparison)
            byId("code-titles").append(...RUN_TITLES.map(title => element("h2", "", title)));
        this.picker.addEventListener("change",
            () => state.update({ selected: Number(this.picker.value) }));
        onChoice("code-mode", mode => this.change({ mode }));
        byId("unfold").addEventListener("click", () => this.change({ folded: !this.folded }));
        byId("fit").addEventListener("click", () => this.change({ fitted: !this.fitted }));
        byId("next-hot").addEventListener("click", () => this.visit(this.rank + 1));
        byId("previous-hot").addEventListener("click", () => this.visit(this.rank - 1));
        state.watch(["filter", "selected", "tab"], () => this.draw());
    }

    /** @param {{mode?: string, folded?: boolean, fitted?: boolean}} changes */
    change(changes) {
        Object.assign(this, changes);
        this.draw();
    }

    /** @param {number} rank 0 is the hottest. */
    visit(rank) {
        const count = Math.max(...this.stops.map(stops => stops.length));
        this.rank = count ? (rank + count) % count : 0;
        this.stops.forEach(stops => stops[this.rank] && point(stops[this.rank]));
        byId("hot-rank").textContent = count ? `${this.rank + 1} of ${count}, hottest first` : "";
    }

    /** @param {number} run @param {number} instruction */
    goTo(run, instruction) {
        const pane = () => byId("code-panes").children[run];
        const find = () => pane().querySelector(`[data-instruction="${instruction}"]`);
        if (this.mode !== "assembly")
            this.change({ mode: "assembly" });
        if (!find())
            this.change({ folded: false });
        point(/** @type {Element} */ (find()));
        /** @type {HTMLElement} */ (pane()).focus();
    }

    fillPicker() {
        const { profile, weights, selected } = this.state;
        /** @param {number} id */
        const shareOf = id => Math.max(...weights.map(run => fractionOf(run.self[id], run.total)));
        const ids = new Set([selected, ...profile.listings.map(listing => listing.function)]);
        this.picker.replaceChildren(...[...ids].filter(id => id >= 0)
            .sort((a, b) => shareOf(b) - shareOf(a))
            .map(id => new Option(`${formatPercent(shareOf(id))} ${profile.nameOf(id)}`, `${id}`)));
        this.picker.value = String(selected);
    }

    /** @param {HTMLElement} pane @param {Listing} listing */
    drawListing(pane, listing) {
        const weights = this.state.weights[listing.run].ofInstruction
            .subarray(listing.first, listing.first + listing.instructions.length);
        const total = weights.reduce((sum, weight) => sum + weight, 0);
        const shares = weights.map(weight => fractionOf(weight, total));
        /** @param {number} instruction */
        const goTo = instruction => this.goTo(listing.run, instruction);

        const { content, stops } = this.mode === "flow" ? drawFlow(pane, listing, shares, goTo)
            : this.mode === "source" ? drawSource(listing, shares, this.folded)
                : drawAssembly(listing, shares, this.folded, goTo);
        pane.append(content);
        if (this.mode === "flow" && this.fitted) {
            content.style.setProperty("zoom", String(Math.min(1,
                pane.clientWidth / content.offsetWidth, pane.clientHeight / content.offsetHeight)));
        }
        return stops;
    }

    /** @param {number} run */
    whyNoListing(run) {
        const { weights, selected } = this.state;
        if (selected < 0)
            return "No function is selected.";
        if (!weights[run].self[selected])
            return "This function has no samples of its own here.";
        return "Only the hottest functions whose binary was found come with their code.";
    }

    draw() {
        const { profile, selected, tab } = this.state;
        if (tab !== "code")
            return;
        this.fillPicker();
        showChoice("code-mode", this.mode);
        byId("unfold").hidden = this.mode === "flow";
        byId("unfold").ariaPressed = String(!this.folded);
        byId("fit").hidden = this.mode !== "flow";
        byId("fit").ariaPressed = String(this.fitted);

        const panes = profile.runs.map(() => element("div", "scroller"));
        panes.forEach(pane => pane.tabIndex = 0);
        byId("code-panes").replaceChildren(...panes);
        this.stops = panes.map((pane, run) => {
            const listing = profile.listings.find(
                candidate => candidate.run === run && candidate.function === selected);
            if (listing && !listing.problem)
                return this.drawListing(pane, listing);
            const reason = listing ? `No code: ${listing.problem}` : this.whyNoListing(run);
            pane.append(element("p", "notice", reason));
            return [];
        });
        this.visit(0);
    }
}
