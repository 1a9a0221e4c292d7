"""What an architectural test needs of a hart, as far as its source tells.

riscof passes over most tests that do not apply, but does not say why. And it selects the PMP tests
for every hart, since their conditions do not mention PMP.
"""

import re
from pathlib import Path

from coosca.isa import Hart

_HEADER_BYTES = 1 << 16
_ISA_STRINGS = re.compile(r'RVTEST_ISA\(\s*"([^"]*)"')
_CONDITIONS = re.compile(r'RVTEST_CASE\([^"]*"([^"]*)"')
_NAME = re.compile(r"[A-Z][a-z0-9]*")
_PMP_REGISTER = re.compile(r"^\s*csrr?[wsc]\b.*?\bpmp(cfg|addr)(\d*)", re.MULTILINE)
_FINEST_GRAIN = 4


class Needs:
    def __init__(self, source: Path) -> None:
        with source.open("rb") as file:  # The rest of a floating-point test is a megabyte of cases.
            self._text = file.read(_HEADER_BYTES).decode(errors="replace")

    def _choices(self, xlen: int) -> list[set[str]]:
        """Each set of extensions that the test can be built for."""
        declared = _ISA_STRINGS.search(self._text)
        strings = re.findall(rf"RV{xlen}(I\w*)", declared[1]) if declared else []
        return [set(_NAME.findall(string)) for string in strings]

    def is_for(self, hart: Hart) -> bool:
        """Whether it is a test for this register width at all."""
        return bool(self._choices(hart.xlen))

    def unmet_by(self, hart: Hart) -> str | None:
        has = {name.capitalize() for name in (*hart.extensions, *hart.modes[1:], "b")}
        has |= {"Zca"} if "C" in has else set()
        lacking = min((sorted(choice - has) for choice in self._choices(hart.xlen)), key=len)
        # Hardware that always sets A and D lacks this, which can also turn that off.
        lacking += ["Svadu"] * self._always_says("Svadu")
        if lacking:
            return f"needs the {' and '.join(lacking)} extension{'s' * (len(lacking) > 1)}"
        if self._always_says("rvtest_strap_routine") and "S" not in has:
            return "needs supervisor mode"
        return self._pmp(hart)

    def _always_says(self, word: str) -> bool:
        """Whether each of the conditions that riscof would select it by has this word."""
        return {word in each for each in _CONDITIONS.findall(self._text)} == {True}

    def _pmp(self, hart: Hart) -> str | None:
        if not (registers := _PMP_REGISTER.findall(self._text)):
            return None
        if not hart.pmp_entries:
            return "needs physical memory protection"
        entries = max(int(number or 0) + 1 if kind == "addr" else 1 for kind, number in registers)
        lacking = [f"{entries} PMP entries"] * (entries > hart.pmp_entries)
        # Such a test guards one instruction, at a label in the middle of its code.
        if "TEST_FOR_EXECUTION" in self._text and hart.pmp_grain > _FINEST_GRAIN:
            lacking.append(f"a PMP grain of {_FINEST_GRAIN} bytes")
        return f"needs {' and '.join(lacking)}" if lacking else None
