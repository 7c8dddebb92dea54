// Zoom and search for the picture that svg.c draws. They are kept in the address, as the page's
// view is. This goes into an XML file as it stands, so two `]` must never come before a `>`.

/**
 * @typedef {object} PictureBox
 * @property {SVGGElement} group
 * @property {string} name As it is shown.
 * @property {string} title The full name and the cost.
 * @property {number} row From the root.
 * @property {number} start In units of weight.
 * @property {number} end
 */

const picture = /** @type {SVGSVGElement} */ (document.querySelector("svg"));
/** As in svg.c. */
const LOOK = { margin: 10, inset: 3, baseline: 12, characterWidth: 6.7, shortestLabel: 3 };
const CONTROLS = { width: 520, height: 30 };

/** @returns {PictureBox[]} */
function readBoxes() {
    return [...picture.querySelectorAll("g")].map(group => {
        const [row, start, weight] = String(group.dataset.box).split(" ").map(Number);
        const title = String(group.children[0].textContent);
        const name = group.dataset.name || title.slice(0, title.lastIndexOf(" ("));
        return { group, name, title, row, start, end: start + weight };
    });
}

/**
 * As svg.c cuts it: scopes go first, and `last` is what they leave.
 * @param {string} name @param {string} last @param {number} room
 */
function fitLabel(name, last, room) {
    return room < LOOK.shortestLabel ? "" : name.length <= room ? name
        : last.length < room ? `…${name.slice(1 - room)}`
            : last.length === room ? last : `${last.slice(0, room - 1)}…`;
}

/** @param {PictureBox} box @param {number} x @param {number} width */
function placeBox({ group, name }, x, width) {
    const rect = group.children[1];
    const label = group.children[2] ||
        group.appendChild(document.createElementNS(picture.namespaceURI, "text"));
    rect.setAttribute("x", String(x));
    rect.setAttribute("width", String(width > 2 ? width - 0.5 : width));
    label.setAttribute("x", String(x + LOOK.inset));
    label.setAttribute("y", String(Number(rect.getAttribute("y")) + LOOK.baseline));
    label.textContent = fitLabel(name, group.dataset.last || name,
        Math.floor((width - 2 * LOOK.inset) / LOOK.characterWidth));
}

/** @param {PictureBox[]} boxes @param {PictureBox} zoomed */
function zoomBoxes(boxes, zoomed) {
    const scale = (picture.clientWidth - 2 * LOOK.margin) / (zoomed.end - zoomed.start);
    for (const box of boxes) {
        const [start, end] = [Math.max(box.start, zoomed.start), Math.min(box.end, zoomed.end)];
        box.group.classList.toggle("outside", start >= end);
        box.group.classList.toggle("above", box.row < zoomed.row);
        if (start < end)
            placeBox(box, LOOK.margin + (start - zoomed.start) * scale, (end - start) * scale);
    }
}

/** @param {string} search @param {boolean} isPattern @returns {RegExp | null} Null if invalid. */
function compileSearch(search, isPattern) {
    try {
        return new RegExp(isPattern ? search : search.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"), "i");
    } catch (error) {
        if (!(error instanceof SyntaxError))
            throw error;
        return null;
    }
}

/**
 * Marks the boxes that match, and says how much of the whole they cover.
 * @param {PictureBox[]} boxes @param {PictureBox} root @param {string} search
 * @param {boolean} isPattern
 */
function searchBoxes(boxes, root, search, isPattern) {
    const pattern = compileSearch(search, isPattern);
    const found = boxes.filter(({ group, name, title }) => group.classList.toggle("found",
        Boolean(search && pattern && !group.classList.contains("label") &&
            (pattern.test(name) || pattern.test(title.slice(0, title.lastIndexOf(" (")))))));
    let [covered, reach] = [0, 0];
    for (const { start, end } of found.sort((a, b) => a.start - b.start)) {
        covered += Math.max(0, end - Math.max(start, reach));
        reach = Math.max(reach, end);
    }
    // Boxes that were too narrow to draw cannot be counted.
    const isPartial = "partial" in picture.dataset;
    if (!search || !pattern)
        return search ? "Not a pattern" : "";
    return !found.length ? (isPartial ? "No box matches" : "No match")
        : `Found ${isPartial ? "≥ " : ""}${(100 * covered / root.end).toFixed(2)}%`;
}

function makeControls() {
    /** @param {string} tag @param {object} properties @param {(Node | string)[]} children */
    const make = (tag, properties, ...children) => {
        const made = document.createElementNS("http://www.w3.org/1999/xhtml", tag);
        made.append(...children);
        return /** @type {HTMLInputElement} */ (Object.assign(made, properties));
    };
    const result = make("output", {});
    const search = make("input", { type: "search", placeholder: "Search   /", spellcheck: false });
    const pattern = make("input", { type: "checkbox" });
    const reset = make("button", {}, "Reset zoom");
    const frame = document.createElementNS(picture.namespaceURI, "foreignObject");
    frame.setAttribute("width", String(CONTROLS.width));
    frame.setAttribute("height", String(CONTROLS.height));
    frame.append(make("div", {}, result, search, make("label", {}, pattern, "Pattern"), reset));
    picture.append(frame);
    return { frame, result, search, pattern, reset };
}

/** @param {PictureBox[]} boxes */
function explore(boxes) {
    const root = /** @type {PictureBox} */ (boxes.find(box => !box.row));
    const { frame, result, search, pattern, reset } = makeControls();
    const readView = () => new URLSearchParams(location.hash.slice(1));
    /** @param {PictureBox} box */
    const keyOf = box => box.row ? `${box.row}-${box.start}` : "";

    const draw = () => {
        const view = readView();
        const zoomed = boxes.find(box => keyOf(box) === view.get("zoom")) || root;
        search.value = view.get("search") || "";
        pattern.checked = view.has("pattern");
        reset.disabled = zoomed === root;
        frame.setAttribute("x", String(picture.clientWidth - LOOK.margin - CONTROLS.width));
        zoomBoxes(boxes, zoomed);
        result.textContent = searchBoxes(boxes, root, search.value.trim(), pattern.checked);
    };
    /** @param {string} key @param {string} value "" takes it away. */
    const change = (key, value) => {
        const view = readView();
        const goesOn = key === "search" && view.has(key) && value;
        if (value)
            view.set(key, value);
        else
            view.delete(key);
        history[goesOn ? "replaceState" : "pushState"](null, "", `#${view}`);
        draw();
    };

    for (const box of boxes)
        box.group.addEventListener("click", () => change("zoom", keyOf(box)));
    search.addEventListener("input", () => change("search", search.value));
    pattern.addEventListener("change", () => change("pattern", pattern.checked ? "1" : ""));
    reset.addEventListener("click", () => change("zoom", ""));
    addEventListener("keydown", key => {
        if (key.key === "Escape")
            change(search.value ? "search" : "zoom", "");
        else if (key.key === "/" && key.target !== search)
            search.focus();
        else
            return;
        key.preventDefault();
    });
    addEventListener("popstate", draw);
    addEventListener("resize", draw);
    addEventListener("scroll", () => frame.setAttribute("y", String(scrollY)));

    picture.classList.add("live");
    picture.removeAttribute("viewBox");
    picture.setAttribute("width", "100%");
    draw();
    // Deep stacks make the picture tall, and most of it stands at the bottom.
    scrollTo(0, picture.clientHeight);
}

// Within another page, its keys and its address are not ours to take.
if (picture.parentNode === document && picture.querySelector("g"))
    explore(readBoxes());
