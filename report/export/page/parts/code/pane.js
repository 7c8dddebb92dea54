// One run's side of the code view: a listing or the reason that there is none, and its remarks.

import { button, element, withBar } from "../../base/dom.js";
import { formatPercent, formatWeight, fractionOf } from "../../base/format.js";
import { RUN_TITLES } from "../../model/profile.js";
import { absence, showEverythingLink } from "../absence.js";
import { drawFlow } from "./flow.js";
import { drawAssembly, drawSource, explainMissingSource } from "./listing.js";

/** @typedef {import("./hosts.js").Host} Host */
/** @typedef {import("../../model/profile.js").Listing} Listing */

const MOST_HOSTS = 6;

export class CodePane {
    /**
     * @param {import("../../model/state.js").State} state @param {number} run
     * @param {Host[]} hosts
     */
    constructor(state, run, hosts) {
        this.state = state;
        this.run = run;
        this.hosts = hosts;
        /** @type {Host | undefined} */
        this.host = hosts.find(host => host.function === state.view.host) ||
            hosts.find(host => host.listing) || hosts[0];
        this.remarks = element("div", "remarks");
        this.scroller = element("div", "scroller");
        this.scroller.tabIndex = 0;
        this.element = element("div", "pane", this.remarks, this.scroller);
        /** @type {import("./listing.js").Stop[]} */
        this.stops = [];
        /** Those of them that have samples, hottest first. */
        this.hotStops = this.stops;
        this.scale = 1;
    }

    get weight() {
        return this.host ? this.host.weight : 0;
    }

    get instructions() {
        return this.host && this.host.listing ? this.host.listing.instructions : [];
    }

    /**
     * The pane must be in the document.
     * @param {number} fullBar The weight that fills a bar, the same in both runs.
     */
    draw(fullBar) {
        const { host, state: { profile, current, unit } } = this;
        if (profile.isComparison) {
            this.remarks.append(element("h2", "", `${RUN_TITLES[this.run]} `,
                element("span", "muted", formatWeight(this.weight, unit))));
        }
        if (host && host.function !== current)
            this.remarks.append(this.hostChoice(host));
        if (host && host.listing)
            this.drawListing(host.listing, this.heatOf(host, fullBar));
        else
            this.scroller.append(host ? this.whyNoCode(host) : this.whyNoSamples());
    }

    /** @param {Host} shown */
    hostChoice(shown) {
        const { state, state: { profile, unit } } = this;
        return element("p", "caption hosts", "Inlined into ",
            ...this.hosts.slice(0, MOST_HOSTS).map(host => {
                const choice = button("link",
                    () => state.update({ host: host.function, places: [] }),
                    `${profile.nameOf(host.function)} (${formatWeight(host.weight, unit)})`);
                choice.disabled = host === shown;
                return choice;
            }), "Only the inlined code's samples are shown.");
    }

    /** @param {Host} host */
    whyNoCode({ function: id, problem }) {
        const { profile } = this.state;
        const subject = `${profile.nameOf(id)} in ${profile.binaryOf(id).path}`;
        return absence(`Cannot show the code of ${subject}: ${problem}.`);
    }

    whyNoSamples() {
        const { state, state: { selection, current } } = this;
        if (selection.event.isWaiting)
            return absence("A wait runs no instructions. Choose an event that samples the CPU.");
        if (selection.runs[this.run].inclusive.weight[current]) {
            return absence("It has no samples of its own: its time is in its callees. ",
                button("link", () => state.rootAt(current, false), "Show them"));
        }
        return selection.isEverything ? absence(`It has no samples of ${selection.event.name}.`)
            : absence("It has no samples in the selection. ", showEverythingLink(state));
    }

    /**
     * Shares of a function would hide that all of it doubled, so a comparison shows costs.
     * @param {Host} host @param {number} fullBar @returns {import("./listing.js").Heat}
     */
    heatOf({ weights, weight }, fullBar) {
        const { profile, unit } = this.state;
        /** @param {number} share */
        const format = share =>
            profile.isComparison ? formatWeight(share * weight, unit) : formatPercent(share);
        return {
            shares: weights.map(part => fractionOf(part, weight)),
            cell: share => withBar(element("span", "number bar", share ? format(share) : ""),
                share * weight / fullBar),
        };
    }

    /** @param {Listing} listing @param {import("./listing.js").Heat} heat */
    drawListing(listing, heat) {
        const { scroller, state: { view: { mode, unfolded, scale } } } = this;
        /** @param {number} instruction */
        const goTo = instruction => this.goTo(instruction);
        const { content, stops, remark } = mode === "flow" ? drawFlow(scroller, listing, heat, goTo)
            : mode === "source" ? drawSource(listing, heat, !unfolded)
                : drawAssembly(listing, heat, !unfolded, goTo);
        scroller.append(content);
        this.stops = stops;
        this.hotStops = stops.filter(stop => stop.share).sort((a, b) => b.share - a.share);

        const missing = explainMissingSource(listing, heat);
        if (missing)
            this.remarks.append(element("p", mode === "source" ? "notice" : "caption", missing));
        if (remark)
            this.remarks.append(element("p", "caption", remark));
        if (mode === "flow") {
            this.scale = scale || Math.min(1, scroller.clientWidth / content.offsetWidth,
                scroller.clientHeight / content.offsetHeight);
            content.style.setProperty("zoom", String(this.scale));
        }
    }

    /** @param {number} instruction */
    goTo(instruction) {
        const { state } = this;
        const places = state.profile.runs.map((_, run) =>
            run === this.run ? this.instructions[instruction][0] : state.view.places[run] || "");
        state.update({ mode: "assembly", places });
    }

    /** The line or block that holds the current instruction, or else the hottest. */
    currentStop() {
        const place = this.state.view.places[this.run];
        const at = this.instructions.findIndex(([address]) => address === place);
        return this.stops.find(stop => stop.instructions.includes(at)) || this.hotStops[0];
    }

    /** @param {number} rank @returns {string} The address of that stop's hottest instruction. */
    placeOf(rank) {
        const [stop, { host }] = [this.hotStops[rank], this];
        return stop && host ? this.instructions[stop.instructions.reduce(
            (best, at) => host.weights[at] > host.weights[best] ? at : best)][0] : "";
    }

    point() {
        const [{ scroller }, stop] = [this, this.currentStop()];
        scroller.querySelectorAll(".current").forEach(old => old.classList.remove("current"));
        if (!stop)
            return;
        const target = stop.show();
        target.classList.add("current");
        const [inner, outer] = [target.getBoundingClientRect(), scroller.getBoundingClientRect()];
        scroller.scrollTop += inner.top + inner.height / 2 - outer.top - outer.height / 2;
        if (target.matches(".block"))
            scroller.scrollLeft += inner.left + inner.width / 2 - outer.left - outer.width / 2;
    }
}
