"""For the generated RV64 suite: each instruction's syntax, and the operands that it can take."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from coosca.isa import Immediate, Instruction
from coosca.isa.base import AMO, BRANCH, LOAD, MISC_MEM, STORE, SYSTEM
from coosca.isa.extensions import EXTENSIONS, at_width

ALL, NONZERO, SHORT, SP = range(32), range(1, 32), range(8, 16), (2,)
FOLDERS = {"i": "I", "m": "M", "a": "A", "c": "C", "zifencei": "Zifencei"}
FOLDERS |= {"zba": "Zba", "zbb": "Zbb", "zbs": "Zbs"}
_KINDS = {LOAD: "load", STORE: "store", BRANCH: "branch", AMO: "atomic", SYSTEM: "trap"}
_KINDS |= {MISC_MEM: "fence", 0x6F: "branch", 0x67: "indirect"}


@dataclass(frozen=True)
class Form:
    extension: str
    kind: str
    syntax: str
    """The instruction, with {rd}, {rs1}, {rs2} and {imm}."""
    rd: Sequence[int] = ()
    rs1: Sequence[int] = ()
    rs2: Sequence[int] = ()
    immediates: Sequence[int] = (0,)
    overwrites_rs1: bool = False

    @property
    def name(self) -> str:
        return self.syntax.split()[0]

    @property
    def size(self) -> int:
        """Of its access to memory, in bytes."""
        letter = re.sub(r"^c\.|sp$|u$", "", self.name)[-1]
        return 1 << "bhwd".index(letter)


def edges(width: int, *, signed: bool, step: int = 1, zero: bool = True) -> list[int]:
    """Multiples of `step` that fit: the ends of the range, and each bit set or clear alone."""
    mask = (1 << width) - step
    patterns = [0, mask, mask // 3, mask // 3 * 2]
    patterns += [1 << place for place in range(width)] + [~(1 << place) for place in range(width)]
    values = {pattern & mask for pattern in patterns} - (set() if zero else {0})
    return sorted(value - (value >> width - 1 << width) if signed else value for value in values)


def forms() -> Iterator[Form]:
    for extension in FOLDERS:
        if extension == "c":
            yield from _compressed()
        else:
            yield from (_form(extension, each) for each in at_width(EXTENSIONS[extension], 64))


def _form(extension: str, instruction: Instruction) -> Form:
    kind = _KINDS.get(instruction.match & 0x7F, "compute")
    operands = re.sub("shamt|upper|target", "imm", instruction.syntax)
    if "shamt" in instruction.syntax:
        immediates = list(range(32 if instruction.mask >> 25 & 1 else 64))
    else:
        immediates = {
            Immediate.NONE: [0],
            Immediate.I: edges(12, signed=True),
            Immediate.S: edges(12, signed=True),
            # Multiples of 4, so that these need no C.
            Immediate.B: edges(13, signed=True, step=4, zero=False),
            Immediate.J: _far_jumps(),
            Immediate.U: edges(20, signed=False),
        }[instruction.immediate]
    bases = NONZERO if kind in ("load", "store", "atomic", "indirect") else ALL
    return Form(
        extension,
        kind,
        " ".join([instruction.name, re.sub(r"\w+", r"{\g<0>}", operands)]).strip(),
        ALL if instruction.writes_rd else (),
        bases if instruction.reads_rs1 else (),
        ALL if instruction.reads_rs2 else (),
        immediates,
    )


def _far_jumps() -> list[int]:
    """Fewer than `edges` gives, since each takes up the room that it jumps over."""
    powers = [1 << place for place in range(2, 20)]
    return [*powers, *(-power for power in powers[:12]), (1 << 20) - 4, -(1 << 20)]


def _compressed() -> Iterator[Form]:
    def in_place(syntax: str, among: Sequence[int], **more: Sequence[int]) -> Form:
        return Form("c", "compute", syntax, rs1=among, overwrites_rs1=True, **more)

    small, nonzero, shifts = range(-32, 32), [*range(-32, 0), *range(1, 32)], range(1, 64)
    for name in ("sub", "xor", "or", "and", "subw", "addw"):
        yield in_place(f"c.{name} {{rs1}}, {{rs2}}", SHORT, rs2=SHORT)
    yield in_place("c.add {rs1}, {rs2}", NONZERO, rs2=NONZERO)
    yield in_place("c.addi {rs1}, {imm}", NONZERO, immediates=nonzero)
    yield in_place("c.addiw {rs1}, {imm}", NONZERO, immediates=small)
    yield in_place("c.andi {rs1}, {imm}", SHORT, immediates=small)
    yield in_place("c.slli {rs1}, {imm}", NONZERO, immediates=shifts)
    yield in_place("c.srli {rs1}, {imm}", SHORT, immediates=shifts)
    yield in_place("c.srai {rs1}, {imm}", SHORT, immediates=shifts)
    yield in_place("c.addi16sp {rs1}, {imm}", SP, immediates=[16 * n for n in nonzero])
    words = edges(10, signed=False, step=4, zero=False)
    yield Form("c", "compute", "c.addi4spn {rd}, {rs1}, {imm}", SHORT, SP, immediates=words)
    yield Form("c", "compute", "c.li {rd}, {imm}", NONZERO, immediates=small)
    uppers, not_sp = [n % (1 << 20) for n in nonzero], (1, *range(3, 32))
    yield Form("c", "compute", "c.lui {rd}, {imm}", not_sp, immediates=uppers)
    yield Form("c", "compute", "c.mv {rd}, {rs2}", NONZERO, rs2=NONZERO)
    yield Form("c", "fence", "c.nop")
    yield Form("c", "trap", "c.ebreak")

    for letter, size in (("w", 4), ("d", 8)):
        near, far = range(0, 32 * size, size), range(0, 64 * size, size)
        place = "{imm}({rs1})"
        yield Form("c", "load", f"c.l{letter} {{rd}}, {place}", SHORT, SHORT, (), near)
        yield Form("c", "load", f"c.l{letter}sp {{rd}}, {place}", NONZERO, SP, (), far)
        yield Form("c", "store", f"c.s{letter} {{rs2}}, {place}", (), SHORT, SHORT, near)
        yield Form("c", "store", f"c.s{letter}sp {{rs2}}, {place}", (), SP, ALL, far)

    def offsets(width: int) -> list[int]:
        return edges(width, signed=True, step=2, zero=False)

    yield Form("c", "branch", "c.beqz {rs1}, {imm}", rs1=SHORT, immediates=offsets(9))
    yield Form("c", "branch", "c.bnez {rs1}, {imm}", rs1=SHORT, immediates=offsets(9))
    yield Form("c", "branch", "c.j {imm}", immediates=offsets(12))
    yield Form("c", "indirect", "c.jr {rs1}", rs1=NONZERO)
    yield Form("c", "indirect", "c.jalr {rs1}", (1,), NONZERO)
