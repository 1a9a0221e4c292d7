"""The base class of units whose instructions load or store."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from amaranth import Module, Signal, Value, ValueLike
from amaranth.utils import exact_log2

from coosca.core.fields import BY_UNIT, EXECUTED, FROM_UNIT, RD, TO_UNIT
from coosca.core.memory.load_store import LoadStore
from coosca.core.memory.port import DataPort
from coosca.core.model import Memory
from coosca.core.stages import Execute
from coosca.core.unit import Unit
from coosca.errors import DesignError
from coosca.isa import Hart, Instruction
from coosca.netlist.drivers import is_conditional
from coosca.pipeline import Lane


class MemoryUnit(Unit):
    """A unit whose instructions may each make one access, as an ordinary load or store does.

    The address is translated and checked, and a fault is precise: the instruction then writes no
    register and does not finish. `model` reaches memory through `self.memory`, whose `load` and
    `store` take an address and a size as the methods here do.
    """

    needs = (LoadStore,)
    memory: Memory
    """In `model`, memory as the program sees it."""
    _loaded: Value | None

    def load(self, m: Module, address: ValueLike, *values: Value, size: int) -> list[Any]:
        """Read `size` bytes, unsigned, and go on in the commit stage, where they are certain.

        Returns what was loaded, and then `values` as they arrive there.
        """
        self._check_access("load", size)
        with m.If(~self._stores):
            m.d.comb += [self._loads.eq(1), self._address.eq(address)]
            m.d.comb += self._size.eq(exact_log2(size))
        carried = self._go_on(m, self.core.commit, values)
        self._loaded = self.stage.outgoing(TO_UNIT)[: 8 * size]
        return [self._loaded, *carried]

    def store(self, m: Module, address: ValueLike, value: ValueLike, *, size: int) -> None:
        """Write the low `size` bytes of `value`. Under an `m.If`, only some instructions do, and
        a `load` that follows is for the others."""
        self._check_access("store", size)
        self._always_stores = not is_conditional(m)
        m.d.comb += [self._stores.eq(1), self._address.eq(address), self._stored.eq(value)]
        m.d.comb += self._size.eq(exact_log2(size))

    def describe(self, hart: Hart) -> Hart:
        return replace(hart, custom_accesses=hart.custom_accesses.union(self.instructions_here))

    def run_model(
        self, instruction: Instruction, word: int, operands: Mapping[str, int], memory: Memory
    ) -> dict[str, int]:
        self.memory = memory
        return super().run_model(instruction, word, operands, memory)

    def _check_access(self, method: str, size: int) -> None:
        label = self.label_near(rf"\.{method}\(")
        if self._loaded is not None or self._always_stores:
            raise DesignError(
                f"{label} makes a second access, but an instruction makes one at most. If they are "
                "for different instructions, put the stores first, each under an m.If."
            )
        if self.stage is not self.core.stage(Execute) or self.late:
            raise DesignError(
                f"{label} calls {method} outside Execute, where addresses are needed. "
                "Call it before next_stage, and give the unit no `at` or `late`."
            )
        if not isinstance(size, int) or size not in (1, 2, 4, 8) or 8 * size > self.xlen:
            sizes = "1, 2, 4 or 8" if self.xlen == 64 else "1, 2 or 4"
            raise DesignError(f"{label} has size={size!r}. An access takes {sizes} bytes.")

    @property
    def _chosen(self) -> Value:
        if self._loaded is None:
            return super()._chosen
        # The data port gives an unchanged load its result, but the unit may have more to do.
        unfinished = ~self.stage[EXECUTED] | self._unchanged
        arrived = ~self.core[DataPort].awaited if self.stage is self.core.commit else 1
        return self._ours & unfinished & arrived

    def _build_copy(self, m: Module, lane: Lane, has_operands: Value) -> None:
        self._loads, self._stores = Signal(name="loads"), Signal(name="stores")
        self._address, self._size = Signal(self.xlen, name="address"), Signal(2, name="size")
        self._stored, self._unchanged = Signal(self.xlen, name="stored"), Signal(name="unchanged")
        self._loaded = None
        self._always_stores = False
        super()._build_copy(m, lane, has_operands)

        ours = lane[self.core.decoder.flag(self.instructions_here)] & ~lane[EXECUTED]
        with m.If(ours & (self._loads | self._stores)):
            m.d.comb += self.core[LoadStore].access_for(self._address, self._size, self._stores)
            m.d.comb += lane.amend(FROM_UNIT, self._stored)
            m.d.comb += lane.amend(BY_UNIT, self._stores | ~self._unchanged)
        with m.If(ours & self._unchanged & ~self._loads):
            m.d.comb += lane.amend(EXECUTED, 1)

    def _give_results(self, m: Module, result: Value) -> None:
        """A value that is returned as it was loaded takes an ordinary load's faster way."""
        if result is self._loaded and self._results == [RD] and self._done is None:
            m.d.comb += self._unchanged.eq(1)
        else:
            super()._give_results(m, result)
