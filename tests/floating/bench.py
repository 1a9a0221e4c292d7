"""The floating-point units on a pipeline of their own, compiled by Verilator."""

import ctypes
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from amaranth import ClockDomain, Elaboratable

from coosca.core import Brick, Decode, Decoder, Execute, MemoryAccess, Scoreboard, Writeback
from coosca.core import fields as f
from coosca.core.circuit import build_bricks
from coosca.core.core import PartialCore
from coosca.core.floating.bricks import floating_point
from coosca.core.floating.divider import FloatDivider
from coosca.core.floating.fields import FLOAT_FLAGS, ROUNDING
from coosca.core.floating.unit import FloatUnit
from coosca.netlist.ports import PortList
from coosca.netlist.verilog import to_verilog
from coosca.simulate.verilate import compile_design, recipe
from coosca.tools import cached

_DRIVER = Path(__file__).with_name("driver.cpp")


class Feeder(Brick):
    """Takes instructions with their operands from ports, and shows each result as it is written."""

    def __init__(self, ports):
        self.ports = ports

    def build(self, m):
        ports, first, last = self.ports, self.core.stages[0], self.core.stages[-1]
        registers, word = self.core.registers, ports.input("instruction", 32)
        m.d.comb += [
            first.feed(ports.input("valid", 1)),
            first.provide(f.INSTRUCTION, word),
            first.provide(ROUNDING, word[12:15]),
        ]
        for name in ("rs1", "frs1", "frs2", "frs3"):
            value = ports.input(name, 64)[: registers.width_of(name)]
            m.d.comb += first.provide(registers.operand(name).value, value)

        frd, outputs = registers.destination("frd"), {}
        for name, width in (("done", 1), ("result", 64), ("flags", 5)):
            ports.output(m, name, 0, width)
            outputs[name] = ports.signals[name]
        ports.output(m, "ready", first.moving)

        def show(lane, result):
            m.d.comb += [outputs["done"].eq(1), outputs["result"].eq(result)]
            m.d.comb += outputs["flags"].eq(lane.outgoing(FLOAT_FLAGS))

        with m.If(last.leaving & last.outgoing(f.EXECUTED)):
            show(last, last.outgoing(f.RESULT))
            with m.If(last[frd.writes]):
                show(last, last.outgoing(frd.value))
        for entry in self.core[Scoreboard].entries.values():
            with m.If(entry.lane.leaving):
                show(entry.lane, entry.port.result)


class Top(Elaboratable):
    def __init__(self, core, ports):
        self.module = build_bricks(core, core.bricks)
        self.module.domains.sync = sync = ClockDomain()
        ports.add_input("clk", sync.clk)
        ports.add_input("rst", sync.rst)

    def elaborate(self, platform):
        return self.module


class Bench:
    def __init__(self, xlen, double, bits_per_cycle):
        units = [each for each in floating_point(double=double) if isinstance(each, FloatUnit)]
        units = [each for each in units if not isinstance(each, FloatDivider)]
        units.append(FloatDivider(double=double, bits_per_cycle=bits_per_cycle))
        ports, stages = PortList(), [Decode(), Execute(), MemoryAccess(), Writeback()]
        bricks = [*units, Decoder(), Scoreboard(window=4096), Feeder(ports)]
        core = PartialCore(xlen=xlen, stages=stages, bricks=bricks, commit=Writeback)
        self.xlen, self.flen, self.instructions = xlen, 64 if double else 32, core.instructions
        verilog = to_verilog(Top(core, ports), "bench", ports, flat=True, on_not_flat=pytest.fail)

        def build(folder):
            options = ["--top-module", "bench", "-fno-split", "-fno-reorder"]
            compile_design({"bench.v": verilog}, options, _DRIVER, folder / "bench.so")

        built = cached("model", [verilog, recipe(), _DRIVER], build)
        self._library = ctypes.CDLL(str(built / "bench.so"))

    def run(self, word, operands):
        """For each row of rs1, frs1, frs2 and frs3, the result and the flags. Also the cycles."""
        operands = np.ascontiguousarray(operands, np.uint64)
        outcomes = np.zeros((len(operands), 2), np.uint64)
        pointers = (each.ctypes.data_as(ctypes.c_void_p) for each in (operands, outcomes))
        cycles = self._library.run(ctypes.c_uint32(word), len(operands), *pointers)
        assert cycles > 0, "the unit gave no result"
        return outcomes, cycles


@cache
def bench(xlen=64, double=True, bits_per_cycle=2):
    return Bench(xlen, double, bits_per_cycle)
