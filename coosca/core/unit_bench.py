"""A unit by itself, for testing."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any

from amaranth import Const, Fragment, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from coosca.core import fields as f
from coosca.core.brick import Brick
from coosca.core.circuit import build_bricks
from coosca.core.core import Core
from coosca.core.decode.decoder import Decoder
from coosca.core.place import Place
from coosca.core.privileged.csr_file import CsrFile
from coosca.core.stages import Decode, Execute, MemoryAccess, Writeback
from coosca.core.unit import Unit
from coosca.errors import DesignError
from coosca.isa import Hart
from coosca.pipeline import Stage


class _PartialCore(Core):
    def check_complete(self) -> None:
        """A bench lacks most of what a core must have."""


class _Feeder(Brick):
    def __init__(self, bench: "UnitBench") -> None:
        self.bench = bench

    def describe(self, hart: Hart) -> Hart:
        return Hart(
            hart.xlen, hart.extensions | {"c"}, custom_instructions=hart.custom_instructions
        )

    def build(self, m: Module) -> None:
        bench, first, last = self.bench, self.core.stages[0], self.core.stages[-1]
        m.d.comb += [
            first.feed(bench.valid),
            bench.ready.eq(first.moving),
            first.provide(f.INSTRUCTION, bench.instruction),
            first.provide(f.PC, bench.pc),
            first.provide(f.FOLLOWING_PC, (bench.pc + 4)[: self.xlen]),
            first.provide(f.RS1, bench.rs1),
            first.provide(f.RS2, bench.rs2),
            bench.done.eq(last.leaving),
            bench.result.eq(last.outgoing(f.RESULT)),
            bench.taken.eq(last.outgoing(f.TAKEN)),
            bench.target.eq(last.outgoing(f.TARGET)),
            bench.trapped.eq(last.outgoing(f.TRAPPED)),
        ]


class UnitBench(wiring.Component):
    """A short pipeline with just a decoder and `unit`.

    An instruction goes in when `valid` and `ready` are high. Each comes out, in order, in a cycle
    when `done` is high. A branch's outcome is in `taken` and `target`; when it is taken it flushes
    what went in after it. When the unit has CSRs, the CSR instructions work too, and a write
    flushes likewise.
    """

    def __init__(self, unit: Unit, xlen: int = 64, stages: Sequence[Stage] | None = None) -> None:
        inputs = {"valid": 1, "instruction": 32, "pc": xlen, "rs1": xlen, "rs2": xlen}
        outputs = {"ready": 1, "done": 1, "result": xlen, "taken": 1, "target": xlen, "trapped": 1}
        super().__init__(
            {name: In(width) for name, width in inputs.items()}
            | {name: Out(width) for name, width in outputs.items()}
        )
        stages = stages or [Decode(), Execute(), MemoryAccess(), Writeback()]
        bricks = [Decoder(), _Feeder(self), unit]
        core = _PartialCore(xlen=xlen, stages=stages, bricks=bricks)
        if unit.csrs:
            core = _PartialCore(xlen=xlen, stages=stages, bricks=[*bricks, CsrFile()])
        self.unit, self.xlen = unit, xlen
        self._module = build_bricks(core, core.bricks)

    def elaborate(self, platform: Any) -> Module:
        return self._module


def explain_mismatch(unit: Unit, expected: int) -> str:
    """A sentence if the unit's result shows one of the usual slips, and else ""."""
    unit, xlen = copy(unit), unit.xlen
    try:
        bench = Fragment.get(UnitBench(unit, xlen), None)
    except DesignError:
        return ""  # It cannot be built without the rest of its core.
    if not unit.place:
        return ""
    result, place = unit.computed, unit.place.near("def compute")
    if result.src_loc and result.src_loc[0] == place.file:
        place = Place(*result.src_loc)
    subject = f"The result that compute returns ({place})"

    if isinstance(result, Signal):
        domains = set(_domains_driving(result, bench))
        if not domains:
            return f"{subject} is never given a value. Add `m.d.comb += {result.name}.eq(...)`."
        if "sync" in domains and not any(e.kind == "stall" for e in unit.core.pipeline.events):
            return (
                f"{subject} is a register, so it changes a cycle after it is assigned. "
                "Assign it in m.d.comb, or hold the instruction with self.wait_until."
            )
    if Const(expected, result.shape()).value % (1 << xlen) == expected:
        return ""
    negative = expected >> xlen - 1 and not result.shape().signed
    mend = "Widen it, or extend its sign with .as_signed()." if negative else "Widen it."
    bits = f"{len(result)} bit{'s' * (len(result) != 1)}"
    return f"{subject} has only {bits}, so it can never be {expected:#x}. {mend}"


def _domains_driving(signal: Signal, fragment: Any) -> Iterator[str]:
    if type(fragment) is not Fragment:
        # A memory drives its read ports without statements.
        yield from (
            "memory" for port in getattr(fragment, "_read_ports", ()) if port._data is signal
        )
    for domain, statements in fragment.statements.items():
        if signal in statements._lhs_signals():
            yield domain
    for inner, *_ in fragment.subfragments:
        yield from _domains_driving(signal, inner)
