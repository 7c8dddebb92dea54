// What is selected, piece by piece, and what it adds up to.

import { button, byId, element } from "../base/dom.js";
import { formatCostChange, formatGrowth, formatPercent, formatPlural, formatRange, formatWeight,
    fractionOf } from "../base/format.js";
import { totalHasChanged } from "../model/noise.js";
import { taskIds, taskName } from "../model/tasks.js";
import { absence, showEverythingLink } from "./absence.js";

/** @typedef {import("../model/state.js").State} State */

/** @param {State} state */
function makeChips(state) {
    const { profile, view } = state;
    /** @param {string} kind @param {string} text @param {Partial<typeof view>} without */
    const chip = (kind, text, without) => {
        const made = button("chip", () => state.update(without), element("small", "", kind),
            element("span", "label", text));
        made.title = `Remove ${text} from the selection`;
        return made;
    };
    /**
     * @param {"processes" | "threads" | "binaries"} key @param {string} kind
     * @param {(id: number) => string} describe
     */
    const chipsOf = (key, kind, describe) => view[key].map(
        id => chip(kind, describe(id), { [key]: view[key].filter(other => other !== id) }));
    /** @param {import("../model/tasks.js").Task} task */
    const describeTask = task => `${taskName(task)} (${taskIds(task, profile.isComparison)})`;
    return [
        ...chipsOf("processes", "process", id => describeTask(profile.processes[id])),
        ...chipsOf("threads", "thread", id => describeTask(profile.threads[id])),
        ...chipsOf("binaries", "binary", id => profile.binaries[id].name),
        ...view.range ? [chip("time", formatRange(view.range), { range: null })] : [],
        ...view.root < 0 ? [] : [chip("root", profile.nameOf(view.root), { root: -1, zoom: [] })],
    ];
}

/** @param {State} state */
function describeChange({ selection, unit }) {
    const [before, after] = selection.runs.map(run => run.total.weight);
    const [hasChanged, direction] = [totalHasChanged(selection), after > before ? "more" : "less"];
    return [
        element("span", hasChanged ? direction : "",
            `${formatCostChange(after - before, unit)} (${formatGrowth(before, after)})`),
        hasChanged === null ? "" : ` ${hasChanged ? "beyond" : "within"} noise`,
    ];
}

/** @param {State} state */
function describeTotal(state) {
    const { selection: { runs, event, isEverything }, unit } = state;
    /** @param {(run: typeof runs[0], index: number) => string} describe */
    const inEachRun = describe => runs.map(describe).join(" → ");
    /** @type {import("../base/dom.js").Content[][]} */
    const facts = [[inEachRun(({ total }) => formatPlural(total.samples, "sample"))]];
    if (unit !== "samples")
        facts.push([element("b", "", inEachRun(({ total }) => formatWeight(total.weight, unit)))]);
    if (event.significant && event.significant.hasCosts)
        facts.push(describeChange(state));
    if (!isEverything) {
        facts.push([`${inEachRun(({ total }, run) =>
            formatPercent(fractionOf(total.weight, event.totals[run].weight)))} of all`]);
    }
    // Every wait is in the kernel.
    if (!event.isWaiting) {
        facts.push([`kernel ${inEachRun(({ inKernel, total }) =>
            formatPercent(fractionOf(inKernel, total.weight)))}`]);
    }
    return facts.flatMap((fact, index) => index ? [" · ", ...fact] : fact);
}

/** @param {State} state */
export function setUpSelectionBar(state) {
    state.watch(["selection"], () => {
        byId("chips").replaceChildren(...state.selection.isEverything
            ? [element("span", "muted", state.profile.filters ? "All on this page" : "Everything")]
            : [...makeChips(state), showEverythingLink(state)]);
        // Without an event, as when one of two runs is empty, there is nothing to add up.
        byId("selection").hidden = !state.selection.event.parts.length;
        byId("selection").replaceChildren(...describeTotal(state));
    });
    state.watch(["ignored"], () => byId("ignored").replaceChildren(...state.ignored.map(part =>
        absence(`The address asks for ${part}, which this profile does not have.`))));
}
