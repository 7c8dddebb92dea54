// Puts the page together, and handles what belongs to no one view: the header, tabs and keys.

import { CodeView } from "./code.js";
import { Colours } from "./colours.js";
import { showDetails } from "./details.js";
import { byId, onChoice, showChoice } from "./dom.js";
import { FlameGraph } from "./flame.js";
import { formatPercent, formatPlural, formatWeight, fractionOf } from "./format.js";
import { Profile } from "./profile.js";
import { State } from "./state.js";
import { showSummary } from "./summary.js";
import { FunctionTable } from "./table.js";
import { Timeline } from "./timeline.js";
import { weighMatches } from "./weights.js";

/** Each tab, and the part of it that takes the keyboard. */
const TABS = {
    flame: "#flame-scroller",
    table: "#table-body [tabindex='0']",
    code: "#code-panes .scroller",
};

const searchBox = /** @type {HTMLInputElement} */ (byId("search"));

/** @param {State} state */
function focusTab({ tab }) {
    const target = document.querySelector(TABS[/** @type {keyof typeof TABS} */ (tab)]);
    if (target instanceof HTMLElement)
        target.focus({ preventScroll: tab !== "table" });
}

/** @param {State} state */
function describeSelection({ weights, filter: { range } }) {
    const samples = weights.reduce((sum, run) => sum + run.samples, 0);
    const times = range && range.map(time => formatWeight(time, "ns")).join(" to ");
    return formatPlural(samples, "sample") + (times ? `, from ${times}` : "");
}

/** @param {State} state */
function describeMatches({ profile, weights, matches }) {
    if (!matches)
        return "";
    const found = matches.filter((match, id) => match && weights.some(run => run.inclusive[id]));
    const shares = weights.map(
        run => formatPercent(fractionOf(weighMatches(profile, run, matches), run.total)));
    return `Found ${formatPlural(found.length, "function")}: ${shares.join(" → ")}`;
}

/** @param {State} state */
function setUpHeader(state) {
    const events = /** @type {HTMLSelectElement} */ (byId("event"));
    events.append(...state.profile.events.map(({ name }) => new Option(name)));
    events.hidden = events.length < 2;
    events.addEventListener("change",
        () => state.updateFilter({ event: events.selectedIndex, threads: null }));

    searchBox.addEventListener("input", () => state.update({ search: searchBox.value }));
    searchBox.addEventListener("keydown", ({ key }) => {
        if (key === "Enter" && state.hottest() >= 0) {
            state.update({ selected: state.hottest() });
            focusTab(state);
        }
    });
    byId("theme").addEventListener("click", () => state.update({ dark: !state.dark }));
    byId("help").addEventListener("click",
        () => /** @type {HTMLDialogElement} */ (byId("keys")).showModal());
    onChoice("tabs", tab => state.update({ tab }));

    state.watch(["dark"], () => document.documentElement.classList.toggle("dark", state.dark));
    state.watch(["filter"], () => byId("selection").textContent = describeSelection(state));
    state.watch(["filter", "search"], () => byId("matches").textContent = describeMatches(state));
    state.watch(["tab"], () => {
        showChoice("tabs", state.tab, "aria-selected");
        for (const tab of Object.keys(TABS))
            byId(tab).hidden = tab !== state.tab;
    });
}

/**
 * Escape undoes one thing at a time.
 * @param {State} state @param {FlameGraph} flame
 */
function stepBack(state, flame) {
    if (state.search || document.activeElement === searchBox) {
        state.update({ search: searchBox.value = "" });
        focusTab(state);
    } else if (state.tab === "flame" && flame.zoomed.parent) {
        flame.zoomTo(flame.tree.root);
    } else {
        state.updateFilter({ range: null, threads: null });
    }
}

/** @param {State} state @param {FlameGraph} flame */
function setUpKeys(state, flame) {
    /** @type {Record<string, () => void>} */
    const actions = {
        "/": () => {
            searchBox.focus();
            searchBox.select();
        },
        "?": () => byId("help").click(),
        "t": () => byId("theme").click(),
        "i": () => state.tab === "flame" && byId("invert").click(),
        "n": () => state.tab === "code" && byId("next-hot").click(),
        "p": () => state.tab === "code" && byId("previous-hot").click(),
        "Escape": () => stepBack(state, flame),
    };
    Object.keys(TABS).forEach((tab, index) => actions[index + 1] = () => {
        state.update({ tab });
        focusTab(state);
    });
    // A row that opens its code is then hidden, which would leave the keyboard nowhere.
    state.watch(["tab"], () => {
        if (state.tab === "code" && !byId("tabs").contains(document.activeElement))
            focusTab(state);
    });
    addEventListener("keydown", key => {
        const isTyping = key.target === searchBox && key.key !== "Escape";
        const isChord = key.ctrlKey || key.metaKey || key.altKey;
        if (key.key in actions && !isTyping && !isChord && !byId("keys").hasAttribute("open")) {
            key.preventDefault();
            actions[key.key]();
        }
    });
}

function main() {
    const state = new State(new Profile());
    const colours = new Colours(state);
    document.body.classList.toggle("compared", state.profile.isComparison);
    setUpHeader(state);
    showSummary(state.profile);
    new Timeline(state);
    new FunctionTable(state, colours);
    new CodeView(state);
    state.watch(["filter", "selected", "dark"], () => showDetails(state, colours));
    setUpKeys(state, new FlameGraph(state, colours));
}

main();
