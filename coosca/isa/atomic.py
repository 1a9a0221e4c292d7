"""The A extension. Each name is a list of two instructions: the word and the doubleword."""

from coosca.isa.base import AMO
from coosca.isa.instruction import Immediate, Instruction


def _both_sizes(name: str, funct5: int, syntax: str = "rd, rs2, (rs1)") -> list[Instruction]:
    # The ordering bits, aq and rl, are free: one hart in program order satisfies both.
    mask = 0xF800707F if "rs2" in syntax else 0xF9F0707F
    match = funct5 << 27 | AMO
    return [
        Instruction(f"{name}.w", mask, match | 2 << 12, syntax),
        Instruction(f"{name}.d", mask, match | 3 << 12, syntax, Immediate.NONE, xlen=64),
    ]


LR = _both_sizes("lr", 0b00010, "rd, (rs1)")
SC = _both_sizes("sc", 0b00011)
AMOSWAP = _both_sizes("amoswap", 0b00001)
AMOADD = _both_sizes("amoadd", 0b00000)
AMOXOR = _both_sizes("amoxor", 0b00100)
AMOAND = _both_sizes("amoand", 0b01100)
AMOOR = _both_sizes("amoor", 0b01000)
AMOMIN = _both_sizes("amomin", 0b10000)
AMOMAX = _both_sizes("amomax", 0b10100)
AMOMINU = _both_sizes("amominu", 0b11000)
AMOMAXU = _both_sizes("amomaxu", 0b11100)
ATOMICS = LR + SC + AMOSWAP + AMOADD + AMOXOR + AMOAND + AMOOR
ATOMICS += AMOMIN + AMOMAX + AMOMINU + AMOMAXU
