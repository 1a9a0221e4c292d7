"""The one harness that compares any unit with its Python model."""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import cocotb

from coosca.core import Unit
from coosca.isa import Instruction
from coosca.testing.launch import Orders
from coosca.testing.unit_driver import Operation, Outcome, UnitDriver, encode

Model = Callable[[Instruction, Operation], Outcome]


@dataclass(frozen=True)
class Case:
    instruction: Instruction
    operation: Operation
    expected: Outcome


def own_model(unit: Unit) -> Model:
    unit.reset_model()
    return lambda instruction, op: Outcome(unit.run_model(instruction, op.word, op.rs1, op.rs2))


def make_cases(unit: Unit, xlen: int, model: Model, *, each: int, seed: int) -> list[Case]:
    """`each` cases for every instruction, shuffled, with operands that favour the edges."""
    chance = random.Random(seed)
    instructions = list(unit.instructions_here) * each
    chance.shuffle(instructions)
    cases = []
    for instruction in instructions:
        word = encode(instruction, _operand(chance, 32))
        word = word & ~instruction.mask_at(xlen) | instruction.match
        rs1 = _operand(chance, xlen)
        rs2 = rs1 if chance.random() < 0.1 else _operand(chance, xlen)
        pause = chance.choice([0, 0, 0, 1, 3])
        operation = Operation(word, rs1, rs2, _operand(chance, xlen) & ~1, pause)
        expected = model(instruction, operation)
        operation = replace(operation, alone=expected.target is not None or expected.trapped)
        cases.append(Case(instruction, operation, expected))
    return cases


def _operand(chance: random.Random, bits: int) -> int:
    edge = 1 << chance.choice([0, 7, 11, 15, 31, 32, bits - 1, chance.randrange(bits)])
    kinds = [0, -1, edge, edge - 1, -edge, chance.getrandbits(chance.randint(1, bits))]
    return chance.choice([*kinds, *(chance.getrandbits(bits) for _ in range(3))]) % (1 << bits)


@cocotb.test()
async def agrees_with_its_model(dut: Any) -> None:
    unit = await UnitDriver.start(dut)
    cases: list[Case] = Orders.received().facts["cases"]
    outcomes = await unit.stream(case.operation for case in cases)
    for case, outcome in zip(cases, outcomes, strict=True):
        if outcome.trapped or not case.instruction.writes_rd:
            outcome = replace(outcome, result=case.expected.result)
        if outcome != case.expected:
            raise AssertionError(
                f"{case.instruction.name} ({case.operation.word:#010x}) with "
                f"rs1 = {case.operation.rs1:#x} and rs2 = {case.operation.rs2:#x}: "
                f"the hardware gives {_show(outcome)}, but the model gives {_show(case.expected)}."
            )


def _show(outcome: Outcome) -> str:
    if outcome.trapped:
        return "a trap"
    jump = "" if outcome.target is None else f" and a jump to {outcome.target:#x}"
    return f"{outcome.result:#x}{jump}"
