// Making elements. Text only ever enters the page as a text node, so a name is never markup.

import { lastPartOf } from "./format.js";

/** @typedef {Node | string} Content */

/** In characters: about what the narrowest column of names holds. */
const LONGEST_KEPT_END = 28;

/** @param {string} id */
export function byId(id) {
    return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Content[]} children
 */
export function element(tag, className, ...children) {
    const made = document.createElement(tag);
    if (className)
        made.className = className;
    made.append(...children);
    return made;
}

/** @param {string} tag @param {Record<string, string | number>} attributes */
export function svgElement(tag, attributes) {
    const made = document.createElementNS(byId("logo").namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes))
        made.setAttribute(name, String(value));
    return made;
}

/**
 * @param {string} className @param {(click: MouseEvent) => void} action
 * @param {Content[]} children
 */
export function button(className, action, ...children) {
    const made = element("button", className, ...children);
    made.addEventListener("click", action);
    return made;
}

/**
 * A function's name on one line. If it is too long and most of it is scopes, it loses its start.
 * @param {string} name
 */
export function nameLabel(name) {
    const last = lastPartOf(name);
    const keepsEnd = last !== name && last.length <= LONGEST_KEPT_END;
    return element("span", `label mono ${keepsEnd ? "keep-end" : ""}`, element("bdi", "", name));
}

/** @param {string} colour */
export function swatch(colour) {
    const made = element("i", "swatch");
    made.style.background = colour;
    return made;
}

/**
 * Sets `--fill`, which the style sheet draws as a bar behind the text.
 * @template {HTMLElement} Target
 * @param {Target} target
 * @param {number} fraction
 */
export function withBar(target, fraction) {
    target.style.setProperty("--fill", `${100 * Math.min(1, fraction || 0)}%`);
    return target;
}

/** @param {string} id A group of buttons. @param {(value: string) => void} choose */
export function onChoice(id, choose) {
    for (const option of byId(id).querySelectorAll("button"))
        option.addEventListener("click", () => choose(option.value));
}

/** @param {string} id @param {(click: MouseEvent) => void} action */
export function onClick(id, action) {
    byId(id).addEventListener("click", action);
}

/** @param {Element} target @param {boolean} pressed */
export function showPressed(target, pressed) {
    target.setAttribute("aria-pressed", String(pressed));
}

/** @param {string} id @param {string} value @param {string} attribute */
export function showChoice(id, value, attribute = "aria-pressed") {
    for (const option of byId(id).querySelectorAll("button"))
        option.setAttribute(attribute, String(option.value === value));
}

/**
 * Clears a canvas and gives it a size in CSS pixels, sharp on any screen.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height
 */
export function resetCanvas(canvas, width, height) {
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    canvas.style.height = `${height}px`;
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.scale(devicePixelRatio, devicePixelRatio);
    return context;
}

/** @param {string} name A custom property of the theme. */
export function themeValue(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

export function hideTooltip() {
    byId("tooltip").hidden = true;
}

/** @param {MouseEvent} pointer @param {Content[]} children None hides it. */
export function showTooltip(pointer, children) {
    const tooltip = byId("tooltip");
    tooltip.hidden = !children.length;
    tooltip.replaceChildren(...children);
    const room = document.documentElement.clientWidth - tooltip.offsetWidth - 8;
    const left = Math.max(0, Math.min(pointer.clientX + 14, room));
    const below = pointer.clientY + 18;
    const fits = below + tooltip.offsetHeight < innerHeight;
    const top = fits ? below : pointer.clientY - tooltip.offsetHeight - 10;
    tooltip.style.transform = `translate(${left}px, ${top}px)`;
}
