// What each thread was doing: spans of running and waiting, as report/export/html/spans.c wrote
// them. Those of one thread are together, in time order. Times are in nanoseconds.

/**
 * @typedef {object} Reason What a thread does during a span.
 * @property {string} kind "running", or what it waits for: "cpu", "lock", "io" and so on.
 * @property {string} phrase Such as "for a futex".
 * @property {string | null} interrupt The one that ended it, such as "a timer".
 *
 * @typedef {object} Lifetime
 * @property {number} pid
 * @property {number} parent Its parent's pid, or 0.
 * @property {string} name
 * @property {string} command
 * @property {number} start
 * @property {number} end
 * @property {boolean} isCut It began before what the recording shows, or ended after it.
 */

export const SPAN_FLAGS = { beganEarlier: 1, endedLater: 2, preempted: 4 };

export class Schedule {
    /**
     * @param {import("./columns.js").NumberReader} numbers @param {Reason[]} reasons
     * @param {number[]} threadOf For each recorded thread. @param {number} start The profile's.
     */
    constructor(numbers, reasons, threadOf, start) {
        const count = this.count = numbers.next();
        this.reasons = reasons;
        this.start = new Float64Array(count);
        this.length = new Float64Array(count);
        this.thread = new Int32Array(count);
        this.reason = new Int32Array(count);
        /** The rest are for waits alone. */
        this.flags = new Uint8Array(count);
        this.stack = new Int32Array(count);
        /** The function of the program's own in which it waited. */
        this.place = new Int32Array(count);
        this.waker = new Int32Array(count);
        this.wakerStack = new Int32Array(count);
        this.wakerPlace = new Int32Array(count);
        /** The wait that held up its waker. */
        this.cause = new Int32Array(count);
        /** @type {Map<number, {thread: number, length: number}[]>} Who had the CPU instead. */
        this.rivals = new Map();
        /** @type {Map<number, [from: number, to: number]>} */
        this.ofThread = new Map();

        for (let span = 0; span < count; span++) {
            const thread = this.thread[span] = threadOf[numbers.next()];
            this.ofThread.set(thread, [(this.ofThread.get(thread) || [span])[0], span + 1]);
            this.start[span] = start + numbers.next();
            this.length[span] = numbers.next();
            this.reason[span] = numbers.next();
            if (this.isWait(span))
                this.readWait(span, numbers, threadOf);
        }
    }

    /**
     * @param {number} span @param {import("./columns.js").NumberReader} numbers
     * @param {number[]} threadOf
     */
    readWait(span, numbers, threadOf) {
        this.flags[span] = numbers.next();
        this.stack[span] = numbers.optional();
        this.place[span] = numbers.optional();
        const waker = numbers.optional();
        this.waker[span] = waker < 0 ? -1 : threadOf[waker];
        this.wakerStack[span] = numbers.optional();
        this.wakerPlace[span] = numbers.optional();
        this.cause[span] = numbers.optional();
        const length = numbers.next();
        if (length) {
            this.rivals.set(span, Array.from({ length },
                () => ({ thread: threadOf[numbers.next()], length: numbers.next() })));
        }
    }

    /** @param {number} span */
    reasonOf(span) {
        return this.reasons[this.reason[span]];
    }

    /** @param {number} span */
    isWait(span) {
        return this.reasonOf(span).kind !== "running";
    }

    /**
     * Whether it began before what the recording shows, or ended after it.
     * @param {number} span
     */
    isCut(span) {
        return Boolean(this.flags[span] & (SPAN_FLAGS.beganEarlier | SPAN_FLAGS.endedLater));
    }

    /** @param {number} span */
    endOf(span) {
        return this.start[span] + this.length[span];
    }

    /** @param {number} span @param {import("./selection.js").Range | null} range */
    lengthWithin(span, range) {
        const [from, to] = range || [-Infinity, Infinity];
        return Math.max(0, Math.min(this.endOf(span), to) - Math.max(this.start[span], from));
    }

    /**
     * The thread's spans that reach into the range.
     * @param {number} thread @param {import("./selection.js").Range} range
     */
    spansIn(thread, range) {
        const [from, to] = this.ofThread.get(thread) || [0, 0];
        const spans = [];
        for (let span = from; span < to && this.start[span] < range[1]; span++) {
            if (this.endOf(span) > range[0])
                spans.push(span);
        }
        return spans;
    }
}
