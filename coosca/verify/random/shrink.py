"""Makes a failing program short, by removing whatever it still fails without."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from coosca.verify.random.program import Group, Piece, RandomProgram

T = TypeVar("T")
Pieces = tuple[Piece, ...]
MOST_ATTEMPTS = 1500


def shrink(program: RandomProgram, fails: Callable[[RandomProgram], bool]) -> RandomProgram:
    """Stops when no single piece can go, or after MOST_ATTEMPTS calls of `fails`."""
    verdicts: dict[int, bool] = {}

    def still_fails(**changes: object) -> bool:
        candidate = replace(program, **changes)  # type: ignore[arg-type]
        key = hash(candidate.text())
        if key not in verdicts and len(verdicts) < MOST_ATTEMPTS:
            verdicts[key] = fails(candidate)
        return verdicts.get(key, False)

    while True:
        before = program
        program = replace(program, body=_simplify(program.body, lambda b: still_fails(body=b)))
        kept = _thin(list(program.supports.items()), lambda s: still_fails(supports=dict(s)))
        program = replace(program, supports=dict(kept))
        if program == before:
            return program


def _thin(items: Sequence[T], fails: Callable[[tuple[T, ...]], bool]) -> tuple[T, ...]:
    """Removes runs of items, long ones first, and from the end first."""
    kept, length = tuple(items), len(items)
    while length:
        for start in reversed(range(0, len(kept), length)):
            candidate = kept[:start] + kept[start + length :]
            if fails(candidate):
                kept = candidate
        length = min(length, len(kept)) // 2 or int(length > 1)
    return kept


def _simplify(pieces: Pieces, fails: Callable[[Pieces], bool]) -> Pieces:
    """Thins the pieces out, then the inside of each group, which may be all that is needed."""
    pieces = _thin(pieces, fails)
    for index in reversed(range(len(pieces))):
        if isinstance(group := pieces[index], Group):
            pieces = _simplify_group(pieces[:index], group, pieces[index + 1 :], fails)
    return pieces


def _simplify_group(
    before: Pieces, group: Group, after: Pieces, fails: Callable[[Pieces], bool]
) -> Pieces:
    def around(children: Pieces) -> Pieces:
        return (*before, replace(group, children=children), *after)

    children = _simplify(group.children, lambda fewer: fails(around(fewer)))
    bare = (*before, *children, *after)
    return bare if not group.encloses and fails(bare) else around(children)
