// Places a directed graph in layers, top to bottom (Sugiyama's method): loops are turned round,
// each node goes below its predecessors, long edges get a waypoint in each layer that they cross,
// and nodes move towards their neighbours.

/**
 * @typedef {object} Vertex A node or a waypoint. `x` is its middle and `y` its top.
 * @property {number} x
 * @property {number} y
 * @property {number} width
 * @property {number} height
 * @property {Vertex[]} above
 * @property {Vertex[]} below
 *
 * @typedef {object} Route
 * @property {boolean} isLoop It leads back up, against the order of `vertices`.
 * @property {Vertex[]} vertices From top to bottom. Just one, if a node leads to itself.
 */

const LAYER_GAP = 42;
const NODE_GAP = 16;
export const MARGIN = 36;
const SWEEPS = 8;

/**
 * Orders the nodes so that edges lead forward, but for those that close a loop.
 * @param {number} count @param {[number, number][]} edges @returns {number[]} Each node's place.
 */
function rank(count, edges) {
    /** @type {number[][]} */
    const successors = Array.from({ length: count }, () => []);
    edges.forEach(([from, to]) => successors[from].push(to));
    const places = successors.map(() => -1);
    let next = count;
    /** @param {number} node */
    const visit = node => {
        if (places[node] < 0) {
            places[node] = count;
            successors[node].forEach(visit);
            places[node] = --next;
        }
    };
    successors.forEach((_, node) => visit(node));
    return places;
}

/** @param {Vertex[]} vertices @param {number} otherwise */
function middleOf(vertices, otherwise) {
    return vertices.reduce((sum, { x }) => sum + x, 0) / vertices.length || otherwise;
}

/**
 * Puts a layer's vertices as near to their wishes as they can be without overlapping: neighbours
 * that collide become one group, which sits at the mean of their wishes.
 * @param {Vertex[]} layer @param {(vertex: Vertex) => number} wishOf
 */
function place(layer, wishOf) {
    const wishes = layer.map(vertex => ({ vertex, wish: wishOf(vertex), offset: 0 }))
        .sort((a, b) => a.wish - b.wish);
    /** @type {{sum: number, count: number}[]} */
    const groups = [];
    let packed = 0;
    for (const item of wishes) {
        item.offset = packed + item.vertex.width / 2;
        packed += item.vertex.width + NODE_GAP;
        const group = { sum: item.wish - item.offset, count: 1 };
        for (let last; (last = groups[groups.length - 1]) &&
            last.sum / last.count > group.sum / group.count; groups.pop()) {
            group.sum += last.sum;
            group.count += last.count;
        }
        groups.push(group);
    }
    for (const { sum, count } of groups) {
        for (const { vertex, offset } of wishes.splice(0, count))
            vertex.x = sum / count + offset;
    }
}

/** @param {Vertex[][]} layers */
function arrange(layers) {
    layers.forEach(layer => place(layer, () => 0));
    for (let sweep = 0; sweep < SWEEPS; sweep++) {
        for (const layer of [...layers].reverse())
            place(layer, ({ below, x }) => middleOf(below, x));
        for (const layer of layers)
            place(layer, ({ above, x }) => middleOf(above, x));
    }

    const all = layers.flat();
    const left = all.reduce((least, { x, width }) => Math.min(least, x - width / 2), Infinity);
    let y = MARGIN / 2;
    for (const layer of layers) {
        const height = Math.max(...layer.map(vertex => vertex.height));
        for (const vertex of layer)
            Object.assign(vertex, { x: vertex.x - left + MARGIN, y, height });
        y += height + LAYER_GAP;
    }
    const right = all.reduce((most, { x, width }) => Math.max(most, x + width / 2), 0);
    return { width: right + MARGIN, height: y };
}

/**
 * A vertex ends up with the height of its layer.
 * @param {{width: number, height: number}[]} sizes @param {[number, number][]} edges
 */
export function layOutGraph(sizes, edges) {
    const places = rank(sizes.length, edges);
    const downward = edges.map(([from, to]) => places[from] < places[to] ? [from, to] : [to, from]);
    const depths = sizes.map(() => 0);
    for (const [upper, lower] of [...downward].sort((a, b) => places[a[0]] - places[b[0]])) {
        if (upper !== lower)
            depths[lower] = Math.max(depths[lower], depths[upper] + 1);
    }

    /** @type {Vertex[][]} */
    const layers = [];
    /** @param {number} depth @returns {Vertex} */
    const addVertex = (depth, { width, height } = { width: 0, height: 0 }) => {
        const vertex = { x: 0, y: 0, width, height, above: [], below: [] };
        layers[depth] = layers[depth] || [];
        layers[depth].push(vertex);
        return vertex;
    };
    const nodes = sizes.map((size, node) => addVertex(depths[node], size));

    /** @type {Route[]} */
    const routes = downward.map(([upper, lower], edge) => {
        const vertices = [nodes[upper]];
        for (let depth = depths[upper] + 1; depth <= depths[lower]; depth++) {
            const previous = vertices[vertices.length - 1];
            const vertex = depth < depths[lower] ? addVertex(depth) : nodes[lower];
            previous.below.push(vertex);
            vertex.above.push(previous);
            vertices.push(vertex);
        }
        return { isLoop: places[edges[edge][0]] >= places[edges[edge][1]], vertices };
    });
    return { nodes, routes, ...arrange(layers) };
}
