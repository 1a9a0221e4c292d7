"""Sorts sampled cycles into a few usual situations, such as running or waiting for a cache.

A good situation is one in which most of the control logic always gives the same answer.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from coosca.netlist.flat.graph import Node

_MOST_SITUATIONS = 8
_RAREST = 0.03  # of all cycles
# A split costs the host a branch that it often mispredicts. To be worth that, it must still this
# share of the bits that vary in an average cycle's situation, or this many of them.
_WORTHWHILE_SHARE, _WORTHWHILE_BITS = 0.06, 40
_OUTLIERS = 0.015  # of a situation's cycles, which are left out so that more bits stand still
_CHEAP_TEST = 12  # operations


@dataclass
class Situation:
    tests: list[tuple[Node, bool]]
    """Cheap bits, at the levels that tell it from the others."""
    cycles: np.ndarray
    """Whether each sampled cycle belongs to it."""


def find_situations(bits: Mapping[Node, np.ndarray]) -> list[Situation]:
    """The commonest comes first. The narrower a situation, the likelier that a cycle is unlike all
    of its samples, so the last one takes in all the others."""
    rows, repeats = np.unique(np.array(list(bits.values())), axis=0, return_counts=True)
    cheap = _cheap_tests(bits)

    def varying(groups: np.ndarray) -> np.ndarray:
        """For each group of cycles, their number times that of the bits that vary in them."""
        sizes = groups.sum(axis=1)
        high = rows.astype(np.float32) @ groups.T.astype(np.float32)
        return sizes * (repeats @ (np.minimum(high, sizes - high) > _OUTLIERS / 3 * sizes))

    def best_split(cycles: np.ndarray) -> tuple[float, Node | None]:
        least = _RAREST * len(cycles)
        fair = [t for t in cheap if least <= (cycles & bits[t]).sum() <= cycles.sum() - least]
        if not fair:
            return 0, None
        high = np.array([bits[test] for test in fair])
        gains = varying(cycles[None]) - varying(cycles & high) - varying(cycles & ~high)
        return gains.max(), fair[gains.argmax()]

    everything = np.ones(rows.shape[1], bool)
    found = [(Situation([], everything), *best_split(everything))]
    while len(found) < _MOST_SITUATIONS:
        found.sort(key=lambda each: each[1])
        whole, gain, test = found[-1]
        before = varying(np.array([each.cycles for each, _, _ in found])).sum()
        if test is None or gain <= min(
            _WORTHWHILE_SHARE * before, _WORTHWHILE_BITS * len(everything)
        ):
            break
        found.pop()
        for level in (False, True):
            cycles = whole.cycles & (bits[test] == level)
            found.append((Situation([*whole.tests, (test, level)], cycles), *best_split(cycles)))
    usual = [Situation(each.tests, _without_outliers(rows, each.cycles)) for each, _, _ in found]
    usual.sort(key=lambda each: -each.cycles.sum())
    return [*usual, Situation([], _without_outliers(rows, everything))] if usual[1:] else usual


def _cheap_tests(bits: Mapping[Node, np.ndarray]) -> list[Node]:
    def size(node: Node, room: int) -> int:
        total = 1
        for arg in node.args:
            total += size(arg, room - total) if total <= room else 0
        return total

    return [node for node in bits if size(node, _CHEAP_TEST) <= _CHEAP_TEST]


def _without_outliers(rows: np.ndarray, cycles: np.ndarray) -> np.ndarray:
    """Drops the cycles in which a bit had its rare level, the rarest first."""
    kept, fewest = cycles, (1 - _OUTLIERS) * cycles.sum()
    rare = (rows != (2 * (rows & cycles).sum(axis=1) > cycles.sum())[:, None]) & cycles
    while (counts := (rare & kept).sum(axis=1)).any():
        rest = kept & ~rare[np.where(counts, counts, len(cycles)).argmin()]
        if rest.sum() < fewest:
            break
        kept = rest
    return kept
