"""The languages that a lab's hardware may be written in, and the names of their files."""

import re
from collections.abc import Collection, Sequence
from pathlib import PurePath

LANGUAGES = ("amaranth", "verilog")
VERILOG = (".v", ".sv")
VERILOG_HEADERS = (".vh", ".svh")


def is_plain_name(name: str) -> bool:
    return bool(re.fullmatch(r"[\w.-]{1,80}", name))


def is_verilog(name: str) -> bool:
    return PurePath(name).suffix.lower() in VERILOG


def has_verilog(names: Collection[str]) -> bool:
    return any(map(is_verilog, names))


def spellings(name: str) -> list[str]:
    """A Verilog file may be handed in as SystemVerilog, and the other way round."""
    path = PurePath(name)
    return [*dict.fromkeys([name, *(path.stem + each for each in VERILOG if is_verilog(name))])]


def twice_over(names: Sequence[str]) -> str:
    """The complaint about one module that is there in two languages."""
    return (
        f"There is work in both {' and '.join(names)}, and only one of them can be marked. "
        "Delete the other, or give it another name."
    )
