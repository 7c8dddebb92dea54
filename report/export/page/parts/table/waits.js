// The table of single waits, longest first.

import { element, nameLabel, swatch } from "../../base/dom.js";
import { formatTime, formatWeight } from "../../base/format.js";
import { distinctName } from "../../model/tasks.js";
import { absence, showEverythingLink } from "../absence.js";
import { STATES, stateColour } from "../timeline/states.js";
import { nameCulprit } from "../wait_details.js";
import { numberColumn, textColumn } from "./sheet.js";

/** @typedef {import("../../model/state.js").State} State */

/** These come first, or the sleeps of idle threads would bury them. */
const STALLS = ["cpu", "lock", "io"];

/**
 * A wait passes the selection's binaries if its place in the program does.
 * @param {State} state @param {number} span
 */
function isWaitSelected({ profile, selection, matches, view: { range, root, binaries } }, span) {
    const { schedule, functions } = profile;
    const [stack, place] = [schedule.stack[span], schedule.place[span]];
    /** @param {(id: number) => unknown} test */
    const inStack = test => stack >= 0 && profile.framesOf(stack).some(test);
    return schedule.isWait(span) && !selection.threadMisses[schedule.thread[span]] &&
        schedule.lengthWithin(span, range) > 0 &&
        (!binaries.length || (place >= 0 && binaries.includes(functions[place][1]))) &&
        (root < 0 || inStack(id => id === root)) && (!matches || inStack(id => matches[id]));
}

/** @param {State} state */
function explainNoWaits(state) {
    const { profile, selection } = state;
    if (profile.isComparison)
        return absence("Single waits are not compared. Export each recording on its own.");
    if (!profile.schedule.count)
        return absence("The recording has no waits. Record with --sched or --off-cpu.");
    return selection.isEverything ? absence("No such waits were recorded.")
        : absence("No such waits are in the selection. ", showEverythingLink(state));
}

/** @param {State} state @returns {import("./sheet.js").Column} */
function lengthColumn({ profile: { schedule }, view: { range } }) {
    /** @param {number} span */
    const value = span => schedule.lengthWithin(span, range);
    return {
        title: "Length",
        style: "number",
        value,
        cell: span => element("td", "", schedule.isCut(span) && !range ? "≥" : "",
            formatWeight(value(span), "ns")),
    };
}

/** @param {State} state @returns {import("./sheet.js").Sheet} */
export function waitSheet(state) {
    const { profile, profile: { schedule, threads }, view } = state;
    const waits = [...schedule.start.keys()].filter(span => isWaitSelected(state, span));
    const kinds = new Set([view.waits, ...waits.map(span => schedule.reasonOf(span).kind)]);
    const hasStalls = STALLS.some(kind => kinds.has(kind));
    const choice = view.waits || (hasStalls ? "stalls" : "all");
    const listed = choice === "all" ? [...kinds] : choice === "stalls" ? STALLS : [choice];
    /** @param {number} span */
    const placeOf = span => schedule.place[span] < 0 ? "" : profile.nameOf(schedule.place[span]);
    return {
        columns: [
            lengthColumn(state),
            numberColumn("From", "", span => schedule.start[span],
                time => formatTime(time, Math.min(1e6, profile.duration / 1e4))),
            textColumn("Thread", "", span => distinctName(threads[schedule.thread[span]])),
            textColumn("Waited", "", span => schedule.reasonOf(span).phrase, span => [
                swatch(stateColour(schedule.reasonOf(span).kind)), schedule.reasonOf(span).phrase]),
            textColumn("In", "name", placeOf, span => [nameLabel(placeOf(span))]),
            textColumn("Waker or rival", "", span => nameCulprit(profile, span)),
        ],
        ids: waits.filter(span => listed.includes(schedule.reasonOf(span).kind)),
        chosen: [view.wait],
        visit: wait => state.update({ wait }, "move"),
        open: wait => state.update({ wait, range: [schedule.start[wait], schedule.endOf(wait)] }),
        choices: schedule.count ? {
            key: "waits",
            value: choice,
            options: [["stalls", "Stalls"], ["all", "All"],
                ...Object.entries(STATES).filter(([kind]) => kinds.has(kind))],
        } : undefined,
        note: [choice === "stalls" ? "Waits for a CPU, a lock or I/O." : "",
            view.range && schedule.count ? "Lengths are cut to the selected time." : ""]
            .join(" ").trim(),
        absence: explainNoWaits(state),
    };
}
