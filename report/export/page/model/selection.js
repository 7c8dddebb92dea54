// Which samples are selected, and their sums. Every part of the page takes its figures from here.

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {[from: number, to: number]} Range In nanoseconds. */

/**
 * @typedef {object} Criteria An empty list lets all pass.
 * @property {number} event
 * @property {number[]} processes Their threads join `threads`.
 * @property {number[]} threads
 * @property {number[]} binaries Those whose self cost the samples are.
 * @property {Range | null} range
 * @property {number} root A function that the stacks must hold, or -1.
 * @property {boolean} inverted With a root: whether its callers count, and not only its callees.
 *
 * @typedef {object} Costs For each bucket, function or the like.
 * @property {Float64Array} weight
 * @property {Float64Array} samples
 * @property {Float64Array} squares Of each sample's weight, which tell how noisy the sum is.
 *
 * @typedef {{[Measure in keyof Costs]: number}} Cost
 */

/** Why a bucket is not selected. Time is no reason: it cuts the bucket's costs. */
export const MISSES = { event: 1, thread: 2, binary: 4, root: 8 };

/**
 * A wait counts with the part of it that lies in the range.
 * @param {Profile} profile @param {Range | null} range @returns {Costs} For each bucket.
 */
function measureBuckets({ buckets, extent, samples: { tick, time, weight, length } }, range) {
    const [sums, counts, squares] = [0, 1, 2].map(() => new Float64Array(buckets.count));
    const [from, to] = range || [0, 0];
    for (let bucket = 0, sample = 0; bucket < buckets.count; bucket++) {
        for (const end = buckets.start[bucket + 1]; sample < end; sample++) {
            let part = weight[sample];
            if (range) {
                const start = extent[0] + time[sample] * tick;
                const inside = Math.min(start + length[sample], to) - Math.max(start, from);
                if (length[sample] ? inside <= 0 : inside < 0)
                    continue;
                part *= length[sample] ? inside / length[sample] : 1;
            }
            sums[bucket] += part;
            counts[bucket]++;
            squares[bucket] += part * part;
        }
    }
    return { weight: sums, samples: counts, squares };
}

/**
 * For each stack, where in `frames` the root is, or -1. Of a recursive one, that is the call which
 * leaves the most to see: the outermost, or the innermost if the callers are wanted.
 * @param {Profile} profile @param {Criteria} criteria
 */
function findRoots({ stacks: { count, start, frames } }, { root, inverted }) {
    const places = new Int32Array(count).fill(-1);
    for (let stack = 0, at = frames.indexOf(root); at >= 0; at = frames.indexOf(root, at + 1)) {
        while (start[stack + 1] <= at)
            stack++;
        if (inverted || places[stack] < 0)
            places[stack] = at;
    }
    return places;
}

/** @param {number} count @param {number[]} chosen @param {number} miss */
function missesOutside(count, chosen, miss) {
    const misses = new Uint8Array(count).fill(chosen.length ? miss : 0);
    chosen.forEach(id => misses[id] = 0);
    return misses;
}

/** @param {(measure: keyof Costs) => Float64Array} sum @returns {Costs} Each made when used. */
function lazyCosts(sum) {
    /** @type {Partial<Costs>} */
    const made = {};
    /** @param {keyof Costs} measure */
    const get = measure => made[measure] = made[measure] || sum(measure);
    return {
        get weight() { return get("weight"); },
        get samples() { return get("samples"); },
        get squares() { return get("squares"); },
    };
}

/** @param {Costs} costs @returns {Cost} */
export function totalOf({ weight, samples, squares }) {
    /** @param {Float64Array} values */
    const sum = values => values.reduce((total, value) => total + value, 0);
    return { weight: sum(weight), samples: sum(samples), squares: sum(squares) };
}

/** @param {Costs} costs @param {number} id @returns {Cost} */
export function costOf({ weight, samples, squares }, id) {
    return { weight: weight[id], samples: samples[id], squares: squares[id] };
}

export class Selection {
    /** @param {Profile} profile @param {Criteria} criteria */
    constructor(profile, criteria) {
        const { event, processes, threads, binaries, range, root, inverted } = criteria;
        this.profile = profile;
        this.event = profile.events[event];
        this.inverted = inverted;
        const chosen = [...threads, ...processes.flatMap(id => profile.processes[id].threads)];
        this.isEverything = !chosen.length && !binaries.length && !range && root < 0;
        this.threadMisses = missesOutside(profile.threads.length, chosen, MISSES.thread);
        this.roots = root < 0 ? null : findRoots(profile, criteria);
        /** For each stack, the outermost of its frames that counts. */
        this.tops = this.roots && !inverted ? this.roots : profile.stacks.start;
        this.misses = this.findMisses(binaries);
        this.ofBucket = measureBuckets(profile, range);

        const { buckets, stacks, functions } = profile;
        this.runs = profile.runs.map((_, run) => {
            const ofStack = this.sumBy(run, buckets.stack, stacks.count);
            const ofBinary = this.sumBy(run, buckets.binary, profile.binaries.length);
            return {
                ofStack,
                self: this.sumBy(run, buckets.owner, functions.length),
                /** With callees. */
                inclusive: lazyCosts(measure => this.sumInclusive(ofStack[measure])),
                total: totalOf(ofBinary),
                inKernel: profile.binaries.reduce(
                    (sum, { kind }, id) => kind === "kernel" ? sum + ofBinary.weight[id] : sum, 0),
            };
        });
    }

