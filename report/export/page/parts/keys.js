// The keys that work anywhere, and where the keyboard is.

import { byId } from "../base/dom.js";

/** @typedef {import("../model/state.js").State} State */

/** Gives the keyboard to the open tab. */
export function focusTab() {
    const panel = document.querySelector("[role='tabpanel']:not([hidden])");
    const target = panel && panel.querySelector("[tabindex='0']");
    if (target instanceof HTMLElement)
        target.focus({ preventScroll: true });
}

/**
 * Escape undoes one thing at a time.
 * @param {State} state
 */
function stepBack(state) {
    const { search, wait, tab, zoom } = state.view;
    if (search || document.activeElement === byId("search")) {
        state.update({ search: "" });
        focusTab();
    } else if (wait >= 0) {
        state.update({ wait: -1 });
    } else if (tab === "flame" && zoom.length) {
        state.update({ zoom: [] });
    } else {
        state.showEverything();
    }
}

/**
 * An arrow that nothing would take goes to the open tab.
 * @param {KeyboardEvent} key
 */
function passArrow(key) {
    if (/** @type {Element} */ (key.target).closest("select, [tabindex='0'], tbody"))
        return;
    key.preventDefault();
    focusTab();
    /** @type {Element} */ (document.activeElement).dispatchEvent(
        new KeyboardEvent("keydown", { key: key.key }));
}

/** @param {State} state */
export function setUpKeys(state) {
    /** @param {string} id Of a button, which must be in view. */
    const press = id => () => byId(id).offsetParent && byId(id).click();
    /** @type {Record<string, (key: KeyboardEvent) => void>} */
    const actions = {
        "/": () => {
            byId("search").focus();
            /** @type {HTMLInputElement} */ (byId("search")).select();
        },
        "?": press("help"),
        "t": press("theme"),
        "i": press("invert"),
        "n": press("next-hot"),
        "p": press("previous-hot"),
        "z": press("zoom-time"),
        "r": () => state.current >= 0 && state.rootAt(state.current, false),
        "c": () => state.current >= 0 && state.rootAt(state.current, true),
        "Escape": () => stepBack(state),
    };
    byId("tabs").querySelectorAll("button").forEach((tab, index) => actions[index + 1] = () => {
        tab.click();
        focusTab();
    });

    addEventListener("keydown", key => {
        const isTyping = key.target === byId("search") && key.key !== "Escape";
        const isChord = key.ctrlKey || key.metaKey || key.altKey;
        if (isTyping || isChord || key.defaultPrevented || byId("keys").hasAttribute("open"))
            return;
        if (key.key in actions) {
            key.preventDefault();
            actions[key.key](key);
        } else if (key.key.startsWith("Arrow")) {
            passArrow(key);
        }
    });
    // What had the keyboard may be gone, hidden or disabled by now.
    state.afterChange(() => {
        const holder = /** @type {HTMLElement} */ (document.activeElement);
        if (!holder.offsetParent || holder.matches(":disabled"))
            focusTab();
    });
}
