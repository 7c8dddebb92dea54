// The bulk of the profile, as report/export/html/columns.c wrote it: ULEB128 numbers in base64.

export class NumberReader {
    /** @param {string} base64 */
    constructor(base64) {
        this.bytes = atob(base64);
        this.at = 0;
    }

    next() {
        let byte = this.bytes.charCodeAt(this.at++);
        let value = byte & 127;
        for (let scale = 128; byte > 127; scale *= 128) {
            byte = this.bytes.charCodeAt(this.at++);
            value += (byte & 127) * scale;
        }
        return value;
    }

    /** A number that may be absent, which is then -1. */
    optional() {
        return this.next() - 1;
    }
}

/**
 * Stack s is frames[start[s]] up to frames[start[s + 1]], outermost first. It is stored as the
 * number of frames that it shares with the stack before, and then the others.
 * @param {NumberReader} numbers @param {number} functionCount
 */
export function readStacks(numbers, functionCount) {
    const count = numbers.next();
    const start = new Int32Array(count + 1);
    // By far the largest array, and touching fresh memory is much of the time to open the page.
    const frames = new (functionCount <= 2 ** 16 ? Uint16Array : Uint32Array)(numbers.next());
    for (let stack = 0, at = 0, last = 0; stack < count; last = start[stack++]) {
        for (const end = at + numbers.next(); at < end;)
            frames[at++] = frames[last++];
        for (const end = at + numbers.next(); at < end;)
            frames[at++] = numbers.next();
        start[stack + 1] = at;
    }
    return { count, start, frames };
}

/**
 * A bucket is what its samples have in common. Bucket b has samples start[b] up to start[b + 1].
 * Its `owner` is the function whose self cost it is, and `binary` is that one's in this run.
 * A sample's `time` is in ticks from the start of its run. That of a wait is when it began, and
 * only a wait has a `length`, which is in nanoseconds.
 * @param {NumberReader} numbers @param {ReturnType<typeof readStacks>} stacks
 * @param {{isWaiting: boolean}[]} events @param {number[]} threadOf For each recorded thread.
 */
export function readBuckets(numbers, stacks, events, threadOf) {
    const tick = numbers.next();
    const count = numbers.next();
    const [event, thread, stack, owner, binary, instruction] =
        Array.from({ length: 6 }, () => new Int32Array(count));
    const start = new Int32Array(count + 1);
    const time = new Int32Array(numbers.next());
    const [weight, length] = [new Float64Array(time.length), new Float64Array(time.length)];

    for (let bucket = 0, sample = 0, place = 0, lastWeight = 0; bucket < count; bucket++) {
        event[bucket] = numbers.optional();
        thread[bucket] = threadOf[numbers.next()];
        stack[bucket] = place = (place + numbers.next()) % stacks.count;
        binary[bucket] = numbers.next();
        const isWaiting = event[bucket] >= 0 && events[event[bucket]].isWaiting;
        owner[bucket] = isWaiting ? numbers.next() : stacks.frames[stacks.start[place + 1] - 1];
        instruction[bucket] = numbers.optional();
        for (const end = start[bucket + 1] = sample + numbers.next(); sample < end; sample++) {
            time[sample] = numbers.next();
            const newWeight = numbers.optional();
            weight[sample] = lastWeight = newWeight < 0 ? lastWeight : newWeight;
            if (isWaiting)
                length[sample] = numbers.next();
        }
    }
    return {
        buckets: { count, event, thread, stack, owner, binary, instruction, start },
        samples: { tick, time, weight, length },
    };
}
