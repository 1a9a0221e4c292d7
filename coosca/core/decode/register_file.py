"""The 32 integer registers."""

from amaranth import Module
from amaranth.lib.memory import Memory

from coosca.core.brick import Brick
from coosca.core.fields import OPERANDS, RD_INDEX, RESULT, TRAPPED, WRITES_RD
from coosca.core.stages import Decode, Writeback
from coosca.errors import DesignError
from coosca.pipeline import Stage


class RegisterFile(Brick):
    """x0 starts as zero and is never written, so reading it needs no special case."""

    one_per_core = True

    def __init__(self, *, read_at: type[Stage] = Decode, write_at: type[Stage] = Writeback) -> None:
        self.read_at, self.write_at = read_at, write_at

    def declare(self) -> None:
        self.read_stage = self.core.stage(self.read_at)
        self.write_stage = self.core.stage(self.write_at)
        if self.write_stage is not self.core.stages[-1]:
            raise DesignError(
                f"{self.label} writes in {self.write_stage}, but {self.core.stages[-1]} comes "
                "after it. Set write_at to the last stage."
            )

    def build(self, m: Module) -> None:
        m.submodules.registers = registers = Memory(shape=self.xlen, depth=32, init=[])
        for operand in OPERANDS:
            read = registers.read_port(domain="comb")
            m.d.comb += read.addr.eq(self.read_stage[operand.index])
            m.d.comb += self.read_stage.provide(operand.value, read.data)

        stage, write = self.write_stage, registers.write_port()
        m.d.comb += [
            write.en.eq(stage.leaving & stage[WRITES_RD] & ~stage.outgoing(TRAPPED)),
            write.addr.eq(stage[RD_INDEX]),
            write.data.eq(stage.outgoing(RESULT)),
        ]
