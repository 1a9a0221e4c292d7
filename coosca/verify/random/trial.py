"""One random program on one design: running it, and shrinking it if it fails."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from coosca.simulate import Result, Retirement, run
from coosca.software import assemble
from coosca.system import Clint, Finisher, Plic, Ram, SoC, Uart
from coosca.verify.random.coverage import Coverage
from coosca.verify.random.program import RandomProgram
from coosca.verify.random.shrink import shrink
from coosca.verify.random.spike import compare_with_spike

_CYCLES_PER_LINE = 3000
"""Far more than a line takes, with its turns of the loop, its traps and a slow RAM."""
_STEPS_PER_LINE = 400
"""The same for the reference."""


@dataclass(frozen=True)
class Verdict:
    coverage: Coverage
    failure: str = ""
    """What went wrong, if anything did."""
    outcome: str = "exit"


@dataclass(frozen=True)
class Trial:
    soc: SoC
    simulator: str = "verilator"
    against_spike: bool = False
    bus_delay_seed: int | None = None

    def judge(self, program: RandomProgram) -> Verdict:
        text, platform = program.text(), self.soc.platform
        elf, batches = assemble(text, platform), list[bytes]()
        latency = self.soc.ram.latency
        result = run(
            self._plain_soc if self.simulator == "reference" else self.soc,
            elf,
            simulator=self.simulator,  # type: ignore[arg-type]
            max_cycles=text.count("\n") * (_CYCLES_PER_LINE + 100 * latency),
            bus_delay_seed=self.bus_delay_seed,
            on_retirements=batches.append,
        )
        records = np.frombuffer(b"".join(batches), dtype=np.dtype(Retirement))
        if not _passed(result):
            reason = result.message or "The timer's interrupt was taken before the software one."
            return Verdict(Coverage.of(records, platform.hart), reason, result.outcome)
        if not self.against_spike:
            return Verdict(Coverage.of(records, platform.hart))
        comparison = compare_with_spike(elf, platform, records)
        coverage = Coverage.of(records[: comparison.agreed], platform.hart)
        return Verdict(
            coverage, comparison.difference, "spike" if comparison.difference else "exit"
        )

    def shrink(self, program: RandomProgram, outcome: str) -> tuple["Trial", RandomProgram]:
        """A short program that fails in the same way, without bus delays if they do not matter."""
        plain = replace(self, bus_delay_seed=None)
        trial = plain if plain.judge(program).outcome == outcome else self

        def fails(candidate: RandomProgram) -> bool:
            return self._is_sound(candidate) and trial.judge(candidate).outcome == outcome

        return trial, shrink(program, fails)

    def _is_sound(self, program: RandomProgram) -> bool:
        """Without a handler or a page table that it needs, a program would fail on any core."""
        text = program.text()
        limit = text.count("\n") * _STEPS_PER_LINE
        elf = assemble(text, self.soc.platform)
        return _passed(run(self._plain_soc, elf, simulator="reference", max_cycles=limit))

    @cached_property
    def _plain_soc(self) -> SoC:
        """Without the user's own devices, which the reference may have no model of."""
        kinds = Ram, Uart, Clint, Plic, Finisher
        return SoC(self.soc.core, [each for each in self.soc.devices if isinstance(each, kinds)])


def _passed(result: Result) -> bool:
    return result.outcome == "exit" and result.exit_code == 0
