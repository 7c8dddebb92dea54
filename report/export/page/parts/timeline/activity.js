// How much each track did in each slice of time.

import { MISSES } from "../../model/selection.js";

/** @typedef {import("../../model/selection.js").Range} Range */

/** A bar's layers from the bottom: `rest` is outside the selected binaries and root. */
export const LAYERS = { user: 0, kernel: 1, waiting: 2, rest: 3 };
const LAYER_COUNT = Object.keys(LAYERS).length;

export class Activity {
    /**
     * @param {import("../../model/selection.js").Selection} selection
     * @param {import("./tracks.js").Track[]} tracks @param {Range} extent @param {number} bars
     */
    constructor(selection, tracks, extent, bars) {
        const { profile } = selection;
        this.bars = bars;
        /** @type {Float32Array[][]} For each run and track, each bar's layers. */
        this.weights = profile.runs.map((_, run) => this.count(selection, run, tracks, extent));
        /** @type {Set<number>} */
        this.layers = new Set();

        const peaks = tracks.map((_, track) => Math.max(...this.weights.map(
            ofRun => this.findPeak(ofRun[track]))));
        const ofThreads = peaks.filter((_, track) => tracks[track].threads.length < 2)
            .reduce((most, peak) => Math.max(most, peak), 0);
        /** For each track, the weight that fills it. Threads share one scale. */
        this.scales = peaks.map(peak => Math.max(peak, ofThreads));
    }

    /** @param {Float32Array} weights */
    findPeak(weights) {
        let peak = 0;
        for (let bar = 0; bar < this.bars; bar++) {
            let sum = 0;
            for (let layer = 0; layer < LAYER_COUNT; layer++) {
                sum += weights[bar * LAYER_COUNT + layer];
                if (weights[bar * LAYER_COUNT + layer])
                    this.layers.add(layer);
            }
            peak = Math.max(peak, sum);
        }
        return peak;
    }

    /**
     * @param {import("../../model/selection.js").Selection} selection @param {number} run
     * @param {import("./tracks.js").Track[]} tracks @param {Range} extent
     */
    count({ profile, misses }, run, tracks, extent) {
        const { buckets, binaries, samples: { tick, time, weight, length } } = profile;
        const { bars } = this;
        const scale = bars / (extent[1] - extent[0] + 1);
        const counts = tracks.map(() => new Float32Array(LAYER_COUNT * bars));
        // A thread is counted in the last track that has it: its own, if that is shown.
        /** @type {Float32Array[]} */
        const ofThread = new Array(profile.threads.length);
        tracks.forEach(({ threads }, track) => threads.forEach(id => ofThread[id] = counts[track]));

        const [from, to] = profile.bucketsOf(run);
        for (let bucket = from; bucket < to; bucket++) {
            const sums = ofThread[buckets.thread[bucket]];
            if (!sums || misses[bucket] & MISSES.event)
                continue;
            const isKernel = binaries[buckets.binary[bucket]].kind === "kernel";
            const isSelected = !(misses[bucket] & ~MISSES.thread);
            for (let sample = buckets.start[bucket]; sample < buckets.start[bucket + 1]; sample++) {
                const layer = !isSelected ? LAYERS.rest
                    : length[sample] ? LAYERS.waiting : isKernel ? LAYERS.kernel : LAYERS.user;
                const left = (profile.extent[0] + time[sample] * tick - extent[0]) * scale;
                const right = left + length[sample] * scale;
                // A wait is shared among the bars that it crosses.
                for (let bar = Math.max(0, Math.floor(left)); bar <= right && bar < bars; bar++) {
                    const inside = Math.min(right, bar + 1) - Math.max(left, bar);
                    const part = right > left ? inside / (right - left) : 1;
                    sums[bar * LAYER_COUNT + layer] += part * weight[sample];
                }
            }
        }
        let process = counts[0];
        tracks.forEach(({ kind }, track) => {
            if (kind === "processes")
                process = counts[track];
            else
                counts[track].forEach((sum, at) => process[at] += sum);
        });
        return counts;
    }

    /** @param {number} run @param {number} track @param {number} bar */
    layersAt(run, track, bar) {
        return this.weights[run][track].subarray(bar * LAYER_COUNT, (bar + 1) * LAYER_COUNT);
    }
}
