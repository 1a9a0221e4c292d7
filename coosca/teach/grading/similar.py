"""similar.html: the submissions that are alike, with their matching lines side by side."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from html import escape
from pathlib import Path

from coosca.sandbox import Sandbox
from coosca.teach.grading.feedback import page
from coosca.teach.grading.rows import SIMILAR, Row
from coosca.teach.lab import Lab
from coosca.teach.marking import printable
from coosca.teach.similarity import LEAST_PERCENT, Files, Pair, similar_pairs
from coosca.tools import write_atomically

_CONTEXT, _MOST_LINES, _LONGEST_LINE, _MOST_NAMED = 2, 600, 300, 3
_STYLE = """
body { max-width: 90rem } summary { cursor: pointer; padding: .4rem 0; overflow-wrap: anywhere }
.sides { display: grid; grid-template-columns: 1fr 1fr; gap: 1rem }
.sides > div { min-width: 0; padding: .4rem .9rem; background: var(--card) }
h3 { font-size: .9rem; margin: .6rem 0 0 } pre { white-space: pre; overflow-x: auto }
mark { color: inherit; background: color-mix(in srgb, #f2b100 30%, transparent) }
"""


def flag_similar(
    lab: Lab, output: Path, rows: Sequence[Row], work: Mapping[str, Files]
) -> list[Row]:
    """Writes the page, and gives the rows with a note on each that is in it."""
    by_name = {row.name: row for row in rows}
    # None of the students' code runs, so the limits on time and memory are all that is needed.
    pairs = similar_pairs(lab, work, Sandbox(None)) if len(work) > 1 else []
    pairs = [each for each in pairs if not _same_student(by_name[each.first], by_name[each.second])]
    write_atomically(output / SIMILAR, _page(lab, pairs, by_name, work))
    others = defaultdict(list)
    for pair in pairs:
        for one, other in (pair.first, pair.second), (pair.second, pair.first):
            others[one].append(f"{other} ({pair.percent}%)")

    def noted(row: Row) -> Row:
        named = ", ".join(others[row.name][:_MOST_NAMED])
        return replace(row, notes=[*row.notes, f"It is like {named}: see {SIMILAR}."])

    return [noted(row) if row.folder and row.name in others else row for row in rows]


def _same_student(one: Row, other: Row) -> bool:
    return bool(one.student and one.student == other.student)


def _page(
    lab: Lab, pairs: Sequence[Pair], rows: Mapping[str, Row], work: Mapping[str, Files]
) -> str:
    body = [
        f"<header><h1>Similar submissions</h1><p>{escape(lab.title)}. Of {len(work)} submissions, "
        f"{len(pairs)} {'pair shares' if len(pairs) == 1 else 'pairs share'} {LEAST_PERCENT}% or "
        "more. Names of variables, comments, layout, the skeleton and what much of the class wrote "
        "are left out. Short answers can be alike by chance, so read a pair before you judge it. "
        "No mark was changed.</p></header>"
    ]
    for pair in pairs:
        names = [escape(printable(_who(rows[name]))) for name in (pair.first, pair.second)]
        sides = zip(
            names, (pair.first, pair.second), (pair.first_lines, pair.second_lines), strict=True
        )
        columns = (
            f"<div><h2>{who}</h2>{_side(work[name], lines)}</div>" for who, name, lines in sides
        )
        body.append(
            f"<details{' open' * (pair is pairs[0])}><summary><b>{pair.percent}%</b> "
            f'{" and ".join(names)}</summary><div class="sides">{"".join(columns)}</div></details>'
        )
    return page(f"Similar submissions: {lab.title}", "\n".join(body), _STYLE)


def _who(row: Row) -> str:
    return f"{row.student.name} ({row.name})" if row.student and row.student.name else row.name


def _side(files: Files, shared: Mapping[str, Sequence[int]]) -> str:
    return "".join(
        f"<h3>{escape(name)}</h3><pre>{''.join(_excerpt(files[name], set(numbers)))}</pre>"
        for name, numbers in sorted(shared.items())
    )


def _excerpt(text: str, shared: set[int]) -> Iterator[str]:
    lines = text.removesuffix("\n").split("\n")
    near = {n + step for n in shared for step in range(-_CONTEXT, _CONTEXT + 1)}
    shown = sorted(n for n in near if 1 <= n <= len(lines))
    for number in shown[:_MOST_LINES]:
        line = escape(printable(lines[number - 1][:_LONGEST_LINE]))
        gap = "     ...\n" * (number > 1 and number - 1 not in near)
        yield f"{gap}{number:4} {f'<mark>{line}</mark>' if number in shared else line}\n"
    if len(shown) > _MOST_LINES:
        yield f"     ... and {len(shown) - _MOST_LINES} lines more\n"
