// A function has the colour of its binary; in a comparison, that of its change.

/** @typedef {import("./state.js").State} State */

/** Files take these in the order of their weight, so the program is usually the warm one. */
const FILE_HUES = [27, 150, 275, 50, 335, 95, 178];
/** @type {Record<string, number>} */
const KIND_HUES = { kernel: 212, jit: 120 };

/** The change, as a fraction of the whole, that gets the strongest colour. */
export const STRONGEST_CHANGE = 0.1;

/** @param {string} name @returns {number} From -0.5 to 0.5. */
function shadeOf(name) {
    let hash = 0;
    for (let at = 0; at < name.length; at++)
        hash = Math.imul(hash ^ name.charCodeAt(at), 0x9e3779b1);
    return hash / 2 ** 32;
}

export class Colours {
    /** @param {State} state */
    constructor(state) {
        const { binaries, functions } = state.profile;
        const weights = binaries.map(() => 0);
        for (const { self } of state.weights)
            functions.forEach(([, binary], id) => weights[binary] += self[id]);

        this.state = state;
        /** The binaries that have samples, hottest first. */
        this.ranking = [...binaries.keys()].filter(binary => weights[binary])
            .sort((a, b) => weights[b] - weights[a]);
        /** @type {(number | undefined)[]} */
        this.hues = binaries.map(({ kind }) => KIND_HUES[kind]);
        [...new Set([...this.ranking, ...binaries.keys()])]
            .filter(binary => binaries[binary].kind === "file")
            .forEach((binary, rank) => this.hues[binary] = FILE_HUES[rank % FILE_HUES.length]);
    }

    get neutral() {
        return this.state.dark ? "hsl(222 12% 27%)" : "hsl(220 16% 88%)";
    }

    /** @param {number} binary @param {number} shade */
    ofBinary(binary, shade = 0) {
        const hue = this.hues[binary];
        if (hue === undefined)
            return this.neutral;
        const [saturation, lightness] = this.state.dark ? [52, 36] : [hue < 60 ? 92 : 58, 73];
        return `hsl(${hue + 18 * shade} ${saturation}% ${lightness + 8 * shade}%)`;
    }

    /** @param {number} id */
    ofFunction(id) {
        if (id < 0)
            return this.neutral;
        const [name, binary] = this.state.profile.functions[id];
        return this.ofBinary(binary, shadeOf(name));
    }

    /**
     * Red for more and blue for less.
     * @param {number} change
     */
    ofChange(change) {
        const strength = Math.min(1, Math.abs(change) / STRONGEST_CHANGE) ** 0.7;
        const hue = change > 0 ? 4 : 212;
        return this.state.dark ? `hsl(${hue} ${70 * strength}% ${27 + 17 * strength}%)`
            : `hsl(${hue} ${Math.min(88, 300 * strength)}% ${89 - 22 * strength}%)`;
    }
}
