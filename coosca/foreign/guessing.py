"""Guesses from their names what a module's ports are for, to start a design file with."""

import re
from collections.abc import Mapping
from typing import Any

from coosca.foreign.axi import Axi4
from coosca.foreign.port import PrefixedPort
from coosca.foreign.rvfi import NEEDED, usual_port
from coosca.foreign.wishbone import Wishbone

UNKNOWN = "?"
_WORD, _LANES = (32, 64), (4, 8)
_FETCHES = r"^(i_|o_)?(imem|ibus|instr|inst|insn|fetch|im_|i_?addr|i_?r?data|rom|code)|^pc(_?f)?$"
_WRITES_REGISTER = r"(reg|rd|rf|wb)_?(write|we|en)"
_WRITES_MEMORY = (
    r"^(?!(.*_)?(reg|rd|rf)_?(write|we))"
    r".*?((^|_|mem)(we|wen|wr|wr_?en)(_|$)|(^|mem_?)write|write(_?en\w*)?$)"
)
# For each role: whether it is an input, its widths, and a pattern for its name.
_ROLES = {
    "valid": (False, (1,), r"valid|req"),
    "ready": (True, (1,), r"ready|gnt|ack"),
    "done": (True, (1,), r"rvalid|done"),
    "error": (True, (1,), r"err"),
    "address": (False, _WORD, r"add?r|^pc|alu_?(out|result)"),
    "read": (False, (1,), r"(^|_|mem)(read|re|ren|rd_?en|load|rstrb)(_|m?$)"),
    "read_data": (True, _WORD, r"data|inst|insn"),
    "write": (False, (1,), _WRITES_MEMORY),
    "mask": (False, _LANES, r"mask|strb|strobe|sel|(^|_)be(_|$)|byte"),
    "write_data": (False, _WORD, r"data"),
}
_REPORTS = {
    "pc_rdata": (_WORD, r"(^|_)pc"),
    "insn": ((32,), r"inst|insn"),
    "rd_addr": ((5,), r"rd|reg|dest|wa"),
    "rd_wdata": (_WORD, r"result|(rd|reg|wb).*(data|value)"),
    "rd_write": ((1,), _WRITES_REGISTER),
}


