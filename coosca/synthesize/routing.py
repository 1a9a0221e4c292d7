"""Runs nextpnr, whose router never gives up on a chip that is too crowded."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from coosca.synthesize.programs import run_program
from coosca.tools import progress

PATIENCE = 50_000
"""Steps without progress before it is stopped. Steps, unlike seconds, are the same everywhere."""
_ROW = re.compile(r"Info: +(\d+) \|.*\|.*\| +(\d+)\|")
_OTHER_SEED = 1000


def place_and_route(folder: Path, nextpnr: str, arguments: Sequence[str], seed: int) -> None:
    """If every attempt is stopped, nextpnr leaves its log but no report."""
    attempts = {
        "Placing and routing": [f"--seed={seed}"],
        "The router is stuck, so placing anew": [f"--seed={seed + _OTHER_SEED}"],
        "Stuck again, so placing for short wires instead of speed": [
            f"--seed={seed}",
            "--no-tmdriv",
        ],
    }
    for description, options in attempts.items():
        with progress(description, total=1) as advance, suppress(_Stuck):
            run_program(folder, nextpnr, *arguments, *options, on_line=_Watch(advance))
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
