"""Drives the retirement port."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring

from coosca.core import fields as f
from coosca.core.banks import INTEGERS
from coosca.core.brick import Brick
from coosca.core.decode.scoreboard import Scoreboard
from coosca.core.floating.fields import FLOAT_FLAGS
from coosca.core.privileged.csr_file import CsrFile
from coosca.core.privileged.machine import MachineMode
from coosca.core.probes.report_queue import hold_in_order
from coosca.core.record import TAG_BITS, RetirementPort
from coosca.pipeline import Field, Lane

MODE = Field("mode", 2)
TAG = Field("tag", TAG_BITS)
"""Counts what enters the first stage, and again what an aligner cuts out of that."""


class Retirement(Brick):
    """Reports an instruction in the cycle after it leaves the last stage.

    With a scoreboard, a report waits for its late result, and those after it wait behind it.
    `behind` is high meanwhile.
    """

    def declare(self) -> None:
        self.behind = Signal()

    def build(self, m: Module) -> None:
        port, last = self.core.pins.retire, self.core.stages[-1]
        m.d.comb += self.core.commit.provide(MODE, self.core[MachineMode].mode)
        report: Any = RetirementPort(self.xlen).create(path=("report",))
        m.d.sync += [getattr(report, name).eq(value) for name, value in self._facts(last).items()]
        with m.If(report.csr_changed):
            m.d.comb += report.csr_value.eq(self.core[CsrFile].read(report.csr))
        scoreboard = self.core.find(Scoreboard)
        if scoreboard and scoreboard.entries:
            m.d.comb += self.behind.eq(hold_in_order(m, scoreboard, report, port))
        else:
            wiring.connect(m, report, wiring.flipped(port))

    def conclude(self, m: Module) -> None:
        for stage in self.core.stages:
            stage[TAG]
            if stage.is_fed:
                tag = Signal(TAG_BITS, name=f"next_{stage.name}_tag")
                m.d.sync += tag.eq(tag + (stage.leaving | stage.valid & stage.flushed))
                m.d.comb += stage.provide(TAG, tag)

    def _facts(self, last: Lane) -> dict[str, Value]:
        final, registers = last.outgoing, self.core.registers
        access, cause, changed = final(f.ACCESS), final(f.TRAP_CAUSE), final(f.CSR_CHANGED)
        facts = {
            "valid": last.leaving & ~final(f.HOSTED),
            "tag": last[TAG],
            "pc": last[f.PC],
            "instruction": f.encoding(last),
            "mode": last[MODE],
            "trap": final(f.TRAPPED),
            "interrupt": final(f.TRAPPED) & cause.interrupt,
            "cause": cause.code,
            "tval": last[f.TVAL],
            "load": access.read & ~access.cache_block,
            "store": access.write,
            "address": final(f.PHYSICAL_ADDRESS),
            "size": access.size,
            "load_value": final(f.RESULT),
            "store_value": final(f.STORE_VALUE),
            "csr_changed": changed.valid,
            "csr": changed.number,
        }
        if self.core.hart.custom_accesses or self.core.hart.flen:
            facts["load_value"] = Mux(access.plain, final(f.TO_UNIT), final(f.RESULT))
        for operand in registers.operands(INTEGERS):
            facts[f"{operand.name}_value"] = last[operand.value]
        for name, written in zip(("rd", "rd2"), registers.destinations(INTEGERS), strict=False):
            facts[name] = Mux(last[written.writes], last[written.index], 0)
            facts[f"{name}_value"] = Mux(last[written.writes], final(written.value), 0)
        return facts | self._float_facts(last) if self.core.hart.flen else facts

    def _float_facts(self, last: Lane) -> dict[str, Value]:
        registers = self.core.registers
        written, operands = registers.destination("frd"), registers.bank_of("frd").operands
        return {
            **{f"{operand.name}_value": last[operand.value] for operand in operands},
            "writes_frd": last[written.writes],
            "frd": Mux(last[written.writes], last[written.index], 0),
            "frd_value": Mux(last[written.writes], last.outgoing(written.value), 0),
            "fflags": last.outgoing(FLOAT_FLAGS).as_value(),
        }
