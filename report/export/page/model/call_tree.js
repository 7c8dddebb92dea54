// The call tree, grown only where it is looked at. A million samples can make millions of nodes, of
// which a screen shows a few thousand. So a node holds a slice of the stacks, and sorts it into its
// children's slices when they are first asked for.

export class CallNode {
    /** @param {CallNode | null} parent @param {number} id A function; -1 for the root. */
    constructor(parent, id) {
        this.parent = parent;
        this.id = id;
        /** @type {number} */
        this.depth = parent ? parent.depth + 1 : 0;
        /** For each run. */
        this.weight = [0, 0];
        this.from = 0;
        this.count = 0;
        /** @type {CallNode[] | null} Heaviest first. */
        this.children = null;
    }

    /** The functions that lead here from the root. */
    path() {
        const ids = [];
        for (let node = /** @type {CallNode} */ (this); node.parent; node = node.parent)
            ids.push(node.id);
        return ids.reverse();
    }
}

export class CallTree {
    /** @param {import("./selection.js").Selection} selection */
    constructor(selection) {
        const { profile: { stacks, functions }, runs, roots, inverted } = selection;
        this.selection = selection;
        this.stacks = stacks;
        this.weights = runs.map(run => run.ofStack.weight);
        /** For each stack, the frame that is in the tree's first row. */
        this.origins = roots || (inverted ? stacks.start.slice(1).map(end => end - 1)
            : stacks.start);
        this.step = inverted ? -1 : 1;
        this.order = new Uint32Array(stacks.count);
        this.nextIds = new Int32Array(stacks.count);
        /** @type {(CallNode | undefined)[]} Scratch space, by function. */
        this.childOf = Array.from(functions, () => undefined);

        this.root = new CallNode(null, -1);
        runs.forEach(({ total }, run) => this.root.weight[run] = total.weight);
        const [first, second = first] = this.weights;
        for (let stack = 0; stack < stacks.count; stack++) {
            if (first[stack] || second[stack])
                this.order[this.root.count++] = stack;
        }
    }

    /** @param {CallNode} node */
    childrenOf(node) {
        if (node.children)
            return node.children;
        const { order, nextIds, childOf, weights, origins, step } = this;
        const { start, frames } = this.stacks;
        const slice = order.slice(node.from, node.from + node.count);
        const children = [];
        for (let at = 0; at < slice.length; at++) {
            const stack = slice[at];
            const place = origins[stack] + step * node.depth;
            if (place < start[stack] || place >= start[stack + 1]) {
                nextIds[at] = -1;
                continue;
            }
            const id = nextIds[at] = frames[place];
            let child = childOf[id];
            if (!child)
                children.push(child = childOf[id] = new CallNode(node, id));
            child.count++;
            for (let run = 0; run < weights.length; run++)
                child.weight[run] += weights[run][stack];
        }

        // Each `from` starts at the end of its slice, and moves back as the slice is filled.
        let end = node.from;
        for (const child of children)
            child.from = end += child.count;
        for (let at = 0; at < slice.length; at++) {
            if (nextIds[at] >= 0)
                order[--/** @type {CallNode} */ (childOf[nextIds[at]]).from] = slice[at];
        }
        for (const child of children)
            childOf[child.id] = undefined;

        children.sort((a, b) => b.weight[0] + b.weight[1] - a.weight[0] - a.weight[1] ||
            a.id - b.id);
        return node.children = children;
    }

    /**
     * The node at the end of `path`, or as near to it as the tree goes.
     * @param {number[]} path
     */
    find(path) {
        let node = this.root;
        for (const id of path) {
            const child = this.childrenOf(node).find(candidate => candidate.id === id);
            if (!child)
                break;
            node = child;
        }
        return node;
    }
}
