"""The ways in which a run ends, and the result that each gives."""

from collections import Counter
from dataclasses import replace

from coosca.simulate.console import Console
from coosca.simulate.diagnosis import Diagnosis
from coosca.simulate.foreign_report import ForeignReporter
from coosca.simulate.host import HostServices
from coosca.simulate.machine import Machine
from coosca.simulate.native import Difference
from coosca.simulate.profile import finish_profile
from coosca.simulate.report import LONG_STALL, Reporter
from coosca.simulate.result import Fault, Outcome, Result
from coosca.software import Program

_WAVE_CYCLES = 200


class Endings:
    """Each method reads the counts first, since it may take cycles to halt the core and look."""

    def __init__(
        self,
        machine: Machine,
        program: Program | None,
        console: Console,
        host: HostServices,
        *,
        profile: bool,
    ) -> None:
        self._machine, self._program, self._console, self._host = machine, program, console, host
        self._profiling = profile
        reporter = ForeignReporter if machine.hart.choices else Reporter
        self._report, self._diagnosis = reporter(machine, program), Diagnosis(machine, program)

    def seems_endless(self) -> bool:
        """Whether the program is in a loop that it cannot leave. This does not disturb the run."""
        if self._host.waits_for_input or self._is_stalled():
            return False
        return self._diagnosis.is_stuck(input_may_come=self._console.live)

    def exited(self, code: int) -> Result:
        result = replace(self._counted("exit"), exit_code=code)
        if fault := self._diagnosis.unhandled_trap(code):
            return replace(result, fault=fault, notes=(*result.notes, fault.report))
        return result

    def mismatched(self) -> Result:
        result, report = self._counted("mismatch"), self._report.mismatch()
        call = self._machine.call
        actual, found = call.actual(), call.differences().items(Difference)
        differences = tuple((each.what.decode(), each.expected, each.actual) for each in found)
        cycle = result.cycles - 1
        fault = Fault("mismatch", actual.pc, cycle, report, actual.instruction, differences)
        return replace(result, message=report, fault=fault)

    def failed_an_assertion(self) -> Result:
        return replace(self._counted("mismatch"), message=self._report.assertion())

    def out_of_cycles(self) -> Result:
        result, limit = self._counted("timeout"), self._report.out_of_cycles()
        if self._is_stalled():
            return replace(result, message=f"{limit}\n{self._report.stuck()}")
        return _with_cause(result, limit, self._diagnosis.why_it_never_ends())

    def stuck(self) -> Result:
        result = self._counted("timeout")
        fault = None if self._is_stalled() else self._diagnosis.why_it_never_ends()
        return replace(result, message=fault.report if fault else self._report.stuck(), fault=fault)

    def asleep(self) -> Result:
        result = self._counted("timeout")
        return _with_cause(result, self._report.asleep(), self._diagnosis.unfinished_handler())

    def stopped(self, reason: str) -> Result:
        return replace(self._counted("timeout"), message=reason)

    def _is_stalled(self) -> bool:
        """The hardware retires nothing, not even a trap."""
        machine = self._machine
        return machine.status.stalled_cycles > LONG_STALL and not machine.call.trap_log().repeats

    def _counted(self, outcome: Outcome) -> Result:
        machine, status = self._machine, self._machine.status
        counters, last_cycles, notes = Counter[str](), None, self._host.notes()
        if model := machine.model:
            for event, total in zip(model.events, machine.call.event_counts().words(), strict=True):
                counters[f"{event.brick}.{event.name.replace(' ', '_')}"] += total
        if model and (outcome == "mismatch" or self._is_stalled()):
            began = status.cycles - (0 if outcome == "mismatch" else status.stalled_cycles)
            last_cycles = max(began - _WAVE_CYCLES, 0), min(began + _WAVE_CYCLES, status.cycles)
        if outcome != "mismatch" and (rewritten := self._diagnosis.rewritten_code()):
            notes.append(rewritten)
        return Result(
            *(outcome, None, status.cycles, status.instructions, status.traps),
            skipped_cycles=status.skipped_cycles,
            counters=dict(counters),
            last_cycles=last_cycles,
            profile=finish_profile(machine, self._program) if self._profiling else None,
            line_is_open=self._console.line_is_open,
            notes=tuple(notes),
        )


def _with_cause(result: Result, message: str, fault: Fault | None) -> Result:
    return replace(result, message=f"{message}\n{fault.report}" if fault else message, fault=fault)
