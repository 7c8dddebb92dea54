// The view, what follows from it, and the browser's history of it. Parts keep no choices of their
// own: they call update(), and redraw when told. So Back, a reload and a link restore everything.

import { fractionOf } from "../base/format.js";
import { Address } from "./address.js";
import { findFunctions } from "./search.js";
import { Selection } from "./selection.js";

/** @typedef {import("./address.js").View} View */
/** @typedef {keyof View | "selection" | "matches" | "current" | "ignored"} Topic */

/** @type {Partial<View>} */
const EVERYTHING = { processes: [], threads: [], binaries: [], range: null, root: -1 };

export class State {
    /** @param {import("./profile.js").Profile} profile */
    constructor(profile) {
        this.profile = profile;
        this.address = new Address(profile);
        const { view, ignored } = this.address.read(location.hash);
        /** @type {Readonly<View>} */
        this.view = view;
        /** What the address asked for, but this profile does not have. */
        this.ignored = ignored;
        this.selection = new Selection(profile, view);
        /** For each function, whether the search finds it. Null without a search. */
        this.matches = findFunctions(profile, view.search, view.pattern);
        /** The function that the side panel and the code show, or -1. */
        this.current = this.findCurrent();
        /** @type {{topics: Topic[] | null, draw: () => void}[]} */
        this.watchers = [];

        this.gesture = "";
        this.keyRepeats = false;
        addEventListener("keydown", key => this.keyRepeats = key.repeat, true);
        addEventListener("keyup", () => {
            if (this.keyRepeats)
                history.replaceState(null, "", this.address.write(this.view));
            this.keyRepeats = false;
        }, true);
        addEventListener("popstate", () => {
            this.gesture = "";
            const { view, ignored } = this.address.read(location.hash);
            this.show(view, ignored);
        });
    }

    get unit() {
        return this.selection.event.unit;
    }

    get isDark() {
        const { theme } = this.view;
        return theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    }

    /**
     * Whether it is code that is in the selection and passes the search.
     * @param {number} id
     */
    isListed(id) {
        return this.profile.isCode(id) && (!this.matches || Boolean(this.matches[id])) &&
            this.selection.holds(id);
    }

    /**
     * The hottest function, or the one that grew most; or -1.
     * @param {(id: number) => boolean} passes
     */
    hottest(passes) {
        /** @param {number} id */
        const scoreOf = id => this.selection.runs.reduce(
            (before, { self, total }) => fractionOf(self.weight[id], total.weight) - before, 0);
        let best = -1;
        for (const id of this.profile.functions.keys()) {
            if (passes(id) && (best < 0 || scoreOf(id) > scoreOf(best)))
                best = id;
        }
        return best;
    }

    /** A function that has left the selection gives way, unless its code is being read. */
    findCurrent() {
        const { view: { selected, tab }, selection, profile } = this;
        return profile.isCode(selected) && (selection.holds(selected) || tab === "code") ? selected
            : this.hottest(id => profile.isCode(id) && selection.holds(id));
    }

    /**
     * Calls `draw` now, and whenever one of `topics` changes.
     * @param {Topic[]} topics @param {() => void} draw
     */
    watch(topics, draw) {
        this.watchers.push({ topics, draw });
        draw();
    }

    /** @param {() => void} tidy Called after any change. */
    afterChange(tidy) {
        this.watchers.push({ topics: null, draw: tidy });
    }

    /**
     * @param {Partial<View>} changes
     * @param {string} gesture Updates in a row that give the same one are a single step of Back.
     */
    update(changes, gesture = "") {
        const view = { ...this.view, ...changes };
        if (!this.address.differences(this.view, view).length)
            return;
        // Browsers refuse to change the history as often as a key repeats.
        if (!this.keyRepeats) {
            const goesOn = gesture && gesture === this.gesture;
            history[goesOn ? "replaceState" : "pushState"](null, "", this.address.write(view));
        }
        this.gesture = gesture;
        this.show(view, []);
    }

    /** @param {number} selected @param {Partial<View>} changes @param {string} gesture */
    select(selected, changes = {}, gesture = "") {
        this.update({ selected, via: [], host: -1, places: [], wait: -1, ...changes }, gesture);
    }

    showEverything() {
        this.update({ ...EVERYTHING, zoom: [], extent: null });
    }

    /** @param {number} root @param {boolean} inverted */
    rootAt(root, inverted) {
        this.select(root, { root, inverted, zoom: [], tab: "flame" });
    }

    /**
     * A click chooses one alone, or clears the choice if that was it. With Ctrl, Shift or Command
     * it adds one or takes it away.
     * @param {"processes" | "threads" | "binaries"} kind @param {number} id
     * @param {MouseEvent | KeyboardEvent} [click]
     */
    choose(kind, id, click) {
        const chosen = this.view[kind];
        const others = chosen.filter(other => other !== id);
        if (click && (click.ctrlKey || click.shiftKey || click.metaKey)) {
            this.update({ [kind]: others.length < chosen.length ? others : [...others, id] });
        } else {
            const rivals = kind === "binaries" ? {} : { processes: [], threads: [] };
            this.update({ ...rivals, [kind]: chosen.length && !others.length ? [] : [id] });
        }
    }

    /** @param {View} view @param {string[]} ignored */
    show(view, ignored) {
        /** @type {Set<string>} */
        const changed = new Set(this.address.differences(this.view, view));
        this.view = view;
        if (ignored.length || this.ignored.length) {
            this.ignored = ignored;
            changed.add("ignored");
        }
        if (["event", "inverted", ...Object.keys(EVERYTHING)].some(key => changed.has(key))) {
            this.selection = new Selection(this.profile, view);
            changed.add("selection");
        }
        if (changed.has("search") || changed.has("pattern")) {
            this.matches = findFunctions(this.profile, view.search, view.pattern);
            changed.add("matches");
        }
        const previous = this.current;
        this.current = this.findCurrent();
        if (this.current !== previous)
            changed.add("current");

        for (const { topics, draw } of this.watchers) {
            if (!topics || topics.some(topic => changed.has(topic)))
                draw();
        }
    }
}
