// The timeline's picture: for each track its activity as bars, above a band of states. The canvas
// is only as tall as what is in view.

import { byId, element, resetCanvas, swatch, themeValue } from "../../base/dom.js";
import { formatPercent, formatRange, formatWeight, fractionOf } from "../../base/format.js";
import { RUN_TITLES } from "../../model/profile.js";
import { taskName } from "../../model/tasks.js";
import { nameCulprit, tellSpan } from "../wait_details.js";
import { Activity, LAYERS } from "./activity.js";
import { paintStates, stateColour, STATES } from "./states.js";

/** @typedef {import("./tracks.js").Track} Track */

/** In pixels. */
export const TRACK_HEIGHT = 24;
const [THIN_BAND, THICK_BAND] = [7, 15];
const NARROWEST_BAR = 3;

const FEWEST_BARS = 40;
/** With only a sample or two to a bar, the picture would show the sampling rate. */
const SAMPLES_PER_BAR = 8;
const LAYER_TITLES = { user: "User", kernel: "Kernel", waiting: "Off CPU", rest: "Not selected" };

export class Chart {
    /**
     * @param {import("../../model/state.js").State} state @param {Track[]} tracks
     * @param {number} width
     */
    constructor(state, tracks, width) {
        const { profile, selection, view } = state;
        this.state = state;
        this.tracks = tracks;
        this.width = width;
        this.extent = view.extent || profile.extent;
        this.duration = this.extent[1] - this.extent[0];

        const samples = selection.event.totals[0].samples * this.duration / profile.duration;
        const bars = selection.event.isWaiting ? width
            : Math.max(FEWEST_BARS, samples / SAMPLES_PER_BAR);
        this.activity = new Activity(selection, tracks, this.extent,
            Math.ceil(Math.min(width / NARROWEST_BAR, bars)));
        // One process that lives all through tells nothing.
        this.showsLifetimes = profile.processes.filter(each => each.lifetimes.length).length > 1;
        // Bars of waiting say little that the states do not.
        this.bandHeight = profile.schedule.count && selection.event.isWaiting ? THICK_BAND
            : profile.schedule.count || this.showsLifetimes ? THIN_BAND : 0;
    }

    /** @param {number} time */
    xOf(time) {
        return (time - this.extent[0]) / this.duration * this.width;
    }

    /** @param {number} x */
    timeAt(x) {
        return Math.round(this.extent[0] + x / this.width * this.duration);
    }

    /** @param {Track} track */
    lifetimesOf({ kind, id }) {
        return kind === "processes" && this.showsLifetimes
            ? this.state.profile.processes[id].lifetimes : [];
    }

    /**
     * The span that fills most of a pixel, or -1.
     * @param {Track} track @param {number} x
     */
    spanAt({ threads }, x) {
        const { schedule } = this.state.profile;
        /** @type {[number, number]} */
        const pixel = [this.timeAt(x), this.timeAt(x + 1) + 1];
        const spans = threads.length === 1 ? schedule.spansIn(threads[0], pixel) : [];
        /** @param {number} span */
        const partOf = span => span < 0 ? -1 : schedule.lengthWithin(span, pixel);
        return spans.reduce((best, span) => partOf(span) > partOf(best) ? span : best, -1);
    }

    /** @param {CanvasRenderingContext2D} context @param {number} index */
    paintBars(context, index) {
        const { activity, width, state: { profile: { runs } } } = this;
        const fills = Object.keys(LAYERS).map(layer => themeValue(`--${layer}`));
        const band = this.tracks[index].threads.length > 1 ? Math.min(THIN_BAND, this.bandHeight)
            : this.bandHeight;
        const room = (TRACK_HEIGHT - band - 2) / runs.length;
        runs.forEach((_, run) => {
            for (let bar = 0; bar < activity.bars; bar++) {
                const [left, right] =
                    [bar, bar + 1].map(edge => Math.round(edge * width / activity.bars));
                let top = 1 + (run + 1) * room;
                activity.layersAt(run, index, bar).forEach((weight, layer) => {
                    const height = Math.max(1, weight / activity.scales[index] * (room - 1));
                    if (weight) {
                        context.fillStyle = fills[layer];
                        context.fillRect(left, top -= height, right - left, height);
                    }
                });
            }
        });
    }

    /** @param {CanvasRenderingContext2D} context @param {Track} track */
    paintBand(context, track) {
        const { width, bandHeight } = this;
        const band = { top: TRACK_HEIGHT - bandHeight - 1, height: bandHeight, width };
        context.fillStyle = themeValue("--alive");
        for (const { start, end } of this.lifetimesOf(track)) {
            const [left, right] = [Math.max(-1, this.xOf(start)), Math.min(width, this.xOf(end))];
            if (right >= left)
                context.fillRect(left, TRACK_HEIGHT - 6, Math.max(1, right - left), 4);
        }
        if (track.threads.length === 1 && this.state.profile.schedule.count)
            paintStates(context, this.state.profile.schedule, track.threads[0], this.extent, band);
    }

