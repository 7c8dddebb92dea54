// What the reader has chosen. Views change it through update(), and redraw when it tells them.

import { fractionOf } from "./format.js";
import { weigh } from "./weights.js";

/** @typedef {import("./profile.js").Profile} Profile */

/**
 * @typedef {object} Choices
 * @property {import("./weights.js").Filter} filter
 * @property {string} tab
 * @property {string} search
 * @property {number} selected A function, or -1.
 * @property {boolean} dark
 */

/** @param {Profile} profile @param {string} search */
function findMatches(profile, search) {
    if (!search)
        return null;
    // Both ways, since `operator[]` and `f(int)` are meant as text, and `^sqlite` is not.
    const text = search.toLowerCase();
    let pattern = /$^/;
    try {
        pattern = new RegExp(search, "i");
    } catch (error) {
        if (!(error instanceof SyntaxError))
            throw error;
    }
    return Uint8Array.from(profile.functions,
        ([name]) => Number(name.toLowerCase().includes(text) || pattern.test(name)));
}

export class State {
    /** @param {Profile} profile */
    constructor(profile) {
        this.profile = profile;
        /** @type {Choices["filter"]} */
        this.filter = { event: 0, range: null, threads: null };
        this.weights = weigh(profile, this.filter);
        this.tab = "flame";
        this.search = "";
        /** @type {Uint8Array | null} For each function, whether the search finds it. */
        this.matches = null;
        this.selected = this.hottest();
        this.dark = matchMedia("(prefers-color-scheme: dark)").matches;
        /** @type {{topics: (keyof Choices)[], draw: () => void}[]} */
        this.watchers = [];
    }

    get unit() {
        return this.profile.events[this.filter.event].unit;
    }

    get isFiltered() {
        return Boolean(this.filter.range || this.filter.threads);
    }

    /**
     * Whether it is code that passes the filter and the search.
     * @param {number} id
     */
    isListed(id) {
        return this.profile.isCode(id) && (!this.matches || Boolean(this.matches[id])) &&
            this.weights.some(run => run.inclusive[id]);
    }

    /** Of the functions that the search finds, the hottest, or the one that grew most; or -1. */
    hottest() {
        /** @param {number} id */
        const scoreOf = id => this.weights.reduce(
            (before, { self, total }) => fractionOf(self[id], total) - before, 0);
        let best = -1;
        for (const id of this.profile.functions.keys()) {
            if (this.isListed(id) && (best < 0 || scoreOf(id) > scoreOf(best)))
                best = id;
        }
        return best;
    }

    /**
     * Calls `draw` now, and whenever one of `topics` changes.
     * @param {(keyof Choices)[]} topics @param {() => void} draw
     */
    watch(topics, draw) {
        this.watchers.push({ topics, draw });
        draw();
    }

    /** @param {Partial<Choices>} changes */
    update(changes) {
        Object.assign(this, changes);
        if ("filter" in changes)
            this.weights = weigh(this.profile, this.filter);
        if ("search" in changes)
            this.matches = findMatches(this.profile, this.search);
        for (const { topics, draw } of this.watchers) {
            if (topics.some(topic => topic in changes))
                draw();
        }
    }

    /** @param {Partial<Choices["filter"]>} changes */
    updateFilter(changes) {
        this.update({ filter: { ...this.filter, ...changes } });
    }
}
