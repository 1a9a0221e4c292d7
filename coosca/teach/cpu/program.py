"""Writes a test program as instruction words, which takes no assembler and so no time."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from coosca.isa import Instruction, base
from coosca.teach.cpu.kinds import RESET_ADDRESS
from coosca.teach.units import signed

ZERO, RA, T0, T1, T2, A0, A1, A2, A3 = 0, 1, 5, 6, 7, 10, 11, 12, 13
DATA = 0x8003_0000
NOP = base.ADDI.encode()
APART = 3
"""With this many instructions between a write and a read, five stages have no hazard."""


class Program:
    """`secret` is for the values that the core's author must not be able to know."""

    def __init__(self, secret: random.Random, *, spacing: int = 0) -> None:
        self.secret, self.spacing = secret, spacing
        self.words: dict[int, int] = {}
        self.here = RESET_ADDRESS
        self._kept = 0

    def word(self, word: int) -> None:
        self.words[self.here] = word
        self.here += 4
        self.pause(self.spacing)

    def add(self, kind: Instruction, rd: int = 0, rs1: int = 0, rs2: int = 0, imm: int = 0) -> None:
        self.word(encode(kind, rd, rs1, rs2, imm))

    def pause(self, count: int) -> None:
        self.words |= {self.here + 4 * n: NOP for n in range(count)}
        self.here += 4 * count

    @contextmanager
    def close_together(self) -> Iterator[None]:
        """The only place in a spaced program that has hazards."""
        spacing, self.spacing = self.spacing, 0
        yield
        self.spacing = spacing
        self.pause(spacing)

    def set(self, rd: int, value: int | None = None) -> None:
        """With no value, to a secret one."""
        value = signed(self.secret.getrandbits(32) if value is None else value, 32)
        low = signed(value, 12)
        if value != low:
            self.add(base.LUI, rd, imm=value - low)
        if low or not value:
            self.add(base.ADDI, rd, rd if value != low else ZERO, imm=low)

    def keep(self, *registers: int) -> None:
        """Stores them, so that a core must have the values that it reports."""
        for number in registers:
            self.add(base.SW, rs1=ZERO, rs2=number, imm=self._kept % 2048)
            self._kept += 4

    def forward(
        self, kind: Instruction, rd: int = 0, rs1: int = 0, rs2: int = 0
    ) -> Callable[[], None]:
        """Adds a branch or a `jal`. Call what it gives at the place where that is to land."""
        start = self.here
        self.word(NOP)

        def land() -> None:
            self.words[start] = encode(kind, rd, rs1, rs2, self.here - start)

        return land

    def fill_data(self, count: int, address: int = DATA) -> None:
        self.words |= {address + 4 * n: self.secret.getrandbits(32) for n in range(count)}


def encode(kind: Instruction, rd: int = 0, rs1: int = 0, rs2: int = 0, imm: int = 0) -> int:
    """A register that the instruction does not have is left out, as its immediate lies there."""
    has_rs1 = kind.reads_rs1 or "uimm" in kind.syntax
    return kind.encode(rd=rd * kind.writes_rd, rs1=rs1 * has_rs1, rs2=rs2 * kind.reads_rs2, imm=imm)
