"""Keeps retirement reports in program order, although some results come late."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib.memory import Memory
from amaranth.utils import ceil_log2

from coosca.core.decode.scoreboard import Scoreboard
from coosca.core.fields import HOSTED
from coosca.core.floating.fields import FLOAT_FLAGS
from coosca.pipeline import any_of


def hold_in_order(m: Module, scoreboard: Scoreboard, reports: Sequence[tuple[Any, Any]]) -> Value:
    """Passes each lane's report on to its port once the first lane's result is known. Returns
    whether any waits.

    The scoreboard lets only so many instructions pass, so the queue never stalls the core.
    """
    last = scoreboard.core.stages[-1]
    depth = 1 << ceil_log2(scoreboard.window + len(scoreboard.core.stages) + 4)
    oldest, newest, free = (Signal(range(depth), name=n) for n in ("oldest", "newest", "free"))
    with m.If(any_of(lane.leaving & ~lane.outgoing(HOSTED) for lane in last.lanes)):
        m.d.sync += free.eq(free + 1)
    port, arrives, goes = reports[0][1], any_of(report.valid for report, _ in reports), Signal()
    m.d.sync += [newest.eq(newest + arrives), oldest.eq(oldest + goes)]

    def queue(name: str, value: Value, when: Value = arrives, at: Value = newest) -> Value:
        m.submodules[f"queued_{name}"] = memory = Memory(shape=len(value), depth=depth, init=[])
        write, read = memory.write_port(), memory.read_port(domain="comb")
        m.d.comb += [write.en.eq(when), write.addr.eq(at), write.data.eq(value)]
        m.d.comb += read.addr.eq(oldest)
        return read.data

    for lane, (report, its_port) in enumerate(reports):
        for name in its_port.signature.members:
            value = queue(f"{name}_{lane}", getattr(report, name))
            m.d.comb += getattr(its_port, name).eq(value & goes if name == "valid" else value)

    waits = []
    for name, entry in scoreboard.entries.items():
        place, detached = Signal.like(free, name=f"{name}_place"), Signal(name=f"{name}_is_late")
        m.d.sync += detached.eq(last.leaving & last.outgoing(entry.detached))
        with m.If(last.leaving & last.outgoing(entry.detached)):
            m.d.sync += place.eq(free)
        result = queue(f"{name}_result", entry.port.result, entry.lane.leaving, place)
        flags = entry.lane.outgoing(FLOAT_FLAGS).as_value()
        flags = queue(f"{name}_flags", flags, entry.lane.leaving, place)
        with m.If(queue(f"{name}_detached", detached)):
            m.d.comb += port.fflags.eq(flags)
            with m.If(port.rd.any()):
                m.d.comb += port.rd_value.eq(result)
            with m.If(port.load & entry.is_rare):
                m.d.comb += port.load_value.eq(result)
            with m.If(port.writes_frd):
                m.d.comb += port.frd_value.eq(result)
        waits.append(entry.lane.valid & (place == oldest))
    m.d.comb += goes.eq((oldest != newest) & ~any_of(waits))
    return oldest != free
