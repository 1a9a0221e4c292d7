"""The 32 registers of a bank."""

from typing import Any, NamedTuple

from amaranth import Array, Const, Module, Mux, Signal, Value
from amaranth.lib.memory import Memory

from coosca.core.banks import INTEGERS, Bank
from coosca.core.brick import Brick
from coosca.core.decode.scoreboard import Scoreboard
from coosca.core.fields import RD, TRAPPED, Destination
from coosca.core.stages import Decode, Writeback
from coosca.errors import DesignError
from coosca.pipeline import Lane, Stage


class SharedPort(NamedTuple):
    """A write port that a lane of the last stage lends to one of the scoreboard's."""

    lender: Lane
    borrower: Lane

    @property
    def borrowed(self) -> Value:
        return self.borrower.valid & self.borrower[RD.executed]

    @property
    def result(self) -> Value:
        return Mux(self.borrowed, self.borrower.outgoing(RD.value), self.lender.outgoing(RD.value))


class RegisterFile(Brick):
    """Keeps a `bank` of registers. It reads operands in `read_at`, and writes results in
    `write_at`, which is the last stage.

    x0 starts as zero and is never written, so reading it needs no special case. An FPGA's RAM has
    one write port. So each source of results has a RAM of its own, and a small table tells which
    of them has each register's newest value.
    """

    one_per_core = True
    sees_every_lane = True

    def __init__(
        self,
        *,
        read_at: type[Stage] = Decode,
        write_at: type[Stage] = Writeback,
        bank: Bank = INTEGERS,
    ) -> None:
        self.read_at, self.write_at, self.bank = read_at, write_at, bank

    @property
    def name(self) -> str:
        return self.bank.qualified(super().name)

    def declare(self) -> None:
        self.read_stage = self.core.stage(self.read_at)
        self.write_stage = self.core.stage(self.write_at)
        if self.write_stage is not self.core.stages[-1]:
            raise DesignError(
                f"{self.label} writes in {self.write_stage}, but {self.core.stages[-1]} comes "
                "after it. Set write_at to the last stage."
            )

    def reset_model(self) -> None:
        super().reset_model()
        self.model_registers = [0] * 32

    def destinations(self, lane: Lane) -> list[Destination]:
        """What the instruction in `lane` may write. If two are one register, the first wins."""
        ours = self.core.registers.destinations(self.bank, lane.number)
        if lane.stage.in_row:
            return ours
        return [each for each in self.core[Scoreboard].destinations(lane) if each in ours]

    @property
    def shared_port(self) -> SharedPort | None:
        scoreboard = self.core.find(Scoreboard)
        borrower = scoreboard.borrower if scoreboard and self.bank is INTEGERS else None
        return SharedPort(self.write_stage.lanes[-1], borrower) if borrower else None

    def build(self, m: Module) -> None:
        youngest, shared = self.write_stage.lanes[-1], self.shared_port
        borrower = shared.borrower if shared else None
        sources = [
            (lane, destination)
            for lane in (youngest, *self.core.pipeline.older_than(youngest))
            for destination in self.destinations(lane)
            if lane is not borrower
        ]
        newest = Array(Signal(range(len(sources)), name=f"newest_{n}") for n in range(32))
        copies: list[Memory] = []
        borrowed = shared.borrowed if shared else Const(0)
        if borrower and len(sources) > 1:
            with m.If(borrowed & borrower[RD.writes]):  # It is the oldest, so all others win.
                m.d.sync += newest[borrower[RD.index]].eq(0)
        for number, (lane, destination) in reversed(list(enumerate(sources))):
            copies.insert(0, Memory(shape=self.bank.width(self.xlen), depth=32, init=[]))
            m.submodules[f"registers_{number}" if number else "registers"] = copies[0]
            write = copies[0].write_port()
            m.d.comb += _write(write, lane, destination)
            if borrower and number == 0:
                with m.If(borrowed):
                    m.d.comb += [*_write(write, borrower, RD), lane.stall("late result")]
            if len(sources) > 1:
                with m.If(write.en & ~borrowed if number == 0 else write.en):
                    m.d.sync += newest[write.addr].eq(number)

        for lane in self.read_stage.lanes:
            for operand in self.core.registers.operands(self.bank, lane.number):
                index = lane[operand.index]
                values = [_read(m, copy, index) for copy in copies] or [Value.cast(0)]
                value = Array(values)[newest[index]] if len(values) > 1 else values[0]
                m.d.comb += lane.provide(operand.value, value)


def _write(port: Any, lane: Lane, destination: Destination) -> list[Any]:
    return [
        port.en.eq(lane.leaving & lane[destination.writes] & ~lane.outgoing(TRAPPED)),
        port.addr.eq(lane[destination.index]),
        port.data.eq(lane.outgoing(destination.value)),
    ]


def _read(m: Module, registers: Memory, index: Value) -> Value:
    read = registers.read_port(domain="comb")
    m.d.comb += read.addr.eq(index)
    return read.data
