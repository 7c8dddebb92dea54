// Puts the page together. model/ holds the profile and the view; parts/ draw them.

import { byId, hideTooltip, onChoice, onClick, showChoice } from "./base/dom.js";
import { Profile } from "./model/profile.js";
import { State } from "./model/state.js";
import { CodeView } from "./parts/code/code.js";
import { Colours } from "./parts/colours.js";
import { setUpDetails } from "./parts/details.js";
import { FlameGraph } from "./parts/flame.js";
import { focusTab, setUpKeys } from "./parts/keys.js";
import { setUpSearch } from "./parts/search_box.js";
import { setUpSelectionBar } from "./parts/selection_bar.js";
import { showSummary } from "./parts/summary.js";
import { Table } from "./parts/table/table.js";
import { Timeline } from "./parts/timeline/timeline.js";

/** @param {State} state */
function setUpHeader(state) {
    const events = /** @type {HTMLSelectElement} */ (byId("event"));
    events.append(...state.profile.events.map(({ name }) => new Option(name)));
    events.hidden = events.length < 2;
    events.addEventListener("change", () => state.update({ event: events.selectedIndex }));
    state.watch(["event"], () => events.selectedIndex = state.view.event);

    onClick("theme", () => state.update({ theme: state.isDark ? "light" : "dark" }));
    state.watch(["theme"], () => document.documentElement.classList.toggle("dark", state.isDark));
    onClick("help", () => /** @type {HTMLDialogElement} */ (byId("keys")).showModal());
}

/** @param {State} state */
function setUpTabs(state) {
    onChoice("tabs", tab => state.update({ tab, sort: "", reversed: false }));
    state.watch(["tab"], () => {
        showChoice("tabs", state.view.tab, "aria-selected");
        const open = /** @type {Element} */ (byId("tabs").querySelector("[aria-selected='true']"));
        for (const panel of document.querySelectorAll("[role='tabpanel']"))
            panel.toggleAttribute("hidden", panel.id !== open.getAttribute("aria-controls"));
    });
}

function main() {
    const state = new State(new Profile());
    document.body.classList.toggle("compared", state.profile.isComparison);
    // Parts are told of a change in this order: colours before their users, the keys last.
    const colours = new Colours(state);
    state.afterChange(hideTooltip);
    setUpHeader(state);
    showSummary(state.profile);
    setUpSearch(state, focusTab);
    setUpSelectionBar(state);
    setUpTabs(state);
    new Timeline(state);
    new FlameGraph(state, colours);
    new Table(state, colours);
    new CodeView(state);
    setUpDetails(state, colours);
    setUpKeys(state);
}

main();
