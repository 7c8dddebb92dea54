// The tables of where the selection's cost lies: by function, binary, process and thread.

import { nameLabel, swatch } from "../../base/dom.js";
import { formatPercent, fractionOf } from "../../base/format.js";
import { markChanges } from "../../model/noise.js";
import { MISSES, totalOf } from "../../model/selection.js";
import { taskIds, taskName } from "../../model/tasks.js";
import { compareRuns, costColumns, numberColumn, shareColumn, textColumn } from "./sheet.js";

/** @typedef {import("../colours.js").Colours} Colours */
/** @typedef {import("./sheet.js").Column} Column */
/** @typedef {import("./sheet.js").Sheet} Sheet */
/** @typedef {import("../../model/state.js").State} State */

/** @param {State} state @param {Colours} colours @returns {Sheet} */
export function functionSheet(state, colours) {
    const { profile, selection: { runs, event: { significant }, isEverything } } = state;
    /** @type {Sheet} */
    const sheet = {
        columns: [
            textColumn("Function", "name", id => profile.nameOf(id), id => {
                const label = nameLabel(profile.nameOf(id));
                label.title = profile.fullNameOf(id);
                return [label];
            }),
            textColumn("Binary", "aside muted minor", id => profile.binaryOf(id).name,
                id => [swatch(colours.ofFunction(id)), profile.binaryOf(id).name]),
        ],
        ids: [...profile.functions.keys()].filter(id => state.isListed(id)),
        chosen: [state.current],
        visit: id => id === state.current || state.select(id, {}, "move"),
        open: id => state.select(id, { tab: "code" }),
        note: "",
    };
    if (!significant) {
        const [{ self, inclusive, total }] = runs;
        sheet.columns.unshift(shareColumn("Self", self.weight, total.weight),
            ...costColumns(state, "Self cost", self),
            shareColumn("Total", inclusive.weight, total.weight));
        return sheet;
    }
    const costs = runs.map(run => significant.withCallees ? run.inclusive : run.self);
    const marks = isEverything
        ? { share: new Set(significant.share), cost: new Set(significant.cost) }
        : markChanges(profile, costs, runs.map(run => run.total));
    return compareRuns(state, sheet, costs, runs.map(run => run.total.weight), marks);
}

/**
 * A table to choose from. It goes by the rest of the selection, or a choice would hide the others.
 * @param {State} state @param {"processes" | "threads" | "binaries"} kind
 * @param {Int32Array} keys For each bucket, its row. @param {Column[]} names @returns {Sheet}
 */
function subtotalSheet(state, kind, keys, names) {
    const { profile, selection } = state;
    const forgiven = kind === "binaries" ? MISSES.binary : MISSES.thread;
    /** @param {number} run @param {Int32Array} rows */
    const sum = (run, rows) => selection.sumBy(run, rows, profile[kind].length, forgiven);
    const costs = profile.runs.map((_, run) => sum(run, keys));
    const totals = costs.map(run => totalOf(run).weight);
    /** @type {Sheet} */
    const sheet = {
        columns: names,
        ids: [...profile[kind].keys()].filter(id => costs.some(run => run.samples[id])),
        chosen: state.view[kind],
        open: (id, how) => state.choose(kind, id, how),
        note: "A click selects a row; with Ctrl, one more.",
    };
    if (profile.isComparison)
        return compareRuns(state, sheet, costs, totals, markChanges(profile, costs));

    const columns = [shareColumn("Share", costs[0].weight, totals[0]),
        ...costColumns(state, "Cost", costs[0])];
    if (kind !== "binaries" && !selection.event.isWaiting) {
        const inKernel = sum(0, keys.map((key, bucket) =>
            profile.binaries[profile.buckets.binary[bucket]].kind === "kernel" ? key : -1));
        columns.push(numberColumn("Kernel", "",
            id => fractionOf(inKernel.weight[id], costs[0].weight[id]), formatPercent));
    }
    return { ...sheet, columns: [...columns, ...names] };
}

/** @param {State} state @param {Colours} colours */
export function binarySheet(state, colours) {
    const { binaries, buckets } = state.profile;
    return subtotalSheet(state, "binaries", buckets.binary, [
        textColumn("Binary", "name", id => binaries[id].name,
            id => [swatch(colours.ofBinary(id)), binaries[id].name]),
        textColumn("Path", "aside muted minor", id => binaries[id].path),
    ]);
}

/**
 * @param {State} state @param {string} title
 * @param {import("../../model/tasks.js").Task[]} tasks
 */
function taskColumn({ profile }, title, tasks) {
    return textColumn(title, "name",
        id => `${taskName(tasks[id])} (${taskIds(tasks[id], profile.isComparison)})`);
}

/** @param {State} state */
export function processSheet(state) {
    const { processes, threads, buckets } = state.profile;
    return subtotalSheet(state, "processes", buckets.thread.map(id => threads[id].process),
        [taskColumn(state, "Process", processes)]);
}

/** @param {State} state */
export function threadSheet(state) {
    const { processes, threads, buckets } = state.profile;
    return subtotalSheet(state, "threads", buckets.thread, [
        taskColumn(state, "Thread", threads),
        textColumn("Process", "aside muted minor", id => taskName(processes[threads[id].process])),
    ]);
}
