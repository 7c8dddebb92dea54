// The facts at the top of the page: what was recorded, and how far to trust it.

import { byId, element, withBar } from "../base/dom.js";
import { formatCount, formatFileName, formatGrowth, formatPlural, formatWeight }
    from "../base/format.js";
import { RUN_TITLES } from "../model/profile.js";

/** @typedef {import("../model/profile.js").Profile} Profile */
/** @typedef {import("../model/profile.js").Run} Run */

/**
 * @param {{samples: number, weight: number}} total
 * @param {import("../base/format.js").Unit} unit
 */
function formatTotal({ samples, weight }, unit) {
    const count = formatPlural(samples, "sample");
    return weight === samples ? count : `${count} · ${formatWeight(weight, unit)}`;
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

/** @param {Run} run */
function stacksFact({ stacks: { whole, cut, unverified }, buckets }) {
    if (!whole && !cut) {
        return fact("Whole stacks",
            unverified ? "not verifiable" : buckets ? "no stacks; record with -g" : "no samples");
    }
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
        stacksFact(run));

    const summary = element("div", "run", facts, ...run.notices.map(notice));
    const files = profile.addsUpRuns ? `${run.files.length} runs, added up` : run.files[0];
    if (profile.isComparison)
        summary.prepend(element("h2", "", RUN_TITLES[index], element("span", "", files)));
    return summary;
}

/** @param {import("../model/profile.js").ProfileEvent} event */
function totalsRow({ name, unit, totals, significant }) {
    const [before, after] = totals.map(total => total.weight);
    const cells = totals.map(total => withBar(element("td", "number bar", formatTotal(total, unit)),
        total.weight / Math.max(before, after)));
    const row = element("tr", "", element("th", "", name), ...cells);
    if (significant && significant.hasCosts) {
        const direction = after > before ? "more" : "less";
        row.append(
            element("td", `number ${significant.total ? direction : "muted"}`,
                formatGrowth(before, after)),
            element("td", "muted", `${significant.total ? "beyond" : "within"} noise`));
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
    if (profile.filters) {
        byId("summary").append(element("p", "notice filters", "Exported with ",
            element("b", "mono", profile.filters), ": other samples are not on this page."));
    }
    if (profile.events[0].significant) {
        const titles = [...RUN_TITLES, "Change"].map(title => element("th", "number", title));
        byId("summary").append(element("table", "totals",
            element("thead", "", element("tr", "", element("th", "", "Event"), ...titles)),
            element("tbody", "", ...profile.events.map(totalsRow))));
    }
}
