"""What a student gets back: a page, and the same for Gradescope."""

import json
from collections.abc import Iterable, Iterator
from html import escape

from coosca.teach.lab import Lab
from coosca.teach.marking import Mark, Marks, printable

_STYLE = """
:root { color-scheme: light dark; --page: #fff; --card: #f4f5f7; --text: #1c2026;
  --good: #116329; --part: #7d4e00; --bad: #b3141f }
@media (prefers-color-scheme: dark) { :root { --page: #14171c; --card: #22262d; --text: #e8ebef;
  --good: #6fdd8b; --part: #f2c14e; --bad: #ff9d96 } }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 52rem; margin: 2rem auto; padding: 0 1rem;
  background: var(--page); color: var(--text) }
h1 { margin: 0; overflow-wrap: anywhere } header p { margin: .2rem 0 } .total { font-size: 1.6rem }
section { border-left: .3rem solid var(--tone); margin: .8rem 0; padding: .4rem .9rem;
  background: var(--card) }
h2 { font-size: 1rem; margin: 0; display: flex; justify-content: space-between; gap: 1rem }
h2 span { color: var(--tone); white-space: nowrap }
pre { font-size: .85rem; margin: .4rem 0 0; white-space: pre-wrap; overflow-wrap: anywhere }
.passed { --tone: var(--good) } .partly { --tone: var(--part) } .failed { --tone: var(--bad) }
"""


class Repeats:
    """One fault often fails several checks. This tells it once, and then says where it was told."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def message(self, mark: Mark) -> str:
        first = self._first.setdefault(mark.message, mark.name)
        is_long = "\n" in mark.message
        text = f'The same as under "{first}".' if is_long and first != mark.name else mark.message
        return _with_remarks(text, mark)


def messages(tests: Iterable[Mark]) -> list[str]:
    """Each check's text, without repeats."""
    return list(map(Repeats().message, tests))


def feedback_page(lab: Lab, who: str, marks: Marks, *, graded: bool = True) -> str:
    who = printable(who)
    total = f"<b>{marks.score:g}</b> of {marks.max_score:g} points" if graded else "Not graded"
    header = f'<h1>{escape(lab.title)}</h1><p>{escape(who)}</p><p class="total">{total}</p>'
    return page(f"{lab.title}: {who}", f"<header>{header}</header>\n{''.join(_sections(marks))}")


def page(title: str, body: str, style: str = "") -> str:
    """A whole HTML page, which loads nothing."""
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title><style>{_STYLE}{style}</style>
{body}</html>
"""


def gradescope_results(marks: Marks) -> str:
    tests = [
        {
            **{key: getattr(mark, key) for key in ("name", "score", "max_score", "status")},
            "output": _with_remarks(mark.message, mark),
            "output_format": "text",
            "visibility": "after_published" if mark.hidden else "visible",
        }
        for mark in marks.tests
    ]
    output = "\n".join(filter(None, [marks.problem, *marks.notes]))
    results = {"score": marks.score, "output": output, "output_format": "text"}
    extra = {"tests": tests, "extra_data": {"flags": list(marks.flags)}}
    return json.dumps(results | extra, indent=2) + "\n"


def _with_remarks(message: str, mark: Mark) -> str:
    return "\n".join(filter(None, [message, mark.remarks]))


def _sections(marks: Marks) -> Iterator[str]:
    if marks.notes:
        yield _section("partly", "About your files", "\n".join(marks.notes))
    if marks.problem:
        yield _section("failed", "No check ran", marks.problem)
        return
    for mark, message in zip(marks.tests, messages(marks.tests), strict=True):
        tone = "partly" if 0 < mark.score < mark.max_score else mark.status
        heading = f"{escape(mark.name)} <span>{mark.score:g} / {mark.max_score:g}</span>"
        yield _section(tone, heading, message)


def _section(tone: str, heading: str, message: str) -> str:
    text = f"<pre>{escape(message)}</pre>" if message else ""
    return f'<section class="{tone}"><h2>{heading}</h2>{text}</section>\n'
