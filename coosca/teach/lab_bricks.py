"""The bricks of the ALU and multiplier labs, from a file in either language."""

from pathlib import Path
from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib.wiring import In, Out

from coosca.core import Divider, Multiplier, Unit
from coosca.core.fields import PC
from coosca.isa import base
from coosca.isa.multiply import MULW
from coosca.teach.elaborating import student
from coosca.teach.modules import source_of, student_module


def lab_brick(name: str, folder: Path = Path()) -> Any:
    """The class of the `alu`, `multiplier` or `divider` in `folder`."""
    if source_of(name, folder).suffix == ".py":
        return student(name, f"My{name.title()}", folder)
    return type(f"My{name.title()}", (_WRAPPERS[name],), {"folder": folder})


def _add(m: Module, name: str, folder: Path, inputs: dict[str, Value], **outputs: int) -> Any:
    ports = {key: In(len(value)) for key, value in inputs.items()}
    part = student_module(name, folder, **ports, **{k: Out(bits) for k, bits in outputs.items()})
    m.submodules += part
    m.d.comb += [getattr(part, key).eq(value) for key, value in inputs.items()]
    return part


class _VerilogAlu(Unit):
    instructions = base.ARITHMETIC
    folder: Path

    def compute(self, m: Module, rs1: Value, rs2: Value) -> Value:
        immediate = Signal(64)
        m.d.comb += immediate.eq(self.immediate)
        # An instruction's number is its place in the list, as in the skeleton.
        with_bit = ([i for n, i in enumerate(self.instructions) if n >> b & 1] for b in range(5))
        inputs = {"operation": Cat(self.is_(*kinds) for kinds in with_bit), "rs1": rs1, "rs2": rs2}
        inputs |= {"immediate": immediate, "pc": self.stage[PC]}
        result: Value = _add(m, "alu", self.folder, inputs, result=64).result
        return result


class _VerilogMultiplier(Multiplier):
    folder: Path

    def compute(self, m: Module, rs1: Value, rs2: Value) -> Value:
        inputs = {"start": self.start(m), "rs1": rs1, "rs2": rs2}
        inputs |= zip(("rs1_negative", "rs2_negative"), self.negative(rs1, rs2), strict=True)
        inputs |= {"wants_low_half": self.wants_low_half, "is_mulw": self.is_(MULW)}
        part = _add(m, "multiplier", self.folder, inputs, result=64, done=1)
        self.wait_until(m, part.done)
        result: Value = part.result
        return result


class _VerilogDivider(Divider):
    folder: Path

    def divide(
        self, m: Module, start: Value, dividend: Value, divisor: Value
    ) -> tuple[Value, Value, Value]:
        inputs = {"start": start, "dividend": dividend, "divisor": divisor}
        part = _add(m, "divider", self.folder, inputs, quotient=64, remainder=64, done=1)
        return part.quotient, part.remainder, part.done


_WRAPPERS = {"alu": _VerilogAlu, "multiplier": _VerilogMultiplier, "divider": _VerilogDivider}
