// A function has the colour of its binary; in a comparison, that of its change.

/** @typedef {import("../model/state.js").State} State */

/** Hue, saturation and lightness in the light theme. The program usually gets the first. */
const PALETTE = [[27, 92, 73], [150, 52, 70], [275, 62, 80], [52, 85, 66], [340, 78, 80],
    [180, 50, 62], [88, 52, 64], [4, 72, 68], [28, 30, 62], [305, 36, 66]];
const KERNEL_COLOUR = [212, 62, 73];
const OTHER_COLOUR = [220, 8, 74];
const LABEL_COLOUR = [220, 16, 89];

/** The change, as a fraction of the whole, that gets the strongest colour. */
export const STRONGEST_CHANGE = 0.1;

/**
 * The binaries that take the most room in a flame graph of the selection, hottest first, and
 * without the kernel.
 * @param {import("../model/selection.js").Selection} selection
 */
function rankBinaries({ profile, runs }) {
    const [heat, room] = [profile.binaries.map(() => 0), profile.binaries.map(() => 0)];
    for (const { self, inclusive } of runs) {
        profile.functions.forEach(([, binary], id) => {
            heat[binary] += self.weight[id];
            room[binary] += inclusive.weight[id];
        });
    }
    return [...room.keys()]
        .filter(id => room[id] && profile.binaries[id].kind !== "label" && !isKernel(profile, id))
        .sort((a, b) => room[b] - room[a]).slice(0, PALETTE.length)
        .sort((a, b) => heat[b] - heat[a]);
}

/** @param {import("../model/profile.js").Profile} profile @param {number} binary */
function isKernel({ binaries }, binary) {
    return binaries[binary].path === "[kernel.kallsyms]";
}

export class Colours {
    /** @param {State} state */
    constructor(state) {
        this.state = state;
        /** @type {number[]} For each colour of the palette, its binary. */
        this.owners = [];
        state.watch(["selection"], () => this.share(rankBinaries(state.selection)));
    }

    /**
     * No two binaries get one colour, and each keeps its own while it stays among the largest.
     * @param {number[]} ranking
     */
    share(ranking) {
        for (const binary of ranking.filter(binary => !this.owners.includes(binary))) {
            const free = this.owners.length < PALETTE.length ? this.owners.length
                : this.owners.findIndex(owner => !ranking.includes(owner));
            this.owners[free] = binary;
        }
    }

    /** @param {number[]} colour */
    inTheme([hue, saturation, lightness]) {
        return this.state.isDark ? `hsl(${hue} ${0.7 * saturation}% ${lightness - 36}%)`
            : `hsl(${hue} ${saturation}% ${lightness}%)`;
    }

    /** For the root, the names of threads and the reasons of cut stacks. */
    get ofLabels() {
        return this.state.isDark ? "hsl(222 12% 24%)" : this.inTheme(LABEL_COLOUR);
    }

    /** For the binaries that the palette has no colour left for. */
    get ofOthers() {
        return this.inTheme(OTHER_COLOUR);
    }

    /** @param {number} binary */
    ofBinary(binary) {
        const { profile } = this.state;
        return profile.binaries[binary].kind === "label" ? this.ofLabels
            : this.inTheme(isKernel(profile, binary) ? KERNEL_COLOUR
                : PALETTE[this.owners.indexOf(binary)] || OTHER_COLOUR);
    }

    /** @param {number} id */
    ofFunction(id) {
        return id < 0 ? this.ofLabels : this.ofBinary(this.state.profile.functions[id][1]);
    }

    /**
     * Red for more and blue for less.
     * @param {number} change
     */
    ofChange(change) {
        const strength = Math.min(1, Math.abs(change) / STRONGEST_CHANGE) ** 0.7;
        const hue = change > 0 ? 4 : 212;
        return this.state.isDark ? `hsl(${hue} ${70 * strength}% ${27 + 17 * strength}%)`
            : `hsl(${hue} ${Math.min(88, 300 * strength)}% ${89 - 22 * strength}%)`;
    }
}
