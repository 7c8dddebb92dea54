"""Recordings of a scripted schedule, as each of three recorders would have written it.

    recording = Scheduled()
    recording.thread(101, "motor")
    recording.switch(1.0, 101, 0, "main read_table pthread_mutex_lock | futex_wait schedule")
    recording.wake(119.0, 102, 101, "save_table")
    recording.switch(120.5, 0, 101)

Times are milliseconds from START, and thread 0 is the idle task. A stack is outermost first, with
the kernel's part behind a bar."""

from . import perfdata as pd
from .named_recording import FUNCTION_SIZE, PID, SYMBOLS, NamedRecording, uleb
from .tracing import FIRST_TRACEPOINT, Tracepoint, tracing_data

DIALECTS = ("--sched", "perf sched", "--off-cpu")
START, MS = 50 * 10**9, 10**6
KERNEL_BASE = 0xC0000000
BREAK = 9
SWITCH_OUT, PREEMPTED, IN_INTERRUPT = 0x2000, 0x4000, 8
STATES = {"R": 0x100, "S": 1, "D": 2}
TRACEPOINTS = [
    Tracepoint("sched_switch", [("char prev_comm[16]", 16, 0), ("pid_t prev_pid", 4, 1),
                                ("int prev_state", 4, 1), ("char next_comm[16]", 16, 0),
                                ("pid_t next_pid", 4, 1)], system="sched"),
    Tracepoint("sched_waking", [("pid_t pid", 4, 1)], system="sched"),
    Tracepoint("sched_process_exec", [("char filename[64]", 64, 0)], system="sched"),
]
EVENTS = {
    "--sched": ["off-cpu", "cpu-clock", "preempted", "sched:sched_waking",
                "sched:sched_process_exec"],
    "perf sched": ["sched:sched_switch", "cpu-clock", "sched:sched_waking"],
    "--off-cpu": ["off-cpu", "cpu-clock"],
}


def ns(milliseconds):
    return START + round(milliseconds * MS)


