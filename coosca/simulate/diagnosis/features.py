"""Names the feature that an illegal instruction needs, and the option of a design that adds it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain

from coosca.isa import CSR, CSR_NAMES, Hart, decode, expand
from coosca.isa.extensions import EXTENSIONS
from coosca.system import SoC
from coosca.system.alternatives import one_option_away, shipped_alternatives


@dataclass(frozen=True)
class Feature:
    name: str
    is_in: Callable[[Hart], bool]


def _extension(name: str) -> Feature:
    return Feature(f"the {name.capitalize()} extension", lambda hart: name in hart.extensions)


SUPERVISOR = Feature("supervisor mode", lambda hart: "s" in hart.modes)
USER = Feature("user mode", lambda hart: "u" in hart.modes)
ACCESSED_DIRTY = Feature("the AccessedDirtyUpdate brick", lambda hart: hart.updates_accessed_dirty)
_PMP = Feature("physical memory protection", lambda hart: hart.pmp_entries > 0)
_TRIGGERS = Feature("debug triggers", lambda hart: hart.triggers > 0)
_RV32 = Feature("32-bit registers", lambda hart: hart.xlen == 32)
_RV64 = Feature("64-bit registers", lambda hart: hart.xlen == 64)
_USER_TRAPS = Feature("the N extension, which was never ratified", lambda _: False)

# CSRs of extensions that coosca.isa has no names for.
_OTHER_CSRS = {
    **{0x008: ("vstart", "v"), 0xC20: ("vl", "v"), 0xC21: ("vtype", "v"), 0xC22: ("vlenb", "v")},
    **{0x14D: ("stimecmp", "sstc"), 0x15D: ("stimecmph", "sstc"), 0x015: ("seed", "zkr")},
    **{0x747: ("mseccfg", "smepmp"), 0x744: ("mnstatus", "smrnmi"), 0x600: ("hstatus", "h")},
    **{0x30C: ("mstateen0", "smstateen"), 0x307: ("mtvt", "smclic"), 0x680: ("hgatp", "h")},
}
FLOAT_CSRS = (CSR.FFLAGS, CSR.FRM, CSR.FCSR)
_SYSTEM, _SRET, _SFENCE_VMA = 0x73, 0x10200073, 0x09
_FLOAT_MEMORY, _FLOAT_ARITHMETIC, _VECTOR = (0x07, 0x27), (0x43, 0x47, 0x4B, 0x4F, 0x53), 0x57


def csr_of(word: int) -> int | None:
    return word >> 20 if word & 0x7F == _SYSTEM and word >> 12 & 3 else None


def csr_name(number: int) -> str:
    name = CSR_NAMES.get(number) or _OTHER_CSRS.get(number, ("",))[0]
    return f"{name} ({number:#x})" if name else f"{number:#x}"


def missing_feature(word: int, hart: Hart) -> Feature | None:
    """What `hart` would need in order to execute this instruction."""
    return next((each for each in _needs(word, hart) if not each.is_in(hart)), None)


def _needs(word: int, hart: Hart) -> Iterator[Feature]:
    if word & 3 != 3:
        if not word:
            return
        yield _extension("c")
        word = expand(word, hart.xlen) or 0
    opcode = word & 0x7F
    if (csr := csr_of(word)) is not None:
        yield _extension("zicsr")
        yield from _csr_needs(csr)
    elif word == _SRET or (opcode == _SYSTEM and word >> 25 == _SFENCE_VMA):
        yield SUPERVISOR
    elif opcode in _FLOAT_MEMORY:
        yield _extension({1: "zfh", 2: "f", 3: "d", 4: "q"}.get(word >> 12 & 7, "v"))
    elif opcode in _FLOAT_ARITHMETIC:
        yield _extension(("f", "d", "zfh", "q")[word >> 25 & 3])
    elif opcode == _VECTOR:
        yield _extension("v")
    elif instruction := decode(word, hart):
        yield from (_extension(name) for name, group in EXTENSIONS.items() if instruction in group)
    elif any(each.matches(word, 64) for group in EXTENSIONS.values() for each in group):
        yield _RV64


def _csr_needs(number: int) -> Iterator[Feature]:
    name = CSR_NAMES.get(number, "")
    if number in _OTHER_CSRS:
        yield _extension(_OTHER_CSRS[number][1])
    elif number in FLOAT_CSRS:
        yield _extension("f")
    elif number in (0x000, 0x004, 0x005, *range(0x040, 0x045)):
        yield _USER_TRAPS
    elif name and (number >> 8 == 1 or number in (CSR.MEDELEG, CSR.MIDELEG)):
        yield SUPERVISOR
    elif name.startswith(("menvcfg", "mcounteren")):
        yield USER
    elif CSR.TSELECT <= number <= CSR.TINFO:
        yield _TRIGGERS
    elif name.startswith("pmp"):
        yield _PMP
    elif any(part in name for part in ("cycle", "time", "instret", "hpm", "inhibit")):
        yield _extension("zicntr")
    if name.endswith("h") and name[:-1] in CSR_NAMES.values():
        yield _RV32


def how_to_get(feature: Feature, soc: SoC) -> str:
    """A sentence with the option, or else the shipped design, that has `feature`."""
    for words, other in chain(one_option_away(soc), shipped_alternatives()):
        if feature.is_in(other.platform.hart):
            return f"Run it with {words}."
    return "No option of this design adds it."
