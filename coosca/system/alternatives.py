"""Other designs to suggest, when the chosen one cannot run a program."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from coosca.errors import CooscaError
from coosca.system.loader import load_design, shipped_designs
from coosca.system.soc import SoC

Alternative = tuple[str, SoC]
"""The words that choose it on the command line, and the design. It is only described, and not
elaborated, so this is quick."""
_LIKELIEST = ("standard", "virt")


def one_option_away(soc: SoC) -> Iterator[Alternative]:
    if not (origin := soc.origin):
        return
    for name, value in origin.options.items():
        changed = {"xlen": 96 - value} if name == "xlen" else {}
        changed = {name: not value} if isinstance(value, bool) else changed
        changed = {name: 8} if name == "pmp_entries" and not value else changed
        if changed:
            words = f"--set {name}={str(changed[name]).lower()}"
            yield from _loaded(words, origin.path, {**origin.options, **changed})


def shipped_alternatives() -> Iterator[Alternative]:
    """The shipped designs without the examples, and then those that are one option away."""
    paths = {name: path for name, path in shipped_designs().items() if path.parent.name == "soc"}
    designs = []
    for name in dict.fromkeys([*_LIKELIEST, *paths]):
        for alternative in _loaded(f"--design {name}", paths[name], {}):
            designs.append(alternative)
            yield alternative
    for words, soc in designs:
        yield from ((f"{words} {more}", other) for more, other in one_option_away(soc))


def _loaded(words: str, path: Path, settings: Mapping[str, Any]) -> Iterable[Alternative]:
    with suppress(CooscaError):
        return [(words, load_design(path, settings))]
    return []
