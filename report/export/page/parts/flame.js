// The flame graph. A comparison has one for each run, side by side, which zoom together and are
// both coloured by the change.

import { button, byId, element, hideTooltip, nameLabel, onChoice, onClick, resetCanvas, showChoice,
    showPressed, showTooltip, themeValue } from "../base/dom.js";
import { cutName, formatCostChange, formatPercent, formatPoints, formatWeight, fractionOf }
    from "../base/format.js";
import { CallTree } from "../model/call_tree.js";
import { RUN_TITLES } from "../model/profile.js";
import { explainEmptySelection } from "./absence.js";
import { binaryLegend, changeLegend } from "./legend.js";

/** @typedef {import("../model/call_tree.js").CallNode} CallNode */
/** @typedef {{node: CallNode, x: number, width: number}} Box */

const ROW_HEIGHT = 19;
const PANE_GAP = 16;
const NARROWEST_BOX = 0.5;
const LABEL_INSET = 4;

export class FlameGraph {
    /**
     * @param {import("../model/state.js").State} state
     * @param {import("./colours.js").Colours} colours
     */
    constructor(state, colours) {
        this.state = state;
        this.colours = colours;
        this.scroller = byId("flame-scroller");
        this.canvas = /** @type {HTMLCanvasElement} */ (byId("flame-canvas"));
        this.tree = new CallTree(state.selection);
        this.zoomed = this.tree.root;
        this.cursor = this.tree.root;
        /** @type {Box[][]} */
        this.rows = [];

        this.listen();
        const { significant } = state.profile.events[0];
        byId("measure").hidden = !(significant && significant.hasCosts);
        if (state.profile.isComparison)
            byId("flame-titles").append(...RUN_TITLES.map(title => element("h2", "", title)));
        state.watch(["selection", "zoom"], () => this.rebuild());
        state.watch(["matches", "current", "theme", "measure"], () => this.draw());
        new ResizeObserver(() => this.layOut()).observe(this.scroller);
    }

    listen() {
        const { canvas, scroller, state } = this;
        canvas.addEventListener("click", pointer => {
            const node = this.nodeAt(pointer);
            if (node)
                this.zoomTo(node);
        });
        canvas.addEventListener("mousemove", pointer => {
            const node = this.nodeAt(pointer);
            canvas.style.cursor = node ? "pointer" : "";
            showTooltip(pointer, node ? this.describe(node) : []);
        });
        canvas.addEventListener("mouseleave", hideTooltip);
        scroller.addEventListener("keydown", key => this.press(key));
        scroller.addEventListener("scroll", hideTooltip);
        for (const type of ["scroll", "focus", "blur"])
            scroller.addEventListener(type, () => this.paint());
        onClick("invert", () => state.update({ inverted: !state.view.inverted, zoom: [] }));
        onClick("reset-zoom", () => state.update({ zoom: [] }));
        onChoice("measure", measure => state.update({ measure }));
    }

    rebuild() {
        const { selection, view } = this.state;
        if (this.tree.selection !== selection)
            this.tree = new CallTree(selection);
        this.cursor = this.zoomed = this.tree.find(view.zoom);
        this.layOut();
        this.scroller.scrollTop = Math.max(0,
            this.zoomed.depth * ROW_HEIGHT - this.scroller.clientHeight / 2);
    }

    /** @param {CallNode} node */
    zoomTo(node) {
        const { state } = this;
        const isCode = state.profile.isCode(node.id);
        // The first row of an inverted graph has only self time, but who asks wants every caller.
        if (isCode && node.depth === 1 && state.view.inverted && state.view.root < 0)
            state.rootAt(node.id, true);
        else
            state.select(isCode ? node.id : state.view.selected, { zoom: node.path() });
    }

    /** @param {CallNode} node */
    moveTo(node) {
        this.cursor = node;
        const { scrollTop, clientHeight } = this.scroller;
        const top = node.depth * ROW_HEIGHT;
        const least = top + ROW_HEIGHT - clientHeight;
        this.scroller.scrollTop = Math.max(least, Math.min(top, scrollTop));
        if (this.state.profile.isCode(node.id))
            this.state.select(node.id, {}, "move");
        this.draw();
    }

    /** @param {KeyboardEvent} key */
    press(key) {
        const { cursor } = this;
        const row = [...new Set(this.row(cursor.depth).map(box => box.node))];
        /** @type {Record<string, CallNode | null | undefined>} */
        const targets = {
            ArrowUp: cursor.parent,
            ArrowDown: this.row(cursor.depth + 1).map(box => box.node)
                .find(node => node.parent === cursor),
            ArrowLeft: row[row.indexOf(cursor) - 1],
            ArrowRight: row[row.indexOf(cursor) + 1],
        };
        if (key.key === "Enter")
            this.zoomTo(cursor);
        else if (key.key in targets)
            this.moveTo(targets[key.key] || cursor);
        else
            return;
        key.preventDefault();
    }

    /** @param {MouseEvent} pointer */
    nodeAt({ offsetX, offsetY }) {
        const row = this.row(Math.floor((offsetY + this.scroller.scrollTop) / ROW_HEIGHT));
        const box = row.find(({ x, width }) => offsetX >= x && offsetX < x + width);
        return box && box.node;
    }

    /** @param {number} depth */
    row(depth) {
        return this.rows[depth] || [];
    }

