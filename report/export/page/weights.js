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

/** @param {Profile} profile @param {Filter} filter @returns {Weights[]} For each run. */
export function weigh(profile, { event, range, threads }) {
    const { samples, buckets, stacks } = profile;
    const [from, to] = range || [-Infinity, Infinity];
    const weightOf = new Float64Array(buckets.count);
    const samplesOf = new Uint32Array(buckets.count);
    for (let sample = 0; sample < samples.count; sample++) {
        if (samples.time[sample] >= from && samples.time[sample] <= to) {
            weightOf[samples.bucket[sample]] += samples.weight[sample];
            samplesOf[samples.bucket[sample]]++;
        }
    }

    const runs = profile.runs.map(() => new Weights(profile));
    for (let bucket = 0; bucket < buckets.count; bucket++) {
        const thread = buckets.thread[bucket];
        if (buckets.event[bucket] !== event || (threads && !threads.has(thread)))
            continue;
        const weights = runs[profile.threads[thread].run];
        const stack = buckets.stack[bucket];
        const innermost = stacks.frames[stacks.start[stack + 1] - 1];
        weights.total += weightOf[bucket];
        weights.samples += samplesOf[bucket];
        weights.ofStack[stack] += weightOf[bucket];
        weights.self[innermost] += weightOf[bucket];
        weights.selfSamples[innermost] += samplesOf[bucket];
        if (buckets.instruction[bucket] >= 0)
            weights.ofInstruction[buckets.instruction[bucket]] += weightOf[bucket];
    }
    runs.forEach(weights => addInclusive(profile, weights));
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
