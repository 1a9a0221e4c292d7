"""Refuses Verilog that is not plain synchronous hardware, and names the student's line."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any, NoReturn

from amaranth.lib.wiring import In, Member

from coosca.errors import DesignError, suggest
from coosca.teach.verilog.places import Places
from coosca.teach.verilog.sources import Cells, Reading

_CLOCKS = ("CLK", "TRG")
_BIT_BY_BIT = ("$buf", "$not", "$and", "$or", "$xor", "$xnor", "$mux", "$pmux", "$bwmux")
_MOST_WIRES_SHOWN = 12
_LATCH = (
    "{} is a latch: some path through this block gives it no value, so it must remember the "
    "last. Give it a default value at the top of the block."
)


def place_of(cell: Mapping[str, Any]) -> str:
    found = re.match(r"(?:\./)?([^:]+:\d+)", cell["attributes"].get("src", ""))
    return found[1] if found else ""


def check_module(reading: Reading, ports: Mapping[str, Member]) -> None:
    """Logic that reaches no output may be as it likes, as in any synthesis tool."""
    wiring = _Wiring(reading, reading.as_written())
    wiring.check_ports({"clk": In(1), "rst": In(1), **ports})
    live = wiring.live_bits()
    wiring.check_drivers(live)
    wiring.check_cells(live)
    wiring.check_loops(live)
    wiring.check_latches(live)


class _Wiring:
    """Yosys gives each bit a number, and spells a constant as text."""

    def __init__(self, reading: Reading, module: Cells) -> None:
        self.reading, self.ports, self.cells = reading, module["ports"], module["cells"]
        self.names: dict[int, tuple[str, int, int]] = {}
        """Each named bit's wire, its place in it, and the wire's width."""
        self.inner_names: dict[int, tuple[str, int]] = {}
        """Of the bits that Yosys has named."""
        for name, wire in module["netnames"].items():
            self.inner_names |= {
                b: (name, n) for n, b in enumerate(wire["bits"]) if wire["hide_name"]
            }
            for place, bit in enumerate(() if wire["hide_name"] else wire["bits"]):
                self.names.setdefault(bit, (name, place, len(wire["bits"])))
        self.pins = {
            bit: name
            for name, port in self.ports.items()
            for bit in (port["bits"] if port["direction"] == "input" else ())
        }
        self.drivers: dict[int, list[tuple[Any, int]]] = {}
        for cell in self.cells.values():
            for place, bit in enumerate(_bits(cell, "output")):
                self.drivers.setdefault(bit, []).append((cell, place))

    @cached_property
    def places(self) -> Places:
        return Places(self.reading)

    def check_ports(self, wanted: Mapping[str, Member]) -> None:
        """An input that the student has no use for may be left out, and outputs may be added."""
        for name, port in self.ports.items():
            if name not in wanted:
                if port["direction"] != "output":
                    self.refuse(name, f"The lab gives no input {name}. {suggest(name, wanted)}")
                continue
            kind, width = "input" if wanted[name].flow == In else "output", wanted[name].shape
            if (port["direction"], len(port["bits"])) != (kind, width):
                bits = f"[{width - 1}:0] " * (width > 1)
                self.refuse(name, f"This port must be `{kind} {bits}{name}`.")
        for name, member in wanted.items():
            if member.flow != In and name not in self.ports:
                hint = "Give it all the ports that the handout lists."
                self.refuse("", f"The module {self.reading.top} has no output {name}. {hint}")

    def live_bits(self) -> list[int]:
        pending = [bit for port in self.ports.values() for bit in port["bits"]]
        pending = [bit for bit in pending if bit not in self.pins or bit in self.drivers]
        for cell in self.cells.values():
            pending += _bits(cell, "input") if not _bits(cell, "output") else ()
        live: dict[int, None] = {}
        for bit in pending:
            if isinstance(bit, int) and bit not in live:
                live[bit] = None
                for cell, place in self.drivers.get(bit, ()):
                    pending += _sources(cell, place)
        return list(live)

    def check_drivers(self, live: Iterable[int]) -> None:
        for bit in live:
            name, place, width = self.names.get(bit, ("", 0, 1))
            count = len(self.drivers.get(bit, ())) + (bit in self.pins)
            if count > 1:
                places = self.places.drivers(name)
                what = (
                    "is an input, and is assigned too"
                    if bit in self.pins
                    else "has several drivers"
                )
                raise DesignError(
                    f"{(places or [self.places.declaration(name)])[-1]}: {name} {what}: "
                    f"{', '.join(places)}. Give it its value in one `assign` or one `always` block."
                )
            if name and (
                not count or (self.is_undefined(bit) and self.places.is_unassigned(name, place))
            ):
                is_partial = width > 1 and self.places.drivers(name)
                what = f"bit {place} of {name}" if is_partial else name
                self.refuse(name, f"Nothing drives {what}, and it is used. Give it a value.")
            if self.pins.get(bit) == "clk":
                self.refuse("clk", "clk is used as a value. Use it only in `@(posedge clk)`.")

    def check_cells(self, live: Iterable[int]) -> None:
        cells = {id(cell): cell for bit in live for cell, _ in self.drivers.get(bit, ())}
        writes = [cell for cell in self.cells.values() if not _bits(cell, "output")]
        for cell in [*cells.values(), *writes]:
            links, settings = cell["connections"], cell["parameters"]
            clock = links.get("CLK") or links.get("TRG")
            if clock and clock != ["x"]:
                if self.pin_behind(clock[0]) != "clk":
                    self.refuse_cell(cell, "{} has a clock of its own. Use `@(posedge clk)`.")
                if not int(settings.get("CLK_POLARITY", "1"), 2):
                    self.refuse_cell(
                        cell,
                        "{} changes on the falling edge. Use only `@(posedge clk)`. To read a "
                        "value in the cycle in which it is written, forward it.",
                    )
            if "ALOAD" in links and self.pin_behind(links["ALOAD"][0], inverted=True) != "rst":
                self.refuse_cell(cell, "{} has an asynchronous reset that is not rst.")

    def check_loops(self, live: Iterable[int]) -> None:
        sources = {
            bit: [each for each in _sources(cell, place) if isinstance(each, int)]
            for bit in live
            for cell, place in self.drivers.get(bit, ())
            if "Q" not in cell["connections"] or cell["type"] == "$dlatch"
        }
        try:
            TopologicalSorter(sources).prepare()
        except CycleError as error:
            for latch in self.latches(error.args[1]):
                self.refuse_cell(latch, _LATCH)
            wires = dict.fromkeys(self.names[bit][0] for bit in error.args[1] if bit in self.names)
            lines = [
                f"  {(self.places.drivers(name) or [self.places.declaration(name)])[0]}: {name}"
                for name in list(wires)[:_MOST_WIRES_SHOWN]
            ]
            raise DesignError(
                "There is a combinational loop. Each of these wires feeds the next, and the last "
                "feeds the first. Compute one without the others, or put a register between:\n"
                + "\n".join(lines)
            ) from None

    def check_latches(self, live: Iterable[int]) -> None:
        """Yosys makes one for a `case` with no `default` even if it lists every value. Such a
        latch is always open, and so is only a wire."""
        groups: dict[str, list[Any]] = {}
        for latch in self.latches(live):
            (enable,), output = latch["connections"]["EN"], latch["connections"]["Q"][0]
            if enable != "1":
                if enable not in self.inner_names:
                    self.refuse_cell(latch, _LATCH)
                groups.setdefault(self.names.get(output, ("",))[0], []).append(latch)
        enables = [
            {self.inner_names[latch["connections"]["EN"][0]] for latch in group}
            for group in groups.values()
        ]
        proofs = self.reading.are_always_high(enables) if groups else []
        for group, is_open in zip(groups.values(), proofs, strict=True):
            if not is_open:
                self.refuse_cell(group[0], _LATCH)

    def latches(self, bits: Iterable[int]) -> list[Any]:
        cells = (cell for bit in bits for cell, _ in self.drivers.get(bit, ()))
        return [cell for cell in cells if cell["type"] == "$dlatch"]

    def is_undefined(self, bit: int) -> bool:
        """Yosys drives a variable that nothing assigns with x."""
        cell, place = self.drivers.get(bit, [({"type": ""}, 0)])[0]
        return bool(cell["type"] == "$buf" and cell["connections"]["A"][place] == "x")

    def pin_behind(self, bit: int, *, inverted: bool = False) -> str | None:
        passes = ("$buf", "$not", "$logic_not") if inverted else ("$buf",)
        for _ in self.cells:  # A loop must not hold this up.
            cell, place = self.drivers.get(bit, [({"type": ""}, 0)])[0]
            if cell["type"] not in passes:
                break
            bit = _sources(cell, place)[0]
        return self.pins.get(bit)

    def refuse(self, wire: str, complaint: str) -> NoReturn:
        raise DesignError(f"{self.places.declaration(wire)}: {complaint}".rstrip())

    def refuse_cell(self, cell: Any, complaint: str) -> NoReturn:
        named = [self.names[bit][0] for bit in _bits(cell, "output") if bit in self.names]
        name = [*named, cell["parameters"].get("MEMID", "This").lstrip("\\")][0]
        place = place_of(cell) or (self.places.drivers(name) or [self.places.declaration(name)])[0]
        raise DesignError(f"{place}: {complaint.format(name)}")


def _bits(cell: Any, direction: str) -> list[Any]:
    """Without the clock."""
    ports = (name for name, way in cell["port_directions"].items() if way == direction)
    return [bit for name in ports if name not in _CLOCKS for bit in cell["connections"][name]]


def _sources(cell: Any, place: int) -> list[Any]:
    """What one bit of the cell's output depends on."""
    links = cell["connections"]
    if "Q" in links:
        rows = (bits for name, bits in links.items() if name not in ("Q", *_CLOCKS))
        return [bits[min(place, len(bits) - 1)] for bits in rows]
    if cell["type"] not in _BIT_BY_BIT:
        return _bits(cell, "input")
    width, select = len(links["Y"]), links.get("S", [])
    data = [bit for name in "AB" for bit in links.get(name, [])[place::width]]
    return [*data, *(select[place : place + 1] if cell["type"] == "$bwmux" else select)]
