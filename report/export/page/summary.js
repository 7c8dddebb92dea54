// The facts at the top of the page: what was recorded, and how far to trust it.

import { byId, element, withBar } from "./dom.js";
import { formatChange, formatCount, formatFileName, formatPercent, formatPlural, formatWeight,
    fractionOf } from "./format.js";
import { RUN_TITLES } from "./profile.js";

/** @typedef {import("./profile.js").Profile} Profile */
/** @typedef {import("./profile.js").Run} Run */

/** @param {{samples: number, weight: number}} total @param {import("./format.js").Unit} unit */
function formatTotal({ samples, weight }, unit) {
    const count = formatPlural(samples, "sample");
    return unit === "samples" ? count : `${count} · ${formatWeight(weight, unit)}`;
}

/** @param {string} title @param {string} value @param {string} className */
function fact(title, value, className = "") {
    return element("div", "fact", element("dt", "", title), element("dd", className, value));
}

/**
 * It gives way when the page is narrow, and a click shows all of it.
 * @param {string} title @param {string} value @param {string} className
 */
function longFact(title, value, className = "") {
    const shown = fact(title, value, className);
    shown.title = value;
    shown.classList.add("long");
    shown.addEventListener("click", () => shown.classList.remove("long"));
    return shown;
}

/**
 * One line, until it is clicked.
 * @param {string} text
 */
function notice(text) {
    const line = element("summary", "", text);
    return element("details", "notice", line);
}

/** @param {Run["stacks"]} stacks */
function stacksFact({ whole, cut, unverified }) {
    if (!whole && !cut)
        return fact("Whole stacks", unverified ? "not verifiable" : "no stacks recorded");
    const share = whole / (whole + cut + unverified);
    // 100% means all.
    const shown = share < 1 ? Math.min(100 * share, 99.9).toFixed(1) : 100;
    return fact("Whole stacks", `${shown}%`, share < 0.9 ? "warn" : "good");
}

/** @param {Profile} profile @param {number} index */
function runSummary(profile, index) {
    const run = profile.runs[index];
    const facts = element("dl", "facts",
        longFact("Device", run.device.join(" · ") || "unknown"));
    if (run.command)
        facts.append(longFact("Command", run.command, "mono"));
    if (run.duration)
        facts.append(fact("Duration", formatWeight(run.duration, "ns")));
    for (const { name, unit, totals } of profile.isComparison ? [] : profile.events)
        facts.append(fact(name, formatTotal(totals[index], unit)));
    facts.append(fact("Lost samples", formatCount(run.lost), run.lost ? "warn" : "good"),
        stacksFact(run.stacks));

    const summary = element("div", "run", facts, ...run.notices.map(notice));
    if (profile.isComparison)
        summary.prepend(element("h2", "", RUN_TITLES[index], element("span", "", run.files[0])));
    return summary;
}

/** @param {import("./profile.js").ProfileEvent} event */
function totalsRow({ name, unit, totals, significant }) {
    const [before, after] = totals.map(total => total.weight);
    const cells = totals.map(total => withBar(element("td", "number bar", formatTotal(total, unit)),
        total.weight / Math.max(before, after)));
    const row = element("tr", "", element("th", "", name), ...cells);
    if (significant && significant.hasCosts) {
        const direction = after > before ? "more" : "less";
        row.append(
            element("td", `number ${significant.total ? direction : "muted"}`,
                formatChange(fractionOf(after - before, before), formatPercent)),
            element("td", "muted", `${significant.total ? "beyond" : "within"} sampling noise`));
    } else {
        row.append(element("td", "muted", "The events differ, so only shares compare."));
    }
    return row;
}

/** @param {Profile} profile */
export function showSummary(profile) {
    const subject = profile.runs.map(run => run.files.map(formatFileName).join(", ")).join(" → ");
    byId("subject").textContent = subject;
    document.title = `${subject} · thumbprof`;

    byId("summary").append(
        element("div", "panes", ...profile.runs.map((_, index) => runSummary(profile, index))));
    if (profile.events[0].significant) {
        const titles = [...RUN_TITLES, "Change"].map(title => element("th", "number", title));
        byId("summary").append(element("table", "totals",
            element("thead", "", element("tr", "", element("th", "", "Event"), ...titles)),
            element("tbody", "", ...profile.events.map(totalsRow))));
    }
}
