"""Which instructions make up each standard extension."""

from collections.abc import Iterable, Sequence

from coosca.isa import atomic, base, bitmanip, floating, multiply
from coosca.isa.instruction import Instruction

CBO_INVAL = Instruction("cbo.inval", 0xFFF07FFF, 0x0000200F, "(rs1)")
CBO_CLEAN = Instruction("cbo.clean", 0xFFF07FFF, 0x0010200F, "(rs1)")
CBO_FLUSH = Instruction("cbo.flush", 0xFFF07FFF, 0x0020200F, "(rs1)")

EXTENSIONS: dict[str, Sequence[Instruction]] = {
    "i": base.BASE,
    "m": [*multiply.MULTIPLICATIONS, *multiply.DIVISIONS],
    "a": atomic.ATOMICS,
    "f": floating.SINGLE,
    "d": floating.DOUBLE,
    "zicbom": [CBO_INVAL, CBO_CLEAN, CBO_FLUSH],
    "zicsr": base.CSR_ACCESSES,
    "zifencei": [base.FENCE_I],
    "zba": bitmanip.ZBA,
    "zbb": bitmanip.ZBB,
    "zbs": bitmanip.ZBS,
}

STANDARD = [*(each for group in EXTENSIONS.values() for each in group), *base.PRIVILEGED]


def at_width(instructions: Iterable[Instruction], xlen: int) -> list[Instruction]:
    """Those that exist at this register width."""
    return [each for each in instructions if each.xlen in (None, xlen)]


def complete_extensions(instructions: Iterable[Instruction], xlen: int) -> frozenset[str]:
    """The extensions of which every instruction is present."""
    present = set(instructions)
    return frozenset(
        name for name, group in EXTENSIONS.items() if present.issuperset(at_width(group, xlen))
    )
