"""One program on one machine, run a slice at a time so that Python can look in between."""

import time
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from coosca.simulate.console import Console
from coosca.simulate.machine import Machine
from coosca.simulate.native import NEVER, Stop
from coosca.simulate.profile import finish_profile, start_profile
from coosca.simulate.report import LONG_STALL, Reporter
from coosca.simulate.result import Outcome, Result
from coosca.simulate.tohost import ToHost
from coosca.software import Program

# A few hundredths of a second each. They are fixed, so that a run can be repeated exactly.
_HARDWARE_SLICE, _REFERENCE_SLICE, _OBSERVED_SLICE = 20_000, 500_000, 8192
_OTHER_HALF_CYCLES = 200
_INPUT_AHEAD = 4096
_WAVE_CYCLES = 200
_NAP_SECONDS = 0.02
_PANIC = b"Kernel panic - not syncing"


class Session:
    def __init__(
        self,
        machine: Machine,
        program: Program | None,
        console: Console,
        *,
        max_cycles: int | None = None,
        profile: bool = False,
        on_retirements: Callable[[bytes], object] | None = None,
    ) -> None:
        self.machine, self.console = machine, console
        self.deadline = NEVER if max_cycles is None else max_cycles
        self.ending: Result | None = None
        self._report = Reporter(machine, program)
        self._program, self._profiling, self._on_retirements = program, profile, on_retirements
        self._seconds = 0.0
        self._slice = _HARDWARE_SLICE if machine.model else _REFERENCE_SLICE
        if on_retirements:
            machine.call.keep_retirements(True)
            self._slice = _OBSERVED_SLICE
        if profile:
            start_profile(machine)
        symbols = program.symbols if program else {}
        self._tohost = ToHost(machine, symbols, self._print) if "tohost" in symbols else None

    def advance(self, *, one_instruction: bool = False, until: int = NEVER) -> Stop:
        """Runs for a while, but not beyond cycle `until`. Sets `ending` when the run is over."""
        machine, began = self.machine, time.perf_counter()
        before = machine.status
        if before.pending_input < _INPUT_AHEAD:
            self._feed(0)
        deadline = min(self.deadline, until)
        stop = machine.step() if one_instruction else machine.run(self._slice, deadline)
        # RV32 stores the two halves of tohost one after the other.
        if stop is Stop.TOHOST and machine.hart.xlen == 32 and not one_instruction:
            later = machine.run(_OTHER_HALF_CYCLES)
            stop = later if later >= Stop.EXIT else stop
        self._print(b"")
        if self._on_retirements and (batch := machine.call.take_retirements().copy()):
            self._on_retirements(batch)
        self._react(stop)
        self._seconds += time.perf_counter() - began
        if not self.ending:
            self._rest(stop, machine.status.skipped_cycles - before.skipped_cycles)
        return stop

    def end(
        self, outcome: Outcome, *, exit_code: int | None = None, report: Callable[[], str] = str
    ) -> None:
        status = self.machine.status
        counters = Counter[str]()
        if model := self.machine.model:
            totals = self.machine.call.event_counts().words()
            for event, total in zip(model.events, totals, strict=True):
                counters[f"{event.brick}.{event.name.replace(' ', '_')}"] += total
        last_cycles = None
        if model and (outcome == "mismatch" or status.stalled_cycles > LONG_STALL):
            began = status.cycles - (0 if outcome == "mismatch" else status.stalled_cycles)
            last_cycles = max(began - _WAVE_CYCLES, 0), min(began + _WAVE_CYCLES, status.cycles)
        self.ending = Result(
            *(outcome, exit_code, status.cycles, status.instructions, status.traps),
            skipped_cycles=status.skipped_cycles,
            counters=dict(counters),
            last_cycles=last_cycles,
            profile=finish_profile(self.machine, self._program) if self._profiling else None,
            line_is_open=self.console.line_is_open,
            message=report(),  # last, as it may take cycles to halt the core
        )

    def result(self) -> Result:
        assert self.ending
        return replace(self.ending, seconds=self._seconds, output=bytes(self.console.captured))

    def _react(self, stop: Stop) -> None:
        if stop is Stop.TOHOST and self._tohost and (code := self._tohost.serve()) is not None:
            self.end("exit", exit_code=code)
        elif stop is Stop.EXIT:
            self.end("exit", exit_code=self.machine.status.exit_code)
        elif stop is Stop.MISMATCH:
            self.end("mismatch", report=self._report.mismatch)
        elif stop is Stop.ASSERTION:
            self.end("mismatch", report=self._report.assertion)
        elif stop is Stop.STUCK:
            self.end("timeout", report=self._report.stuck)
        elif self.machine.status.cycles >= self.deadline:
            self.end("timeout", report=self._report.out_of_cycles)

    def _rest(self, stop: Stop, skipped: int) -> None:
        """Spares the host's processor while the program waits for a key."""
        status = self.machine.status
        may_wake = status.listening and self.console.live
        if stop is Stop.IDLE and _PANIC in self.console.recent:
            # Its UART still listens, but no key will help.
            self.end("timeout", report=lambda: "The core is stuck: Linux has panicked.")
        elif stop is Stop.IDLE:
            if not self._feed(_NAP_SECONDS if may_wake else 0) and not may_wake:
                self.end("timeout", report=self._report.asleep)
        elif may_wake and skipped > self._slice and not status.pending_input:
            self._feed(_NAP_SECONDS)

    def _feed(self, wait_seconds: float) -> bool:
        if self.machine.status.pending_input >= _INPUT_AHEAD:
            return False
        data = self.console.read(wait_seconds)
        self.machine.call.send_input(data, len(data))
        return bool(data)

    def _print(self, data: bytes) -> None:
        self.console.write(self.machine.call.take_output().copy() + data)
