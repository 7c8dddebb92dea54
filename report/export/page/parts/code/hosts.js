// Where a function's samples lie. That is usually its own listing. But inlined code lies in the
// functions that it was inlined into, and in a comparison one name stands for all its clones.

/** @typedef {import("../../model/profile.js").Listing} Listing */

/**
 * @typedef {object} Host
 * @property {number} function
 * @property {number} weight Of the samples that it holds for the function in question.
 * @property {Listing} [listing]
 * @property {Float64Array} weights For each instruction of the listing.
 * @property {string} problem Why there is no listing.
 */

/**
 * @param {import("../../model/selection.js").Selection} selection
 * @param {number} run @param {number} id @returns {Host[]} Hottest first.
 */
export function findHosts({ profile, misses, ofBucket }, run, id) {
    const { buckets, stacks: { frames, start } } = profile;
    const listings = profile.listings.filter(listing => listing.run === run);
    const unlisted = new Map(profile.unlisted[run].functions);
    /** @type {Map<Listing | number, Host>} */
    const hosts = new Map();

    const [from, to] = profile.bucketsOf(run);
    for (let bucket = from; bucket < to; bucket++) {
        const [stack, weight] = [buckets.stack[bucket], ofBucket.weight[bucket]];
        if (misses[bucket] || !weight)
            continue;
        const instruction = buckets.instruction[bucket];
        const listing = instruction < 0 ? undefined : listings.find(
            ({ first, instructions }) => instruction < first + instructions.length);
        // The innermost frames are inlined ones, up to the function that really has the code.
        let at = start[stack + 1] - 1;
        let isInside = frames[at] === id;
        while (at > start[stack] &&
            !(listing ? frames[at] === listing.function : unlisted.has(frames[at])))
            isInside = frames[--at] === id || isInside;
        if (!isInside || !(listing || unlisted.has(frames[at])))
            continue;

        const host = hosts.get(listing || frames[at]) || {
            function: frames[at],
            weight: 0,
            listing,
            weights: new Float64Array(listing ? listing.instructions.length : 0),
            problem: profile.unlisted[run].problems[Number(unlisted.get(frames[at]))],
        };
        hosts.set(listing || frames[at], host);
        host.weight += weight;
        if (listing)
            host.weights[instruction - listing.first] += weight;
    }
    return [...hosts.values()].sort((a, b) => b.weight - a.weight);
}
