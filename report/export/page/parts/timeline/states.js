// The band below a track: what its thread was doing, or how long its process lived.

import { themeValue } from "../../base/dom.js";

/** @typedef {import("../../model/selection.js").Range} Range */

/** The kinds of report/schedule, as a key names them. */
export const STATES = {
    running: "Running",
    cpu: "CPU",
    lock: "Lock",
    io: "I/O",
    event: "Event",
    child: "Child",
    sleep: "Sleep",
    unknown: "Other",
};

/** @param {string} kind */
export function stateColour(kind) {
    return `var(--state-${kind})`;
}

/**
 * Each pixel gets the colour of what filled most of its time.
 * @param {CanvasRenderingContext2D} context
 * @param {import("../../model/schedule.js").Schedule} schedule
 * @param {number} thread @param {Range} extent
 * @param {{top: number, height: number, width: number}} band
 */
export function paintStates(context, schedule, thread, extent, { top, height, width }) {
    const scale = width / (extent[1] - extent[0]);
    const kinds = Object.keys(STATES);
    const fills = kinds.map(kind => themeValue(`--state-${kind}`));
    const times = fills.map(() => new Float32Array(width));
    for (const span of schedule.spansIn(thread, extent)) {
        const left = Math.max(0, (schedule.start[span] - extent[0]) * scale);
        const right = Math.min(width, (schedule.endOf(span) - extent[0]) * scale);
        const ofKind = times[kinds.indexOf(schedule.reasonOf(span).kind)];
        for (let x = Math.floor(left); x < right; x++)
            ofKind[x] += Math.min(right, x + 1) - Math.max(left, x);
    }
    for (let x = 0; x < width; x++) {
        const most = times.reduce((best, time, at) => time[x] > times[best][x] ? at : best, 0);
        context.fillStyle = fills[most];
        if (times[most][x])
            context.fillRect(x, top, 1, height);
    }
}
