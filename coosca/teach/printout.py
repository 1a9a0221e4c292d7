"""What a student's code prints during a check: Python's `print`, and the hardware's `Print`."""

from functools import partial

from coosca.sandbox import JobFailed, Sandbox
from coosca.teach.netlist import Netlist
from coosca.teach.pins import Driver
from coosca.teach.replays import record_prints

MOST_LINES, _LONGEST_LINE = 20, 200
_MORE = "..."


class Printout:
    def __init__(self) -> None:
        self._shown: set[str] = set()
        self._texts: list[str] = []
        self._run: tuple[Netlist, Driver, tuple] | None = None
        self._fails_at: int | None = None

    def add(self, text: str) -> None:
        """Each rig runs the student's files again, so the same text is shown only once."""
        if text.strip() and text not in self._shown:
            self._shown.add(text)
            self._texts.append(text)

    def note_run(
        self, netlist: Netlist, driver: Driver, arguments: tuple, fails_at: int | None = None
    ) -> None:
        """Of a check's runs, the one that failed is shown, or else the last."""
        self._run, self._fails_at = (netlist, driver, arguments), fails_at

    def take(self, sandbox: Sandbox) -> list[str]:
        """The lines to show under the check that has just ended."""
        lines = _block("Your Python printed:", _shortened("".join(self._texts).splitlines()))
        if self._run and self._run[0].prints:
            job = partial(record_prints, *self._run, MOST_LINES, self._fails_at)
            try:
                printed = sandbox.call(job, doing="Printing")
            except JobFailed as error:
                printed = str(error).splitlines()
            printed = _shortened(printed, keep_last=self._fails_at is not None)
            lines += _block("Your hardware printed:", printed)
        self._texts, self._run = [], None
        return lines


def _shortened(lines: list[str], *, keep_last: bool = False) -> list[str]:
    if len(lines) <= MOST_LINES:
        return lines
    return [_MORE, *lines[-MOST_LINES:]] if keep_last else [*lines[:MOST_LINES], _MORE]


def _block(heading: str, lines: list[str]) -> list[str]:
    cut = (line if len(line) <= _LONGEST_LINE else line[:_LONGEST_LINE] + _MORE for line in lines)
    return [heading, *(f"  {line}" for line in cut)] if lines else []
