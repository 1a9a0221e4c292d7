"""What the random programs really exercised, counted from their retirements."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from coosca.isa import Cause, Hart, Interrupt, Mode, floating
from coosca.isa.assembly import widen
from coosca.isa.base import AMO, BRANCH, LOAD, OP, OP_32, OP_IMM, OP_IMM_32, STORE, SYSTEM
from coosca.verify.random.layout import PAGE, VIEW

KINDS = ("alu", "multiply", "divide", "load", "atomic", "csr", "jump", "custom", "store", "branch")
# The banks that each kind of floating-point instruction reads and writes.
_FLOAT_KINDS = {
    **{"float_arithmetic": ("f", "f"), "float_divide": ("f", "f"), "float_other": ("f", "f")},
    **{"float_load": ("x", "f"), "float_store": ("xf", "")},
    **{"to_float": ("x", "f"), "from_float": ("f", "x")},
}
_ALL_KINDS = (*KINDS, *_FLOAT_KINDS)
_OTHER = len(_ALL_KINDS)
_NO_REGISTER = 32
DISTANCES = (1, 2, 3, 4)
Hazard = tuple[str, str, int]
"""The kind of instruction that writes a register, the kind that reads it, and how much later."""

Pair = tuple[str, str]
"""The kinds of two instructions that left the pipeline side by side, the older first."""
_PLAIN, _YOUNGER, _OLDER = "second lane", 1, 2

_KIND_OF_OPCODE = {
    **dict.fromkeys((OP, OP_32, OP_IMM, OP_IMM_32, 0x37, 0x17), "alu"),
    **dict.fromkeys((0x67, 0x6F), "jump"),
    **{LOAD: "load", STORE: "store", AMO: "atomic", BRANCH: "branch", SYSTEM: "csr"},
    **{floating.LOAD_FP: "float_load", floating.STORE_FP: "float_store"},
    **{each.match & 0x7F: "float_arithmetic" for each in floating.FUSED},
    floating.OP_FP: "float_other",
}
_KIND_OF_FUNCT5 = {  # within OP-FP
    **dict.fromkeys((0x00, 0x01, 0x02), "float_arithmetic"),
    **dict.fromkeys((0x03, 0x0B), "float_divide"),
    **dict.fromkeys((0x14, 0x18, 0x1C), "from_float"),
    **dict.fromkeys((0x1A, 0x1E), "to_float"),
}
_short_kinds: dict[int, np.ndarray] = {}


@dataclass
class Coverage:
    instructions: int = 0
    """Those that retired outside the trap handlers."""
    distinct: int = 0
    """How many different places in their programs those were at."""
    hazards: Counter[Hazard] = field(default_factory=Counter)
    pairs: Counter[Pair] = field(default_factory=Counter)
    traps: Counter[str] = field(default_factory=Counter)
    modes: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, records: np.ndarray, hart: Hart) -> "Coverage":
        """From one program's retirements."""
        trapped, places = records["trap"], records["pc"] % VIEW
        in_ram = records["pc"] >= VIEW  # The boot ROM is below any RAM.
        counted = ~trapped & in_ram & (places >= PAGE)
        traps = Counter(
            (Interrupt(cause).name + "_INTERRUPT" if interrupt else Cause(cause).name).lower()
            for interrupt, cause in records[["interrupt", "cause"]][trapped].tolist()
        )
        modes = np.bincount(records["mode"][counted])
        return cls(
            instructions=int(counted.sum()),
            distinct=int(np.count_nonzero(np.bincount(places[counted].astype(np.int64)))),
            hazards=_hazards(records, counted, hart),
            pairs=_pairs(records, hart),
            traps=traps,
            modes=Counter({Mode(m).name.lower(): int(n) for m, n in enumerate(modes) if n}),
        )

    def add(self, other: "Coverage") -> None:
        self.instructions += other.instructions
        self.distinct += other.distinct
        self.hazards += other.hazards
        self.pairs += other.pairs
        self.traps += other.traps
        self.modes += other.modes

    def to_json(self, hart: Hart, lanes: int = 1) -> dict[str, Any]:
        possible = possible_hazards(hart)
        counts = [
            {"producer": p, "consumer": c, "distance": d, "count": self.hazards[p, c, d]}
            for p, c, d in possible
        ]
        pairs = possible_pairs(hart) if lanes > 1 else []
        return {
            "pairs_possible": len(pairs),
            "pairs_covered": sum(pair in self.pairs for pair in pairs),
            "pairs": [{"older": a, "younger": b, "count": self.pairs[a, b]} for a, b in pairs],
            "hazards_possible": len(possible),
            "hazards_covered": sum(hazard in self.hazards for hazard in possible),
            "hazards": counts,
            "traps": dict(self.traps.most_common()),
            "modes": dict(self.modes.most_common()),
        }


def _integer_kinds(hart: Hart) -> list[str]:
    needs = {"multiply": "m", "divide": "m", "atomic": "a", "csr": "zicsr"}
    return [kind for kind in KINDS if needs.get(kind, "i") in hart.extensions]


