// Processes and their threads. In a comparison each stands for itself in both runs, where it has
// other numbers, so that choosing it filters both sides.

/** @typedef {import("./schedule.js").Lifetime} Lifetime */

/**
 * @typedef {object} RecordedThread A thread under one name. Its later names come later. Those
 *     without samples are there too: they name their process, and keep their place in it.
 * @property {number} run
 * @property {string} name
 * @property {number} pid
 * @property {number} tid
 * @property {number} samples
 *
 * @typedef {object} Task A process or a thread.
 * @property {string} key What an address calls it.
 * @property {Set<string>} names More than one if the runs call it differently.
 * @property {Set<number>[]} ids For each run. A comparison pools the processes of one name.
 *
 * @typedef {Task & {threads: number[], lifetimes: Lifetime[]}} Process
 * @typedef {Task & {process: number, hasNamesake: boolean}} Thread
 */

/**
 * @template Item
 * @param {Item[]} items @param {(item: Item) => string} keyOf @returns {Item[][]}
 */
export function groupBy(items, keyOf) {
    const groups = new Map();
    for (const item of items) {
        const key = keyOf(item);
        if (!groups.has(key))
            groups.set(key, []);
        groups.get(key).push(item);
    }
    return [...groups.values()];
}

/**
 * Each process of each run, with its threads in the order of their birth, under their last names.
 * @param {RecordedThread[]} recorded
 */
function findProcesses(recorded) {
    return groupBy(recorded, ({ run, pid }) => `${run} ${pid}`).map(members => {
        const { run, pid } = members[0];
        const threads = groupBy(members, ({ tid }) => String(tid))
            .map(lives => ({ ...lives[lives.length - 1], lives }))
            .sort((a, b) => Number(b.tid === pid) - Number(a.tid === pid) || a.tid - b.tid);
        const samples = members.reduce((sum, member) => sum + member.samples, 0);
        return { run, pid, name: threads[0].name, threads, samples };
    });
}

/**
 * A rebuilt program often has another name. So if the busiest process of each run is missing from
 * the other, they are taken for the same.
 * @param {ReturnType<typeof findProcesses>} processes
 * @returns {(name: string) => string} From a name to the one that both runs share.
 */
function findCommonNames(processes) {
    const [before, after] = [0, 1].map(run => processes.filter(process => process.run === run)
        .sort((a, b) => b.samples - a.samples).map(({ name }) => name));
    const isRenamed = before.length && !after.includes(before[0]) && !before.includes(after[0]);
    // One whose name was not recorded goes by `:TID`, which the other run does not share.
    return name => isRenamed && name === after[0] ? before[0] : name.replace(/^:\d+$/, "unnamed");
}

/**
 * @template {Task} Kind
 * @param {Map<string, [number, Kind]>} tasks @param {string} key
 * @param {Omit<Kind, keyof Task>} rest
 */
function findTask(tasks, key, rest) {
    if (!tasks.has(key)) {
        const task = { key, names: new Set(), ids: [new Set(), new Set()], ...rest };
        tasks.set(key, [tasks.size, /** @type {Kind} */ (task)]);
    }
    return /** @type {[number, Kind]} */ (tasks.get(key));
}

/**
 * A comparison matches processes by name, and their threads by name and then in order of birth.
 * @param {RecordedThread[]} recorded @param {Lifetime[]} lifetimes @param {boolean} isComparison
 */
export function groupTasks(recorded, lifetimes, isComparison) {
    /** @type {Map<string, [number, Process]>} */
    const processes = new Map();
    /** @type {Map<string, [number, Thread]>} */
    const threads = new Map();
    /** @type {Map<RecordedThread, number>} */
    const numbers = new Map();
    // A process that was never sampled has a lifetime all the same.
    const found = findProcesses([...recorded,
        ...lifetimes.map(({ name, pid }) => ({ run: 0, name, pid, tid: pid, samples: 0 }))])
        .filter(({ samples }) => samples || !isComparison);
    const lifetimesOf = new Map(
        groupBy(lifetimes, ({ pid }) => String(pid)).map(group => [group[0].pid, group]));
    const commonName = findCommonNames(found);

    for (const { run, pid, name, threads: members } of found) {
        const processKey = isComparison ? commonName(name) : `${name}-${pid}`;
        const [processNumber, process] = findTask(processes, processKey,
            { threads: [], lifetimes: lifetimesOf.get(pid) || [] });
        process.names.add(name);
        process.ids[run].add(pid);

        const namesakes = new Map();
        for (const { name, tid, lives } of members) {
            const role = commonName(name);
            namesakes.set(role, (namesakes.get(role) || 0) + 1);
            const key = isComparison ? `${processKey}-${role}-${namesakes.get(role)}`
                : `${name}-${pid}-${tid}`;
            const [number, thread] = findTask(threads, key,
                { process: processNumber, hasNamesake: false });
            if (!thread.names.size)
                process.threads.push(number);
            thread.names.add(name);
            thread.ids[run].add(tid);
            lives.forEach(life => numbers.set(life, number));
        }
    }
    const allThreads = [...threads.values()].map(([, thread]) => thread);
    for (const group of groupBy(allThreads, taskName))
        group.forEach(thread => thread.hasNamesake = group.length > 1);
    return {
        processes: [...processes.values()].map(([, process]) => process),
        threads: allThreads,
        threadOf: recorded.map(thread => Number(numbers.get(thread))),
    };
}

/** @param {Task} task */
export function taskName({ names }) {
    return [...names].join(" → ");
}

/**
 * As `report waits` writes it: with its id, if the name alone could mean another.
 * @param {Thread} thread
 */
export function distinctName(thread) {
    return taskName(thread) + (thread.hasNamesake ? `[${taskIds(thread, false)}]` : "");
}

/** @param {Task} task @param {boolean} isComparison */
export function taskIds({ ids }, isComparison) {
    return ids.slice(0, isComparison ? 2 : 1)
        .map(set => set.size > 1 ? `${set.size} of them` : [...set].join() || "none").join(" → ");
}
