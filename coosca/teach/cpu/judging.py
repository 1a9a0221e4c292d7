"""Runs a program on a student's core, and names the first instruction that it gets wrong."""

import random
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NoReturn

from coosca.isa import CSR, Hart, base
from coosca.isa.assembly import REGISTER_NAMES, disassemble
from coosca.teach.checks import Score, Wrong
from coosca.teach.cpu.driver import PATIENCE, UNREAD, Report, Store, run_program
from coosca.teach.cpu.kinds import Kind
from coosca.teach.cpu.model import MULDIV, TIMER_CAUSE, Model, Step
from coosca.teach.cpu.program import APART, NOP, Program
from coosca.teach.netlist.depth import registers_between
from coosca.teach.work import Circuit, Trace, Work
from coosca.tools import digest

RIGHT_BUT_SLOW = 0.5
"""The share of a check that right results earn by themselves."""
MULDIV_CYCLES, TRAP_CYCLES = 40, 5
_INTERRUPT_WITHIN = 10  # instructions
_TRAP_WITHIN = 8  # instructions
_SET_BY_TRAPS = (CSR.MSTATUS, CSR.MCAUSE, CSR.MEPC)
_HART = Hart(32, frozenset({"i", "m", "zicsr"}))
_STAGES_BEFORE = {"dmem_addr": ("Memory", 2), "rvfi_rd_wdata": ("Writeback", 3)}


def core_of(work: Work, kind: Kind) -> Circuit:
    """The lab's rig `cpu`, if it is built as the handout asks."""
    circuit = work.elaborate("cpu")

    def check_structure() -> None:
        for pin, width in (kind.inputs | kind.outputs).items():
            if circuit.netlist.width(pin) != width:
                raise Wrong(f"The port {pin} must have {width} bits.")
        if circuit.netlist.bits_of("u//", "s//", "u%", "s%"):
            raise Wrong("Your core divides with an operator. Build the divider from a subtractor.")
        for pin, (stage, least) in _STAGES_BEFORE.items() if kind.is_pipelined else ():
            if (count := registers_between(circuit.netlist, "imem_rdata", pin)) < least:
                raise Wrong(
                    f"Your core does not have five stages. {pin} belongs to the {stage} stage.",
                    expected=f"{least} registers or more on every path from imem_rdata to {pin}",
                    actual=f"a path with {count}",
                )

    work.once(("structure", kind), check_structure)
    return circuit


def secret_of(circuit: Circuit) -> random.Random:
    """The same hardware always meets the same values, and no hardware can hold its own digest."""
    return random.Random(digest(repr(circuit.netlist.cells)))


def try_program(
    work: Work, kind: Kind, write: Callable[[Program], object], *, spacing: int = 0
) -> Score | None:
    """Raises Wrong at the first wrong instruction. A core that waits too long earns a share."""
    circuit = core_of(work, kind)
    write(program := Program(secret_of(circuit), spacing=spacing))
    program.pause(APART)
    most_reports = 20 * len(program.words)
    trace = circuit.drive(run_program, kind, program.words, program.here, most_reports)
    return _Judge(kind, program, trace).judge()