def possible_pairs(hart: Hart) -> list[Pair]:
    """Two plain instructions keep their order, and so does a CSR access. A trap ends a pair."""
    kinds = [kind for kind in _integer_kinds(hart) if kind != "custom" or hart.custom_instructions]
    kinds += _FLOAT_KINDS if hart.flen else []
    swapped = [kind for kind in (*kinds, "trap") if kind not in ("alu", "csr")]
    return [*((kind, _PLAIN) for kind in kinds), *((_PLAIN, kind) for kind in swapped)]


def _pairs(records: np.ndarray, hart: Hart) -> Counter[Pair]:
    counts: Counter[Pair] = Counter()
    for order, step in ((_YOUNGER, -1), (_OLDER, 1)):
        places = np.flatnonzero(records["beside"] == order) + step
        partners = records[places[(places >= 0) & (places < len(records))]]
        kinds = np.where(partners["trap"], _OTHER + 1, _kinds(partners["instruction"], hart))
        for name, count in zip((*_ALL_KINDS, "other", "trap"), np.bincount(kinds), strict=False):
            counts[(name, _PLAIN) if order == _YOUNGER else (_PLAIN, name)] = int(count)
    return +counts


def possible_hazards(hart: Hart) -> list[Hazard]:
    kinds = _integer_kinds(hart)
    custom = hart.custom_instructions
    lacks_result = {"store", "branch", *([] if any(i.writes_rd for i in custom) else ["custom"])}
    # An access takes its operands from constants, and only those that compute take any result.
    computing = [each for each in custom if each not in hart.custom_accesses]
    lacks_operand = [] if any(i.reads_rs1 or i.reads_rs2 for i in computing) else ["custom"]
    banks = {k: ("x" * (k not in lacks_operand), "x" * (k not in lacks_result)) for k in kinds}
    banks |= _FLOAT_KINDS if hart.flen else {}
    return [
        (producer, consumer, distance)
        for producer, consumer, distance in product(banks, banks, DISTANCES)
        if set(banks[producer][1]) & set(banks[consumer][0])
        # Nothing tells what a custom result will be, so it cannot be used as an address.
        if not (producer == "custom" and consumer in ("load", "jump", "float_load"))
        # A floating-point store takes only its address from an integer, and must not hit code.
        if not (producer in ("custom", "jump") and consumer == "float_store")
    ]


def _hazards(records: np.ndarray, counted: np.ndarray, hart: Hart) -> Counter[Hazard]:
    kinds = np.where(counted, _kinds(records["instruction"], hart), _OTHER)
    counts: Counter[Hazard] = Counter()
    for reads, register, written in _operands(records, hart):
        unmatched = counted & reads
        for distance in DISTANCES:  # Nearest first, since a nearer write hides an earlier one.
            matches = unmatched[distance:] & (register[distance:] == written[:-distance])
            readers = np.flatnonzero(matches) + distance
            unmatched[readers] = False
            pairs = np.bincount(kinds[readers - distance] * (_OTHER + 1) + kinds[readers])
            for pair in np.flatnonzero(pairs):
                producer, consumer = divmod(pair, _OTHER + 1)
                if _OTHER not in (producer, consumer):
                    counts[_ALL_KINDS[producer], _ALL_KINDS[consumer], distance] += int(pairs[pair])
    return counts


def _operands(records: np.ndarray, hart: Hart) -> Iterator[tuple[np.ndarray, ...]]:
    """For each operand: who reads it, its number, and who writes which register of its bank."""
    written = np.where(records["trap"], 0, records["rd"])
    for name in ("rs1", "rs2"):
        register = np.ascontiguousarray(records[name])
        yield records[f"reads_{name}"] & (register != 0), register, written
    written = np.where(records["writes_frd"] & ~records["trap"], records["frd"], _NO_REGISTER)
    for place, name in enumerate(("rs1", "rs2", "rs3") if hart.flen else ()):
        yield records["reads_frs"] >> place & 1 == 1, np.ascontiguousarray(records[name]), written


def _kinds(words: np.ndarray, hart: Hart) -> np.ndarray:
    """Each instruction's index in _ALL_KINDS."""
    by_opcode = np.full(128, _OTHER)
    by_opcode[list(_KIND_OF_OPCODE)] = list(map(_ALL_KINDS.index, _KIND_OF_OPCODE.values()))
    kinds = by_opcode[words & 0x7F]
    multiplies = words & 0xFE000077 == 1 << 25 | OP
    kinds[multiplies] = KINDS.index("multiply")
    kinds[multiplies & (words & 0x4000 != 0)] = KINDS.index("divide")
    for funct5, kind in _KIND_OF_FUNCT5.items() if hart.flen else ():
        kinds[words & 0xF800007F == funct5 << 27 | floating.OP_FP] = _ALL_KINDS.index(kind)
    for instruction in hart.custom_instructions:
        kinds[words & instruction.mask == instruction.match] = KINDS.index("custom")

    short = words & 3 != 3
    known = _short_kinds.setdefault(hart.xlen, np.full(1 << 16, -1))
    for half in np.unique(words[short & (known[words & 0xFFFF] < 0)]):
        known[half] = by_opcode[widen(int(half), hart.xlen) & 0x7F]
    return np.where(short, known[words & 0xFFFF], kinds)
