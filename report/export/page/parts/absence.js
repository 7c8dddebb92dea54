// Why a part has nothing to show, and what to do about it.

import { button, element } from "../base/dom.js";

/** @param {import("../base/dom.js").Content[]} children */
export function absence(...children) {
    return element("p", "notice absence", ...children);
}

/** @param {import("../model/state.js").State} state */
export function showEverythingLink(state) {
    return button("link", () => state.showEverything(), "Show everything");
}

/**
 * @param {import("../model/state.js").State} state
 * @returns {HTMLElement | null} Null if the selection has samples.
 */
export function explainEmptySelection(state) {
    const { profile, selection } = state;
    if (selection.runs.some(run => run.total.samples))
        return null;
    if (!selection.isEverything) {
        return absence(`No samples of ${selection.event.name} are in the selection. `,
            showEverythingLink(state));
    }
    const subject = profile.isComparison ? "One of the recordings" : "The recording";
    return absence(profile.filters
        ? `${subject} has no samples that pass ${profile.filters}. Export it again without that.`
        : `${subject} has no samples. Record for longer, or raise -F.`);
}
