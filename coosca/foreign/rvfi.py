"""Reads the core's reports, which go by the names of the RISC-V Formal Interface."""

import re
from collections.abc import Mapping
from typing import Any

from amaranth import Mux, Value

from coosca.errors import DesignError, suggest
from coosca.foreign.wires import Wire, Wires

NEEDED = {
    "pc_rdata": "the address of the instruction that finishes",
    "insn": "the word of the instruction that finishes",
    "rd_addr": "the number of the register that is written",
    "rd_wdata": "the value that is written to it",
}
_STORES = ("mem_addr", "mem_wmask", "mem_wdata")
_OPTIONAL = ("valid", "trap", "rd_write", "rs1_rdata", "rs2_rdata", *_STORES)


class Rvfi:
    """`names` gives the ports that are not called rvfi_pc_rdata and so on. None hides a port."""

    def __init__(self, wires: Wires, names: Mapping[str, Wire], xlen: int) -> None:
        known = [*NEEDED, *_OPTIONAL]
        for name in names.keys() - set(known):
            raise DesignError(f"`rvfi` has no use for {name}. {suggest(name, known)}")
        self._wires, self._xlen = wires, xlen
        self._ports = {name: names.get(name, usual_port(wires.values, name)) for name in known}
        for name, meaning in NEEDED.items():
            self.require(name, meaning)

    def has(self, name: str) -> bool:
        return self._ports[name] is not None

    def require(self, name: str, meaning: str) -> None:
        if not self.has(name):
            raise DesignError(
                f"{self._wires.module} has no output rvfi_{name}, for {meaning}. Add one, or name "
                f'it, as in rvfi={{"{name}": "my_port"}}. If an `ifdef hides it, add to `defines`.'
            )

    def report(self, running: Value) -> dict[str, Any]:
        """Members of the retirement record. The harness works out the others."""
        word, xlen = self._read("insn", 32), self._xlen
        written = self._read("rd_wdata", xlen)
        return {
            "valid": self._read("valid", 1, 1) & running,
            "pc": self._read("pc_rdata", xlen),
            "instruction": Mux(word[:2].all(), word, word[:16]),
            "trap": self._read("trap", 1),
            "rs1_value": self._read("rs1_rdata", xlen),
            "rs2_value": self._read("rs2_rdata", xlen),
            "rd": Mux(self._read("rd_write", 1, 1), self._read("rd_addr", 5), 0),
            "rd_value": written,
        }

    def store(self) -> tuple[Value, Value, Value]:
        """The address, the mask and the data."""
        for name in _STORES:
            self.require(name, "the stores that its cache keeps from the bus")
        widths = self._xlen, self._xlen // 8, self._xlen
        address, mask, data = map(self._read, _STORES, widths)
        return address, mask, data

    def _read(self, name: str, width: int, otherwise: int = 0) -> Value:
        wire = self._ports[name]
        return self._wires.watch(otherwise if wire is None else wire, f"RVFI's {name}", width)


def usual_port(ports: Mapping[str, Any], name: str) -> str | None:
    form = re.compile(rf"(o_|io_)?rvfi_+{name}(_o)?", re.IGNORECASE)
    return next(filter(form.fullmatch, ports), None)
