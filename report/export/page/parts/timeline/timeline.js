// Processes and threads over time. Dragging selects a range, a name selects its process or thread,
// and a click on a wait shows it.

import { byId, element, hideTooltip, onClick, showTooltip } from "../../base/dom.js";
import { formatCount, formatPlural, formatTime } from "../../base/format.js";
import { Chart, TRACK_HEIGHT } from "./chart.js";
import { chooseTracks, makeTrackLabel } from "./tracks.js";

/** @typedef {import("../../model/selection.js").Range} Range */

const TICK_SPACING = 90;
/** In pixels: a shorter drag is a click, and a drag that ends nearer to an edge reaches it. */
const SLACK = 3;
/** Keys move the range by this part of what the timeline spans. */
const KEY_STEP = 1 / 20;

/**
 * The round step, 1, 2 or 5 times a power of ten, that is at least `least`.
 * @param {number} least
 */
function roundStep(least) {
    const power = 10 ** Math.floor(Math.log10(least));
    return power * ([1, 2, 5].find(factor => factor * power >= least) || 10);
}

export class Timeline {
    /** @param {import("../../model/state.js").State} state */
    constructor(state) {
        this.state = state;
        this.scroller = byId("tracks-scroller");
        this.surface = byId("surface");
        /** @type {import("./tracks.js").Track[]} */
        this.tracks = [];
        this.leftOut = 0;
        /** @type {ReturnType<typeof makeTrackLabel>[]} */
        this.labels = [];
        /** @type {Chart | null} Null until the page is laid out. */
        this.chart = null;

        byId("timeline").hidden = !state.profile.duration;
        if (!state.profile.duration)
            return;
        this.listen();
        state.watch(["event", "toggled", "order"], () => this.makeTracks());
        state.watch(["binaries", "root", "extent"], () => this.makeChart());
        state.watch(["processes", "threads", "range", "theme", "tall"], () => this.draw());
        state.watch(["wait"], () => this.revealWait());
        new ResizeObserver(() => {
            if (this.chart && this.chart.width === this.surface.clientWidth)
                this.draw();
            else
                this.makeChart(this.surface.clientWidth);
        }).observe(this.scroller);
    }

    listen() {
        const { state, surface } = this;
        for (const target of [surface, byId("ticks")])
            target.addEventListener("pointerdown", pointer => this.drag(target, pointer));
        surface.addEventListener("keydown", key => this.press(key));
        surface.addEventListener("mousemove", pointer => {
            const { x, index } = this.locate(pointer);
            const isOver = this.chart && !pointer.buttons && this.tracks[index];
            showTooltip(pointer, this.chart && isOver ? this.chart.describe(index, x) : []);
        });
        surface.addEventListener("mouseleave", hideTooltip);
        this.scroller.addEventListener("scroll", () => {
            hideTooltip();
            this.draw();
        });
        onClick("zoom-time",
            () => state.update({ extent: this.canZoomIn ? state.view.range : null }));
        onClick("more-tracks", () => state.update({ tall: !state.view.tall }));
        onClick("order",
            () => state.update({ order: state.view.order === "start" ? "busiest" : "start" }));
    }

    get canZoomIn() {
        const { range, extent } = this.state.view;
        return Boolean(range) && String(range) !== String(extent);
    }

    makeTracks() {
        ({ tracks: this.tracks, leftOut: this.leftOut } = chooseTracks(this.state));
        this.labels = this.tracks.map(track => makeTrackLabel(this.state, track));
        byId("tracks").replaceChildren(...this.labels.map(({ label }) => label));
        this.makeChart();
    }

    makeChart(width = this.chart ? this.chart.width : 0) {
        if (!width)
            return;
        const chart = this.chart = new Chart(this.state, this.tracks, width);
        byId("timeline-key").replaceChildren(...chart.key());
        byId("order").hidden = !chart.showsLifetimes;

        const step = Math.max(1, roundStep(chart.duration * TICK_SPACING / width));
        byId("ticks").replaceChildren();
        for (let time = Math.ceil(chart.extent[0] / step) * step;
            chart.xOf(time) < width - TICK_SPACING / 2; time += step) {
            const tick = element("span", "", formatTime(time, step));
            tick.style.left = `${chart.xOf(time)}px`;
            byId("ticks").append(tick);
        }
        this.draw();
    }

