"""Runs nextpnr, which never gives up by itself on a chip that is too crowded."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from coosca.synthesize.programs import run_program
from coosca.tools import ToolError, progress

PATIENCE = 50_000
"""Steps without progress before it is stopped. Steps, unlike seconds, are the same everywhere."""
USAGE = re.compile(r"(\w+): +(\d+)/ *(\d+) +\d+%")
"""A resource in nextpnr's log, how many are used, and how many the chip has."""
_SPREADING_STEPS = 1500  # About 500 are usual.
_SPREADING = re.compile(r"Info: iter=(\d+)")
_ROW = re.compile(r"Info: +(\d+) \|.*\|.*\| +(\d+)\|")
_OTHER_SEED = 1000


def place_and_route(
    folder: Path, nextpnr: str, arguments: Sequence[str], seed: int, *, spread: bool = False
) -> None:
    """If every attempt is stopped, nextpnr leaves its log but no report.

    The default placer packs a large design so tightly that its wires cannot be routed. With
    `spread`, the placer that uses the whole chip goes first.
    """

    def attempt(description: str, watch: type[_Watch], *options: str) -> bool:
        with progress(description, total=1) as advance, suppress(_Stuck):
            run_program(folder, nextpnr, *arguments, *options, on_line=watch(advance))
            return True
        return False

    if spread:
        with suppress(ToolError):  # An older nextpnr lacks it. Any other error will come again.
            if attempt("Placing and routing", _SpreadWatch, f"--seed={seed}", "--placer=static"):
                return
    attempts = {
        "Placing more tightly" if spread else "Placing and routing": [f"--seed={seed}"],
        "The router is stuck, so placing anew": [f"--seed={seed + _OTHER_SEED}"],
        "Stuck again, so placing for short wires instead of speed": [
            f"--seed={seed}",
            "--no-tmdriv",
        ],
    }
    for description, options in attempts.items():
        if attempt(description, _Watch, *options):
            return


class _Stuck(Exception):
    pass


class _Watch:
    """Call it with each line that nextpnr prints. `advance` gets each share of the work done."""

    def __init__(self, advance: Callable[[float], object]) -> None:
        self._advance = advance
        self._all = self._fewest = self._last_progress = 0

    def __call__(self, line: str) -> None:
        if not (row := _ROW.match(line)):
            return
        step, unrouted = map(int, row.groups())
        if not self._all:
            self._all = self._fewest = unrouted
        if unrouted < self._fewest:
            self._advance((self._fewest - unrouted) / self._all)
            self._fewest, self._last_progress = unrouted, step
        elif step - self._last_progress >= PATIENCE:
            raise _Stuck


class _SpreadWatch(_Watch):
    """The spreading placer goes on looking for room that is not there."""

    def __call__(self, line: str) -> None:
        if (usage := USAGE.search(line)) and int(usage[2]) > int(usage[3]):
            raise _Stuck
        if (step := _SPREADING.match(line)) and int(step[1]) > _SPREADING_STEPS:
            raise _Stuck
        super().__call__(line)
