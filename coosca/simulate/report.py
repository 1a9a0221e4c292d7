"""Explains a run that went wrong: a mismatch, a stuck core or too many cycles."""

from typing import NamedTuple

from coosca.core import Unit
from coosca.core.ranks import RANKS_CLASH
from coosca.core.slips import explain_mismatch
from coosca.isa import CSR_NAMES, REGISTER_NAMES, Cause, Interrupt, decode, disassemble, syntax
from coosca.isa.assembly import widen
from coosca.isa.floating import FLOAT_REGISTER_NAMES
from coosca.simulate.diagnosis.places import cause_name, describe_trap, place, source
from coosca.simulate.float_text import flags_text, float_text
from coosca.simulate.machine import Machine
from coosca.simulate.model import Event
from coosca.simulate.native import Difference, Retirement
from coosca.software import Program

_INSTRUCTIONS_SHOWN = 8
LONG_STALL = 1000
_FETCH_FAULTS = (Cause.FETCH_ACCESS_FAULT, Cause.FETCH_PAGE_FAULT)
_OPERANDS = ("rs1", "rs2", "rs3")
_YES_OR_NO = ("trap", "interrupt", "load", "store", "csr_changed", "writes_frd")
_PLAIN_NAMES = {
    "instruction": "instruction word",
    "mode": "privilege mode",
    "trap": "takes a trap",
    "interrupt": "takes an interrupt",
    "load": "loads",
    "store": "stores",
    "address": "physical address",
    "size": "bytes accessed",
    "store_value": "value stored",
    "csr_changed": "changes a CSR",
    "csr": "CSR changed",
    "rd": "register written",
    "rd2": "second register written",
    "writes_frd": "writes an f register",
    "frd": "register written",
    "fflags": "flags raised",
}


class _Register(NamedTuple):
    name: str
    value: str

    def __str__(self) -> str:
        return f"{self.name} = {self.value}"


