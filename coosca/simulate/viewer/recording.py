"""Runs a program and keeps a window of its cycles."""

from array import array
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from itertools import islice, repeat
from pathlib import Path
from typing import NamedTuple

from coosca.core import Aligner
from coosca.errors import CooscaError
from coosca.isa import REGISTER_NAMES, decode, disassemble, floating, syntax
from coosca.isa.assembly import widen
from coosca.simulate.console import Console
from coosca.simulate.machine import Machine
from coosca.simulate.model import Event, build_model
from coosca.simulate.native import Retirement, Snapshot
from coosca.simulate.result import Result
from coosca.simulate.running import File, as_program
from coosca.simulate.session import Session
from coosca.simulate.skipping.goal import Skip, find_goal
from coosca.simulate.viewer.journeys import Journey, Tracker
from coosca.simulate.viewer.registers import Registers
from coosca.software import Program, firmware_for
from coosca.system import SoC

USUAL_CYCLES, MOST_CYCLES = 200_000, 2_000_000


class Code(NamedTuple):
    """An instruction in memory."""

    text: str
    brick: str
    reads: tuple[tuple[str, str], ...] = ()
    """Each operand, such as `rs1`, and the name of its register. `zero` is left out."""
    writes: tuple[str, str] = ("", "")
    """The names of the result's register and of an operand that is written too, or else ""."""


@dataclass
class Recording:
    soc: SoC
    program: Program
    stages: tuple[str, ...]
    events: tuple[Event, ...]
    begin: int
    end: int
    registers: list[int]
    """x0 to x31, and with floating point f0 to f31, as they were at `begin`."""
    journeys: list[Journey]
    event_sets: list[tuple[int, ...]]
    """Each combination of events that was seen, as indexes into `events`."""
    happening: Sequence[int]
    """For each cycle from `begin`, an index into `event_sets`."""
    result: Result | None
    """None if the program was still running at `end`."""
    skipped_instructions: int = 0
    fcsr: Sequence[tuple[int, int]] = ()
    """Each value that it had, after the cycle in which it got it."""

    def __post_init__(self) -> None:
        self._codes: dict[object, Code] = {}

    def code(self, journey: Journey) -> Code:
        """What the instruction was. One that never retired is looked up in the program."""
        if journey.place not in self._codes:
            pc, word, is_block = journey.place
            code = Code("(a fetched block)", "") if is_block else self._describe(pc, word)
            self._codes[journey.place] = code
        return self._codes[journey.place]

    def reason(self, cycle: int, kind: str, stage: int) -> Event | None:
        """The stall that holds `stage` in this cycle, or the redirect that flushes it."""
        events = [self.events[n] for n in self.event_sets[self.happening[cycle - self.begin]]]
        places = self.stages[stage:] if kind == "stall" else self.stages[::-1]
        return next((e for s in places for e in events if (e.kind, e.stage) == (kind, s)), None)

    def culprit(self) -> int | None:
        """The index of the journey at which the run went wrong, if that is in the window."""
        if not (fault := self.result and self.result.fault) or fault.cycle < self.begin:
            return None
        for number in reversed(range(len(self.journeys))):
            journey = self.journeys[number]
            is_over = journey.fate in ("retired", "trapped") and journey.end <= fault.cycle
            if is_over and journey.pc == fault.pc:
                return number
        return None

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
        reads = [(operand, _register(word, operand)) for operand in instruction.sources]
        written = {syntax.role_of(d) == "rd": _register(word, d) for d in instruction.destinations}
        writes = written.get(True, ""), written.get(False, "")
        brick = self.soc.core.instructions[instruction].name
        return Code(text, brick, tuple(each for each in reads if each[1]), writes)


def _register(word: int, operand: str) -> str:
    bank, number = syntax.bank_of(operand), syntax.number_in(word, operand)
    if bank == floating.BANK:
        return floating.FLOAT_REGISTER_NAMES[number]
    if bank != syntax.INTEGER_BANK:
        return f"{bank}{number}"
    return REGISTER_NAMES[number] if number else ""


def record(
    soc: SoC,
    program: Program | File,
    *,
    window: tuple[int, int | None] = (0, None),
    skip: Skip | None = None,
    check: bool = True,
    input: bytes | None = b"",
    echo: bool = False,
    arguments: Sequence[str] = (),
    files: File | None = None,
) -> Recording:
    """Keeps the cycles in `window`; 200,000 of them if it has no end. The rest is as for `run`."""
    soc.core.of_bricks("The pipeline viewer")
    begin, end = window[0], window[1] or window[0] + USUAL_CYCLES
    if not 0 < end - begin <= MOST_CYCLES:
        raise CooscaError(
            f"A window holds 1 to {MOST_CYCLES:,} cycles, so {begin}:{end} will not do."
        )
    program = as_program(program, soc)
    goal, model = None if skip is None else find_goal(skip, program), build_model(soc)
    aligner = soc.core.find(Aligner)
    widths = [stage.width for stage in soc.core.stages]
    tracker = Tracker(widths, aligner.stage.index if aligner else 0)
    happening = array("I")
    event_sets: list[tuple[int, ...]] = []
    numbers: dict[bytes, int] = {}

    with ExitStack() as stack:
        machine = stack.enter_context(closing(Machine(soc, model, check=check, skips=bool(goal))))
        console, folder = Console(input, echo=echo), Path(files) if files else None
        session = Session(machine, program, console, arguments=arguments, files=folder)
        stack.callback(session.host.close)
        boot = firmware_for(program, soc.platform)
        session.load(**(vars(boot) if boot else {}))
        if goal:
            session.skip(goal)
        while not session.ending and machine.status.cycles < begin:
            session.advance(until=begin)
        if session.ending:
            raise CooscaError(
                f"The run ended after {session.ending.cycles:,} cycles, before the window began. "
                + (session.ending.message or "Choose an earlier --window.")
            )
        registers = Registers(machine, begin)
        machine.call.keep_snapshots(True)
        machine.call.keep_retirements(True)
        while not session.ending and machine.status.cycles < end:
            session.advance(until=end)
            retirements = iter(_retirements(session))
            for now in machine.call.take_snapshots().items(Snapshot):
                for retired in islice(retirements, now.retired):
                    registers.note(retired, tracker.retire(retired))
                tracker.see(now)
                if (wires := bytes(now.events)) not in numbers:
                    numbers[wires] = len(event_sets)
                    event_sets.append(tuple(now.happening()))
                # The cycles that a WFI skipped were all like the one before them.
                skipped = now.cycle - begin - len(happening)
                happening.extend(repeat(happening[-1] if happening else numbers[wires], skipped))
                happening.append(numbers[wires])
        end, result = machine.status.cycles, session.result() if session.ending else None
    happening.extend(repeat(len(event_sets), end - begin - len(happening)))
    return Recording(
        *(soc, program, model.stages, model.events, begin, end),
        *(registers.at_first, tracker.journeys(), [*event_sets, ()], happening, result),
        *(session.skipped_instructions, registers.fcsr),
    )


def _retirements(session: Session) -> list[Retirement]:
    """Since the last call. The harness keeps only those that the reference agreed with."""
    call, fault = session.machine.call, session.ending and session.ending.fault
    wrong = [call.actual()] if fault and fault.kind == "mismatch" else []
    return call.take_retirements().items(Retirement) + wrong
