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

/** @param {string} path */
export function formatFileName(path) {
    return path.replace(/^.*[/\\]/, "");
}
