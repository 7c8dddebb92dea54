// Adding up the samples that pass the filter: by stack, function and instruction.

/** @typedef {import("./profile.js").Profile} Profile */

/**
 * @typedef {object} Filter
 * @property {number} event
 * @property {[number, number] | null} range In nanoseconds.
 * @property {Set<number> | null} threads
 */

/** The sums for one run. */
export class Weights {
    /** @param {Profile} profile */
    constructor(profile) {
        const last = profile.listings[profile.listings.length - 1];
        this.total = 0;
        this.samples = 0;
        this.ofStack = new Float64Array(profile.stacks.count);
        this.ofInstruction = new Float64Array(last ? last.first + last.instructions.length : 0);
        this.self = new Float64Array(profile.functions.length);
        this.selfSamples = new Float64Array(profile.functions.length);
        /** With callees. */
        this.inclusive = new Float64Array(profile.functions.length);
    }
}

/** @param {Profile} profile @param {Weights} weights */
function addInclusive({ stacks, functions }, { ofStack, inclusive }) {
    const { start, frames } = stacks;
    // A recursive function counts once in each stack.
    const countedIn = new Int32Array(functions.length).fill(-1);
    for (let stack = 0; stack < stacks.count; stack++) {
        const weight = ofStack[stack];
        for (let at = start[stack], end = start[stack + 1]; weight && at < end; at++) {
            if (countedIn[frames[at]] !== stack) {
                countedIn[frames[at]] = stack;
                inclusive[frames[at]] += weight;
            }
        }
    }
}

/**
 * The buckets' `total` and `start`, as if they held only the samples in `range`.
 * @param {Profile} profile @param {[number, number]} range
 */
function clipBuckets({ buckets, samples: { lastTick, tick, weight }, duration }, range) {
    const [from, to] = range.map(time => time / duration * lastTick);
    const total = new Float64Array(buckets.count);
    const start = new Uint32Array(buckets.count + 1);
    for (let bucket = 0, sample = 0, kept = 0; bucket < buckets.count; bucket++) {
        for (const end = buckets.start[bucket + 1]; sample < end; sample++) {
            if (tick[sample] >= from && tick[sample] <= to) {
                total[bucket] += weight[sample];
                kept++;
            }
        }
        start[bucket + 1] = kept;
    }
    return { total, start };
}

/**
 * @param {Profile} profile @param {(Weights | null)[]} ofThread @param {number} event
 * @param {ReturnType<typeof clipBuckets>} clipped
 */
function addSelf({ buckets, stacks }, ofThread, event, { total, start }) {
    for (let bucket = 0; bucket < buckets.count; bucket++) {
        const weights = ofThread[buckets.thread[bucket]];
        if (!weights || buckets.event[bucket] !== event)
            continue;
        const stack = buckets.stack[bucket];
        weights.ofStack[stack] += total[bucket];
        weights.self[stacks.innermost[stack]] += total[bucket];
        weights.selfSamples[stacks.innermost[stack]] += start[bucket + 1] - start[bucket];
        if (buckets.instruction[bucket] >= 0)
            weights.ofInstruction[buckets.instruction[bucket]] += total[bucket];
    }
}

/** @param {Profile} profile @param {Filter} filter @returns {Weights[]} For each run. */
export function weigh(profile, { event, range, threads }) {
    const runs = profile.runs.map(() => new Weights(profile));
    const ofThread = profile.threads.map(
        ({ run }, thread) => !threads || threads.has(thread) ? runs[run] : null);
    addSelf(profile, ofThread, event, range ? clipBuckets(profile, range) : profile.buckets);
    for (const weights of runs) {
        addInclusive(profile, weights);
        weights.total = weights.self.reduce((sum, weight) => sum + weight, 0);
        weights.samples = weights.selfSamples.reduce((sum, count) => sum + count, 0);
    }
    return runs;
}

/**
 * The weight of the calls between `id` and each of its neighbours.
 * @param {Profile} profile @param {Weights} weights @param {number} id
 * @param {-1 | 1} direction Callers or callees.
 */
export function weighNeighbours({ stacks, functions }, { ofStack }, id, direction) {
    const { start, frames } = stacks;
    const sums = new Float64Array(functions.length);
    const countedIn = new Int32Array(functions.length).fill(-1);
    let stack = 0;
    for (let at = frames.indexOf(id); at >= 0; at = frames.indexOf(id, at + 1)) {
        while (start[stack + 1] <= at)
            stack++;
        const beside = at + direction;
        const inStack = beside >= start[stack] && beside < start[stack + 1];
        if (inStack && countedIn[frames[beside]] !== stack) {
            countedIn[frames[beside]] = stack;
            sums[frames[beside]] += ofStack[stack];
        }
    }
    return sums;
}

/**
 * The weight of the stacks that hold any of the marked functions.
 * @param {Profile} profile @param {Weights} weights @param {Uint8Array} marked
 */
export function weighMatches({ stacks }, { ofStack }, marked) {
    const { start, frames } = stacks;
    let sum = 0;
    for (let stack = 0; stack < stacks.count; stack++) {
        for (let at = start[stack]; at < start[stack + 1]; at++) {
            if (marked[frames[at]]) {
                sum += ofStack[stack];
                break;
            }
        }
    }
    return sum;
}
