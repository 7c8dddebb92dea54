"""Builds recordings that hold Arm SPE traces."""

import struct

from support.perfdata import FIRST_ID, Recording

L1D_ACCESS, L1D_MISS, TLB_ACCESS, TLB_MISS, NOT_TAKEN = 4, 8, 16, 32, 64
BRANCH_MISS, LLC_ACCESS, LLC_MISS, REMOTE = 128, 256, 512, 1024
OTHER, LOAD, STORE, BRANCH = b"\x48\0", b"\x49\0", b"\x49\1", b"\x4a\1"
ADDRESS, WEIGHT = 1 << 3, 1 << 14
PMU_TYPE = 8


def operation(pc, kind=OTHER, events=0, latency=0, address=None, ticks=None, context=None):
    """The packets of one record."""
    level = 1 if pc >> 63 else 0
    data = struct.pack("<BQ", 0xB0, 1 << 63 | level << 61 | pc % 2**56)
    if context is not None:
        data += struct.pack("<BI", 0x64, context)
    data += kind + struct.pack("<BH", 0x52, events | 2)
    data += struct.pack("<BHBH", 0x99, latency // 2, 0x98, latency)
    if address is not None:
        data += struct.pack("<BQBB", 0xB2, address, 0x43, 0)
    return data + (b"\1" if ticks is None else struct.pack("<BQ", 0x71, ticks))


class SpeRecording(Recording):
    """Its timer ticks every 40 ns, from `ZERO` on. Other records are at its first tick."""

    ZERO = 2 * 10**9

    def __init__(self, hiperf=False):
        super().__init__(["arm_spe_0//"], arch="aarch64", chains=False)
        self.features[9] = self.string("0x00000000410fd400")
        clock = (21, 1, 1, 1, 0, 1, 1) if hiperf else (21, 40 << 21, self.ZERO, 0, 0, 1, 0)
        self.record(79, self.pack("5QBB6x", *clock))
        self.record(70, self.pack("IIQQ", 4, 0, PMU_TYPE, 1))
        self.sample_type |= ADDRESS | WEIGHT
        self.offset = 0

    def tick(self, time):
        return super().tick(self.ZERO + 40 if time is None else time)

    def attr(self, event):
        return self.pack("I", PMU_TYPE) + super().attr(event)[4:]

    def trace(self, packets, cpu=0, tid=-1, pid=0):
        packets += bytes(-len(packets) % 8)
        body = self.pack("QQQIiii", len(packets), self.offset, 0, cpu, tid, cpu, pid)
        self.records.append(self.framed(71, body) + packets)
        self.offset += len(packets)

    def switch(self, cpu, out, into, ticks):
        """`out` and `into` are a pid and a tid each."""
        for misc, other, own in ((0x2000, into, out), (0, out, into)):
            trailer = self.pack("iiQIIQ", *own, self.ZERO + 40 * ticks, cpu, 0, FIRST_ID)
            self.record(15, self.pack("ii", *other) + trailer, misc)