class Guesser:
    """Each port is given out once. Where none or several fit, the guess is UNKNOWN."""

    def __init__(self, ports: Mapping[str, Any]) -> None:
        self.ports = {name: port for name, port in ports.items() if port.width}
        self.taken = {name for name in self.ports if "rvfi" in name.lower()}

    def clock(self) -> str:
        patterns = r"cl(oc)?k(_in?)?$", r"cl(oc)?k"
        return next(filter(None, (self._take(True, (1,), each) for each in patterns)), UNKNOWN)

    def reset(self, code: str) -> str:
        """It is active low if its name says so, or if `code` mostly tests it in that way."""
        patterns = r"^(i_|wb_|sys_)?[an]?_?(rst|reset)", r"rst(?!r)|reset"
        if not (name := next(filter(None, (self._take(True, (1,), p) for p in patterns)), None)):
            return UNKNOWN
        wire = rf"{re.escape(name)}\b"
        low = re.findall(rf"negedge\s+{wire}|if\s*\(\s*[!~]\s*{wire}\s*\)", code)
        high = re.findall(rf"posedge\s+{wire}|if\s*\(\s*{wire}\s*\)", code)
        named_low = re.search(r"(^n_?r|(rst|reset)_?(n|b|l)(_?i)?$)", name, re.IGNORECASE)
        return f"~{name}" if named_low or len(low) > 2 * len(high) + 1 else name

    def memory(self) -> dict[str, tuple[str, list[str], dict[str, str]]]:
        """For `memory`, or `fetch` and `data`: the class, its prefix, and its named ports."""
        found = self._standard(Axi4, r"ar_?valid") or self._standard(Wishbone, "cyc")
        if not found:
            fetch = self._plain(lambda name: bool(re.search(_FETCHES, name, re.IGNORECASE)))
            found = [fetch] if fetch else []
            found.append(self._plain(lambda name: True, writes=True))
        return dict(zip(("fetch", "data") if found[1:] else ("memory",), found, strict=False))

    def reports(self) -> dict[str, str]:
        """Those that do not have RVFI's names. They may be ports that memory uses too."""
        if all(usual_port(self.ports, name) for name in NEEDED):
            return {}
        guesses = {}
        for role, (widths, pattern) in _REPORTS.items():
            fitting = self._fitting(None, widths, pattern, among=self.ports)
            free = [name for name in fitting if name not in self.taken] or fitting
            if not usual_port(self.ports, role) and (role in NEEDED or len(free) == 1):
                guesses[role] = free[0] if len(free) == 1 else UNKNOWN
        return guesses

    def other_inputs(self) -> list[str]:
        return [n for n, port in self.ports.items() if port.flow == "i" and n not in self.taken]

    def _standard(self, kind: type[PrefixedPort], sign: str) -> list[Any]:
        form = re.compile(rf"(?:o_)?(.*?)_*{sign}(_o)?", re.IGNORECASE)
        matches = (form.fullmatch(name) for name, port in self.ports.items() if port.flow == "o")
        prefixes = [match[1] for match in matches if match][:2]
        members = {
            prefix: [
                name
                for signal in kind.spellings
                for name in filter(kind(prefix).form_of(signal).fullmatch, self.ports)
            ]
            for prefix in prefixes
        }
        self.taken.update(*members.values())
        fetches = re.compile(rf"{_FETCHES}|^i|_i$", re.IGNORECASE)
        prefixes.sort(key=lambda prefix: (len(members[prefix]), not fetches.search(prefix)))
        return [(kind.__name__, [prefix], {}) for prefix in prefixes]

    def _plain(self, belongs: Any, *, writes: bool = False) -> Any:
        free = [name for name in self.ports if name not in self.taken and belongs(name)]
        if not writes and not self._fitting(*_ROLES["address"], among=free):
            return None
        among, wires = self._main_group(free), {}
        for role, wanted in _ROLES.items():
            if role in ("write", "mask", "write_data", "read") and not writes:
                continue
            if name := self._take(*wanted, among=among):
                wires[role] = name
        kind = "Simple" if "ready" in wires else "Direct"
        if kind == "Direct" and writes and "valid" in wires and "read" not in wires:
            wires["read"] = wires.pop("valid")
        needed = ["address", "read_data", *(["mask", "write_data"] if writes else [])]
        needed += ["valid"] if kind == "Simple" else ["read"] if writes else []
        for role in ("read",) if kind == "Simple" else ("valid", "done", "error"):
            self.taken.discard(wires.pop(role, ""))
        return kind, [], {r: wires.get(r, UNKNOWN) for r in _ROLES if r in wires or r in needed}

    def _main_group(self, names: list[str]) -> list[str]:
        """If a memory's ports share their first word, only those, and no others that are alike."""
        for first in ("dmem_", "data_", "mem_"):
            if len(group := [name for name in names if name.lower().startswith(first)]) > 3:
                return [name for name in group if not re.search("_la_|intg", name)]
        return names

    def _take(self, *wanted: Any, among: Any = None) -> str | None:
        free = [name for name in among or self.ports if name not in self.taken]
        if len(fitting := self._fitting(*wanted, among=free)) != 1:
            return None
        self.taken.add(fitting[0])
        return fitting[0]

    def _fitting(
        self, is_input: bool | None, widths: tuple[int, ...], pattern: str, *, among: Any
    ) -> list[str]:
        return [
            name
            for name in among
            if is_input in (None, self.ports[name].flow == "i")
            if self.ports[name].width in widths and re.search(pattern, name, re.IGNORECASE)
        ]
