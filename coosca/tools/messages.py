"""coosca's own words. They go to standard error, as a simulated program owns standard output."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_display: "Progress | None" = None
_bars_allowed = True


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def hide_progress() -> None:
    """For worker processes, whose bars would draw over those of their parent."""
    global _bars_allowed
    _bars_allowed = False


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[..., None]]:
    """Shows a bar, or one plain line off a terminal. Gives `advance(steps=1)`."""
    if not (_bars_allowed and sys.stderr.isatty()):
        if _bars_allowed:
            say(f"{description}...")
        yield lambda steps=1: None
        return
    with _shared_display() as display:
        task = display.add_task(description, total=total)
        try:
            yield lambda steps=1: display.advance(task, steps)
        finally:
            display.remove_task(task)


@contextmanager
def working(description: str) -> Iterator[None]:
    """Shows that work of unknown length is under way."""
    with progress(description):
        yield


@contextmanager
def _shared_display() -> Iterator["Progress"]:
    global _display
    if _display:
        yield _display
        return
    # Imported late: a run that builds nothing should not wait for it.
    from rich import progress as bars
    from rich.console import Console

    _display = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    try:
        with _display:
            yield _display
    finally:
        _display = None
