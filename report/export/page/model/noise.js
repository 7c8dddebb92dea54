// Whether two runs differ by more than sampling noise. `report` has judged the whole runs; this is
// the method of report/compare/significance.c again, for what only the page knows: the selection.

import { costOf, totalOf } from "./selection.js";

/** @typedef {import("./selection.js").Cost} Cost */
/** @typedef {{share: Set<number>, cost: Set<number>}} Marks */

const FALSE_ALARM_RATE = 0.01;
const FEWEST_TESTED_SAMPLES = 5;

/** @param {number} observed @param {number} expected */
function devianceTerm(observed, expected) {
    return observed > 0 && expected > 0 ? 2 * observed * Math.log(observed / expected) : 0;
}

/**
 * The statistic G, with Yates's correction, for counts that should follow their exposures.
 * @param {number[]} counts @param {number[]} exposures
 */
function deviance(counts, exposures) {
    const sum = counts[0] + counts[1];
    const expected = sum * exposures[0] / (exposures[0] + exposures[1]);
    const excess = Math.max(0, Math.abs(counts[0] - expected) - 0.5);
    const observed = expected + Math.sign(counts[0] - expected) * excess;
    return devianceTerm(observed, expected) + devianceTerm(sum - observed, sum - expected);
}

/**
 * erfc(√(G/2)), by Laplace's continued fraction. That converges slowly near 0, where the value is
 * too large to matter.
 * @param {number} statistic
 */
function pValueOf(statistic) {
    const x = Math.sqrt(statistic / 2);
    let fraction = x;
    for (let term = 40; term; term--)
        fraction = x + term / 2 / fraction;
    return x > 1 ? Math.exp(-x * x) / Math.sqrt(Math.PI) / fraction : 1;
}

/** @param {{weight: number, squares: number}} cost */
function typicalWeight({ weight, squares }) {
    return weight > 0 ? Math.max(0, squares) / weight : 0;
}

/** @param {Cost[]} parts @param {Cost[]} wholes */
function testShare(parts, wholes) {
    const shares = parts.map((part, run) => part.weight / wholes[run].weight);
    const samples = parts.map((part, run) => {
        const [whole, share] = [wholes[run], shares[run]];
        const rest = { weight: whole.weight - part.weight, squares: whole.squares - part.squares };
        const typical = (1 - share) * typicalWeight(part) + share * typicalWeight(rest);
        return whole.weight / Math.max(typical, typicalWeight(whole));
    });
    return pValueOf(deviance(samples.map((count, run) => count * shares[run]), samples) +
        deviance(samples.map((count, run) => count * (1 - shares[run])), samples));
}

/** @param {Cost[]} parts @param {Cost[]} wholes */
function testCost(parts, wholes) {
    const typical = parts.map(
        (part, run) => Math.max(typicalWeight(part), typicalWeight(wholes[run])));
    // Where a run has nothing selected, its samples would have weighed as the other's do.
    const rates = typical.map((weight, run) => 1 / (weight || typical[1 - run]));
    return pValueOf(deviance(parts.map(({ weight }, run) => weight * rates[run]), rates));
}

/**
 * Holm's method.
 * @param {number[]} ids @param {(id: number) => number} test
 */
function passTests(ids, test) {
    const sorted = ids.map(id => [id, test(id)]).sort((a, b) => a[1] - b[1]);
    const failed = sorted.findIndex(([, p], rank) => p * (ids.length - rank) > FALSE_ALARM_RATE);
    return new Set(sorted.slice(0, failed < 0 ? ids.length : failed).map(([id]) => id));
}

/**
 * @param {import("./profile.js").Profile} profile @param {import("./selection.js").Costs[]} runs
 * @param {Cost[]} wholes What the shares are of. @returns {Marks | null} Null if it cannot tell.
 */
export function markChanges(profile, runs, wholes = runs.map(totalOf)) {
    if (profile.addsUpRuns)
        return null;
    const tested = [...runs[0].samples.keys()]
        .filter(id => runs[0].samples[id] + runs[1].samples[id] >= FEWEST_TESTED_SAMPLES);
    /** @param {number} id */
    const partsOf = id => runs.map(costs => costOf(costs, id));
    return {
        share: passTests(tested, id => testShare(partsOf(id), wholes)),
        cost: passTests(tested, id => testCost(partsOf(id), wholes)),
    };
}

/** @param {import("./selection.js").Selection} selection @returns {boolean | null} */
export function totalHasChanged({ profile, isEverything, event: { significant }, runs }) {
    const totals = runs.map(run => run.total);
    return isEverything && significant ? significant.total
        : profile.addsUpRuns ? null : testCost(totals, totals) <= FALSE_ALARM_RATE;
}
