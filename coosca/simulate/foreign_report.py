"""The mismatch report for a `ForeignCore`, whose hints cannot name a brick."""

import re

from coosca.foreign import Direct
from coosca.isa import CSR_NAMES, Cause
from coosca.isa.base import SYSTEM
from coosca.simulate.diagnosis.places import describe_trap
from coosca.simulate.native import Difference, Retirement
from coosca.simulate.report import Reporter

_STORE_FAULTS = {"address", "bytes written", "store_value", "store"}
_IF_MISALIGNED = 'If the core makes such an access, declare Choices(misaligned="allow").'
_DECLARATIONS = {
    Cause.MISALIGNED_LOAD: _IF_MISALIGNED,
    Cause.MISALIGNED_STORE: _IF_MISALIGNED,
    Cause.ILLEGAL_INSTRUCTION: (
        "If the core has this instruction or CSR, add it to `isa` or `custom_csrs`. If it need "
        "not trap, declare Choices(illegal_instructions_trap=False)."
    ),
}
_ACCESS_FAULTS = (Cause.FETCH_ACCESS_FAULT, Cause.LOAD_ACCESS_FAULT, Cause.STORE_ACCESS_FAULT)
_SET_BY_TRAPS = ("mcause", "mepc", "mtval")
_ON_THE_BUS = (
    "That is what the core wrote on its bus for this store. If it has a cache that holds stores "
    "back, declare Choices(write_back_cache=True)."
)
_NEAR = 4
"""How many instructions back a pipeline may still hold a result."""


class ForeignReporter(Reporter):
    def mismatch(self) -> str:
        """RVFI says that an instruction trapped, but not why."""
        return re.sub(r"\n  The core took this trap instead: .*", "", super().mismatch())

    def stuck(self) -> str:
        if self._machine.status.instructions or self._machine.status.traps:
            return super().stuck()
        return (
            f"The core is stuck: it has reported no instruction in {self._machine.status.cycles:,} "
            "cycles. Check its clock, the polarity of its reset, its memory ports and rvfi_valid. "
            "Add --wave FILE.vcd --wave-window 0:100 to see them."
        )

    def _other_code(self, expected: Retirement, actual: Retirement) -> str:
        if actual.pc == expected.pc and actual.instruction != expected.instruction:
            text = super()._other_code(expected, actual)
            ours = "look at how it fetches, and at which word it reports"
            if isinstance(getattr(self._machine.soc.core, "data", None), Direct):
                ours += ". Check the `latency` of its Direct ports too"
            return text.replace("look at the bricks that fetch", ours)
        if not expected.trap or actual.pc != expected.pc:
            return ""
        if "zicsr" not in self._hart.extensions:
            advice = "" if expected.cause == Cause.ILLEGAL_INSTRUCTION else _declaration(expected)
            return (
                f"This instruction traps ({describe_trap(expected)}), and a core without Zicsr "
                "has no traps. So the fault is in the program, or in the ISA that the design "
                f"states, which is {self._hart.isa}.{advice}"
            )
        choices = self._hart.choices
        if expected.cause in _ACCESS_FAULTS and choices and not choices.access_faults:
            return (
                f"Nothing answers this access ({describe_trap(expected)}), and the design does not "
                "declare Choices(access_faults=True). So the fault is in the program."
            )
        return ""

    def _hint(self, wrong: set[str], expected: Retirement, history: list[Retirement]) -> str:
        if "pc" in wrong:
            return self._went_astray(history)
        if "trap" in wrong and "zicsr" not in self._hart.extensions and _uses_csr(expected):
            return "Without Zicsr, a program may only read cycle, time and instret."
        if "trap" in wrong and expected.trap:
            return f"The trap is {describe_trap(expected)}.{_declaration(expected)}"
        if "trap" in wrong:
            return "The core may lack this instruction. If so, leave its extension out of `isa`."
        if "stray write" in wrong:
            return (
                "As this instruction finished, or just before, the core wrote to memory, though "
                "no store asked for that. In a pipeline, look at stores that should be flushed."
            )
        if wrong & _STORE_FAULTS:
            return "" if self._hart.choices and self._hart.choices.write_back_cache else _ON_THE_BUS
        if hint := super()._hint(wrong, expected, history):
            return hint
        traps = [each for each in history if each.trap]
        if _uses_csr(expected):
            if traps and CSR_NAMES.get(expected.instruction >> 20) in _SET_BY_TRAPS:
                return f"The last trap sets this CSR. That was: {describe_trap(traps[-1])}."
            return (
                "Look at what last changed this CSR, flushed instructions too. If the core fixes "
                "some of its bits on purpose, its design file must declare Choices(fixed_bits=...)."
            )
        return self._recent_operand(expected, history)

    def _compare(self, difference: Difference, expected: Retirement) -> tuple[str, str, str]:
        if difference.what == b"stray write":
            return "a write to", "nowhere", hex(difference.actual)
        if difference.what == b"bytes written":
            return "bytes written", str(difference.expected), str(difference.actual)
        return super()._compare(difference, expected)

    def _went_astray(self, history: list[Retirement]) -> str:
        if not history:
            return (
                "That is its first report. Check that `reset_address` is where the core starts, "
                "and that rvfi_valid stays low until an instruction finishes."
            )
        last = history[-1]
        if last.trap:
            return "The core did not go to the trap handler that mtvec names."
        return f"The core went the wrong way after `{self._text(last)}`, or reported a bubble."

    def _recent_operand(self, expected: Retirement, history: list[Retirement]) -> str:
        read = {expected.rs1 * expected.reads_rs1, expected.rs2 * expected.reads_rs2} - {0}
        for distance, each in enumerate(reversed(history[-_NEAR:]), 1):
            if not each.trap and each.rd in read:
                return (
                    f"It reads what `{self._text(each)}` wrote {distance} instruction"
                    f"{'s' * (distance > 1)} earlier. In a pipeline, look at forwarding too."
                )
        return ""


def _uses_csr(retired: Retirement) -> bool:
    return retired.instruction & 0x7F == SYSTEM and retired.instruction >> 12 & 3 != 0


def _declaration(expected: Retirement) -> str:
    advice = _DECLARATIONS.get(expected.cause) if expected.trap else None
    return f" {advice}" if advice else ""
