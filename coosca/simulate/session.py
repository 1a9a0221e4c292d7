"""One program on one machine, run a slice at a time so that Python can look in between."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from coosca.errors import CooscaError
from coosca.simulate.console import Console
from coosca.simulate.endings import Endings
from coosca.simulate.host import HostServices
from coosca.simulate.host.request import ProgramExit, ProgramStuck
from coosca.simulate.machine import PC, Machine
from coosca.simulate.native import NEVER, Stop, Watchpoint
from coosca.simulate.profile import start_profile
from coosca.simulate.result import Result
from coosca.simulate.skipping.goal import Goal
from coosca.simulate.skipping.hand_over import hand_over
from coosca.software import Program
from coosca.tools import say

# A few hundredths of a second each. They are fixed, so that a run can be repeated exactly.
_HARDWARE_SLICE, _REFERENCE_SLICE, _OBSERVED_SLICE = 20_000, 500_000, 8192
_WATCHED_SLICE = 2000
_SLICES_BETWEEN_LOOKS = 4
_OTHER_HALF_CYCLES = 200
_INPUT_AHEAD = 4096
_NAP_SECONDS = 0.02
_PANIC = b"Kernel panic - not syncing"


class WaveError(CooscaError):
    def __init__(self, number: int) -> None:
        super().__init__(
            f"Cannot write the wave: {os.strerror(number)}. Make room, or keep fewer cycles with "
            "--wave-window."
        )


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
        arguments: Sequence[str] = (),
        files: Path | None = None,
    ) -> None:
        self.machine, self.console = machine, console
        self._max_cycles, self._profile = NEVER if max_cycles is None else max_cycles, profile
        self.ending: Result | None = None
        self.host = HostServices(machine, program, console, arguments, files)
        self.is_debugged = False
        """A debugger deals with each EBREAK, and may move a program that is stuck."""
        self.on_slice: Callable[[float], object] = lambda seconds: None
        """Is told how long each slice took."""
        self.watchpoints: list[Watchpoint] = []
        self.watchpoint_hit: Watchpoint | None = None
        self._program, self._on_retirements = program, on_retirements
        self._seconds, self._slices, self._seems_endless = 0.0, 0, False
        self.skipped_instructions = 0
        self._notes: list[str] = []
        self._begin()

    def _begin(self) -> None:
        """The part of a run that is skipped is neither limited nor observed."""
        machine, counts = self.machine, not self.machine.is_skipping
        profile = self._profile and counts
        self.deadline = self._max_cycles if counts else NEVER
        self._endings = Endings(machine, self._program, self.console, self.host, profile=profile)
        self._slice = _HARDWARE_SLICE if machine.model else _REFERENCE_SLICE
        if self._on_retirements and counts:
            machine.call.keep_retirements(True)
            self._slice = _OBSERVED_SLICE
        if profile:
            start_profile(machine)

    def load(
        self,
        images: Mapping[int, bytes] | None = None,
        start: int | None = None,
        registers: Mapping[int, int] | None = None,
        *,
        raw_terminal: bool = False,
    ) -> None:
        """Fills RAM, and halts the core to set its registers if the boot ROM will not do."""
        machine, program, platform = self.machine, self._program, self.machine.soc.platform
        for segment in program.segments if program else ():
            machine.load(segment.address, segment.data)
        self.host.introduce(raw_terminal=raw_terminal)
        for address, image in (images or {}).items():
            machine.load(address, image)
        registers = dict(registers or {})
        if start is None and program and program.entry != platform.entry:
            start = program.entry
            if (offset := platform.boot_rom.find(platform.device_tree)) >= 0:
                registers.setdefault(11, platform.rom_base + offset)
        for number, value in (registers | ({} if start is None else {PC: start})).items():
            if not machine.write_register(number, value):
                raise CooscaError(
                    "The core does not answer on its host port, so it cannot be set up."
                )

    def skip(self, goal: Goal) -> None:
        """Runs the reference as far as `goal`, and moves its state into the hardware."""
        goal.give_to(self.machine)
        while not self.ending and self.advance() is not Stop.ARRIVED:
            pass
        if ending := self.ending:
            self.console.end_line()
            how = "stopped" if ending.exit_code is None else f"exited with {ending.exit_code}"
            cause = ending.fault.report if ending.fault else ending.message
            raise CooscaError(
                f"The program {how} after {ending.instructions:,} instructions, before it "
                f"{goal.description}, so nothing ran on the hardware."
                + (f"\n{cause}" if cause else " Skip less, or use --sim reference.")
            )
        began = time.perf_counter()
        self.skipped_instructions, self._notes = hand_over(self.machine)
        self._seconds += time.perf_counter() - began
        self._slices, self._seems_endless = 0, False
        if self.host.catches_ebreak:
            self.machine.call.catch_ebreak(True)
        self._begin()
        if self.console.echoes:
            self.console.end_line()
            count = self.skipped_instructions
            say(f"coosca: the reference ran {count:,} instructions. The hardware goes on.")

    def advance(self, *, one_instruction: bool = False, until: int = NEVER) -> Stop:
        """Runs for a while, but not beyond cycle `until`. Sets `ending` when the run is over."""
        machine, began = self.machine, time.perf_counter()
        before = machine.status
        if before.pending_input < _INPUT_AHEAD:
            self._feed(0)
        stop = self._simulate(one_instruction, min(self.deadline, until))
        self.console.write(machine.call.take_output().copy())
        if self._on_retirements and (batch := machine.call.take_retirements().copy()):
            self._on_retirements(batch)
        if machine.model and (error := machine.call.wave_error()):
            raise WaveError(error)
        self.serving(lambda: self._serve(stop))
        self.ending = self.ending or self._ending_after(stop)
        self._seconds += (seconds := time.perf_counter() - began)
        if not self.ending:
            self.on_slice(seconds)
            self._rest(stop, machine.status.skipped_cycles - before.skipped_cycles)
        return stop

    def serving(self, serve: Callable[[], bool | None]) -> bool:
        """Calls one of the host's services. True if that did something, such as end the run."""
        try:
            return bool(serve())
        except ProgramExit as ended:
            self.ending = self._endings.exited(ended.code)
        except ProgramStuck as stuck:
            self.stop(str(stuck))
        return True

    def stop(self, reason: str) -> None:
        """Ends the run from outside."""
        self.ending = self._endings.stopped(reason)

    def result(self) -> Result:
        assert self.ending
        return replace(
            self.ending,
            seconds=self._seconds,
            output=bytes(self.console.captured),
            skipped_instructions=self.skipped_instructions,
            notes=(*self._notes, *self.ending.notes),
        )

    def _simulate(self, one_instruction: bool, deadline: int) -> Stop:
        machine, self.watchpoint_hit = self.machine, None
        if self.watchpoints:
            work = 1 if one_instruction else _WATCHED_SLICE
            stop, self.watchpoint_hit = machine.run_watched(self.watchpoints, work, deadline)
            return stop
        if one_instruction:
            return machine.step()
        stop = machine.run(self._slice, deadline)
        # RV32 stores the two halves of tohost one after the other.
        if stop is Stop.TOHOST and machine.hart.xlen == 32:
            later = machine.run(_OTHER_HALF_CYCLES)
            stop = later if later >= Stop.ARRIVED else stop
        return stop

    def _serve(self, stop: Stop) -> None:
        if stop is Stop.TOHOST:
            self.host.serve_tohost()
        elif stop is Stop.BREAKPOINT and not self.is_debugged and not self.host.serve_ebreak():
            # It is an ordinary EBREAK, and takes its trap.
            self.machine.call.catch_ebreak(False)
            self.advance(one_instruction=True)
            self.machine.call.catch_ebreak(True)
        if stop < Stop.EXIT:
            self.host.serve_input()

    def _ending_after(self, stop: Stop) -> Result | None:
        endings, status = self._endings, self.machine.status
        if stop is Stop.EXIT:
            return endings.exited(status.exit_code)
        if stop is Stop.MISMATCH:
            return endings.mismatched()
        if stop is Stop.ASSERTION:
            return endings.failed_an_assertion()
        if stop is Stop.STUCK or (stop is Stop.LIMIT and self._can_never_end()):
            return endings.stuck()
        return endings.out_of_cycles() if status.cycles >= self.deadline else None

    def _can_never_end(self) -> bool:
        """With a limit, the user may be watching the devices, so the run goes on to it."""
        self._slices += 1
        if self._slices % _SLICES_BETWEEN_LOOKS or self.deadline != NEVER or self.is_debugged:
            return False
        # It must seem so twice, since the finisher and the UART take cycles to act on a store.
        before, self._seems_endless = self._seems_endless, self._endings.seems_endless()
        return before and self._seems_endless

    def _rest(self, stop: Stop, skipped: int) -> None:
        """Spares the host's processor while the program waits for a key."""
        status = self.machine.status
        may_wake = status.listening and self.console.live
        if stop is Stop.IDLE and _PANIC in self.console.recent:
            # Its UART still listens, but no key will help.
            self.stop("The core is stuck: Linux has panicked.")
        elif stop is Stop.IDLE:
            if not self._feed(_NAP_SECONDS if may_wake else 0) and not may_wake:
                self.ending = self._endings.asleep()
        elif may_wake and skipped > self._slice and not status.pending_input:
            self._feed(_NAP_SECONDS)

    def _feed(self, wait_seconds: float) -> bool:
        if self.machine.status.pending_input >= _INPUT_AHEAD:
            return False
        data = self.console.read(wait_seconds)
        self.machine.call.send_input(data, len(data))
        return bool(data)
