// The search, what it found, and what else its text may have meant.

import { button, byId, element, onClick, showPressed } from "../base/dom.js";
import { formatPercent, formatPlural, fractionOf } from "../base/format.js";
import { compilePattern, guessPattern, makeMatcher } from "../model/search.js";
import { taskName } from "../model/tasks.js";
import { showEverythingLink } from "./absence.js";

/** @typedef {import("../model/state.js").State} State */

const MOST_SUGGESTIONS = 2;

/**
 * Binaries, processes and threads are not searched, but selected: those that did something.
 * @param {State} state
 */
function suggestSelections(state) {
    const { profile, view } = state;
    const matches = makeMatcher(view.search, view.pattern);
    /** @param {"processes" | "threads" | "binaries"} key @param {string} kind */
    const suggest = (key, kind, /** @type {string[]} */ names) =>
        [...new Set(names)].filter(name => name && matches(name)).slice(0, MOST_SUGGESTIONS)
            .map(name => button("link", () => state.update({
                ...key === "binaries" ? {} : { processes: [], threads: [] },
                [key]: [...names.keys()].filter(id => names[id] === name),
                search: "",
            }), `Select the ${kind} ${name}`));
    const active = new Set(profile.buckets.thread);
    profile.schedule.ofThread.forEach((_, thread) => active.add(thread));
    const processNames = profile.processes.map(
        process => process.threads.some(id => active.has(id)) ? taskName(process) : "");
    return [
        ...suggest("binaries", "binary",
            profile.binaries.map(({ name, kind }) => kind === "label" ? "" : name)),
        ...suggest("processes", "process", processNames),
        ...suggest("threads", "thread", profile.threads.map((thread, id) =>
            active.has(id) && taskName(thread) !== processNames[thread.process]
                ? taskName(thread) : "")),
    ];
}

/** @param {State} state @param {Uint8Array} matches */
function suggestForNothing(state, matches) {
    const { search, pattern } = state.view;
    if (matches.includes(1) && !state.selection.isEverything)
        return [element("span", "", "Some are outside the selection."), showEverythingLink(state)];
    if (matches.includes(1))
        return [element("span", "", "Some have samples of another event.")];
    if (pattern)
        return [button("link", () => state.update({ pattern: false }), "Search as text")];
    const guess = /[*?^$|\\]/.test(search) && guessPattern(state.profile, search.trim());
    return guess ? [button("link",
        () => state.update({ pattern: true, search: guess }), `Search as the pattern ${guess}`)]
        : [];
}

/** @param {State} state */
function showMatches(state) {
    const { matches, selection, view: { search, pattern } } = state;
    byId("found").hidden = !matches;
    if (!matches)
        return;
    const count = matches.filter((match, id) => match && selection.holds(id)).length;
    const shares = selection.runs.map(({ total }, run) =>
        formatPercent(fractionOf(selection.weighMarked(run, matches), total.weight)));
    const isInvalid = pattern && !compilePattern(search.trim());
    byId("matches").textContent = isInvalid ? "That is not a regular expression."
        : count ? `Found ${formatPlural(count, "function")}: ${shares.join(" → ")}`
            : "No function matches.";
    byId("suggestions").replaceChildren(
        ...count ? [] : suggestForNothing(state, matches), ...suggestSelections(state));
}

/** @param {State} state @param {() => void} leave Gives the keyboard back. */
export function setUpSearch(state, leave) {
    const box = /** @type {HTMLInputElement} */ (byId("search"));
    box.addEventListener("input", () => state.update({ search: box.value }, "search"));
    box.addEventListener("keydown", key => {
        const hottest = key.key === "Enter" ? state.hottest(id => state.isListed(id)) : -1;
        if (hottest >= 0) {
            key.preventDefault();
            state.select(hottest);
            leave();
        }
    });
    onClick("pattern", () => state.update({ pattern: !state.view.pattern }));

    state.watch(["search", "pattern"], () => {
        if (box.value !== state.view.search)
            box.value = state.view.search;
        showPressed(byId("pattern"), state.view.pattern);
    });
    state.watch(["selection", "matches"], () => showMatches(state));
}
