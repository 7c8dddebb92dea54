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
 * @property {Verdicts} [significant] In a comparison.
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

/** @param {string} base64 @returns {() => number} Reads the next ULEB128 number. */
function numberReader(base64) {
    const bytes = atob(base64);
    let at = 0;
    return () => {
        let byte = bytes.charCodeAt(at++);
        let value = byte & 127;
        for (let scale = 128; byte > 127; scale *= 128) {
            byte = bytes.charCodeAt(at++);
            value += (byte & 127) * scale;
        }
        return value;
    };
}

/**
 * Stack s is frames[start[s]] up to frames[start[s + 1]], outermost first. It is stored as the
 * number of frames that it shares with the stack before, and then the others.
 * @param {() => number} read
 */
function readStacks(read) {
    const count = read();
    const start = new Uint32Array(count + 1);
    const innermost = new Uint32Array(count);
    const frames = new Uint32Array(read());
    for (let stack = 0, at = 0; stack < count; stack++) {
        const shared = read();
        for (let level = 0; level < shared; level++)
            frames[at++] = frames[start[stack - 1] + level];
        const end = at + read();
        while (at < end)
            frames[at++] = read();
        start[stack + 1] = end;
        innermost[stack] = frames[end - 1];
    }
    return { count, start, frames, innermost };
}

/**
 * A bucket is what its samples have in common. Bucket b has samples start[b] up to start[b + 1].
 * Their times count from the first sample of their run.
 * @param {() => number} read @param {number} duration
 */
function readBuckets(read, duration) {
    const lastTick = read();
    const count = read();
    const [event, thread, stack, instruction] = [0, 1, 2, 3].map(() => new Int32Array(count));
    const start = new Uint32Array(count + 1);
    const time = new Float64Array(read());
    const weight = new Float64Array(time.length);
    for (let bucket = 0, sample = 0; bucket < count; bucket++) {
        event[bucket] = read() - 1;
        thread[bucket] = read();
        stack[bucket] = read();
        instruction[bucket] = read() - 1;
        for (const end = start[bucket + 1] = sample + read(); sample < end; sample++) {
            time[sample] = read() / lastTick * duration;
            const newWeight = read();
            weight[sample] = newWeight ? newWeight - 1 : weight[sample - 1];
        }
    }
    return {
        buckets: { count, event, thread, stack, instruction, start },
        samples: { time, weight },
    };
}

export class Profile {
    constructor() {
        /** @type {Description} */
        const description = JSON.parse(byId("description").textContent || "");
        this.runs = description.runs;
        /** @type {ProfileEvent[]} */
        this.events = description.events.length ? description.events
            : [{ name: "Events", unit: "samples", totals: [{ samples: 0, weight: 0 }] }];
        this.binaries = description.binaries;
        this.functions = description.functions;
        this.threads = description.threads;
        this.listings = description.listings;
        this.isComparison = this.runs.length > 1;
        this.duration = Math.max(...this.runs.map(run => run.duration));

        const read = numberReader(byId("columns").textContent || "");
        this.stacks = readStacks(read);
        const { buckets, samples } = readBuckets(read, this.duration);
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
