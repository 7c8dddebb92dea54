// Which tracks the timeline has, and their labels.

import { button, element, showPressed } from "../../base/dom.js";
import { formatCount } from "../../base/format.js";
import { taskIds, taskName } from "../../model/tasks.js";

/** @typedef {import("../../model/profile.js").Profile} Profile */
/** @typedef {import("../../model/state.js").State} State */

/**
 * @typedef {object} Track A process, or one of several threads of a process.
 * @property {"processes" | "threads"} kind
 * @property {number} id
 * @property {number[]} threads
 * @property {number} depth
 * @property {boolean} [isOpen] For a process of several threads: whether they follow it.
 */

/** The tables list the rest. */
const [MOST_PROCESSES, MOST_THREADS] = [1000, 1000];
/** With more threads than this, only the busiest process starts with its threads shown. */
const MOST_OPEN_THREADS = 24;
const DEEPEST_INDENT = 8;

/** @param {Profile} profile @param {number[]} events @returns {number[]} For each thread. */
function weighThreads({ buckets, samples, threads }, events) {
    const weights = threads.map(() => 0);
    for (let bucket = 0; bucket < buckets.count; bucket++) {
        const end = events.includes(buckets.event[bucket]) ? buckets.start[bucket + 1] : 0;
        for (let sample = buckets.start[bucket]; sample < end; sample++)
            weights[buckets.thread[bucket]] += samples.weight[sample];
    }
    return weights;
}

/**
 * Each after its parent and its elder siblings.
 * @param {Profile} profile @param {number[]} ids @returns {[id: number, depth: number][]}
 */
function arrangeAsTree({ processes, extent }, ids) {
    /** @param {number} id */
    const lifeOf = id => processes[id].lifetimes[0] || { start: extent[0], pid: -1, parent: 0 };
    /** @type {[number, number[]][]} Each with the ranks of its ancestors and itself. */
    const paths = [];
    const pathOfPid = new Map();
    [...ids].sort((a, b) => lifeOf(a).start - lifeOf(b).start || lifeOf(a).pid - lifeOf(b).pid)
        .forEach((id, rank) => {
            const path = [...pathOfPid.get(lifeOf(id).parent) || [], rank];
            pathOfPid.set(lifeOf(id).pid, path);
            paths.push([id, path]);
        });
    return paths.sort(([, a], [, b]) => {
        const at = a.findIndex((rank, depth) => rank !== b[depth]);
        return at < 0 ? -1 : at === b.length ? 1 : a[at] - b[at];
    }).map(([id, path]) => [id, Math.min(DEEPEST_INDENT, path.length - 1)]);
}

/** @param {State} state @returns {{tracks: Track[], leftOut: number}} */
export function chooseTracks(state) {
    const { profile, profile: { processes, schedule }, view } = state;
    const { event } = state.selection;
    const ofEvent = weighThreads(profile, event.parts);
    // By their time off the CPU, the idlest would come first.
    const busy = event.isWaiting && profile.events.find(other => !other.isWaiting);
    const weights = busy ? weighThreads(profile, busy.parts) : ofEvent;
    const threadsOf = processes.map(({ threads }) => threads
        .filter(id => ofEvent[id] || schedule.ofThread.has(id))
        .sort((a, b) => weights[b] - weights[a]));
    const totals = threadsOf.map(ids => ids.reduce((sum, id) => sum + weights[id], 0));
    const lengths = processes.map(
        ({ lifetimes }) => lifetimes.reduce((sum, { start, end }) => sum + end - start, 0));
    const all = [...processes.keys()].filter(id => threadsOf[id].length || lengths[id])
        .sort((a, b) => totals[b] - totals[a] || lengths[b] - lengths[a]);
    const areFew = threadsOf.flat().length <= MOST_OPEN_THREADS;

    // In a tree, a step that only sleeps matters as much as a busy one.
    const arranged = view.order === "start"
        ? arrangeAsTree(profile,
            [...all].sort((a, b) => lengths[b] - lengths[a]).slice(0, MOST_PROCESSES))
        : all.slice(0, MOST_PROCESSES).map(id => [id, 0]);
    const tracks = arranged.flatMap(([id, depth]) => {
        const threads = threadsOf[id];
        const isOpen = threads.length < 2 ? undefined
            : (areFew || id === all[0]) !== view.toggled.includes(id);
        /** @type {Track[]} */
        const members = !isOpen ? [] : threads.slice(0, MOST_THREADS).map(
            thread => ({ kind: "threads", id: thread, threads: [thread], depth: depth + 1 }));
        /** @type {Track} */
        const whole = { kind: "processes", id, threads, depth, isOpen };
        return [whole, ...members];
    });
    const leftOut = tracks.filter(track => track.isOpen).reduce(
        (sum, { threads }) => sum + Math.max(0, threads.length - MOST_THREADS),
        all.length - arranged.length);
    return { tracks, leftOut };
}

/** @param {State} state @param {Track} track */
export function makeTrackLabel(state, { kind, id, threads, depth, isOpen }) {
    const { profile } = state;
    const task = profile[kind][id];
    const ids = taskIds(task, profile.isComparison);
    const name = button(kind === "threads" ? "task thread" : "task process",
        click => state.choose(kind, id, click),
        element("span", "label", taskName(task)), element("small", "", ids));
    name.title = `Select ${kind === "threads" ? "thread" : "process"} ${taskName(task)} (${ids})`;

    const twisty = button("twisty", () => {
        const { toggled } = state.view;
        const others = toggled.filter(other => other !== id);
        state.update({ toggled: others.length < toggled.length ? others : [...others, id] });
    });
    twisty.disabled = isOpen === undefined;
    twisty.title = `${isOpen ? "Hide" : "Show"} its ${formatCount(threads.length)} threads`;
    twisty.setAttribute("aria-expanded", String(Boolean(isOpen)));

    const label = element("div", "track", twisty, name);
    label.style.setProperty("--depth", String(depth));
    return { label, mark: () => showPressed(name, state.view[kind].includes(id)) };
}
