"""Statements that do nothing until a brick adds them to its module, which is easy to forget."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any


class Statements(list[Any]):
    """What a stage's method returns. Adding it to a module iterates over it, and so uses it."""

    def __init__(self, method: str, *statements: Any) -> None:
        super().__init__(statements)
        caller = sys._getframe(1)
        while caller.f_back and caller.f_globals["__name__"].startswith(f"{__package__}."):
            caller = caller.f_back
        self.method, self.file, self.line = method, caller.f_code.co_filename, caller.f_lineno
        self.used = False
        for statement in statements:  # A combinational loop is then reported at the brick's line.
            statement.src_loc = (self.file, self.line)

    def __iter__(self) -> Iterator[Any]:
        self.used = True
        return super().__iter__()

    def __add__(self, other: Any) -> Any:
        return [*self, *other]

    def __radd__(self, other: Any) -> Any:
        return [*other, *self]

    def reminder(self) -> str:
        return (
            f"The {self.method}(...) at {Path(self.file).name}:{self.line} does nothing, as its "
            f"statements are never added. Write `m.d.comb += stage.{self.method}(...)`."
        )
