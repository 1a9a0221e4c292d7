"""Reads an ISA string, such as `rv32imc_zicsr`."""

import re

from coosca.errors import DesignError
from coosca.isa import Instruction, base
from coosca.isa.extensions import EXTENSIONS, at_width
from coosca.isa.multiply import MULTIPLICATIONS

_CHECKED = ("i", "m", "a", "c", "zicntr", "zicsr", "zifencei", "zmmul", "zba", "zbb", "zbs")
_FORM = re.compile(r"rv(32|64)([a-y]+)_?((?:[zsx][a-z]+_?)*)")


def read_isa(text: str) -> tuple[int, frozenset[str]]:
    """The width of the registers, and the extensions."""
    if not (found := _FORM.fullmatch(str(text).lower())):
        raise DesignError(f'{text!r} is no ISA string. Write one like "rv32i" or "rv32imc_zicsr".')
    names = {*found[2], *filter(None, found[3].split("_"))}
    if "b" in names:
        names = names - {"b"} | {"zba", "zbb", "zbs"}
    if unknown := sorted(names - set(_CHECKED)):
        raise DesignError(
            f"coosca cannot check the extension {unknown[0].capitalize()} on a core of your own. "
            f"It can check {', '.join(name.capitalize() for name in _CHECKED)}. Leave out any "
            "other, and no program will use it."
        )
    if "i" not in names:
        raise DesignError(f"The ISA {text} lacks the base. Write an i after rv{found[1]}.")
    return int(found[1]), frozenset(names)


def instructions_of(xlen: int, extensions: frozenset[str]) -> list[Instruction]:
    groups = {
        **EXTENSIONS,
        "zmmul": MULTIPLICATIONS,
        "zicntr": [base.CSRRS],  # RDCYCLE and its like, which a core may have without Zicsr.
        "zicsr": [*base.CSR_ACCESSES, base.MRET, base.WFI],
    }
    return at_width((each for name in sorted(extensions) for each in groups.get(name, ())), xlen)
