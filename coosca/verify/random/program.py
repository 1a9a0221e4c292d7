"""A random program as a tree, of which any part can be removed and leave a sound program."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from coosca.verify.random.layout import PAGE


@dataclass(frozen=True)
class Group:
    """Lines that belong together, around other pieces: a loop, a call, a branch and its shadow."""

    head: str
    children: tuple["Piece", ...]
    tail: str
    encloses: bool = False
    """The children rely on the head and tail, so they cannot take the group's place."""


Piece = str | Group
"""A string is one or more lines that are kept or removed whole."""


@dataclass(frozen=True)
class RandomProgram:
    start: str
    supports: Mapping[str, tuple[int, str]]
    """Handlers, page tables and data by name: the offset in RAM of each, and its text."""
    body_page: int
    body: tuple[Piece, ...]
    finish: str

    def text(self) -> str:
        """The assembly source."""
        placed = (f".org {offset:#x}\n{text}" for offset, text in sorted(self.supports.values()))
        body = f".org {self.body_page * PAGE:#x}\nbody:"
        return "\n".join([self.start, *placed, body, *lines_of(self.body), self.finish, ""])

    def listing(self) -> str:
        """The same, indented for reading."""
        return "".join(f"{_indented(line)}\n" for line in self.text().splitlines())


def lines_of(pieces: tuple[Piece, ...]) -> Iterator[str]:
    for piece in pieces:
        if isinstance(piece, str):
            yield piece
        else:
            yield piece.head
            yield from lines_of(piece.children)
            yield piece.tail


def _indented(line: str) -> str:
    if line.startswith(".org"):
        return f"\n{line}"
    return line if line.endswith(":") else f"    {line}"