class Scheduled(NamedRecording):
    def __init__(self, dialect="--sched", order="<"):
        self.dialect, self.threads, self.kernel, self.held = dialect, {0: (0, "swapper")}, {}, {}
        super().__init__(events=EVENTS[dialect], order=order)
        self.features[1] = tracing_data(TRACEPOINTS, order)
        self.threads[PID] = PID, "app"

    def tick(self, time):
        self.now = time or 0
        return self.now

    def attr(self, event):
        name = self.events[event]
        traced = [f"sched:{tracepoint.name}" for tracepoint in TRACEPOINTS]
        kind = ((2, FIRST_TRACEPOINT + traced.index(name)) if name in traced else
                (1, 0 if name == "cpu-clock" else 3))
        flags = pd.SAMPLE_ID_ALL | (pd.CONTEXT_SWITCH if self.dialect == "--sched" else 0)
        flags = flags.to_bytes(8, "little")
        if self.order == ">":
            flags = bytes(int(f"{byte:08b}"[::-1], 2) for byte in flags)
        layout = self.sample_type | (pd.RAW if name in traced else 0)
        return (self.pack("IIQQQQ", kind[0], 128, kind[1], 1, layout, 0) + flags).ljust(128, b"\0")

    def extension(self, kind, body):
        self.record(65, b"THUMBPRF" + self.pack("II", kind, 0) + body + bytes(-len(body) % 8))

    def kernel_address(self, name):
        if name not in self.kernel:
            self.kernel[name] = KERNEL_BASE + FUNCTION_SIZE * len(self.kernel)
            self.extension(SYMBOLS, b"[kernel.kallsyms]\0\0\1" + uleb(self.kernel[name]) +
                           uleb(FUNCTION_SIZE) + uleb(0) + name.encode() + b"\0\0")
        return self.kernel[name] + 8

    def thread(self, tid, name):
        self.threads[tid] = PID, name
        self.comm(PID, name, tid=tid)

    def emit(self, event, time, tid, stack, period=1, cpu=0, fields=None, flags=0):
        if event not in self.events:
            return
        user, _, kernel = stack.partition("|")
        user = [self.address(name) for name in reversed(user.split())]
        kernel = [self.kernel_address(name) for name in reversed(kernel.split())]
        chain = ([pd.CONTEXT_KERNEL, *kernel] if kernel else []) + [pd.CONTEXT_USER, *user]
        ip = (kernel or user or [0])[0]
        body = self.pack("QQiiQIIQ", pd.FIRST_ID + self.events.index(event), ip,
                         self.threads[tid][0], tid, time, cpu, 0, period)
        body += self.words([len(chain), *chain])
        if fields is not None:
            raw = self.pack("HBBi", 0, flags, 0, tid) + fields
            raw += bytes(-(len(raw) + 4) % 8)
            body += self.pack("I", len(raw)) + raw
        self.record(9, body, pd.KERNEL if kernel else pd.USER)

    def run(self, time, tid, stack, cpu=0):
        """A sample of the timer, which stands for a millisecond."""
        self.emit("cpu-clock", ns(time), tid, stack, MS, cpu)

    def checkpoint(self, time, tids=None):
        """record stores the waits so far, and goes on with them."""
        for tid in list(self.held) if tids is None else tids:
            event, since, stack, cpu = self.held[tid]
            if ns(time) > since:
                self.emit(event, ns(time), tid, stack, ns(time) - since, cpu)
            self.held[tid] = event, ns(time), stack, cpu

    def switch_record(self, time, cpu, tid, other, misc):
        body = self.pack("iiiiQIIQ", self.threads[other][0], other, self.threads[tid][0], tid,
                         ns(time), cpu, 0, pd.FIRST_ID)
        self.record(15, body, misc)

    def switch(self, time, previous, following, stack="main | schedule", state="S", cpu=0):
        """`state` is that of the thread that leaves: S or D if it blocks, R if it is preempted."""
        fields = self.pack("16sii16si", self.threads[previous][1].encode(), previous, STATES[state],
                           self.threads[following][1].encode(), following)
        self.emit("sched:sched_switch", ns(time), previous, stack, 1, cpu, fields)
        if previous:
            self.held[previous] = "preempted" if state == "R" else "off-cpu", ns(time), stack, cpu
        if self.dialect == "--sched":
            self.switch_record(time, cpu, previous, following,
                               SWITCH_OUT | (PREEMPTED if state == "R" else 0))
        if following in self.held:
            self.checkpoint(time, [following])
            del self.held[following]
        if self.dialect == "--sched":
            self.switch_record(time, cpu, following, previous, 0)

    def wake(self, time, waker, woken, stack="main | try_to_wake_up", interrupt=False, cpu=0):
        self.emit("sched:sched_waking", ns(time), waker, stack, 1, cpu, self.pack("i", woken),
                  IN_INTERRUPT if interrupt else 0)

    def spawn(self, time, pid, parent, program, *arguments, interpreter=None):
        self.fork(pid, parent, time=ns(time))
        self.execute(time, pid, parent, program, *arguments, interpreter=interpreter)

    def execute(self, time, pid, parent, program, *arguments, interpreter=None):
        """Only `interpreter` is mapped, if there is one."""
        name = program.rsplit("/", 1)[-1][:15]
        self.threads[pid] = pid, name
        self.comm(pid, name, exec=True, time=ns(time))
        self.mmap(pid, 0x10000, 0x1000, interpreter or program, time=ns(time))
        self.emit("sched:sched_process_exec", ns(time), pid, "", 1, 0,
                  self.pack("64s", program.encode()))
        if arguments:
            command = b"".join(pd.encoded(word) + b"\0" for word in (program, *arguments))
            body = self.pack("ii", pid, pid) + name.encode() + b"\0THUMBCMD"
            body += self.pack("iI", parent, len(command)) + command
            self.record(3, body + bytes(-len(body) % 8) + self.trailer(pid, pid, ns(time)))

    def end(self, time, pid):
        self.exit(pid, time=ns(time))


MOTOR, SAVER, HOG, IDLER = 101, 102, 103, 104
IN_MUTEX = "main read_table pthread_mutex_lock __lll_lock_wait | futex_wait schedule __schedule"
UNLOCKING = "main save_table pthread_mutex_unlock | futex_wake try_to_wake_up"


def inversion(dialect="--sched", order="<"):
    """motor needs a mutex that saver has, which hog keeps from running. idler has no work."""
    recording = Scheduled(dialect, order)
    for tid, name in (MOTOR, "motor"), (SAVER, "saver"), (HOG, "hog"), (IDLER, "idler"):
        recording.thread(tid, name)
    recording.run(0, IDLER, "main serve")
    recording.switch(1, IDLER, MOTOR, "main serve pthread_cond_wait | futex_wait schedule")
    recording.run(299, MOTOR, "main step")
    recording.switch(300, MOTOR, SAVER, IN_MUTEX)
    recording.switch(304, SAVER, HOG, "main save_table copy | irq_exit schedule", "R")
    for time in range(305, 404):
        recording.run(time, HOG, "main burn")
    recording.checkpoint(403.5)
    recording.switch(404, HOG, SAVER, "main rest nanosleep | do_nanosleep schedule")
    recording.wake(418, SAVER, MOTOR, UNLOCKING)
    recording.switch(420, SAVER, MOTOR, "main flush fsync | io_schedule schedule", "D")
    recording.wake(450, MOTOR, SAVER, "main step | handle_irq try_to_wake_up", interrupt=True)
    recording.switch(451, MOTOR, SAVER, "main step | irq_exit schedule", "R")
    recording.run(900, SAVER, "main flush")
    recording.checkpoint(900)
    return recording