class _Judge:
    def __init__(self, kind: Kind, program: Program, trace: Trace) -> None:
        self.kind, self.trace, self.end = kind, trace, program.here
        self.model, self.timer = Model(program.words), trace.seen["timer"]
        self.reports = [Report(*each) for each in trace.seen["reports"]]
        self.stores = [(cycle, Store(*store)) for cycle, store in trace.seen["stores"]]
        """Those that no instruction has accounted for yet."""
        self.steps: list[Step] = []
        self.interrupted: set[int] = set()
        """The places in `steps` at which a handler begins."""
        self.overdue = 0

    def judge(self) -> Score | None:
        for report in self.reports:
            self.follow_timer(report)
            self.steps.append(step := self.model.step())
            self.check_place(step, report)
            self.check_result(step, report)
            self.check_store(step, report)
        if not self.steps or self.steps[-1].pc != self.end:
            self.refuse_silence()
        if self.stores:
            self.refuse_stray_store()
        return self.check_speed()

    def follow_timer(self, report: Report) -> None:
        model, before = self.model, self.reports[max(len(self.steps) - 1, 0)].cycle
        model.timer = self.timer[report.cycle]
        is_in_handler = self.kind.has_traps and model.pc != report.pc == model.csrs[CSR.MTVEC]
        if is_in_handler and any(self.timer[max(before - TRAP_CYCLES, 0) : report.cycle]):
            if not model.timer_is_enabled:
                self.fail(
                    report.cycle,
                    "The core takes an interrupt that is not enabled.",
                    given=self.enables(),
                    expected=f"{self.text_at(model.pc)}",
                    actual="the handler's first instruction",
                )
            model.trap(TIMER_CAUSE)
            self.interrupted.add(len(self.steps))
        self.overdue = self.overdue + 1 if model.timer and model.timer_is_enabled else 0
        if self.overdue > _INTERRUPT_WITHIN:
            self.fail(
                report.cycle,
                f"The core takes no interrupt within {_INTERRUPT_WITHIN} instructions.",
                given=self.enables(),
                expected=f"the handler, at {model.csrs[CSR.MTVEC]:#x}",
                actual=f"the instruction at {report.pc:#x}",
            )

    def check_place(self, step: Step, report: Report) -> None:
        if report.pc != step.pc:
            self.steps.pop()
            last = self.steps[-1] if self.steps else None
            if not last:
                message = "The core starts at a wrong address."
            elif report.pc == last.pc:
                message = f"The core reports `{_text(last)}` twice."
            else:
                message = f"After `{_text(last)}`, the core goes on at a wrong address."
            if last and last.jumped and report.pc == last.pc + 4 and self.kind.is_pipelined:
                message += " Either it did not jump, or it did not flush the next instruction."
            self.fail(
                report.cycle,
                message,
                given=last and self.inputs(),
                expected=f"rvfi_pc_rdata = {step.pc:#x}",
                actual=f"rvfi_pc_rdata = {report.pc:#x}",
            )
        if report.word != step.word:
            reported = disassemble(report.word, _HART, step.pc)
            self.fail(
                report.cycle,
                f"At {step.pc:#x} the core reports an instruction that is not there.",
                expected=f"rvfi_insn = {step.word:#010x}, `{_text(step)}`",
                actual=f"rvfi_insn = {report.word:#010x}, `{reported}`",
            )

    def check_result(self, step: Step, report: Report) -> None:
        if bool(report.trapped) != (step.cause is not None):
            why = "" if step.cause is None else f", for mcause {step.cause.value}"
            self.fail(
                report.cycle,
                f"`{_text(step)}` {'must not' if report.trapped else 'must'} trap.",
                given=self.inputs(),
                expected=f"rvfi_trap = {1 - report.trapped}{why}",
                actual=f"rvfi_trap = {report.trapped}",
            )
        expected, actual = _written(step.rd, step.value), _written(report.rd, report.value)
        if expected != actual:
            hint = " Was dmem_read high?" * bool(step.loaded and report.value == UNREAD)
            message = f"`{_text(step)}` gives a wrong result.{hint}{self.last_trap(step)}"
            self.fail(report.cycle, message, given=self.inputs(), expected=expected, actual=actual)

    def check_store(self, step: Step, report: Report) -> None:
        if not step.store:
            return
        # A store reaches memory a little before its report, or at most a little after.
        made = [store for cycle, store in self.stores[:4] if cycle <= report.cycle + APART]
        if step.store in made[1:] and step.store != made[0]:
            self.refuse_stray_store()
        if made[:1] != [step.store]:
            self.fail(
                self.stores[0][0] if made else report.cycle,
                f"`{_text(step)}` does not write what it should to memory.",
                given=self.inputs(),
                expected=_stored(step.store),
                actual=_stored(made[0]) if made else "no write: dmem_wmask stays 0",
            )
        del self.stores[0]

    def refuse_stray_store(self) -> NoReturn:
        cycle, store = self.stores[0]
        del self.steps[sum(report.cycle <= cycle for report in self.reports) :]
        why = " An instruction that is flushed, stalled or trapped must not write."
        near = f", as `{_text(self.steps[-1])}` finishes" if self.steps else ""
        raise Wrong(
            f"The core writes to memory when no instruction does{near}."
            f"{why * self.kind.is_pipelined}{self.listing()}",
            expected="dmem_wmask = 0",
            actual=_stored(store),
            look=self.trace.wave(cycle),
        )

    def refuse_silence(self) -> NoReturn:
        cycle, wanted = len(self.timer) - 1, self.text_at(self.model.pc)
        if port := self.trace.seen["unsettled"]:
            self.fail(
                cycle,
                f"For {wanted}, {port} changes when the memory answers, which makes a loop "
                "through the memory. imem_addr must come straight from a register, and no "
                "dmem_ output may depend on dmem_rdata.",
            )
        self.fail(
            max(cycle - PATIENCE + 10, 0),
            f"The core never finishes {wanted}.",
            expected=f"rvfi_valid = 1 within {PATIENCE} cycles",
            actual="no report",
        )

    def check_speed(self) -> Score | None:
        for place, (before, report) in enumerate(pairwise(self.reports), 1):
            lost, allowed = report.cycle - before.cycle - 1, self.cycles_to_lose(place)
            if lost > allowed:
                del self.steps[place + 1 :]
                slow = Wrong(
                    f"The results are right, but `{_text(self.steps[-1])}` comes late."
                    + self.listing(),
                    expected=f"{allowed} cycles or fewer with no report before it",
                    actual=str(lost),
                    look=self.trace.wave(report.cycle),
                )
                return Score(RIGHT_BUT_SLOW, str(slow))
        return None

    def cycles_to_lose(self, place: int) -> int:
        """What the handouts allow between the report before and this one."""
        before, step = self.steps[place - 1 : place + 1]
        if not self.kind.is_pipelined:
            return 0
        if place in self.interrupted:
            return PATIENCE
        pair = before.kind, step.kind
        lost = int(before.kind in base.LOADS and before.word >> 7 & 31 in step.sources.keys() - {0})
        if (
            before.cause is not None
            or step.cause is not None
            or base.MRET in pair
            or any(kind in base.CSR_ACCESSES for kind in pair)
        ):
            lost += TRAP_CYCLES
        elif before.jumped or (self.kind.has_traps and before.kind in base.BRANCHES):
            lost += 2  # From the third lab on, a core may guess that a branch is taken.
        recent = self.steps[max(place - 2, 0) : place + 1]
        return lost + MULDIV_CYCLES * any(each.kind in MULDIV for each in recent)

    def fail(self, cycle: int, message: str, **rows: Any) -> NoReturn:
        if self.stores and self.stores[0][0] < cycle - 2 * APART:
            self.refuse_stray_store()
        raise Wrong(message + self.listing(), **rows, look=self.trace.wave(cycle))

    def inputs(self) -> str | None:
        """What the last instruction had to work from."""
        *earlier, step = self.steps[-1 - APART :]
        parts = []
        for number, value in step.sources.items():
            backs = [n for n, each in enumerate(earlier[::-1], 1) if number and each.rd == number]
            hazard = f" (written {backs[0]} back)" if backs and self.kind.is_pipelined else ""
            parts.append(f"{_register(number)} = {value:#010x}{hazard}")
        if step.loaded:
            parts.append("the word that holds {:#x} is {:#010x}".format(*step.loaded))
        return ", ".join(parts) or None

    def last_trap(self, step: Step) -> str:
        """A wrong CSR is mostly the fault of the trap that set it."""
        if step.kind not in base.CSR_ACCESSES or step.word >> 20 not in _SET_BY_TRAPS:
            return ""
        for place, earlier in list(enumerate(self.steps, 1))[-2 : -2 - _TRAP_WITHIN : -1]:
            if place in self.interrupted:
                return f" The timer's interrupt set that CSR, just after `{_text(earlier)}`."
            if earlier.cause is not None:
                return f" The trap of `{_text(earlier)}` at {earlier.pc:#x} set that CSR."
        return ""

    def enables(self) -> str:
        csrs = self.model.csrs
        return f"mstatus.MIE = {csrs[CSR.MSTATUS] >> 3 & 1}, mie.MTIE = {csrs[CSR.MIE] >> 7}"

    def listing(self) -> str:
        """The last instructions, as they should have gone."""
        first, lines = max(len(self.steps) - 1 - APART, 0), []
        for place, step in enumerate(self.steps[first:], first):
            lines += ["(the timer interrupts)"] * (place in self.interrupted)
            lines += [f"{step.pc:08x}  {step.word:08x}  {_text(step)}"]
            if step.jumped and self.kind.is_pipelined and place < len(self.steps) - 1:
                lines += [f"(flushed: {self.text_at(step.pc + 4 * n)})" for n in (1, 2)]
        return "".join(f"\n    {line}" for line in lines)

    def text_at(self, pc: int) -> str:
        return f"`{disassemble(self.model.memory.word_at(pc), _HART, pc)}` at {pc:#x}"


def _text(step: Step) -> str:
    if not step.kind:
        return f".word {step.word:#010x}"
    return "nop" if step.word == NOP else disassemble(step.word, _HART, step.pc)


def _register(number: int) -> str:
    return f"{REGISTER_NAMES[number]} (x{number})"


def _written(rd: int, value: int) -> str:
    return f"{_register(rd)} = {value:#010x}" if rd else "no register written: rvfi_rd_addr = 0"


def _stored(store: Store) -> str:
    data = store.data.to_bytes(4, "little")
    lanes = "".join(f"{data[n]:02x}" if store.mask >> n & 1 else ".." for n in (3, 2, 1, 0))
    return f"word {store.address:#010x}, dmem_wmask = {store.mask:04b}, dmem_wdata = 0x{lanes}"
