"""Decides when a run is worth a tuned model, and moves the run into it."""

import math
import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryFile
from typing import Literal

from coosca.simulate.machine import Machine, new_model
from coosca.simulate.model import Model
from coosca.simulate.verilate import RunLength
from coosca.software import Program
from coosca.tools import ToolError, digest, say, scratch_folder, working

Tuning = Literal["background", "afterwards", "off"]

FIRST_BUILD_SECONDS = 4.0
_LOOK_EVERY_SECONDS = 4.0
_TOO_MANY_MISSES = 0.15  # of the cycles, which fit no shortcut
_PAUSE_AFTER_A_BUILD = 0.1  # of the run so far, so that one that never fits gets few builds


class Tuner:
    """While a run keeps turning to new work, its models are built quickly. Once one fits, the
    compiler gets all the time it wants. The last is remembered for the next run of the same design
    and program."""

    def __init__(
        self, machine: Machine, model: Model | None, program: Program | None, when: Tuning
    ) -> None:
        self._machine, self._model, self._program, self._when = machine, model, program, when
        self._circuit = model.circuit if model and when != "off" else None
        self._seconds, self._next_look = 0.0, FIRST_BUILD_SECONDS
        self._started = False
        self._build: subprocess.Popen[bytes] | None = None
        self._building_for: RunLength = "usual"
        self._has_best_model = False

    def spent(self, seconds: float) -> None:
        """Call it between slices of the run."""
        if not self._circuit or not self._machine.model:
            return
        self._seconds += seconds
        if not self._started:
            self._started = True
            self._machine.call.start_sampling()
            if self._when == "background":
                self._take_tuned_model()
        elif self._build and self._build.poll() is not None:
            self._end_build()
        elif self._when == "background" and self._seconds >= self._next_look:
            self._next_look = self._seconds + _LOOK_EVERY_SECONDS
            self._look()

    def finish(self) -> None:
        """For a run that has ended well."""
        if self._when == "afterwards" and self._started and (build := self._start_build("long")):
            with working("Tuning the model"):
                if build.wait():
                    raise ToolError(f"Could not tune the model.\n{self._complaint()}")

    def close(self) -> None:
        if self._build:
            if self._build.poll() is None:
                os.killpg(self._build.pid, signal.SIGTERM)
            self._build.wait()
            self._log.close()
            self._build = None

    @property
    def _note(self) -> Path:
        assert self._model
        code = [segment.data for segment in self._program.segments] if self._program else []
        return scratch_folder("tuned") / digest(str(self._model.library), code)

    def _look(self) -> None:
        fits = self._machine.call.take_share_of_misses() <= _TOO_MANY_MISSES
        if not fits and self._building_for == "long":
            self.close()  # That model would not fit either.
        if not self._build and not (fits and self._has_best_model):
            self._start_build("long" if fits else "usual")

    def _start_build(self, runs: RunLength) -> subprocess.Popen[bytes] | None:
        if not (samples := take_samples(self._machine)):
            return None
        command = [sys.executable, "-P", "-m", "coosca.simulate.tuning.build"]
        self._log, self._building_for = TemporaryFile(), runs  # noqa: SIM115
        with TemporaryFile() as given:
            pickle.dump(samples, given)
            given.seek(0)
            self._build = subprocess.Popen(
                [*command, str(self._circuit), self._note, runs],
                stdin=given,
                stdout=self._log,
                stderr=self._log,
                process_group=0,
            )
        return self._build

    def _end_build(self) -> None:
        assert self._build
        if self._build.returncode:
            say(f"coosca: the run goes on untuned, and so more slowly. {self._complaint()}")
            self._next_look = math.inf
        else:
            self._take_tuned_model()
            pause = max(_LOOK_EVERY_SECONDS, _PAUSE_AFTER_A_BUILD * self._seconds)
            self._next_look = self._seconds + pause
        self.close()

    def _complaint(self) -> str:
        self._log.seek(0)
        return "".join(self._log.read().decode(errors="replace").splitlines()[-1:])

    def _take_tuned_model(self) -> None:
        try:
            runs, library = self._note.read_text(encoding="utf-8").split(" ", 1)
            model = new_model(Path(library))
        except OSError:  # There is none yet, or it has left the cache.
            return
        self._machine.call.change_model(model)
        self._has_best_model = runs == "long"


def take_samples(machine: Machine) -> dict[str, list[bytes]]:
    """What each part of the model's state held in each sampled cycle. Empty if none was."""
    layout = [line.split() for line in machine.call.sample_layout().copy().decode().splitlines()]
    data, stride = machine.call.samples().copy(), sum(int(size) for _, size in layout)
    samples, place = {}, 0
    for name, size in layout if data else ():
        samples[name] = [data[at : at + int(size)] for at in range(place, len(data), stride)]
        place += int(size)
    return samples
