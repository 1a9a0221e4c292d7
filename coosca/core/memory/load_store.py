"""Loads and stores, as far as their address. The data port does the rest."""

from collections.abc import Mapping

from amaranth import Module, Signal

from coosca.core.fields import (
    ACCESS,
    ACCESS_LAYOUT,
    ADDRESS,
    IMMEDIATE,
    PHYSICAL_ADDRESS,
    RS1,
    RS2,
    STORE_VALUE,
)
from coosca.core.memory.access import MemoryBrick, access_trap
from coosca.core.memory.port import DataPort
from coosca.core.stages import Execute
from coosca.isa import Cause, Instruction, base
from coosca.pipeline import Field, Stage, any_of


class LoadStore(MemoryBrick):
    one_per_core = True
    instructions = [*base.LOADS, *base.STORES]
    needs = (DataPort,)

    def access(self, instruction: Instruction) -> Mapping[str, int]:
        funct3 = instruction.match >> 12
        kind = "read" if instruction.writes_rd else "write"
        return {kind: 1, "size": funct3 & 3, "unsigned": funct3 >> 2, "plain": 1}

    def build(self, m: Module) -> None:
        stage, commit = self.core.stage(Execute), self.core.commit
        address = (stage[RS1] + stage[IMMEDIATE])[: self.xlen]
        m.d.comb += [
            stage.provide(ACCESS, self._decode(m, stage)),
            stage.provide(ADDRESS, address),
            stage.provide(PHYSICAL_ADDRESS, address),
            commit.provide(STORE_VALUE, commit[RS2]),
        ]
        with m.If(any_of(address[bit] & (stage[ACCESS].size > bit) for bit in range(3))):
            access_trap(self, m, stage, Cause.MISALIGNED_LOAD, Cause.MISALIGNED_STORE)

    def _decode(self, m: Module, stage: Stage) -> Signal:
        decoder, access = self.core.decoder, Signal(ACCESS_LAYOUT)
        table = {
            instruction: brick.access(instruction)
            for brick in self.core.all(MemoryBrick)
            for instruction in brick.instructions_here
        }
        for name, member in ACCESS_LAYOUT:
            values = {instruction: row.get(name, 0) for instruction, row in table.items()}
            if name in ("size", "unsigned"):  # these mean nothing for other instructions
                field = decoder.control(Field(f"access_{name}", member.shape), values)
            else:
                field = decoder.flag(each for each, value in values.items() if value)
            m.d.comb += access[name].eq(stage[field])
        return access
