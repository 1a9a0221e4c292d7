"""A student's work, as a check has it. Nothing of theirs ever runs in the checker's process."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from coosca.errors import CooscaError, DesignError
from coosca.sandbox import JobFailed, MachineFault, Sandbox
from coosca.sandbox.yosys import lend_yosys
from coosca.teach import pins, replays
from coosca.teach.checks import Wrong
from coosca.teach.lab import Lab
from coosca.teach.languages import has_verilog
from coosca.teach.netlist import Netlist
from coosca.teach.printout import Printout
from coosca.teach.waves import keep_wave
from coosca.teach.withheld import withheld_classes
from coosca.tools import decode

if TYPE_CHECKING:
    from coosca.teach.programs import Executable

Value = TypeVar("Value")


class Work:
    """`waves` is a folder for the waves of failed checks, or None to write none."""

    def __init__(
        self, lab: Lab, files: Mapping[str, bytes], sandbox: Sandbox, waves: Path | None = None
    ) -> None:
        self.lab, self.files, self.sandbox, self.waves = lab, files, sandbox, waves
        self.check_name = ""
        self.printout = Printout()
        self._outcomes: dict[object, Any] = {}

    def elaborate(self, rig: str) -> "Circuit":
        """The hardware that the function `rig` of the lab's rigs.py returns."""

        def build() -> Circuit:
            answer = self.run_rig("netlist_of", rig)
            answer = answer if isinstance(answer, dict) else {}
            return Circuit(self, Netlist.read(answer.get("netlist")), answer.get("facts"))

        return self.once(("circuit", rig), build)

    def compile(self, *sources: str, unit: str | None = None) -> "Executable":
        """A program for five_stage. A source that students do not hand in comes from the skeleton,
        whatever they did to it. `unit` names a rig that is a `custom_unit`, to add to the core."""
        from coosca.teach.programs import compile_work

        return self.once(("program", sources, unit), partial(compile_work, self, sources, unit))

    def once(self, key: object, compute: Callable[[], Value]) -> Value:
        """Lets checks share a slow step. If it was Wrong, it is so for each of them."""
        if key not in self._outcomes:
            try:
                self._outcomes[key] = compute()
            except Wrong as error:
                self._outcomes[key] = error
        if isinstance(self._outcomes[key], Wrong):
            raise self._outcomes[key]
        outcome: Value = self._outcomes[key]
        return outcome

    def keep_wave(self, text: str, cycle: int) -> str:
        """Saves the text of a VCD file as this check's wave, and tells how to open it."""
        page = self.waves and keep_wave(self.waves, self.check_name, text)
        return f"open {page} in a browser, at cycle {cycle}" if page else f"cycle {cycle}"

    def call(self, job: Callable[[], Any], *, doing: str, **more: Any) -> Any:
        """As `Sandbox.call`."""
        with _failure_is_wrong():
            return self.sandbox.call(job, doing=doing, **more)

    def simulate(self, job: Callable[[], Any], *, doing: str) -> Any:
        """As `call`, for a job that needs the reference or Verilator, and runs no Python of the
        student's."""
        from coosca.sandbox.simulators import call_with_simulators

        with _failure_is_wrong():
            return call_with_simulators(self.sandbox, partial(_our_own, job), doing=doing)

    def run(
        self, command: Sequence[str | Path], files: Mapping[str, bytes], *, doing: str
    ) -> bytes:
        """As `Sandbox.run`."""
        with _failure_is_wrong():
            return self.sandbox.run(command, files, doing=doing)

    def run_rig(self, job: str, rig: str, *, is_whole_core: bool = False) -> Any:
        from coosca.teach import elaborating

        file = self.lab.folder / "rigs.py"
        if not file.is_file() or not re.search(rf"^def {rig}\(", decode(file.read_bytes()), re.M):
            raise CooscaError(f"The lab's checks need a function {rig} in {file}.")
        withheld = withheld_classes(self.lab.withhold, self.lab.withhold_members_of)
        files = {**self.files, "rigs.py": file.read_bytes()}
        function = partial(getattr(elaborating, job), rig, withheld)
        sandbox = self.sandbox.with_room_to_compile() if is_whole_core else self.sandbox
        more: dict[str, Any] = {"files": files, "on_print": self.printout.add}
        more |= lend_yosys() if has_verilog(files) else {}
        with _failure_is_wrong():
            return sandbox.call(function, doing="Elaborating your hardware", **more)


def _our_own(job: Callable[[], Any]) -> Any:
    try:
        return job()
    except (Wrong, DesignError, MemoryError):
        raise
    except Exception as error:
        raise MachineFault(f"{type(error).__name__}: {error}") from None


@contextmanager
def _failure_is_wrong() -> Iterator[None]:
    try:
        yield
    except JobFailed as error:
        raise Wrong(str(error)) from None


@dataclass(frozen=True)
class Circuit:
    work: Work
    netlist: Netlist
    facts: Any = None
    """The rig's attribute `facts`. It passed through the student's process, so check it."""

    def drive(self, driver: pins.Driver, *arguments: Any) -> "Trace":
        """Runs `driver(pins, *arguments)` in the second sandbox. Give it inputs, never answers."""
        job = partial(pins.drive, self.netlist, driver, arguments)
        self.work.printout.note_run(self.netlist, driver, arguments)
        return Trace(self.work.call(job, doing="Simulating your hardware"), self, driver, arguments)


@dataclass(frozen=True)
class Trace:
    seen: Any
    """What the driver returned."""
    circuit: Circuit = field(repr=False)
    driver: pins.Driver
    arguments: Sequence[Any] = field(repr=False)

    def wave(self, cycle: int) -> str:
        """Writes a wave of the cycles up to `cycle`, and tells how to open it."""
        work, run = self.circuit.work, (self.circuit.netlist, self.driver, (*self.arguments,))
        if not work.waves:
            return f"cycle {cycle}; `coosca lab check` writes a wave of each check that you fail"
        work.printout.note_run(*run, fails_at=cycle)
        job = partial(replays.record_wave, *run, cycle)
        return work.keep_wave(work.call(job, doing="Writing a wave"), cycle)
