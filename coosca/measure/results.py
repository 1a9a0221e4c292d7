"""A sweep's points as a table and as files."""

from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

from coosca.errors import CooscaError
from coosca.measure import journal
from coosca.measure.networks import NETWORKS
from coosca.measure.point import Point
from coosca.measure.table import Cell, as_csv, as_text
from coosca.tools import Kind, check_output, write_atomically

# A table to which a user has added a column no longer ends as ours does.
_TABLE = Kind("a table as a sweep wrote it", rb"[^\n]*,Pareto,error\r?\n")
_PLOT = Kind("a plot from a sweep", rb"(\x89PNG|<\?xml).*Matplotlib")
FILES = {"results.csv": _TABLE, "pareto.png": _PLOT, "pareto.svg": _PLOT}


def check_folder(folder: Path) -> None:
    """A sweep replaces its own earlier results, and nothing else."""
    if folder.exists() and not folder.is_dir():
        raise CooscaError(f"{folder} is a file. Name a folder with -o.")
    for name, kind in FILES.items():
        if (folder / name).exists() and not (folder / journal.NAME).exists():
            raise CooscaError(
                f"{folder / name} is not from a sweep. Choose another folder with -o."
            )
        check_output(folder / name, kind)


def sweep_table(points: Sequence[Point]) -> str:
    """The points as the table that `coosca sweep` prints, with a star on the Pareto front."""
    headings, rows = _cells(points)
    marks = ["failed" if point.errors else "*" * point.pareto for point in points]
    return as_text([*headings, "Pareto"], [[*r, mark] for r, mark in zip(rows, marks, strict=True)])


def write_results(points: Sequence[Point], folder: Path, title: str) -> list[Path]:
    """Writes the CSV and the plot, and gives their paths."""
    from coosca.measure.plot import draw  # slow to import

    table, *pictures = (folder / name for name in FILES)
    for name, kind in FILES.items():
        check_output(folder / name, kind)
    headings, rows = _cells(points)
    for row, point in zip(rows, points, strict=True):
        row += ["yes" if point.pareto else "no", "\n".join(point.errors)]
    write_atomically(table, as_csv([*headings, "Pareto", "error"], rows))
    if whole := [point for point in points if not point.errors]:
        draw(whole, title, pictures)
        return [table, *pictures]
    for stale in pictures:
        stale.unlink(missing_ok=True)
    return [table]


def _cells(points: Sequence[Point]) -> tuple[list[str], list[list[Cell]]]:
    """Each point's figures by heading, less the columns that no point has."""
    headings: dict[str, None] = {}
    records: list[dict[str, Cell]] = []
    for point in points:
        record: dict[str, Cell] = {name: str(value) for name, value in point.settings.items()}
        for name, score in point.scores.items():
            record |= {f"{name} cycles": score.cycles, f"{name} IPC": score.ipc}
            if score.unit:
                taken = score.unit in record or name in NETWORKS
                record[f"{name} {score.unit}" if taken else score.unit] = score.per_mhz
        if point.cost:
            record |= zip(point.cost.HEADINGS, astuple(point.cost), strict=True)
        records.append({heading: cell for heading, cell in record.items() if cell is not None})
    for record in sorted(records, key=len, reverse=True):
        headings |= dict.fromkeys(record)
    return list(headings), [[record.get(heading) for heading in headings] for record in records]
