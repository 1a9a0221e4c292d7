"""Tables, as aligned text and as CSV."""

import csv
import io
import re
from collections.abc import Sequence

Cell = str | int | float | None
Rows = Sequence[Sequence[Cell]]
_FORMULA = re.compile(r"(?!-\d+(\.\d+)?$)\s*[=+\-@]|[\t\r]")


def as_text(headings: Sequence[str], rows: Rows) -> str:
    """Columns of numbers are aligned on the right."""
    columns = []
    for heading, *cells in zip(headings, *rows, strict=True):
        texts = [heading, *map(_shown, cells)]
        align = str.rjust if any(isinstance(cell, int | float) for cell in cells) else str.ljust
        columns.append([align(text, max(map(len, texts))) for text in texts])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def as_csv(headings: Sequence[str], rows: Rows) -> str:
    text = io.StringIO()
    csv.writer(text).writerows([map(_inert, row) for row in [headings, *rows]])
    return text.getvalue()


def _shown(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:,.3f}" if cell < 10 else f"{cell:,.1f}"
    return f"{cell:,}" if isinstance(cell, int) else cell or ""


def _inert(cell: Cell) -> Cell:
    """A spreadsheet would run text that looks like a formula."""
    if isinstance(cell, float):
        return round(cell, 4)
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
