// Each thread's activity over time. Dragging chooses a range, and a thread's name chooses it alone.

import { button, byId, element, resetCanvas, themeValue } from "./dom.js";
import { formatWeight } from "./format.js";
import { RUN_TITLES } from "./profile.js";

/** @typedef {import("./state.js").State} State */
/** @typedef {{threads: Set<number>, label: HTMLElement, canvas: HTMLCanvasElement}} Track */

/** The less busy threads share one more track. */
const MOST_TRACKS = 100;
const TRACK_HEIGHT = 20;
const NARROWEST_BAR = 3;
const TICK_SPACING = 90;
/** In pixels: a shorter drag is a click, and a drag that ends nearer to an edge reaches it. */
const SLACK = 3;
/** Keys move the range by this part of the whole. */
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
    /** @param {State} state */
    constructor(state) {
        this.state = state;
        this.event = -1;
        /** Of the tracks; 0 until the page is laid out. */
        this.width = 0;
        /** @type {Track[]} */
        this.tracks = [];
        this.marker = element("div", "range");
        this.surface = element("div", "surface", this.marker);
        this.surface.tabIndex = 0;
        this.surface.setAttribute("role", "application");
        this.surface.ariaLabel = "Time range. Arrows move it; with Shift they resize it.";

        byId("timeline").hidden = !state.profile.duration;
        if (!state.profile.duration)
            return;
        this.surface.addEventListener("pointerdown", pointer => this.drag(pointer));
        this.surface.addEventListener("keydown", key => this.press(key));
        byId("clear-filter").addEventListener("click", () => this.clear());
        state.watch(["filter"], () => this.showFilter());
        state.watch(["dark"], () => this.draw());
        new ResizeObserver(() => {
            if (this.width !== this.surface.clientWidth) {
                this.width = this.surface.clientWidth;
                this.draw();
            }
        }).observe(this.surface);
    }

    clear() {
        this.state.updateFilter({ range: null, threads: null });
    }

    /** @param {number[]} ids @param {string} name @param {string} remark @returns {Track} */
    makeTrack(ids, name, remark) {
        const threads = new Set(ids);
        const toggle = () => this.state.updateFilter(
            { threads: this.state.filter.threads === threads ? null : threads });
        const label = button("thread", toggle, element("span", "", name),
            element("small", "", remark));
        label.title = `Show only ${name} (${remark})`;
        return { threads, label, canvas: element("canvas", "") };
    }

    makeTracks() {
        const { buckets, threads, isComparison } = this.state.profile;
        const weights = threads.map(() => 0);
        for (let bucket = 0; bucket < buckets.count; bucket++) {
            if (buckets.event[bucket] === this.event)
                weights[buckets.thread[bucket]] += buckets.total[bucket];
        }
        const busiest = [...threads.keys()].filter(id => weights[id])
            .sort((a, b) => weights[b] - weights[a]);
        const rest = busiest.splice(MOST_TRACKS);

        this.tracks = busiest.sort((a, b) => threads[a].run - threads[b].run).map(id => {
            const { run, name, tid } = threads[id];
            const remark = isComparison ? `${tid} · ${RUN_TITLES[run]}` : String(tid);
            return this.makeTrack([id], name, remark);
        });
        if (rest.length)
            this.tracks.push(this.makeTrack(rest, "Other threads", String(rest.length)));
        byId("tracks").replaceChildren(this.surface,
            ...this.tracks.map(({ label, canvas }) => element("div", "track", label, canvas)));
    }

    /**
     * For each track, each bar's weight in the kernel and outside it.
     * @param {number} bars
     */
    count(bars) {
        const { samples, buckets, stacks, threads, functions } = this.state.profile;
        const barsPerTick = bars / (samples.lastTick + 1);
        const counts = this.tracks.map(() => new Float64Array(2 * bars));
        const trackOf = new Int32Array(threads.length).fill(-1);
        this.tracks.forEach((track, index) => track.threads.forEach(id => trackOf[id] = index));
        const inKernel = Uint8Array.from(functions,
            (_, id) => Number(this.state.profile.binaryOf(id).kind === "kernel"));

        for (let bucket = 0; bucket < buckets.count; bucket++) {
            const track = trackOf[buckets.thread[bucket]];
            if (buckets.event[bucket] !== this.event || track < 0)
                continue;
            const layer = inKernel[stacks.innermost[buckets.stack[bucket]]];
            for (let sample = buckets.start[bucket]; sample < buckets.start[bucket + 1]; sample++) {
                const bar = Math.floor(samples.tick[sample] * barsPerTick);
                counts[track][2 * bar + layer] += samples.weight[sample];
            }
        }
        return counts;
    }

    draw() {
        const { width, state: { profile: { events, duration } } } = this;
        if (!width)
            return;
        // With only a sample or two to a bar, the picture would show the sampling rate.
        const samples = events[this.event].totals[0].samples;
        const bars = Math.ceil(Math.min(width / NARROWEST_BAR, Math.max(40, samples / 8)));
        const counts = this.count(bars);
        let tallest = 0;
        for (const layers of counts) {
            for (let bar = 0; bar < bars; bar++)
                tallest = Math.max(tallest, layers[2 * bar] + layers[2 * bar + 1]);
        }

        const fills = [themeValue("--user"), themeValue("--kernel")];
        this.tracks.forEach(({ canvas }, index) => {
            const context = resetCanvas(canvas, width, TRACK_HEIGHT);
            for (let bar = 0; bar < bars; bar++) {
                const [left, right] = [bar, bar + 1].map(edge => Math.round(edge * width / bars));
                let top = TRACK_HEIGHT;
                fills.forEach((fill, layer) => {
                    const weight = counts[index][2 * bar + layer];
                    const height = weight && Math.max(1, weight / tallest * (TRACK_HEIGHT - 3));
                    context.fillStyle = fill;
                    context.fillRect(left, top -= height, right - left, height);
                });
            }
        });

        byId("ticks").replaceChildren();
        const step = roundStep(duration * TICK_SPACING / width);
        for (let time = 0; time < duration - step / 2; time += step) {
            const tick = element("span", "", formatWeight(time, "ns"));
            tick.style.left = `${time / duration * width}px`;
            byId("ticks").append(tick);
        }
    }

    /** @param {[number, number] | null} range */
    showRange(range) {
        const { duration } = this.state.profile;
        this.marker.hidden = !range;
        if (range) {
            this.marker.style.left = `${100 * range[0] / duration}%`;
            this.marker.style.width = `${100 * (range[1] - range[0]) / duration}%`;
        }
    }

    showFilter() {
        const { event, range, threads } = this.state.filter;
        if (event !== this.event) {
            this.event = event;
            this.makeTracks();
            this.draw();
        }
        this.showRange(range);
        for (const track of this.tracks) {
            track.label.ariaPressed = String(track.threads === threads);
            track.canvas.classList.toggle("faded", Boolean(threads) && track.threads !== threads);
        }
        const clear = /** @type {HTMLButtonElement} */ (byId("clear-filter"));
        clear.disabled = !this.state.isFiltered;
        clear.textContent = clear.disabled ? "Drag for a range" : "Show everything";
    }

    /** @param {PointerEvent} start */
    drag(start) {
        if (start.button)
            return;
        const { left, width } = this.surface.getBoundingClientRect();
        /** @param {number} x */
        const timeAt = x => this.state.profile.duration *
            (x < left + SLACK ? 0 : x > left + width - SLACK ? 1 : (x - left) / width);
        /** @param {PointerEvent} pointer @returns {[number, number] | null} */
        const rangeTo = ({ clientX }) => Math.abs(clientX - start.clientX) < SLACK ? null
            : [timeAt(Math.min(start.clientX, clientX)), timeAt(Math.max(start.clientX, clientX))];

        this.surface.setPointerCapture(start.pointerId);
        this.surface.onpointermove = pointer => this.showRange(rangeTo(pointer));
        this.surface.onpointerup = this.surface.onpointercancel = pointer => {
            this.surface.onpointermove = this.surface.onpointerup = null;
            const range = pointer.type === "pointerup" ? rangeTo(pointer) : this.state.filter.range;
            this.state.updateFilter({ range });
        };
    }

    /** @param {KeyboardEvent} key */
    press(key) {
        const direction = { ArrowLeft: -1, ArrowRight: 1 }[key.key];
        if (!direction)
            return;
        key.preventDefault();
        const { duration } = this.state.profile;
        const step = KEY_STEP * duration;
        let [from, to] = this.state.filter.range || [0, 0];
        if (key.shiftKey || from === to) {
            to = Math.min(duration, Math.max(from + step, to + direction * step));
        } else {
            const shift = Math.min(duration - to, Math.max(-from, direction * step));
            [from, to] = [from + shift, to + shift];
        }
        this.state.updateFilter({ range: [from, to] });
    }
}