    draw() {
        const { scroller, tracks, leftOut, state: { view } } = this;
        scroller.classList.toggle("tall", view.tall);
        this.labels.forEach(({ mark }) => mark());
        byId("zoom-time").textContent = this.canZoomIn ? "Zoom to the range"
            : view.extent ? "Zoom out" : "Drag for a range";
        byId("zoom-time").toggleAttribute("disabled", !view.range && !view.extent);
        byId("order").textContent = view.order === "start" ? "Busiest first" : "Process tree";
        if (!this.chart)
            return;

        const inView = Math.round(scroller.clientHeight / TRACK_HEIGHT);
        byId("more-tracks").hidden = !view.tall && inView >= tracks.length;
        byId("more-tracks").textContent =
            `${inView} of ${formatPlural(tracks.length, "track")}` +
            (leftOut ? `, and ${formatCount(leftOut)} more only in the tables` : "") +
            `: show ${view.tall ? "fewer" : "more"}`;
        this.showRange(view.range);
        this.chart.paint(scroller.scrollTop,
            Math.min(scroller.clientHeight, tracks.length * TRACK_HEIGHT));
    }

    revealWait() {
        const { scroller, chart, state: { profile, view: { wait } } } = this;
        if (chart && wait >= 0) {
            const top = chart.trackOf(profile.schedule.thread[wait]) * TRACK_HEIGHT;
            scroller.scrollTop = Math.max(top + TRACK_HEIGHT - scroller.clientHeight,
                Math.min(top, scroller.scrollTop));
        }
        this.draw();
    }

    /** @param {Range | null} range */
    showRange(range) {
        const { chart } = this;
        const [left, right] = !range || !chart ? [0, 0]
            : range.map(time => Math.max(0, Math.min(chart.width, chart.xOf(time))));
        byId("range").hidden = left === right;
        Object.assign(byId("range").style, { left: `${left}px`, width: `${right - left}px` });
    }

    /** @param {MouseEvent} pointer */
    locate({ clientX, clientY }) {
        const { left, top } = this.surface.getBoundingClientRect();
        return { x: Math.floor(clientX - left), index: Math.floor((clientY - top) / TRACK_HEIGHT) };
    }

    /** @param {HTMLElement} target @param {PointerEvent} start */
    drag(target, start) {
        const { chart, state } = this;
        if (start.button || !chart)
            return;
        const { x: origin, index } = this.locate(start);
        /** @param {number} x */
        const timeAt = x => chart.timeAt(x < SLACK ? 0 : x > chart.width - SLACK ? chart.width : x);
        /** @param {PointerEvent} pointer @returns {Range | null} */
        const rangeTo = pointer => {
            const { x } = this.locate(pointer);
            const [from, to] = [timeAt(Math.min(origin, x)), timeAt(Math.max(origin, x))];
            return Math.abs(x - origin) < SLACK || from === to ? null : [from, to];
        };
        const track = target === this.surface && this.tracks[index];
        const span = track ? chart.spanAt(track, origin) : -1;

        target.setPointerCapture(start.pointerId);
        target.onpointermove = pointer => this.showRange(rangeTo(pointer) || state.view.range);
        target.onpointerup = target.onpointercancel = pointer => {
            target.onpointermove = target.onpointerup = target.onpointercancel = null;
            const range = pointer.type === "pointerup" ? rangeTo(pointer) : state.view.range;
            const isOnWait = span >= 0 && state.profile.schedule.isWait(span);
            state.update(!range && isOnWait ? { wait: span } : { range });
            this.showRange(state.view.range);
        };
    }

    /** @param {KeyboardEvent} key */
    press(key) {
        const direction = { ArrowLeft: -1, ArrowRight: 1 }[key.key];
        if (!direction || !this.chart)
            return;
        key.preventDefault();
        const [[start, end], [first, last]] = [this.chart.extent, this.state.profile.extent];
        const step = Math.ceil(KEY_STEP * (end - start));
        let [from, to] = this.state.view.range || [start, start];
        if (key.shiftKey || from === to) {
            to = Math.min(last, Math.max(from + step, to + direction * step));
        } else {
            const shift = Math.min(end - to, Math.max(start - from, direction * step));
            [from, to] = [Math.max(first, from + shift), to + shift];
        }
        this.state.update({ range: [from, to] }, "range");
    }
}