class Reporter:
    def __init__(self, machine: Machine, program: Program | None) -> None:
        self._machine, self._program, self._hart = machine, program, machine.hart

    def mismatch(self) -> str:
        call, status = self._machine.call, self._machine.status
        expected, actual, history = call.expected(), call.actual(), self._history()
        differences = call.differences().items(Difference)
        lines = [
            f"The core and the reference disagree in cycle {status.cycles - 1:,}, "
            f"after {status.instructions:,} instructions.",
            "",
            f"  {self._place(expected.pc)}: {self._text(expected)}",
            *self._source(expected.pc),
        ]
        if other_code := self._other_code(expected, actual):
            return "\n".join([*lines, "", other_code, *self._listing(history)])
        if brick := self._brick(expected):
            lines.append(f"  executed by {brick}")
        if operands := dict.fromkeys(self._read(expected).values()):
            lines.append(f"  with {', '.join(map(str, operands))}")
        rows = [("", "expected", "actual"), *(self._compare(d, expected) for d in differences)]
        width = max(22, *(len(good) + 1 for _, good, _ in rows))
        lines += ["", *(f"  {what:<20} {good:<{width}} {bad}" for what, good, bad in rows)]
        if actual.trap and not expected.trap:
            lines.append(f"  The core took this trap instead: {describe_trap(actual)}.")
        if hint := self._hint({d.what.decode() for d in differences}, expected, history):
            lines += ["", hint]
        return "\n".join([*lines, *self._listing(history)])

    def out_of_cycles(self) -> str:
        status = self._machine.status
        text = f"Stopped at the limit of {status.cycles:,} cycles, at {self._place(status.pc)}."
        return "\n".join([text, *self._source(status.pc)])

    def stuck(self) -> str:
        status, history = self._machine.status, self._history()
        lines = [
            f"The core is stuck: no instruction has retired for {status.stalled_cycles:,} cycles, "
            f"since {self._place(status.pc)}."
        ]
        return "\n".join([*lines, *self._stages(), *self._listing(history)])

    def asleep(self) -> str:
        machine = self._machine
        pc = machine.status.pc - 4  # The reference is already past the WFI.
        if machine.model:
            now = machine.call.snapshot()
            pc = now.pc[max(now.valid.bit_length() - 1, 0)]
        return (
            f"The core is stuck: it waits in WFI at {self._place(pc)}, "
            "with no timer set and no input to wake it."
        )

    def assertion(self) -> str:
        cycle = f"in cycle {self._machine.status.cycles - 1:,}"
        lines = [f"An Assert in the design failed {cycle}."]
        if any(event.name == RANKS_CLASH for event in self._happening()):
            lines = [
                f"Two bricks give one instruction different targets or trap causes {cycle}, with "
                "the same rank. Give the one that should win a lower `rank=`."
            ]
        return "\n".join([*lines, *self._stages(), *self._listing(self._history())])

    def _other_code(self, expected: Retirement, actual: Retirement) -> str:
        """When the core ran another instruction than memory holds, no unit is to blame."""
        if actual.pc != expected.pc or not _was_fetched(expected) or not _was_fetched(actual):
            return ""
        if actual.instruction == expected.instruction:
            return ""
        text = f"Memory holds that instruction, but the core ran `{self._text(actual)}`."
        if self._machine.call.ran_rewritten_code():
            return (
                f"{text} The program rewrote this code and then ran it without a FENCE.I, so the "
                "fault is not in the hardware. Put `fence.i` after the stores."
            )
        return (
            f"{text} If the program has rewritten this code, it needs a FENCE.I; if it has "
            "remapped it, an SFENCE.VMA. Otherwise, look at the bricks that fetch."
        )

    def _history(self) -> list[Retirement]:
        return self._machine.call.history().items(Retirement)

    def _happening(self) -> list[Event]:
        """Only those that the model names. One made from a student's netlist names none."""
        if not (model := self._machine.model):
            return []
        high = self._machine.call.snapshot().happening()
        return [event for number, event in enumerate(model.events) if number in high]

    def _stages(self) -> list[str]:
        if not (model := self._machine.model):
            return []
        now, lines = self._machine.call.snapshot(), [""]
        happening = self._happening()
        for index, stage in enumerate(model.stages):
            reasons = [
                f"{'stalled' if e.kind == 'stall' else 'redirecting'}: {e.name} (by {e.brick})"
                for e in happening
                if e.stage == stage and e.kind != "count"
            ]
            if not now.valid >> index & 1:
                lines.append(f"  {stage:<16} empty")
                continue
            moves = "moving on" if now.leaving >> index & 1 else "waiting"
            lines.append(
                f"  {stage:<16} {self._place(now.pc[index])}, {'; '.join(reasons) or moves}"
            )
        return lines

    def _listing(self, history: list[Retirement]) -> list[str]:
        lines = ["", "The instructions before it:"] if history else []
        for each in history[-_INSTRUCTIONS_SHOWN:]:
            effect = ""
            if each.trap:
                effect = f"trap: {describe_trap(each)}"
            elif each.store:
                stored = each.store_value & (1 << (8 << each.size)) - 1
                effect = f"[{each.virtual_address:#x}] = {stored:#x}"
            else:
                effect = ", ".join(map(str, self._written(each).values()))
                effect += f", raises {flags_text(each.fflags)}" if each.fflags else ""
            lines.append(f"  {self._place(each.pc):<36} {self._text(each):<28} {effect}".rstrip())
        return lines

    def _compare(self, difference: Difference, expected: Retirement) -> tuple[str, str, str]:
        what = difference.what.decode()
        if what == "enabled_interrupts":
            allowed = [i.name.lower() for i in Interrupt if difference.expected >> i & 1]
            return (
                "interrupt",
                " or ".join(allowed) or "none",
                cause_name(Interrupt, difference.actual),
            )

        def show(value: int) -> str:
            if what in _YES_OR_NO:
                return "yes" if value else "no"
            if what == "cause":
                return cause_name(Interrupt if expected.interrupt else Cause, value)
            if what == "csr":
                return CSR_NAMES.get(value, hex(value))
            if what == "size":
                return str(1 << value)
            if what == "fflags":
                return flags_text(value)
            if what == "frd":
                return FLOAT_REGISTER_NAMES[value]
            if what.startswith("fr"):
                return float_text(value, self._hart.flen)
            return REGISTER_NAMES[value] if what in ("rd", "rd2") else hex(value)

        names = _PLAIN_NAMES | {
            **{member: f"operand {each.name}" for member, each in self._read(expected).items()},
            "rd_value": f"result, in {REGISTER_NAMES[expected.rd]}",
            "frd_value": f"result, in {FLOAT_REGISTER_NAMES[expected.frd]}",
            "rd2_value": f"new {REGISTER_NAMES[expected.rd2]}",
            "csr_value": CSR_NAMES.get(expected.csr, f"CSR {expected.csr:#x}"),
        }
        return names.get(what, what), show(difference.expected), show(difference.actual)

    def _hint(self, wrong: set[str], expected: Retirement, history: list[Retirement]) -> str:
        """Names the likely culprit, when that is not the brick that executed the instruction."""
        if "pc" in wrong and history:
            before = history[-1]
            return (
                f"The core went the wrong way after `{self._text(before)}`, executed by "
                f"{self._brick(before) or 'the trap logic'}, or failed to flush behind it."
            )
        written = [{each.name for each in self._written(r).values()} for r in reversed(history)]
        for member, register in self._read(expected).items():
            writers = [n for n, names in enumerate(written, 1) if register.name in names]
            if member in wrong and writers:
                return (
                    f"{register.name} was wrong as it was read. It was written "
                    f"{writers[0]} instruction{'s' * (writers[0] > 1)} earlier, by "
                    f"`{self._text(history[-writers[0]])}`: look at forwarding and stalls."
                )
        instruction = decode(expected.instruction, self._hart)
        if wrong & {"rd_value", "frd_value"} and instruction in self._hart.custom_instructions:
            unit = self._machine.soc.core.instructions[instruction]
            assert isinstance(unit, Unit)
            slip = explain_mismatch(unit, expected.rd_value) if "rd_value" in wrong else ""
            return slip or (
                f"The expected value is from {_defined_at(type(unit), 'model')}: "
                "either may be wrong."
            )
        return ""

    def _brick(self, retired: Retirement) -> str | None:
        instruction = _was_fetched(retired) and decode(retired.instruction, self._hart)
        if not instruction or not (brick := self._machine.soc.core.instructions.get(instruction)):
            return None
        return f"the brick {brick.name}, {_defined_at(type(brick))}"

    def _read(self, retired: Retirement) -> dict[str, _Register]:
        """The operands, by the member of the record that holds each one's value."""
        numbers = {op: getattr(retired, op) for op in _OPERANDS if getattr(retired, f"reads_{op}")}
        for bit, operand in enumerate(_OPERANDS):
            if retired.reads_frs >> bit & 1:
                word = widen(retired.instruction, self._hart.xlen)
                numbers[f"f{operand}"] = syntax.number_in(word, operand)
        return self._registers(retired, numbers)

    def _written(self, retired: Retirement) -> dict[str, _Register]:
        numbers = {"frd": retired.frd} if retired.writes_frd else {}
        numbers |= {name: n for name in ("rd", "rd2") if (n := getattr(retired, name))}
        return {} if retired.trap else self._registers(retired, numbers)

    def _registers(self, retired: Retirement, numbers: dict[str, int]) -> dict[str, _Register]:
        def register(role: str, number: int) -> _Register:
            value = getattr(retired, f"{role}_value")
            if role.startswith("f"):
                return _Register(FLOAT_REGISTER_NAMES[number], float_text(value, self._hart.flen))
            return _Register(REGISTER_NAMES[number], hex(value))

        return {f"{role}_value": register(role, number) for role, number in numbers.items()}

    def _text(self, retired: Retirement) -> str:
        if not _was_fetched(retired):
            return "(not fetched)"
        return disassemble(retired.instruction, self._hart, retired.pc)

    def _place(self, pc: int) -> str:
        return place(self._program, pc)

    def _source(self, pc: int) -> list[str]:
        return source(self._program, pc)


def _was_fetched(retired: Retirement) -> bool:
    return not (retired.trap and (retired.interrupt or retired.cause in _FETCH_FAULTS))


def _defined_at(owner: type, method: str | None = None) -> str:
    """A class or its method, with the file and line where its code is."""
    name = f"{owner.__name__}.{method}" if method else owner.__name__
    for wanted in [method] if method else ["compute", "build"]:
        if code := getattr(getattr(owner, wanted, None), "__code__", None):
            return f"{name} ({code.co_filename}:{code.co_firstlineno})"
    return name
