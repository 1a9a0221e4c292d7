"""For the generated RV64 suite: the operands of each case, and the code that runs it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from random import Random

from coosca.verify.compliance.forms import Form

_ONES = (1 << 64) - 1
_POSITIVE = (0, 1, 2, 31, 63, 0x7FFF_FFFF, 1 << 31, 0xFFFF_FFFF, 1 << 32, _ONES >> 1, _ONES // 3)
BOUNDARIES = (*_POSITIVE, *(value ^ _ONES for value in _POSITIVE))
_SINGLE_BITS = (*(1 << n for n in range(64)), *(1 << n ^ _ONES for n in range(64)))
_LONG = 4096
"""A jump further than this is made once only."""


@dataclass(frozen=True)
class Case:
    rd: int | None
    rs1: int | None
    rs2: int | None
    first: int
    second: int
    imm: int


def cases(form: Form) -> Iterator[Case]:
    """Every register in every place, every way for them to be the same, and the edges of values."""
    random = Random(form.name)
    places = form.rd, form.rs1, form.rs2
    nearby = [imm for imm in form.immediates if form.kind != "branch" or abs(imm) <= 64]

    def case(fixed: dict[int, int] | None = None, **values: int) -> Case:
        chosen: list[int | None] = []
        for index, allowed in enumerate(places):
            taken = [0, *chosen, *(fixed or {}).values()]
            apart = [register for register in allowed if register not in taken] or allowed
            chosen.append((fixed or {}).get(index, random.choice(apart) if apart else None))
        defaults = {"first": random.getrandbits(64), "second": random.getrandbits(64)}
        rd, rs1, rs2 = chosen
        return Case(rd, rs1, rs2, **(defaults | {"imm": random.choice(nearby)} | values))

    for index, allowed in enumerate(places):
        yield from (case({index: register}) for register in allowed)
    for same in ((0, 1), (0, 2), (1, 2), (0, 1, 2)):
        shared = sorted(set.intersection(*(set(places[index]) for index in same)))
        yield from (case(dict.fromkeys(same, register)) for register in shared[::5])

    for imm in form.immediates:
        if form.kind == "compute":
            yield from (case(imm=imm, first=first) for first in BOUNDARIES[: 22 if form.rs1 else 1])
        elif form.kind == "branch" and form.rs1:  # One of these is taken, whatever the condition.
            yield from (case(imm=imm, first=a, second=b) for a, b in ((0, 0), (0, 1), (1, 0)))
        else:
            yield case(imm=imm)
    if not (form.rs1 or form.rs2) or form.kind == "indirect":
        return
    two_values = form.rs2 and form.rs1 and form.kind != "store"
    pairs = (
        product(BOUNDARIES, repeat=2) if two_values else zip(BOUNDARIES, BOUNDARIES, strict=True)
    )
    yield from (case(first=first, second=second) for first, second in pairs)
    for value in _SINGLE_BITS:
        yield case(first=value, second=random.choice((value, random.getrandbits(64))))
        if form.rs2:
            yield case(second=value)


class CaseWriter:
    """Writes one case. It has two doublewords of the signature: for rd, and for its own use."""

    def __init__(self, form: Form, case: Case, number: int) -> None:
        self.form, self.case = form, case
        self.result, self.own = (f"signature + {16 * number + offset}" for offset in (0, 8))
        self.number = number
        spare = [f"x{n}" for n in range(5, 12) if n not in (case.rd, case.rs1, case.rs2)]
        self.address, self.marker = spare[:2]

    def lines(self) -> list[str]:
        lines: list[str] = getattr(self, f"_{self.form.kind}")()
        written = self.case.rs1 if self.form.overwrites_rs1 else self.case.rd
        return lines + ([] if written is None else self._save(f"x{written}", self.result))

    def _instruction(self, imm: object = None) -> str:
        case = self.case
        registers = {"rd": f"x{case.rd}", "rs1": f"x{case.rs1}", "rs2": f"x{case.rs2}"}
        text = self.form.syntax.format(imm=case.imm if imm is None else imm, **registers)
        if self.form.kind == "atomic":
            ordering = ("", ".aq", ".rl", ".aqrl")[self.number % 4]
            text = text.replace(" ", f"{ordering} ", 1)
        return self._compressed(text) if self.form.extension == "c" else text

    @staticmethod
    def _compressed(text: str) -> str:
        return f".option rvc; {text}; .option norvc"

    def _save(self, register: str, where: str) -> list[str]:
        return [f"lla {self.address}, {where}", f"sd {register}, 0({self.address})"]

    def _operands(self, base: str = "") -> list[str]:
        """Sets rs1, to the address `base` if there is one, and rs2."""
        case, lines = self.case, []
        if case.rs2 is not None:
            lines.append(f"li x{case.rs2}, {case.second:#x}")
        if case.rs1 is not None:
            lines.append(f"lla x{case.rs1}, {base}" if base else f"li x{case.rs1}, {case.first:#x}")
        return lines

    def _in_memory(self) -> list[str]:
        """Puts the first value in memory, and points rs1 + imm at some part of it."""
        offset = self.number * self.form.size % 8 - self.case.imm
        fill = [f"li {self.marker}, {self.case.first:#x}", *self._save(self.marker, self.own)]
        return fill + self._operands(f"{self.own} + {offset}")

    def _compute(self) -> list[str]:
        return [*self._operands(), self._instruction()]

    def _load(self) -> list[str]:
        return [*self._in_memory(), self._instruction()]

    _store = _load

    def _atomic(self) -> list[str]:
        if not self.form.name.startswith("sc"):
            return self._load()
        # An SC may fail for no reason, so it is tried again. One more must then fail.
        width, rd = self.form.name[-1], self.case.rd
        reserve = f"lr.{width} {self.marker}, (x{self.case.rs1})"
        again = [
            f"lla {self.address}, {self.result}",
            f"sc.{width} x{rd}, {self.address}, ({self.address})",
        ]
        tried = ["1:", *self._in_memory(), reserve, self._instruction(), f"bnez x{rd}, 1b"]
        return tried + (again if self.number % 3 == 0 else [])

    def _branch(self) -> list[str]:
        """The marker counts the instructions that were not jumped over."""
        offset, count = self.case.imm, f"addi {self.marker}, {self.marker}, 1"
        length = 2 if self.form.extension == "c" else 4
        if offset > _LONG:
            path = [self._instruction("2f"), f".skip {offset - length}", "2:"]
        elif offset > 0:
            words, half = divmod(offset - length, 4)
            filler = [f".rept {words}; {count}; .endr", *[self._compressed("c.nop")] * (half // 2)]
            path = [self._instruction("2f"), *filler, "2:"]
        else:
            over, out, size = "j 1f", "j 3f", 4
            if offset < -_LONG:
                over, out, size = f"jump 1f, {self.address}", f"jump 3f, {self.address}", 8
            elif offset == -2:
                out, size = self._compressed("c.j 3f"), 2
            path = [over, "2:", out, f".skip {-offset - size}", "1:", self._instruction("2b")]
            path += [count, "3:"]
        start = [*self._operands(), f"li {self.marker}, 0"]
        return [*start, *path, *self._save(self.marker, self.own)]

    def _indirect(self) -> list[str]:
        target = f"1f + {self.number % 2 - self.case.imm}"  # The lowest bit must be dropped.
        jump = [self._instruction(), f"li {self.marker}, 1", "1:"]
        start = [*self._operands(target), f"li {self.marker}, 0"]
        return [*start, *jump, *self._save(self.marker, self.own)]

    def _fence(self) -> list[str]:
        """Between a store and what depends on it: a load, or for FENCE.I a fetch."""
        marker, address = self.marker, self.address
        if self.form.name == "fence.i":
            patch = [f"lla {address}, 1f", f"li {marker}, 0x70", f"sh {marker}, 2({address})"]
            check = ["1:", f"addi {marker}, x0, 0"]
            return [*patch, self._instruction(), *check, *self._save(marker, self.own)]
        stored = [f"li {marker}, {self.case.first:#x}", *self._save(marker, self.own)]
        loaded = [f"ld {marker}, 0({address})", *self._save(marker, self.result)]
        return [*stored, self._instruction(), *loaded]

    def _trap(self) -> list[str]:
        marker = self.marker
        lines = [f"lla {marker}, 1f", f"csrw mtvec, {marker}", self._instruction()]
        lines += ["j 2f", ".option rvc; .balign 4; .option norvc", "1:"]
        for csr, where in (("mcause", self.result), ("mepc", self.own)):
            lines += [f"csrr {marker}, {csr}", *self._save(marker, where)]
        return [*lines, "2:"]
