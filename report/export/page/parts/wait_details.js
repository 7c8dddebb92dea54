// One wait in the side panel: where the thread stood, who ended the wait, and from where.

import { button, element, nameLabel, swatch } from "../base/dom.js";
import { formatTime, formatWeight } from "../base/format.js";
import { SPAN_FLAGS } from "../model/schedule.js";
import { distinctName, taskIds, taskName } from "../model/tasks.js";

/** @typedef {import("../model/profile.js").Profile} Profile */
/** @typedef {import("../model/state.js").State} State */
/** @typedef {import("./colours.js").Colours} Colours */

const MOST_UNFOLDED_FRAMES = 3;

/**
 * Such as "motor waited 118 ms in read_table, for a futex".
 * @param {Profile} profile @param {number} span
 */
export function tellSpan(profile, span) {
    const { schedule, threads } = profile;
    const [name, length] = [distinctName(threads[schedule.thread[span]]), schedule.length[span]];
    if (!schedule.isWait(span))
        return `${name} ran for ${formatWeight(length, "ns")}`;
    const place = schedule.place[span] < 0 ? "" : ` in ${profile.nameOf(schedule.place[span])}`;
    return `${name} waited ${schedule.isCut(span) ? "at least " : ""}` +
        `${formatWeight(length, "ns")}${place}, ${schedule.reasonOf(span).phrase}`;
}

/**
 * Who ended the wait, or had the CPU for most of it; "" if that is unknown.
 * @param {Profile} profile @param {number} span
 */
export function nameCulprit({ schedule, threads }, span) {
    const [rival] = schedule.rivals.get(span) || [];
    const thread = rival ? rival.thread : schedule.waker[span];
    return thread >= 0 ? distinctName(threads[thread]) : schedule.reasonOf(span).interrupt || "";
}

/**
 * Innermost first. The kernel's frames are many and alike in every wait, so they are folded.
 * @param {State} state @param {Colours} colours
 * @param {number} stack @param {number} place The function to stress.
 */
function listStack(state, colours, stack, place) {
    const { profile } = state;
    if (stack < 0)
        return [element("p", "muted", "The recording has no stack for it.")];
    const ids = profile.framesOf(stack);
    const frames = ids.map(id => {
        const frame = button(`neighbour ${id === place ? "own" : ""}`,
            () => state.update({ search: profile.nameOf(id), pattern: false }),
            swatch(colours.ofFunction(id)), nameLabel(profile.nameOf(id)));
        frame.title = `Search for ${profile.fullNameOf(id)}`;
        frame.disabled = !profile.isCode(id);
        return frame;
    });
    const inKernel = ids.findIndex(id => profile.binaryOf(id).kind !== "kernel");
    return inKernel <= MOST_UNFOLDED_FRAMES ? frames : [
        element("details", "", element("summary", "muted", `${inKernel} frames in the kernel`),
            ...frames.slice(0, inKernel)),
        ...frames.slice(inKernel),
    ];
}

/**
 * Such as "saver from save_table", or "".
 * @param {Profile} profile @param {number} span
 */
function nameWaker(profile, span) {
    const { schedule, threads } = profile;
    const [waker, place] = [schedule.waker[span], schedule.wakerPlace[span]];
    return waker < 0 ? schedule.reasonOf(span).interrupt || ""
        : distinctName(threads[waker]) + (place < 0 ? "" : ` from ${profile.nameOf(place)}`);
}

/** @param {State} state @param {number} span */
function describeEnd(state, span) {
    const { profile, profile: { schedule } } = state;
    const [waker, cause] = [nameWaker(profile, span), schedule.cause[span]];
    if (schedule.reasonOf(span).kind === "cpu")
        return describeRivals(profile, span);
    if (!waker) {
        return [element("p", "muted",
            schedule.flags[span] & SPAN_FLAGS.endedLater ? "It was still waiting at the end."
                : profile.knowsWakers ? "No recorded thread woke it. Record with -a to see all."
                    : "The recording has no wake-ups. They need --sched, root and tracefs.")];
    }
    return [
        element("p", "", `Woken by ${waker}.`),
        ...cause < 0 ? [] : [button("link", () => state.update({ wait: cause }),
            `Meanwhile ${tellSpan(profile, cause)}`)],
    ];
}

/** @param {Profile} profile @param {number} span */
function describeRivals({ schedule, threads }, span) {
    const rows = (schedule.rivals.get(span) || []).map(({ thread, length }) =>
        element("div", "neighbour", nameLabel(taskName(threads[thread])),
            element("small", "", taskIds(threads[thread], false)),
            element("span", "number", formatWeight(length, "ns"))));
    return [element("h3", "", "Ran instead"), ...rows.length ? rows
        : [element("p", "muted", "No recorded thread. Record with --sched -a to see them all.")]];
}

/** @param {State} state @param {Colours} colours */
export function describeWait(state, colours) {
    const { profile, profile: { schedule }, view: { wait: span, range } } = state;
    const [start, length] = [schedule.start[span], schedule.length[span]];
    const wakerStack = schedule.wakerStack[span];
    const inRange = schedule.lengthWithin(span, range);
    const remarks = [
        `From ${formatTime(start, length / 100)}.`,
        schedule.flags[span] & SPAN_FLAGS.preempted ? "It was preempted." : "",
        inRange < length ? `${formatWeight(inRange, "ns")} of it is in the selected time.` : "",
    ];
    const [first, last] = profile.extent;
    const selectTime = () => state.update({
        range: [start, start + length],
        extent: [Math.max(first, start - length), Math.min(last, start + 2 * length)],
    });
    return [
        element("h2", "", tellSpan(profile, span)),
        element("p", "muted", remarks.join(" ")),
        element("div", "actions", button("link", selectTime, "Select its time"),
            button("link", () => state.update({ wait: -1 }), "Close")),
        element("section", "ending", ...describeEnd(state, span)),
        element("section", "wait-stack", element("h3", "", "Its stack"),
            ...listStack(state, colours, schedule.stack[span], schedule.place[span])),
        ...wakerStack < 0 ? [] : [
            element("section", "waker-stack", element("h3", "", "Its waker's stack"),
                ...listStack(state, colours, wakerStack, schedule.wakerPlace[span]))],
    ];
}