    /** @param {number[]} chosenBinaries @returns {Uint8Array} For each bucket, its MISSES. */
    findMisses(chosenBinaries) {
        const { profile: { buckets, events, binaries }, roots, threadMisses } = this;
        const eventMisses = missesOutside(events.length, this.event.parts, MISSES.event);
        const binaryMisses = missesOutside(binaries.length, chosenBinaries, MISSES.binary);
        const misses = new Uint8Array(buckets.count);
        for (let bucket = 0; bucket < buckets.count; bucket++) {
            const event = buckets.event[bucket];
            misses[bucket] = (event < 0 ? MISSES.event : eventMisses[event]) |
                threadMisses[buckets.thread[bucket]] | binaryMisses[buckets.binary[bucket]] |
                (roots && roots[buckets.stack[bucket]] < 0 ? MISSES.root : 0);
        }
        return misses;
    }

    /**
     * @param {number} run @param {Int32Array} keys For each bucket; -1 leaves it out.
     * @param {number} count Of the keys.
     * @param {number} forgiven MISSES. A list to choose threads from must show the others too.
     */
    sumBy(run, keys, count, forgiven = 0) {
        const { misses, ofBucket } = this;
        const [from, to] = this.profile.bucketsOf(run);
        return lazyCosts(measure => {
            const [values, sums] = [ofBucket[measure], new Float64Array(count)];
            for (let bucket = from; bucket < to; bucket++) {
                if (!(misses[bucket] & ~forgiven) && keys[bucket] >= 0)
                    sums[keys[bucket]] += values[bucket];
            }
            return sums;
        });
    }

    /** @param {Float64Array} ofStack @returns {Float64Array} For each function. */
    sumInclusive(ofStack) {
        const { tops, profile: { functions, stacks: { count, start, frames } } } = this;
        const sums = new Float64Array(functions.length);
        // A recursive function counts once in each stack.
        const countedIn = new Int32Array(functions.length).fill(-1);
        for (let stack = 0; stack < count; stack++) {
            const value = ofStack[stack];
            for (let at = tops[stack], end = start[stack + 1]; value && at < end; at++) {
                if (countedIn[frames[at]] !== stack) {
                    countedIn[frames[at]] = stack;
                    sums[frames[at]] += value;
                }
            }
        }
        return sums;
    }

    /**
     * Whether any selected stack holds the function.
     * @param {number} id
     */
    holds(id) {
        return this.runs.some(run => run.inclusive.weight[id]);
    }

    /**
     * The weight of the stacks that hold any of the marked functions.
     * @param {number} run @param {Uint8Array} marked
     */
    weighMarked(run, marked) {
        const { tops, profile: { stacks: { count, start, frames } } } = this;
        const { weight } = this.runs[run].ofStack;
        let sum = 0;
        for (let stack = 0; stack < count; stack++) {
            for (let at = tops[stack]; weight[stack] && at < start[stack + 1]; at++) {
                if (marked[frames[at]]) {
                    sum += weight[stack];
                    break;
                }
            }
        }
        return sum;
    }

    /**
     * For each function, the weight of the stacks in which it is next to `chain`.
     * @param {number} run @param {number[]} chain Functions that call each other, outermost first.
     * @param {-1 | 1} direction Callers or callees of the chain's first function.
     */
    weighNeighbours(run, chain, direction) {
        const { tops, profile: { functions, stacks: { start, frames } } } = this;
        const { weight } = this.runs[run].ofStack;
        const sums = new Float64Array(functions.length);
        const countedIn = new Int32Array(functions.length).fill(-1);
        let stack = 0;
        for (let at = frames.indexOf(chain[0]); at >= 0; at = frames.indexOf(chain[0], at + 1)) {
            while (start[stack + 1] <= at)
                stack++;
            const [beside, end] = [at + direction, start[stack + 1]];
            const counts = at >= tops[stack] && beside >= start[stack] && beside < end &&
                at + chain.length <= end && chain.every((id, step) => frames[at + step] === id);
            if (counts && countedIn[frames[beside]] !== stack) {
                countedIn[frames[beside]] = stack;
                sums[frames[beside]] += weight[stack];
            }
        }
        return sums;
    }
}