    /** @param {number} run @param {number} left @param {number} width */
    layOutRun(run, left, width) {
        /** @param {Box} box */
        const add = box => (this.rows[box.node.depth] = this.row(box.node.depth)).push(box);
        for (let node = this.zoomed.parent; node; node = node.parent) {
            if (node.weight[run])
                add({ node, x: left, width });
        }
        const scale = width / this.zoomed.weight[run];
        const queue = this.zoomed.weight[run] ? [{ node: this.zoomed, x: left, width }] : [];
        for (const box of queue) {
            add(box);
            let x = box.x;
            for (const node of this.tree.childrenOf(box.node)) {
                const share = node.weight[run] * scale;
                if (share >= NARROWEST_BOX)
                    queue.push({ node, x, width: share });
                x += share;
            }
        }
    }

    layOut() {
        const { runs } = this.state.profile;
        const pitch = (this.scroller.clientWidth + PANE_GAP) / runs.length;
        this.rows = [];
        if (this.scroller.clientWidth)
            runs.forEach((_, run) => this.layOutRun(run, run * pitch, pitch - PANE_GAP));
        byId("flame-extent").style.height = `${this.rows.length * ROW_HEIGHT}px`;
        this.draw();
    }

    /**
     * As a fraction of the whole; for a change in cost, of the whole before.
     * @param {CallNode} node @param {string} measure
     */
    changeOf({ weight: [before, after] }, measure) {
        const [totalBefore, totalAfter] = this.tree.root.weight;
        return fractionOf(after, measure === "cost" ? totalBefore : totalAfter) -
            fractionOf(before, totalBefore);
    }

    /** @param {CallNode} node */
    describe(node) {
        const { profile, unit } = this.state;
        const parts = [element("b", "", nameLabel(profile.nameOf(node.id)))];
        if (profile.isCode(node.id))
            parts.push(element("span", "muted", profile.binaryOf(node.id).name));
        profile.runs.forEach((_, run) => {
            const share = formatPercent(fractionOf(node.weight[run], this.tree.root.weight[run]));
            const title = profile.isComparison ? `${RUN_TITLES[run]} ` : "";
            parts.push(element("span", "",
                `${title}${share} · ${formatWeight(node.weight[run], unit)}`));
        });
        if (profile.isComparison) {
            const cost = formatCostChange(node.weight[1] - node.weight[0], unit);
            parts.push(element("span", "",
                `${formatPoints(this.changeOf(node, "share"))} points · ${cost}`));
        }
        return parts;
    }

    /** Which time the widths stand for, where that is not plain. */
    caption() {
        const { state, state: { profile, view: { root, inverted, zoom } } } = this;
        if (!inverted)
            return [];
        if (root >= 0) {
            return [`All callers of ${profile.nameOf(root)}, with the time in its callees. `,
                button("link", () => state.update({ root: -1, zoom: [root] }),
                    "Only its self time")];
        }
        if (!this.zoomed.parent)
            return ["Innermost functions, by their self time. Click one for all its callers."];
        return [`Only the callers of ${profile.nameOf(zoom[0])}'s self time. `,
            button("link", () => state.rootAt(zoom[0], true), "All its callers")];
    }

    /**
     * @param {CanvasRenderingContext2D} context @param {Box} box
     * @param {{text: string, characterWidth: number, focused: boolean}} look
     */
    drawBox(context, { node, x, width }, look) {
        const { profile, matches, current, view } = this.state;
        const y = node.depth * ROW_HEIGHT - this.scroller.scrollTop;
        const inner = width > 2 ? width - 1 : width;
        const faded = matches ? !matches[node.id] : node.depth < this.zoomed.depth;
        context.globalAlpha = faded ? 0.25 : 1;
        context.fillStyle = profile.isComparison
            ? this.colours.ofChange(this.changeOf(node, view.measure))
            : this.colours.ofFunction(node.id);
        context.fillRect(x, y, inner, ROW_HEIGHT - 1);

        context.globalAlpha = faded ? 0.6 : 1;
        const room = Math.floor((inner - 2 * LABEL_INSET) / look.characterWidth);
        if (room >= 3) {
            context.fillStyle = look.text;
            context.fillText(cutName(profile.nameOf(node.id), room),
                x + LABEL_INSET, y + ROW_HEIGHT / 2, inner - 2 * LABEL_INSET);
        }
        const isCursor = look.focused && node === this.cursor;
        if (isCursor || (node.id === current && node.parent && width > 4)) {
            const line = context.lineWidth = isCursor ? 2 : 1;
            context.strokeRect(x + line / 2, y + line / 2, inner - line, ROW_HEIGHT - 1 - line);
        }
    }

    draw() {
        const { state, colours, state: { profile, view } } = this;
        showPressed(byId("invert"), view.inverted);
        byId("reset-zoom").toggleAttribute("disabled", !this.zoomed.parent);
        showChoice("measure", view.measure);
        byId("legend").replaceChildren(...profile.isComparison ? changeLegend(state, colours)
            : binaryLegend(state, colours, this.rows.flat()));
        byId("flame-caption").replaceChildren(...this.caption());
        byId("flame-absence").replaceChildren(explainEmptySelection(state) || "");
        byId("flame-status").replaceChildren(...this.rows.length ? this.describe(this.cursor) : []);
        this.paint();
    }

    paint() {
        // The canvas is only as tall as the window, however deep the stacks are.
        const { clientWidth, clientHeight, scrollTop } = this.scroller;
        const height = Math.min(clientHeight, this.rows.length * ROW_HEIGHT);
        const context = resetCanvas(this.canvas, clientWidth, height);
        context.font = `11.5px ${themeValue("--mono")}`;
        context.textBaseline = "middle";
        const look = {
            text: context.strokeStyle = themeValue("--text"),
            characterWidth: context.measureText("0").width,
            focused: document.activeElement === this.scroller,
        };
        const visible = this.rows.slice(Math.floor(scrollTop / ROW_HEIGHT),
            Math.ceil((scrollTop + height) / ROW_HEIGHT));
        for (const box of visible.flat())
            this.drawBox(context, box, look);
    }
}
