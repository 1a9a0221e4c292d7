"""Predicts where a function returns to, for a `BranchTargetBuffer`."""

from typing import Any

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.memory import Memory
from amaranth.lib.wiring import In, Out

from coosca.core.brick import Brick
from coosca.core.fetch.predictor import TargetPredictor, as_it_redirects
from coosca.core.fields import FOLLOWING_PC, PC, TRANSFER, Transfer
from coosca.core.options import power_of_two
from coosca.core.stages import Fetch
from coosca.pipeline import Field


class ReturnStack(Brick):
    """A stack of the addresses after the last `depth` calls, each kept to its low `reach` bits."""

    sees_every_lane = True
    one_per_core = True
    helps = TargetPredictor

    def __init__(self, *, depth: int = 16, reach: int = 24) -> None:
        self.depth = power_of_two(self, "depth", depth, least=2)
        self.reach = reach

    def declare(self) -> None:
        # The buffer says what it `predicted` and the `link` address, and takes `top` for a return.
        members = {"predicted": Out(Transfer), "link": Out(self.reach), "top": In(self.xlen)}
        self.port: Any = wiring.Signature(members).create(path=())

    def build(self, m: Module) -> None:
        fetch = self.core.stage(Fetch)
        m.submodules.stack = stack = Memory(shape=self.reach - 1, depth=self.depth, init=[])
        read, write = stack.read_port(domain="comb"), stack.write_port()
        # The last call or return is kept in `kind` for a cycle, off the fetch's critical path.
        base, kind, link = Signal(range(self.depth)), Signal(Transfer), Signal(self.reach)
        pointer, remembered = Signal.like(base), Field("stack_pointer", len(base))
        called = kind == Transfer.CALL
        m.d.comb += [
            pointer.eq(base + called - (kind == Transfer.RETURN)),
            fetch.provide(remembered, pointer),
            write.en.eq(called),
            write.addr.eq(pointer),
            write.data.eq(link[1:]),
            read.addr.eq(pointer),
        ]
        with m.If(called):
            m.d.comb += self.port.top.eq(self._widened(link[1:]))
        with m.Else():
            m.d.comb += self.port.top.eq(self._widened(read.data))

        m.d.sync += [base.eq(pointer), link.eq(self.port.link), kind.eq(Transfer.NONE)]
        with m.If(fetch.moving):
            m.d.sync += kind.eq(self.port.predicted)
        # After a redirect, go back to how the stack was at that instruction, and redo its part.
        for stage in self.core.stages[fetch.index + 1 : self.core.commit.index + 1]:
            its_pointer = as_it_redirects(m, stage, remembered)
            with m.If(stage.redirecting):
                m.d.sync += [base.eq(its_pointer), kind.eq(Transfer.NONE)]
                if stage.index >= self.core.decoder.stage.index:
                    with m.If(stage.leaving):
                        m.d.sync += [kind.eq(stage[TRANSFER]), link.eq(stage[FOLLOWING_PC])]

    def _widened(self, stored: Value) -> Value:
        return Cat(Const(0, 1), stored, self.core.stage(Fetch)[PC][self.reach :])
