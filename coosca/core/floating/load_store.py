"""Loads and stores of the floating-point registers."""

from collections.abc import Mapping

from amaranth import Module

from coosca.core.fields import ACCESS, BY_UNIT, FROM_UNIT, TO_UNIT
from coosca.core.floating.formats import Precision
from coosca.core.floating.status import FloatStatus
from coosca.core.floating.unit import FloatBrick
from coosca.core.memory.access import MemoryBrick
from coosca.core.memory.load_store import LoadStore
from coosca.core.stages import Execute
from coosca.isa import Instruction
from coosca.isa import floating as f


class FloatLoadStore(FloatBrick, MemoryBrick):
    """The floating-point loads and stores. They reach memory as the integer ones do.

    A load has its result in the commit stage. That keeps the floating-point registers off the path
    from the data cache to the integer operands, which is among a core's longest.
    """

    one_per_core = True
    instructions = [*f.LOADS, *f.STORES]
    needs = (LoadStore, FloatStatus)

    def access(self, instruction: Instruction) -> Mapping[str, int]:
        kind = "read" if instruction in f.LOADS else "write"
        return {kind: 1, "size": instruction.match >> 12 & 3, "unsigned": 1, "plain": 1}

    def build(self, m: Module) -> None:
        execute, commit, registers = self.core.stage(Execute), self.core.commit, self.core.registers
        with m.If(execute[self.core.decoder.flag(self.instructions)]):
            m.d.comb += execute.amend(BY_UNIT, 1)
            m.d.comb += execute.amend(FROM_UNIT, execute[registers.operand("frs2").value])

        precision, loaded = (
            Precision(self.formats, commit[ACCESS].size == 3),
            commit.outgoing(TO_UNIT),
        )
        boxed = precision.choose(lambda each: each.boxed(loaded, self.widest.width))
        with m.If(commit[self.core.decoder.flag(f.LOADS)]):
            self.give_result(m, commit, boxed, registers.destination("frd"))
