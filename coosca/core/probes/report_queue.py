"""Keeps retirement reports in program order, although some results come late."""

from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib.memory import Memory
from amaranth.utils import ceil_log2

from coosca.core.decode.scoreboard import Scoreboard
from coosca.core.fields import HOSTED
from coosca.core.floating.fields import FLOAT_FLAGS
from coosca.pipeline import any_of


def hold_in_order(m: Module, scoreboard: Scoreboard, report: Any, port: Any) -> Value:
    """Passes each `report` on to `port` once its result is known. Returns whether any waits.

    The scoreboard lets only so many instructions pass, so the queue never stalls the core.
    """
    last = scoreboard.core.stages[-1]
    depth = 1 << ceil_log2(scoreboard.window + len(scoreboard.core.stages) + 4)
    oldest, newest, free = (Signal(range(depth), name=n) for n in ("oldest", "newest", "free"))
    with m.If(last.leaving & ~last.outgoing(HOSTED)):
        m.d.sync += free.eq(free + 1)
    m.d.sync += [newest.eq(newest + report.valid), oldest.eq(oldest + port.valid)]

    def queue(name: str, value: Value, when: Value = report.valid, at: Value = newest) -> Value:
        m.submodules[f"queued_{name}"] = memory = Memory(shape=len(value), depth=depth, init=[])
        write, read = memory.write_port(), memory.read_port(domain="comb")
        m.d.comb += [write.en.eq(when), write.addr.eq(at), write.data.eq(value)]
        m.d.comb += read.addr.eq(oldest)
        return read.data

    for name in port.signature.members:
        if name != "valid":
            m.d.comb += getattr(port, name).eq(queue(name, getattr(report, name)))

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
            with m.If(port.writes_frd):
                m.d.comb += port.frd_value.eq(result)
        waits.append(entry.lane.valid & (place == oldest))
    m.d.comb += port.valid.eq((oldest != newest) & ~any_of(waits))
    return oldest != free
