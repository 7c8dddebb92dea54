// The view, and how it is written after the `#` of the page's address. Things go by name, not by
// number, so that a link still means the same when the page is exported again.

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./selection.js").Range} Range */

/**
 * @typedef {object} Looks What the reader has chosen beside the selection.
 * @property {string} tab
 * @property {string} search
 * @property {boolean} pattern Whether the search is a regular expression.
 * @property {number} selected A function, or -1 for the hottest.
 * @property {number[]} via The calls by which the reader came up to it, outermost first.
 * @property {number[]} zoom The functions that lead to the flame graph's widest box.
 * @property {string} measure What colours a comparison.
 * @property {string} sort A column's title, or "" for the first.
 * @property {boolean} reversed
 * @property {string} changes Which rows of a comparison are listed.
 * @property {string} mode How code is shown.
 * @property {boolean} unfolded
 * @property {number} scale Of the flow graph; 0 fits it.
 * @property {number} host Of the functions that hold the selected one's code, the one to show.
 * @property {string[]} places For each run, the address of the current instruction.
 * @property {Range | null} extent What the timeline spans.
 * @property {number[]} toggled Processes whose threads are shown, or hidden, against the default.
 * @property {string} order Of the timeline's processes.
 * @property {boolean} tall Whether the timeline takes the room for more tracks.
 * @property {number} wait The span that the side panel shows in place of a function, or -1.
 * @property {string} waits The kind of waits that are listed.
 * @property {string} theme "" follows the system.
 *
 * @typedef {import("./selection.js").Criteria & Looks} View
 */

/**
 * @template Value
 * @typedef {object} Field
 * @property {Value} initial It is left out of the address.
 * @property {(value: Value) => string[]} write
 * @property {(words: string[]) => Value | undefined} read Undefined if they mean nothing here.
 */

/** @param {string[]} options The first is the initial one. @returns {Field<string>} */
function choiceField(...options) {
    return {
        initial: options[0],
        write: value => [value],
        read: ([word]) => options.find(option => option === word),
    };
}

/** @returns {Field<string>} */
function textField() {
    return { initial: "", write: value => [value], read: ([word]) => word };
}

/** @returns {Field<boolean>} */
function flagField() {
    return { initial: false, write: value => [value ? "1" : "0"], read: ([word]) => word !== "0" };
}

/** @param {number} initial @param {number} most @returns {Field<number>} */
function numberField(initial, most) {
    return {
        initial,
        write: value => [String(value)],
        read: ([word]) => Number(word) >= 0 && Number(word) <= most ? Number(word) : undefined,
    };
}

/**
 * In seconds.
 * @param {Range} extent @returns {Field<Range | null>}
 */
function rangeField([start, end]) {
    return {
        initial: null,
        write: range => range ? [range.map(time => time / 1e9).join()] : [],
        read: ([word]) => {
            const times = word.split(",").map(time => Math.round(Number(time) * 1e9));
            const [from, to] = [Math.max(start, times[0]), Math.min(end, times[1])];
            return from < to ? [from, to] : undefined;
        },
    };
}

/**
 * Some of the things that have these names. Namesakes get `~2`, `~3` and so on.
 * @param {string[]} names @returns {Field<number[]>}
 */
function listField(names) {
    const counts = new Map();
    const keys = names.map(name => {
        counts.set(name, (counts.get(name) || 0) + 1);
        return counts.get(name) > 1 ? `${name}~${counts.get(name)}` : name;
    });
    return {
        initial: [],
        write: ids => ids.map(id => keys[id]),
        read: words => {
            const ids = words.map(word => keys.indexOf(word));
            return ids.includes(-1) ? undefined : ids;
        },
    };
}

/** @param {Field<number[]>} list @param {number} initial @returns {Field<number>} */
function itemField(list, initial) {
    return {
        initial,
        write: id => id < 0 ? [] : list.write([id]),
        read: words => (list.read(words) || [])[0],
    };
}

/**
 * As THREAD,START.
 * @param {Profile} profile @returns {Field<number>}
 */
function waitField({ schedule, threads }) {
    /** @param {number} span */
    const keyOf = span => `${threads[schedule.thread[span]].key},${schedule.start[span] / 1e9}`;
    return {
        initial: -1,
        write: span => [keyOf(span)],
        read: ([word]) => {
            const start = Math.round(Number(word.split(",").pop()) * 1e9);
            return [...schedule.start.keys()].find(span =>
                schedule.start[span] === start && schedule.isWait(span) && keyOf(span) === word);
        },
    };
}

/** @param {Profile} profile @returns {{[Key in keyof View]: Field<View[Key]>}} */
function makeFields(profile) {
    const functions = listField(profile.functions.map(([name]) => name));
    const processes = listField(profile.processes.map(({ key }) => key));
    return {
        event: itemField(listField(profile.events.map(({ name }) => name)), 0),
        processes,
        threads: listField(profile.threads.map(({ key }) => key)),
        binaries: listField(profile.binaries.map(({ name }) => name)),
        range: rangeField(profile.extent),
        root: itemField(functions, -1),
        inverted: flagField(),
        tab: choiceField("flame", "functions", "code", "binaries", "processes", "threads", "waits"),
        search: textField(),
        pattern: flagField(),
        selected: itemField(functions, -1),
        via: functions,
        zoom: functions,
        measure: choiceField("share", "cost"),
        sort: textField(),
        reversed: flagField(),
        changes: choiceField("all", "slower", "faster"),
        mode: choiceField("assembly", "source", "flow"),
        unfolded: flagField(),
        scale: numberField(1, 4),
        host: itemField(functions, -1),
        places: { initial: [], write: places => places, read: words => words },
        extent: rangeField(profile.extent),
        toggled: processes,
        order: choiceField("busiest", "start"),
        tall: flagField(),
        wait: waitField(profile),
        waits: textField(),
        theme: choiceField("", "light", "dark"),
    };
}

export class Address {
    /** @param {Profile} profile */
    constructor(profile) {
        this.fields = /** @type {[keyof View, Field<unknown>][]} */ (
            Object.entries(makeFields(profile)));
    }

    /** @param {View} before @param {View} after */
    differences(before, after) {
        return this.fields.map(([key]) => key)
            .filter(key => JSON.stringify(before[key]) !== JSON.stringify(after[key]));
    }

    /** @param {View} view @returns {string} With its `#`. */
    write(view) {
        const pairs = this.fields.filter(([key, { initial }]) => view[key] !== initial)
            .flatMap(([key, { write }]) => write(view[key]).map(word => [key, word]));
        // These two need no escape there, and are common in ranges and in C++.
        return `#${new URLSearchParams(pairs)}`.replace(/%2C|%3A/g, decodeURIComponent);
    }

    /** @param {string} hash @returns {{view: View, ignored: string[]}} */
    read(hash) {
        const pairs = new URLSearchParams(hash.slice(1));
        /** @type {string[]} */
        const ignored = [];
        const entries = this.fields.map(([key, { initial, read }]) => {
            const value = pairs.has(key) ? read(pairs.getAll(key)) : initial;
            if (value === undefined)
                ignored.push(`${key}=${pairs.getAll(key).join()}`);
            return [key, value === undefined ? initial : value];
        });
        return { view: Object.fromEntries(entries), ignored };
    }
}
