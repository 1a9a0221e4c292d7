"""Ways through elaborated hardware, which is a tree of fragments that hold statements."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from amaranth.hdl import Fragment
from amaranth.hdl._ast import Switch

_CONTAINERS = ("soc", "core", "rig")

Line = tuple[str, int]
"""A file, and the number of a line in it."""


class Visit(NamedTuple):
    fragment: Any
    path: tuple[str, ...]
    added_at: tuple[Line, ...]
    """Where it was made a submodule, then where its parent was, and so on."""


def visit(
    fragment: Fragment, path: tuple[str, ...] = ("top",), added_at: tuple[Line, ...] = ()
) -> Iterator[Visit]:
    """`fragment`, and all those below it."""
    yield Visit(fragment, path, added_at)
    for inner, name, line in fragment.subfragments:
        yield from visit(inner, (*path, name or "?"), (line, *added_at) if line else added_at)


def leaves(statements: Iterable[Any]) -> Iterator[Any]:
    """The statements without the `If`s and `Switch`es around them."""
    for statement in statements:
        if isinstance(statement, Switch):
            for _, body, _ in statement.cases:
                yield from leaves(body)
        else:
            yield statement


def part_name(hierarchy: Iterable[str]) -> str:
    """The brick or device that a module belongs to, from its path below the top level."""
    names = list(hierarchy)
    own = "your hardware" if names[-1] == "rig" else names[-1]  # A lab's rig holds a student's.
    return next((name for name in names[1:] if name not in _CONTAINERS), own)
