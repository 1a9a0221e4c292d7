"""Where in their own files users wrote their bricks, so that errors can point there."""

import linecache
import re
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple


class Place(NamedTuple):
    file: str
    line: int

    def near(self, pattern: str) -> "Place":
        """The first line that matches, in the class that starts here or else above it."""
        linecache.checkcache(self.file)
        lines = list(enumerate(linecache.getlines(self.file), 1))
        body = takewhile(lambda line: line[1][0].isspace(), lines[self.line :])
        above = (line for line in lines[: self.line] if not line[1][0].isspace())
        found = (number for number, text in [*body, *above] if re.search(pattern, text))
        return Place(self.file, next(found, self.line))

    def __str__(self) -> str:
        return f"{Path(self.file).name}:{self.line}"
