"""Follows nextpnr's router, which never gives up on a chip that is too crowded."""

import re
from collections.abc import Callable

PATIENCE = 200_000
"""Steps without progress before it is stopped. Steps, unlike seconds, are the same everywhere."""
_ROW = re.compile(r"Info: +(\d+) \|.*\|.*\| +(\d+)\|")


class RouterStuck(Exception):
    pass


class RouterWatch:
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
            raise RouterStuck
