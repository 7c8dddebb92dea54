// The profile, as report/export/html wrote it: a description in JSON, and columns of integers.

import { byId } from "./dom.js";

/**
 * @typedef {object} Run
 * @property {string[]} files
 * @property {string[]} device Host name, architecture, kernel and CPU, where known.
 * @property {string | null} command
 * @property {number} duration In nanoseconds.
 * @property {number} lost
 * @property {{whole: number, cut: number, unverified: number}} stacks In samples.
 * @property {string[]} notices
 *
 * @typedef {object} ProfileEvent
 * @property {string} name
 * @property {import("./format.js").Unit} unit
 * @property {{samples: number, weight: number}[]} totals For each run.
 * @property {Verdicts} [significant] In a comparison of runs that both have samples.
 *
 * @typedef {object} Verdicts What changed by more than sampling noise.
 * @property {boolean} hasCosts False where the runs have different units.
 * @property {boolean} total
 * @property {number[]} share Functions.
 * @property {number[]} cost
 * @property {boolean} withCallees Whether the functions were judged with their callees.
 *
 * @typedef {object} Listing The code of one function in one run.
 * @property {number} run
 * @property {number} function
 * @property {number} first The number of its first instruction among those of all listings.
 * @property {string | null} problem Why it has no instructions.
 * @property {Instruction[]} instructions
 * @property {{path: string, lines: [number, string][]}[]} sources
 * @property {Block[]} blocks
 *
 * @typedef {[address: string, text: string, source: number, line: number, target: number]}
 *     Instruction `source` and `target`, the instruction that it branches to, are -1 if none.
 *
 * @typedef {object} Block
 * @property {number} first
 * @property {number} count
 * @property {number[]} next
 * @property {boolean} leaves It may return, or jump out of the function.
 * @property {boolean} guessed It ends in an indirect jump, so `next` is a guess.
 *
 * @typedef {object} Description
 * @property {Run[]} runs Two for a comparison.
 * @property {ProfileEvent[]} events
 * @property {{name: string, path: string, kind: string}[]} binaries
 * @property {[name: string, binary: number][]} functions With thread names and `[cut: ...]`.
 * @property {{run: number, name: string, tid: number}[]} threads
 * @property {Listing[]} listings
 */

/** Reads ULEB128 numbers. */
class NumberReader {
    /** @param {string} base64 */
    constructor(base64) {
        this.bytes = atob(base64);
        this.at = 0;
    }

    next() {
        let byte = this.bytes.charCodeAt(this.at++);
        let value = byte & 127;
        for (let scale = 128; byte > 127; scale *= 128) {
            byte = this.bytes.charCodeAt(this.at++);
            value += (byte & 127) * scale;
        }
        return value;
    }
}

/**
 * Stack s is frames[start[s]] up to frames[start[s + 1]], outermost first. It is stored as the
 * number of frames that it shares with the stack before, and then the others.
 * @param {NumberReader} numbers @param {number} functionCount
 */
function readStacks(numbers, functionCount) {
    const count = numbers.next();
    const start = new Uint32Array(count + 1);
    const innermost = new Uint32Array(count);
    // By far the largest array, and touching fresh memory is much of the time to open the page.
    const frames = new (functionCount <= 2 ** 16 ? Uint16Array : Uint32Array)(numbers.next());
    for (let stack = 0, at = 0, last = 0; stack < count; last = start[stack++]) {
        for (const end = at + numbers.next(); at < end;)
            frames[at++] = frames[last++];
        for (const end = at + numbers.next(); at < end;)
            frames[at++] = numbers.next();
        start[stack + 1] = at;
        innermost[stack] = frames[at - 1];
    }
    return { count, start, frames, innermost };
}

/**
 * A bucket is what its samples have in common. Bucket b has samples start[b] up to start[b + 1].
 * Their ticks count from the first sample of their run; the longest run ends at `lastTick`.
 * @param {NumberReader} numbers @param {number} stackCount
 */
function readBuckets(numbers, stackCount) {
    const lastTick = numbers.next();
    const count = numbers.next();
    const [event, thread, stack, instruction] = [0, 1, 2, 3].map(() => new Int32Array(count));
    const start = new Uint32Array(count + 1);
    const total = new Float64Array(count);
    const tick = new Uint16Array(numbers.next());
    const weight = new Float64Array(tick.length);
    for (let bucket = 0, sample = 0, place = 0, lastWeight = 0; bucket < count; bucket++) {
        event[bucket] = numbers.next() - 1;
        thread[bucket] = numbers.next();
        stack[bucket] = place = (place + numbers.next()) % stackCount;
        instruction[bucket] = numbers.next() - 1;
        for (const end = start[bucket + 1] = sample + numbers.next(); sample < end; sample++) {
            tick[sample] = numbers.next();
            const newWeight = numbers.next();
            if (newWeight)
                lastWeight = newWeight - 1;
            total[bucket] += weight[sample] = lastWeight;
        }
    }
    return {
        buckets: { count, event, thread, stack, instruction, start, total },
        samples: { lastTick, tick, weight },
    };
}

export class Profile {
    constructor() {
        /** @type {Description} */
        const description = JSON.parse(byId("description").textContent || "");
        this.runs = description.runs;
        /** @type {ProfileEvent[]} */
        this.events = description.events.length ? description.events : [{
            name: "Events",
            unit: "samples",
            totals: this.runs.map(() => ({ samples: 0, weight: 0 })),
        }];
        this.binaries = description.binaries;
        this.functions = description.functions;
        this.threads = description.threads;
        this.listings = description.listings;
        this.isComparison = this.runs.length > 1;
        this.duration = Math.max(...this.runs.map(run => run.duration));

        const numbers = new NumberReader(byId("columns").textContent || "");
        this.stacks = readStacks(numbers, this.functions.length);
        const { buckets, samples } = readBuckets(numbers, this.stacks.count);
        this.buckets = buckets;
        this.samples = samples;
        byId("columns").remove();
    }

    /** @param {number} id A function, or -1 for the root of all stacks. */
    nameOf(id) {
        return id < 0 ? "all" : this.functions[id][0];
    }

    /** @param {number} id */
    binaryOf(id) {
        return this.binaries[this.functions[id][1]];
    }

    /**
     * False for the names of threads and the reasons of cut stacks.
     * @param {number} id
     */
    isCode(id) {
        return id >= 0 && this.binaryOf(id).kind !== "label";
    }
}

export const RUN_TITLES = ["Before", "After"];
