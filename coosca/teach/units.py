"""Checking a unit in a `UnitBench` against a function in Python."""

import random
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from coosca.isa import Immediate, Instruction
from coosca.teach.checks import Wrong
from coosca.teach.pins import Driver, Pins

if TYPE_CHECKING:
    from coosca.teach.work import Circuit

PATIENCE = 300
"""The cycles that one instruction may take."""
_STAGES_AFTER_EXECUTE = 2  # A wave opens where the unit has the operands, not at the bench's end.
MASK = (1 << 64) - 1
EDGES = (0, 1, 2, MASK, 1 << 63, (1 << 63) - 1, 1 << 31, (1 << 31) - 1, (1 << 32) - 1)
_PLACES = (0x8000_0000, 0x3F_FFF0_0000, -(1 << 38) & MASK)
"""Where programs run: in RAM, and with paging at both ends of the address space."""


class Operation(NamedTuple):
    instruction: Instruction
    rs1: int = 0
    rs2: int = 0
    immediate: int = 0
    pc: int = 0x8000_0000

    @property
    def word(self) -> int:
        kind = self.instruction
        sources = {"rs1": 11 * kind.reads_rs1, "rs2": 12 * kind.reads_rs2}
        return kind.encode(rd=10, imm=self.immediate, **sources)

    def __str__(self) -> str:
        kind = self.instruction
        parts = [f"rs1 = {self.rs1:#x}"] if kind.reads_rs1 else [f"pc = {self.pc:#x}"]
        parts += [f"rs2 = {self.rs2:#x}"] if kind.reads_rs2 else []
        parts += [] if kind.immediate is Immediate.NONE else [f"immediate = {self.immediate:#x}"]
        return f"{kind.name} with {', '.join(parts)}"


def signed(value: int, bits: int = 64) -> int:
    """The low `bits` of `value`, read as two's complement."""
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def operations(
    instructions: Iterable[Instruction], *, each: int, seed: int = 1, edges: Sequence[int] = EDGES
) -> list[Operation]:
    """Small operands first, as they make the clearest failures. Then edges, and then any."""
    chance, made = random.Random(seed), list[Operation]()
    pairs = [(7, 3), (3, 7), (-7 & MASK, 3), (7, -3 & MASK), (-7 & MASK, -3 & MASK)]
    pairs += [(a, b) for a in edges for b in edges]
    pairs += [
        (chance.getrandbits(64), chance.getrandbits(chance.choice([9, 33, 64])))
        for _ in range(each)
    ]
    kinds = list(instructions)
    for rs1, rs2 in pairs:
        for kind in kinds:
            immediate = kind.immediate.extract(kind.immediate.insert(rs2 ^ rs2 << 12))
            other = rs2 if kind.reads_rs2 else chance.getrandbits(64)
            pc = chance.choice(_PLACES) + 2 * len(made)
            made.append(Operation(kind, rs1, other, immediate, pc))
    return made


def check_unit(
    circuit: "Circuit",
    cases: Sequence[Operation],
    model: Callable[[Operation], int],
    driver: Driver | None = None,
) -> float:
    """Raises Wrong at the first result that is not the model's. Gives the cycles for each.
    Another `driver` must take and return what `_stream` does."""
    trace = circuit.drive(
        driver or _stream, [(case.word, case.rs1, case.rs2, case.pc) for case in cases]
    )
    results, cycles = trace.seen
    for case, (result, cycle) in zip(cases, results, strict=False):
        if result != (expected := model(case) & MASK):
            raise Wrong(
                f"{case.instruction.name} gives a wrong result.",
                given=case,
                expected=f"{expected:#018x}",
                actual="an illegal instruction" if result is None else f"{result:#018x}",
                look=trace.wave(max(cycle - _STAGES_AFTER_EXECUTE, 0)),
            )
    if len(results) < len(cases):
        case = cases[len(results)]
        raise Wrong(
            f"{case.instruction.name} never finishes.",
            given=case,
            expected=f"{model(case) & MASK:#018x} within {PATIENCE} cycles",
            actual="no result",
            look=trace.wave(cycles - PATIENCE + 10),
        )
    return float(cycles / len(cases))


def execute_alone(pins: Pins, word: int, rs1: int, rs2: int) -> tuple[int, int]:
    """The result of one instruction in an empty bench, and the cycles that it took."""
    began = pins.cycles
    out = pins.cycle(valid=1, instruction=word, rs1=rs1, rs2=rs2)
    while not out.done:
        if pins.cycles - began > PATIENCE:
            raise Wrong(f"The instruction {word:#010x} gives no result in {PATIENCE} cycles.")
        out = pins.cycle(valid=0)
    return out.result, pins.cycles - began


def _stream(pins: Pins, inputs: Sequence[tuple[int, ...]]) -> Any:
    """Offers the instructions back to back, with a pause after every seventh."""
    results: list[tuple[int | None, int]] = []
    sent = last_result = 0
    while len(results) < len(inputs) and pins.cycles - last_result <= PATIENCE:
        word, rs1, rs2, pc = inputs[min(sent, len(inputs) - 1)]
        offered = sent < len(inputs) and (sent % 7 != 6 or len(results) == sent)
        out = pins.cycle(valid=offered, instruction=word, rs1=rs1, rs2=rs2, pc=pc)
        sent += offered and out.ready
        if out.done:
            last_result = pins.cycles - 1
            results.append((None if out.trapped else out.result, last_result))
    return results, pins.cycles
