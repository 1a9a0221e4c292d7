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
from coosca.core.record import TAG_BITS, PairedPort, RetirementPort
from coosca.pipeline import AHEAD, Field, Lane, Stage, any_of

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
        pins, last = self.core.pins, self.core.stages[-1]
        for lane in self.core.commit.lanes:
            m.d.comb += lane.provide(MODE, self.core[MachineMode].mode)
        report: Any = RetirementPort(self.xlen).create(path=("report",))
        m.d.sync += [getattr(report, name).eq(value) for name, value in self._facts(last).items()]
        with m.If(report.csr_changed):
            m.d.comb += report.csr_value.eq(self.core[CsrFile].read(report.csr))
        reports = [(report, pins.retire)]
        for lane in last.lanes[1:]:
            paired: Any = PairedPort(self.xlen).create(path=("paired_report",))
            facts = self._plain_facts(lane) | {"ahead": lane[AHEAD]}
            m.d.sync += [getattr(paired, name).eq(value) for name, value in facts.items()]
            reports.append((paired, pins.paired))
        scoreboard = self.core.find(Scoreboard)
        if scoreboard and scoreboard.entries:
            m.d.comb += self.behind.eq(hold_in_order(m, scoreboard, reports))
        else:
            for each, port in reports:
                wiring.connect(m, each, wiring.flipped(port))

    def conclude(self, m: Module) -> None:
        for stage in self.core.stages:
            for lane in stage.lanes:
                lane[TAG]
            if stage.is_fed:
                self._give_tags(m, stage)

    def _give_tags(self, m: Module, stage: Stage) -> None:
        tag = Signal(TAG_BITS, name=f"next_{stage.name}_tag")
        ended = [lane.leaving | lane.valid & lane.flushed for lane in stage.lanes]
        m.d.sync += tag.eq(sum(ended, tag))
        ahead = [lane[AHEAD] for lane in stage.lanes[1:]]
        for lane, later in zip(
            stage.lanes, [any_of(ahead), *(~each for each in ahead)], strict=True
        ):
            m.d.comb += lane.provide(TAG, (tag + later)[:TAG_BITS])

    def _plain_facts(self, last: Lane) -> dict[str, Value]:
        """What any lane reports."""
        facts = {
            "valid": last.leaving & ~last.outgoing(f.HOSTED),
            "tag": last[TAG],
            "pc": last[f.PC],
            "instruction": f.encoding(last),
            "mode": last[MODE],
        }
        for operand in self.core.registers.operands(INTEGERS, last.number):
            facts[f"{operand.name}_value"] = last[operand.value]
        destinations = self.core.registers.destinations(INTEGERS, last.number)
        for name, written in zip(("rd", "rd2"), destinations, strict=False):
            facts[name] = Mux(last[written.writes], last[written.index], 0)
            facts[f"{name}_value"] = Mux(last[written.writes], last.outgoing(written.value), 0)
        return facts

    def _facts(self, last: Lane) -> dict[str, Value]:
        final = last.outgoing
        access, cause, changed = final(f.ACCESS), final(f.TRAP_CAUSE), final(f.CSR_CHANGED)
        facts = self._plain_facts(last) | {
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
