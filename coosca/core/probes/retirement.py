"""Drives the retirement port."""

from amaranth import Module, Mux

from coosca.core import fields as f
from coosca.core.brick import Brick
from coosca.core.privileged.csr_file import CsrFile
from coosca.core.privileged.machine import MachineMode
from coosca.pipeline import Field

MODE = Field("mode", 2)


class Retirement(Brick):
    """Reports an instruction in the cycle after it leaves the last stage."""

    def build(self, m: Module) -> None:
        port, last = self.core.pins.retire, self.core.stages[-1]
        final = last.outgoing
        access, cause, changed = final(f.ACCESS), final(f.TRAP_CAUSE), final(f.CSR_CHANGED)
        m.d.comb += self.core.commit.provide(MODE, self.core[MachineMode].mode)
        m.d.sync += [
            port.valid.eq(last.leaving & ~final(f.HOSTED)),
            port.pc.eq(last[f.PC]),
            port.instruction.eq(f.encoding(last)),
            port.mode.eq(last[MODE]),
            port.trap.eq(final(f.TRAPPED)),
            port.interrupt.eq(final(f.TRAPPED) & cause.interrupt),
            port.cause.eq(cause.code),
            port.tval.eq(last[f.TVAL]),
            port.rs1_value.eq(last[f.RS1]),
            port.rs2_value.eq(last[f.RS2]),
            port.rd.eq(Mux(last[f.WRITES_RD], last[f.RD_INDEX], 0)),
            port.rd_value.eq(Mux(last[f.WRITES_RD], final(f.RESULT), 0)),
            port.load.eq(access.read & ~access.cache_block),
            port.store.eq(access.write),
            port.address.eq(final(f.PHYSICAL_ADDRESS)),
            port.size.eq(access.size),
            port.store_value.eq(final(f.STORE_VALUE)),
            port.csr_changed.eq(changed.valid),
            port.csr.eq(changed.number),
        ]
        with m.If(port.csr_changed):
            m.d.comb += port.csr_value.eq(self.core[CsrFile].read(port.csr))
