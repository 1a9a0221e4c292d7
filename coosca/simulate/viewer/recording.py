"""Runs a program and keeps a window of its cycles."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from coosca.core import Aligner, RegisterFile
from coosca.errors import CooscaError
from coosca.isa import decode, disassemble
from coosca.isa.assembly import widen
from coosca.simulate.console import Console
from coosca.simulate.machine import Machine
from coosca.simulate.model import Event, build_model
from coosca.simulate.native import Retirement, Snapshot
from coosca.simulate.result import Result
from coosca.simulate.running import File, as_program, end_of_input, prepare
from coosca.simulate.session import Session
from coosca.simulate.viewer.journeys import Journey, Tracker
from coosca.software import Program, firmware_for
from coosca.system import SoC

USUAL_CYCLES, MOST_CYCLES = 200_000, 2_000_000
_FORWARD = re.compile(r"forward (rs[12]) from (\w+)")


class Code(NamedTuple):
    """An instruction in memory. A register that it does not use is 0."""

    text: str
    brick: str
    rd: int = 0
    rs1: int = 0
    rs2: int = 0


class Forward(NamedTuple):
    cycle: int
    producer: Journey
    from_stage: int
    consumer: Journey
    to_stage: int
    register: int


@dataclass
class Recording:
    soc: SoC
    program: Program
    stages: tuple[str, ...]
    events: tuple[Event, ...]
    begin: int
    end: int
    registers: list[int]
    """As they were at `begin`."""
    journeys: list[Journey]
    happening: dict[int, tuple[int, ...]]
    """The events in each cycle that has any, as indexes into `events`."""
    result: Result | None
    """None if the program was still running at `end`."""

    def __post_init__(self) -> None:
        self._codes: dict[tuple[int, int | None], Code] = {}

    def code(self, journey: Journey) -> Code:
        """What the instruction was. One that never retired is looked up in the program."""
        if journey.is_block:
            return Code("(a fetched block)", "")
        retired = journey.retired
        key = journey.pc, retired.instruction if retired and not retired.trap else None
        if key not in self._codes:
            self._codes[key] = self._describe(*key)
        return self._codes[key]

    def reason(self, cycle: int, kind: str, stage: int) -> Event | None:
        """The stall that holds `stage` in this cycle, or the redirect that flushes it."""
        events = [self.events[number] for number in self.happening.get(cycle, ())]
        places = self.stages[stage:] if kind == "stall" else self.stages[::-1]
        return next((e for s in places for e in events if (e.kind, e.stage) == (kind, s)), None)

    @cached_property
    def forwards(self) -> list[Forward]:
        """Joins each `forward rs1 from STAGE` event to the two instructions concerned."""
        paths = {n: _FORWARD.fullmatch(event.name) for n, event in enumerate(self.events)}
        wanted = {cycle for cycle, now in self.happening.items() if any(paths[n] for n in now)}
        held: dict[int, dict[int, Journey]] = {cycle: {} for cycle in sorted(wanted)}
        for journey in self.journeys:
            for stage, span in journey.spans.items():
                for cycle in wanted.intersection(range(*span)):
                    held[cycle][stage] = journey
        found, supplied = [], set()
        for cycle, stages in held.items():
            for path in filter(None, (paths[n] for n in self.happening[cycle])):
                operand, source = path[1], self.stages.index(path[2])
                for stage, register in self._readers(stages, source, operand):
                    consumer = stages[stage]
                    if (
                        consumer.spans[stage][1] == cycle + 1
                        and (consumer, operand) not in supplied
                    ):
                        supplied.add((consumer, operand))
                        found.append(
                            Forward(cycle, stages[source], source, consumer, stage, register)
                        )
        return found

    def _readers(
        self, stages: dict[int, Journey], source: int, operand: str
    ) -> Iterator[tuple[int, int]]:
        """The stages whose instruction reads what the one in `source` writes, and that register."""
        register = self.code(stages[source]).rd if source in stages else 0
        for stage in reversed(range(self.soc.core[RegisterFile].read_stage.index, source)):
            if register and stage in stages:
                code = self.code(stages[stage])
                if getattr(code, operand) == register:
                    yield stage, register
                if code.rd == register:
                    return

    def _describe(self, pc: int, word: int | None) -> Code:
        hart, platform = self.soc.platform.hart, self.soc.platform
        images = [(segment.address, segment.data) for segment in self.program.segments]
        for base, data in [*images, (platform.reset_address, platform.boot_rom)]:
            if word is None and base <= pc < base + len(data):
                word = int.from_bytes(data[pc - base : pc - base + 4], "little")
        if word is None:
            return Code("(not in the program)", "")
        text, instruction = disassemble(word, hart, pc), decode(word, hart)
        if instruction not in self.soc.core.instructions or instruction is None:
            return Code(text, "")
        word = widen(word, hart.xlen)
        return Code(
            text,
            self.soc.core.instructions[instruction].name,
            word >> 7 & 31 if instruction.writes_rd else 0,
            word >> 15 & 31 if instruction.reads_rs1 else 0,
            word >> 20 & 31 if instruction.reads_rs2 else 0,
        )


def record(
    soc: SoC,
    program: Program | File,
    *,
    window: tuple[int, int | None] = (0, None),
    check: bool = True,
    input: bytes | None = b"",
    echo: bool = False,
) -> Recording:
    """Keeps the cycles in `window`; 200,000 of them if it has no end."""
    begin, end = window[0], window[1] or window[0] + USUAL_CYCLES
    if not 0 < end - begin <= MOST_CYCLES:
        raise CooscaError(
            f"A window holds 1 to {MOST_CYCLES:,} cycles, so {begin}:{end} will not do."
        )
    program, model = as_program(program, soc), build_model(soc)
    aligner = soc.core.find(Aligner)
    tracker = Tracker(len(model.stages), aligner.stage.index if aligner else 0)
    happening, kinds = {}, {}

    with closing(Machine(soc, model, check=check)) as machine:
        session = Session(machine, program, Console(input, echo=echo, end=end_of_input(program)))
        boot = firmware_for(program, soc.platform)
        prepare(machine, program, **(vars(boot) if boot else {}))
        while not session.ending and machine.status.cycles < begin:
            session.advance(until=begin)
        if session.ending:
            raise CooscaError(
                f"The run ended after {session.ending.cycles:,} cycles, before the window began. "
                + (session.ending.message or "Choose an earlier --window.")
            )
        registers = machine.call.retired_registers().words()
        machine.call.keep_film(True)
        machine.call.keep_retirements(True)
        while not session.ending and machine.status.cycles < end:
            session.advance(until=end)
            retirements = iter(machine.call.take_retirements().items(Retirement))
            for now in machine.call.take_film().items(Snapshot):
                if now.retired and (retired := next(retirements, None)):
                    tracker.retire(retired)
                tracker.see(now)
                if (wires := bytes(now.events)) not in kinds:
                    kinds[wires] = tuple(now.happening())
                happening[now.cycle] = kinds[wires]
        end, result = machine.status.cycles, session.result() if session.ending else None
    return Recording(
        *(soc, program, model.stages, model.events, begin, end),
        *(registers, tracker.journeys(), happening, result),
    )
