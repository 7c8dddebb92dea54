// The profile, as report/export/html wrote it: a description in JSON, and columns of integers.

import { byId } from "../base/dom.js";
import { NumberReader, readBuckets, readStacks } from "./columns.js";
import { Schedule } from "./schedule.js";
import { groupBy, groupTasks } from "./tasks.js";

/**
 * @typedef {object} Run
 * @property {string[]} files
 * @property {string[]} device Host name, architecture, kernel and CPU, where known.
 * @property {string | null} command
 * @property {number} duration In nanoseconds.
 * @property {number} buckets How many. They follow those of the run before.
 * @property {number} lost
 * @property {{whole: number, cut: number, unverified: number}} stacks In samples.
 * @property {string[]} notices
 *
 * @typedef {object} ProfileEvent
 * @property {string} name
 * @property {import("../base/format.js").Unit} unit
 * @property {number[]} parts The events that its buckets have: itself, or those that it adds up.
 * @property {boolean} isWaiting Each of its samples is a span of time off the CPU.
 * @property {{samples: number, weight: number}[]} totals For each run.
 * @property {Verdicts} [significant] In a comparison of runs that both have samples.
 *
 * @typedef {object} Verdicts What changed by more than noise, over the whole runs.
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
 * @property {string} filters The options that left samples out of the page, as typed.
 * @property {ProfileEvent[]} events
 * @property {{name: string, path: string, kind: string}[]} binaries
 * @property {[name: string, binary: number, fullName?: string][]} functions With the names of
 *     threads and `[cut: ...]`.
 * @property {import("./tasks.js").RecordedThread[]} threads
 * @property {import("./schedule.js").Lifetime[]} lifetimes
 * @property {import("./schedule.js").Reason[]} reasons
 * @property {boolean} knowsWakers
 * @property {boolean} knowsCpuWaits Without them, a preempted thread seems to run on.
 * @property {number} start Of the page's time, as --time and `report waits` count it. All times in
 *     the description and the columns count from here.
 * @property {Listing[]} listings
 * @property {{problems: string[], functions: [id: number, problem: number][]}[]} unlisted For
 *     each run, the functions that have samples of their own but no listing.
 */

export const RUN_TITLES = ["Before", "After"];

/**
 * Binaries of one name get as many of their folders as it takes.
 * @param {Description["binaries"]} binaries
 */
function tellApart(binaries) {
    const namesakes = groupBy(binaries, ({ name }) => name).filter(group => group.length > 1);
    for (const group of namesakes) {
        const parts = group.map(({ path }) => path.split("/"));
        /** @param {number} count */
        const tails = count => parts.map(folders => folders.slice(-count).join("/"));
        let count = 2;
        while (new Set(tails(count)).size < group.length && parts.some(all => all.length > count))
            count++;
        tails(count).forEach((tail, at) => group[at].name = tail);
    }
    return binaries;
}

export class Profile {
    constructor() {
        /** @type {Description} */
        const description = JSON.parse(byId("description").textContent || "");
        this.runs = description.runs;
        this.filters = description.filters;
        /** @type {ProfileEvent[]} */
        this.events = description.events.length ? description.events : [{
            name: "Events",
            unit: "samples",
            parts: [],
            isWaiting: false,
            totals: this.runs.map(() => ({ samples: 0, weight: 0 })),
        }];
        this.binaries = tellApart(description.binaries);
        this.functions = description.functions;
        this.listings = description.listings;
        this.unlisted = description.unlisted;
        this.isComparison = this.runs.length > 1;
        /** Then the noise that matters is that between them, of which the page knows nothing. */
        this.addsUpRuns = this.isComparison && this.runs[0].files.length > 1;
        this.duration = Math.max(...this.runs.map(run => run.duration));
        const { start } = description;
        /** @type {import("./selection.js").Range} */
        this.extent = [start, start + this.duration];

        const lifetimes = description.lifetimes.map(
            life => ({ ...life, start: start + life.start, end: start + life.end }));
        const { processes, threads, threadOf } =
            groupTasks(description.threads, lifetimes, this.isComparison);
        this.processes = processes;
        this.threads = threads;

        const numbers = new NumberReader(byId("columns").textContent || "");
        this.stacks = readStacks(numbers, this.functions.length);
        const { buckets, samples } = readBuckets(numbers, this.stacks, this.events, threadOf);
        this.buckets = buckets;
        this.samples = samples;
        this.schedule = new Schedule(numbers, description.reasons, threadOf, start);
        this.knowsWakers = description.knowsWakers;
        this.knowsCpuWaits = description.knowsCpuWaits;
        byId("columns").remove();
    }

    /** @param {number} run @returns {[from: number, to: number]} */
    bucketsOf(run) {
        return run ? [this.runs[0].buckets, this.buckets.count] : [0, this.runs[0].buckets];
    }

    /** @param {number} id A function, or -1 for the root of all stacks. */
    nameOf(id) {
        return id < 0 ? "all" : this.functions[id][0];
    }

    /** @param {number} id */
    fullNameOf(id) {
        return (id >= 0 && this.functions[id][2]) || this.nameOf(id);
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

    /** @param {number} stack @returns {number[]} Its functions, innermost first. */
    framesOf(stack) {
        const { frames, start } = this.stacks;
        return [...frames.subarray(start[stack], start[stack + 1])].reverse();
    }
}
