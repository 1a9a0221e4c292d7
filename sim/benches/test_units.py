"""Every unit against a model of its instructions, written from the specification."""

import operator
from collections.abc import Callable

import pytest

from coosca import core
from coosca.isa import Instruction
from coosca.testing import Bench, Operation, Outcome


def signed(value: int, bits: int) -> int:
    return value - (value >> bits - 1 << bits)


def quotient(a: int, b: int) -> int:
    """Rounds towards zero."""
    return -1 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def byte_by_byte(value: int, bits: int) -> bytes:
    return value.to_bytes(bits // 8, "little")


# Each takes two unsigned operands of n bits.
RESULTS: dict[str, Callable[[int, int, int], int]] = {
    "add": lambda a, b, n: a + b,
    "sub": lambda a, b, n: a - b,
    "and": lambda a, b, n: a & b,
    "or": lambda a, b, n: a | b,
    "xor": lambda a, b, n: a ^ b,
    "slt": lambda a, b, n: signed(a, n) < signed(b, n),
    "sltu": lambda a, b, n: a < b,
    "sll": lambda a, b, n: a << b % n,
    "srl": lambda a, b, n: a >> b % n,
    "sra": lambda a, b, n: signed(a, n) >> b % n,
    "mul": lambda a, b, n: a * b,
    "mulh": lambda a, b, n: signed(a, n) * signed(b, n) >> n,
    "mulhsu": lambda a, b, n: signed(a, n) * b >> n,
    "mulhu": lambda a, b, n: a * b >> n,
    "div": lambda a, b, n: quotient(signed(a, n), signed(b, n)),
    "divu": lambda a, b, n: quotient(a, b),
    "rem": lambda a, b, n: a - b * quotient(signed(a, n), signed(b, n)),
    "remu": lambda a, b, n: a - b * quotient(a, b),
    "sh1add": lambda a, b, n: 2 * a + b,
    "sh2add": lambda a, b, n: 4 * a + b,
    "sh3add": lambda a, b, n: 8 * a + b,
    "andn": lambda a, b, n: a & ~b,
    "orn": lambda a, b, n: a | ~b,
    "xnor": lambda a, b, n: ~(a ^ b),
    "min": lambda a, b, n: min(signed(a, n), signed(b, n)),
    "max": lambda a, b, n: max(signed(a, n), signed(b, n)),
    "minu": lambda a, b, n: min(a, b),
    "maxu": lambda a, b, n: max(a, b),
    "rol": lambda a, b, n: a << b % n | a >> n - b % n,
    "ror": lambda a, b, n: a >> b % n | a << n - b % n,
    "clz": lambda a, b, n: n - a.bit_length(),
    "ctz": lambda a, b, n: (a & -a).bit_length() - 1 if a else n,
    "cpop": lambda a, b, n: a.bit_count(),
    "sext.b": lambda a, b, n: signed(a & 0xFF, 8),
    "sext.h": lambda a, b, n: signed(a & 0xFFFF, 16),
    "zext.h": lambda a, b, n: a & 0xFFFF,
    "rev8": lambda a, b, n: int.from_bytes(byte_by_byte(a, n), "big"),
    "orc.b": lambda a, b, n: sum(255 << 8 * i for i, byte in enumerate(byte_by_byte(a, n)) if byte),
    "bclr": lambda a, b, n: a & ~(1 << b % n),
    "bext": lambda a, b, n: a >> b % n & 1,
    "binv": lambda a, b, n: a ^ 1 << b % n,
    "bset": lambda a, b, n: a | 1 << b % n,
}
COMPARISONS = {"beq": operator.eq, "bne": operator.ne, "blt": operator.lt, "bge": operator.ge}


def specified(instruction: Instruction, operation: Operation, xlen: int) -> Outcome:
    name, a, b, pc = instruction.name, operation.rs1, operation.rs2, operation.pc
    imm, size = instruction.immediate.extract(operation.word), 1 << xlen
    if name in ("lui", "auipc"):
        return Outcome((imm + pc * (name == "auipc")) % size)
    if name in ("jal", "jalr"):
        return Outcome((pc + 4) % size, (imm + (pc if name == "jal" else a)) % size & ~1)
    if name[:3] in COMPARISONS:
        operands = (a, b) if name.endswith("u") else (signed(a, xlen), signed(b, xlen))
        return Outcome(0, (pc + imm) % size if COMPARISONS[name[:3]](*operands) else None)

    bits = xlen
    if name.endswith(".uw"):
        name, a = name.removesuffix(".uw"), a % (1 << 32)
    elif name.endswith("w"):
        name, bits = name.removesuffix("w"), 32
    if name not in RESULTS:  # the form with an immediate
        name, b = "sltu" if name == "sltiu" else name.removesuffix("i"), imm
    result = RESULTS[name](a % (1 << bits), b % (1 << bits), bits)
    return Outcome(signed(result % (1 << bits), bits) % size)


def shipped_units() -> list[type[core.Unit]]:
    classes = [getattr(core, name) for name in core.__all__]
    units = [kind for kind in classes if isinstance(kind, type) and issubclass(kind, core.Unit)]
    bases = (core.Unit, core.MemoryUnit, core.Multiplier, core.Divider)
    # Floating point has a judge of its own, in tests/floating.
    return [kind for kind in units if kind not in bases and ".floating." not in kind.__module__]


@pytest.mark.parametrize("xlen", [64, pytest.param(32, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    "kind",
    [
        pytest.param(kind, marks=[] if kind is core.Alu else pytest.mark.slow)
        for kind in shipped_units()
    ],
)
def test_unit_does_as_the_specification_says(
    bench: Bench, kind: type[core.Unit], xlen: int
) -> None:
    bench.unit_against_model(
        kind(), xlen=xlen, each=60, model=lambda instruction, op: specified(instruction, op, xlen)
    )