    /**
     * Frames the chosen wait, and joins its end to its waker's track.
     * @param {CanvasRenderingContext2D} context @param {number} span
     */
    paintWait(context, span) {
        const { schedule } = this.state.profile;
        const [own, waker] = [schedule.thread[span], schedule.waker[span]]
            .map(thread => this.trackOf(thread) * TRACK_HEIGHT);
        const [left, right] = [this.xOf(schedule.start[span]), this.xOf(schedule.endOf(span))];
        context.strokeStyle = context.fillStyle = themeValue("--text");
        context.lineWidth = 1.5;
        context.strokeRect(left, own + 1, Math.max(1, right - left), TRACK_HEIGHT - 2);
        if (waker >= 0 && waker !== own) {
            const y = waker + TRACK_HEIGHT - this.bandHeight / 2 - 1;
            context.fillRect(right - 0.75, y, 1.5, own + TRACK_HEIGHT / 2 - y);
            context.fillRect(right - 3, y - 3, 6, 6);
        }
    }

    /** @param {number} thread @returns {number} Its own track, or else its process's, or -1. */
    trackOf(thread) {
        return this.tracks.map(({ threads }) => threads.includes(thread)).lastIndexOf(true);
    }

    /** @param {number} top @param {number} height The part that is in view. */
    paint(top, height) {
        const { selection: { threadMisses, profile }, view } = this.state;
        const context = resetCanvas(
            /** @type {HTMLCanvasElement} */ (byId("tracks-canvas")), this.width, height);
        const end = Math.min(this.tracks.length, Math.ceil((top + height) / TRACK_HEIGHT));
        for (let index = Math.floor(top / TRACK_HEIGHT); index < end; index++) {
            const { kind, id } = this.tracks[index];
            const threads = kind === "threads" ? [id] : profile.processes[id].threads;
            context.save();
            context.translate(0, index * TRACK_HEIGHT - top);
            context.fillStyle = themeValue("--border");
            context.fillRect(0, TRACK_HEIGHT - 1, this.width, 1);
            context.globalAlpha = threads.some(thread => !threadMisses[thread]) ? 1 : 0.3;
            this.paintBars(context, index);
            this.paintBand(context, this.tracks[index]);
            context.restore();
        }
        context.translate(0, -top);
        if (view.wait >= 0)
            this.paintWait(context, view.wait);
    }

    /** What the colours in use mean. */
    key() {
        const { schedule, isComparison, knowsCpuWaits } = this.state.profile;
        /** @param {string} colour @param {string} title */
        const entry = (colour, title) => element("span", "", swatch(colour), title);
        const states = Object.entries(STATES)
            .filter(([kind]) => schedule.reasons.some(reason => reason.kind === kind))
            .map(([kind, title]) => entry(stateColour(kind),
                kind === "running" && !knowsCpuWaits ? "Running or ready" : title));
        if (states.length > 1)
            states.splice(1, 0, element("span", "", "Waits:"));
        return [
            ...isComparison ? [element("span", "", "Before above, After below")] : [],
            ...Object.entries(LAYER_TITLES).filter((_, layer) => this.activity.layers.has(layer))
                .map(([layer, title]) => entry(`var(--${layer})`, title)),
            ...this.showsLifetimes ? [entry("var(--alive)", "Alive")] : [],
            ...schedule.count ? states : [],
        ];
    }

    /** @param {number} index @param {number} x @returns {HTMLElement[]} For a tooltip. */
    describe(index, x) {
        const { activity, width, state: { profile, unit } } = this;
        const track = this.tracks[index];
        const bar = Math.min(activity.bars - 1, Math.floor(x / width * activity.bars));
        const [from, to] = [bar, bar + 1].map(edge => this.timeAt(edge * width / activity.bars));
        const lines = profile.runs.map((_, run) => {
            const layers = activity.layersAt(run, index, bar);
            const total = layers.reduce((sum, weight) => sum + weight, 0);
            const kernel = fractionOf(layers[LAYERS.kernel], total);
            return (profile.isComparison ? `${RUN_TITLES[run]} ` : "") +
                (total ? formatWeight(total, unit) : "no samples") +
                (kernel ? ` · kernel ${formatPercent(kernel)}` : "") +
                ` from ${formatRange([from, to])}`;
        });

        const span = this.spanAt(track, x);
        if (span >= 0)
            lines.push(tellSpan(profile, span));
        if (span >= 0 && profile.schedule.isWait(span)) {
            const culprit = nameCulprit(profile, span);
            const role = profile.schedule.rivals.has(span) ? "The CPU went to" : "Woken by";
            lines.push(`${culprit ? `${role} ${culprit}. ` : ""}Click for its stack.`);
        }
        for (const life of this.lifetimesOf(track)) {
            const length = formatWeight(life.end - life.start, "ns");
            lines.push(`${life.command} lived ${life.isCut ? "at least " : ""}${length}: ` +
                formatRange([life.start, life.end]));
        }
        return [element("b", "", taskName(profile[track.kind][track.id])),
            ...lines.map(line => element("span", "", line))];
    }
}
