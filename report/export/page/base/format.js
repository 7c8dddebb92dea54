// Numbers and paths as people read them.

/** @typedef {"ns" | "events" | "samples"} Unit */

const SCALES = {
    ns: [" ns", " µs", " ms", " s"],
    events: ["", " k", " M", " G", " T"],
};

/** @param {number} count */
export function formatCount(count) {
    return Math.round(count).toLocaleString("en-US");
}

/** @param {number} count @param {string} noun */
export function formatPlural(count, noun) {
    return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} weight @param {Unit} unit */
export function formatWeight(weight, unit) {
    if (unit === "samples" || !weight)
        return formatCount(weight);
    let step = 0;
    for (; Math.abs(weight) >= 999.5 && step + 1 < SCALES[unit].length; step++)
        weight /= 1000;
    return Number(weight.toPrecision(3)) + SCALES[unit][step];
}

/**
 * A time on the timeline, with the digits that tell it from one that is `precision` away.
 * @param {number} time @param {number} precision Both in nanoseconds.
 */
export function formatTime(time, precision) {
    if (!time)
        return "0";
    const thousands = Math.floor(Math.log10(Math.abs(time)) / 3);
    const step = Math.max(0, Math.min(SCALES.ns.length - 1, thousands));
    const digits = Math.max(0, 3 * step - Math.floor(Math.log10(Math.max(1, precision))));
    return Number((time / 1000 ** step).toFixed(digits)) + SCALES.ns[step];
}

/** @param {[number, number]} range */
export function formatRange([from, to]) {
    return [from, to].map(time => formatTime(time, (to - from) / 100)).join(" to ");
}

/**
 * Of nothing, any part is 0.
 * @param {number} part @param {number} whole
 */
export function fractionOf(part, whole) {
    return whole ? part / whole : 0;
}

/** @param {number} fraction */
export function formatPercent(fraction) {
    return `${(100 * fraction).toFixed(2)}%`;
}

/** @param {number} change @param {(size: number) => string} formatSize */
export function formatChange(change, formatSize) {
    return (change > 0 ? "+" : change < 0 ? "−" : "") + formatSize(Math.abs(change));
}

/** @param {number} change In a share, as a fraction. */
export function formatPoints(change) {
    return formatChange(change, size => (100 * size).toFixed(2));
}

/** @param {number} change @param {Unit} unit */
export function formatCostChange(change, unit) {
    return formatChange(change, size => formatWeight(size, unit));
}

/** @param {number} before @param {number} after */
export function formatGrowth(before, after) {
    return !before && after ? "new"
        : formatChange(fractionOf(after - before, before), formatPercent);
}

/**
 * What follows the last `::` outside brackets: the part of a name that says most.
 * @param {string} name
 */
export function lastPartOf(name) {
    let start = 0;
    for (let at = 0, depth = 0; at < name.length; at++) {
        depth += Number("<([{".includes(name[at])) - Number(">)]}".includes(name[at]));
        if (!depth && name.startsWith("::", at) && name[at + 2] !== "{")
            start = at + 2;
    }
    return name.slice(start);
}

/**
 * Scopes go first, from the outermost.
 * @param {string} name @param {number} room In characters.
 */
export function cutName(name, room) {
    if (name.length <= room)
        return name;
    const last = lastPartOf(name);
    return last.length < room ? `…${name.slice(1 - room)}`
        : last.length === room ? last : `${last.slice(0, room - 1)}…`;
}

/** @param {string} path */
export function formatFileName(path) {
    return path.replace(/^.*[/\\]/, "");
}
