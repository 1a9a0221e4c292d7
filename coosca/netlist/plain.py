"""Hardware as lists of numbers, which can hold no code. The grader reads and simulates them."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from amaranth import ClockDomain, Elaboratable, Module, Value
from amaranth.hdl import _nir
from amaranth.lib.wiring import In

from coosca.errors import DesignError
from coosca.netlist.design import Design, build_netlist, prepare
from coosca.netlist.ports import PortList

FORMAT = 1
NEEDS_RESET = "needs_reset"
"""An attribute for a signal of any hardware whose first values are not its reset values."""
Row = list[list[int]]
_FOREIGN = (_nir.Instance, _nir.IOBuffer)
_FOR_PEOPLE = (_nir.AsyncPrint, _nir.SyncPrint, _nir.AsyncProperty, _nir.SyncProperty)


class _Top(Elaboratable):
    def __init__(self, component: Any) -> None:
        self.component, self.ports = component, PortList()

    def elaborate(self, platform: Any) -> Module:
        m, ports = Module(), self.ports
        m.domains.sync = sync = ClockDomain()
        ports.add_input("clk", sync.clk)
        ports.add_input("rst", sync.rst)
        m.submodules.rig = rig = self.component
        for path, member, value in rig.signature.flatten(rig):
            name, signal = "_".join(map(str, path)), Value.cast(value)
            if member.flow == In:
                m.d.comb += signal.eq(ports.input(name, len(signal)))
            else:
                ports.output(m, name, signal)
        return m


def between_pins(component: Any) -> Design:
    """The `wiring.Component` as a whole design, with `clk`, `rst` and its members as the ports."""
    top = _Top(component)
    return prepare(top, "top", top.ports)


def lower(component: Any, is_own: Callable[[str], bool] = lambda file: False) -> dict[str, Any]:
    """`component` is a `wiring.Component`. Its members become the pins. `is_own` tells the
    student's files from the others."""
    netlist = build_netlist(between_pins(component))
    cells = (cell for cell in netlist.cells if cell.src_loc and is_own(cell.src_loc[0]))
    own = {".".join(netlist.modules[cell.module_idx].name) for cell in cells}
    for module in netlist.modules:  # Verilog's own hierarchy is in its signals' names.
        if (scope := ".".join(module.name)) in own:
            own |= {f"{scope}.{name}".rpartition(".")[0] for name in module.signal_names.values()}
    return _Lowering(netlist).plain() | {"own_scopes": sorted(own)}


class _Lowering:
    """Each of Amaranth's cells keeps its index, and the cells that are added follow them."""

    def __init__(self, netlist: _nir.Netlist) -> None:
        self.netlist, self.top = netlist, netlist.top
        self.cells: list[list[Any]] = [["constant", 0, [], [0]] for _ in netlist.cells]
        self.zeros_and_ones = self._add("constant", 2, [], [0b10])
        self.inputs: dict[str, int] = {}
        self.input_bits: dict[int, tuple[int, int]] = {}
        for name, (start, width) in self.top.ports_i.items():
            self.inputs[name] = cell = self._add("input", width, [])
            self.input_bits |= {start + bit: (cell, bit) for bit in range(width)}

    def plain(self) -> dict[str, Any]:
        for index, cell in enumerate(self.netlist.cells):
            if not isinstance(cell, (_nir.Top, *_FOR_PEOPLE)):
                self._check(cell)
                self.cells[index] = self._lowered(index, cell)
        names = {
            ".".join([*module.name, name]): self._row(self.netlist.signals[signal])
            for module in self.netlist.modules
            for signal, name in module.signal_names.items()
            if name and signal in self.netlist.signals
        }
        outputs = {name: self._row(value) for name, value in self.top.ports_o.items()}
        pins: dict[str, Any] = {"inputs": self.inputs, "outputs": outputs}
        pins["needs_reset"] = any(NEEDS_RESET in signal.attrs for signal in self.netlist.signals)
        prints = [self._print(cell) for cell in self.netlist.cells if isinstance(cell, _FOR_PEOPLE)]
        return {"format": FORMAT, "cells": self.cells, "names": names, "prints": prints, **pins}

    def _print(self, cell: Any) -> list[Any]:
        """An `Assert` becomes a `Print` of its failure, and a `Cover` one of its success."""
        when, pieces = self._row([cell.en]), list[Any]()
        for chunk in cell.format.chunks if cell.format else ():
            is_text = isinstance(chunk, str)
            pieces += [
                chunk if is_text else [self._row(chunk.value), chunk.signed, chunk.format_desc]
            ]
        if hasattr(cell, "test"):
            test, is_cover = self._row([cell.test]), cell.kind == "cover"
            test = test if is_cover else [[self._add("~", 1, [test]), 0, 1, 1]]
            when = [[self._add("&", 1, [when, test]), 0, 1, 1]]
            outcome = "is reached" if is_cover else "fails"
            place = f"{Path(cell.src_loc[0]).name}:{cell.src_loc[1]}"
            pieces.insert(0, f"The {cell.kind.title()} at {place} {outcome}. ")
        return [when, hasattr(cell, "clk"), pieces]

    def _check(self, cell: Any) -> None:
        where = "{}:{}".format(*cell.src_loc) if cell.src_loc else "The hardware"
        if isinstance(cell, (*_FOREIGN, _nir.Initial, _nir.AnyValue)):
            raise DesignError(
                f"{where} has an {type(cell).__name__}. A lab takes no foreign Verilog: "
                "write all of the hardware in Amaranth."
            )
        clock = _nir.Net.from_cell(0, self.top.ports_i["clk"][0])
        if hasattr(cell, "clk") and (cell.clk, cell.clk_edge) != (clock, "pos"):
            raise DesignError(f"{where} has a clock of its own. Use only `m.d.sync`.")

    def _lowered(self, index: int, cell: Any) -> list[Any]:
        row, width = self._row, len(cell.output_nets(index))
        match cell:
            case _nir.Operator(operator=operator, inputs=inputs):
                negates = operator == "-" and len(inputs) == 1
                return ["neg" if negates else operator, width, list(map(row, inputs)), []]
            case _nir.Part():
                numbers = [cell.stride, int(cell.value_signed)]
                return ["part", width, [row(cell.value), row(cell.offset)], numbers]
            case _nir.Matches():
                return ["matches", 1, [row(cell.value)], _pattern_numbers(cell.patterns)]
            case _nir.PriorityMatch():
                return ["first", width, [row([cell.en]), row(cell.inputs)], []]
            case _nir.AssignmentList(assignments=steps):
                rows = [row(bits) for step in steps for bits in ([step.cond], step.value)]
                return ["assign", width, [row(cell.default), *rows], [s.start for s in steps]]
            case _nir.FlipFlop():
                return ["register", width, [row(cell.data)], [cell.init % (1 << width)]]
            case _nir.Memory():
                return ["memory", cell.width, [], [v % (1 << cell.width) for v in cell.init]]
            case _nir.SyncWritePort():
                rows = [row(cell.addr), row(cell.data), row(cell.en)]
                return ["write", len(cell.data), rows, [cell.memory]]
            case _nir.AsyncReadPort():
                return ["read", width, [row(cell.addr)], [cell.memory]]
        return self._clocked_read(index, cell)

    def _clocked_read(self, index: int, port: Any) -> list[Any]:
        """A read, what the transparent ports write over it, and then a register."""
        row, width = self._row, port.width

        def gate(operator: str, *inputs: Row, bits: int = width) -> Row:
            return [[self._add(operator, bits, inputs), 0, bits, 1]]

        value = [[self._add("read", width, [row(port.addr)], [port.memory]), 0, width, 1]]
        for write in (self.netlist.cells[each] for each in port.transparent_for):
            changes = gate("&", gate("^", value, row(write.data)), row(write.en))
            same_row = gate("==", row(port.addr), row(write.addr), bits=1)
            value = gate("m", same_row, gate("^", value, changes), value)
        return ["register", width, [gate("m", row([port.en]), value, [[index, 0, width, 1]])], [0]]

    def _add(
        self, operator: str, width: int, inputs: Sequence[Row], numbers: Sequence[int] = ()
    ) -> int:
        self.cells.append([operator, width, list(inputs), list(numbers)])
        return len(self.cells) - 1

    def _row(self, nets: Iterable[Any]) -> Row:
        row: Row = []
        for net in nets:
            if net.is_const:
                cell, bit = self.zeros_and_ones, net.const
            else:
                cell, bit = (net.cell, net.bit) if net.cell else self.input_bits[net.bit]
            last = row[-1] if row and row[-1][0] == cell else None
            if last and last[1:3] == [bit, 1]:
                last[3] += 1
            elif last and last[3] == 1 and last[1] + last[2] == bit and not net.is_const:
                last[2] += 1
            else:
                row.append([cell, bit, 1, 1])
        return row


def _pattern_numbers(patterns: Iterable[str]) -> list[int]:
    pairs = (
        (each.replace("0", "1").replace("-", "0"), each.replace("-", "0")) for each in patterns
    )
    return [int(text or "0", 2) for pair in pairs for text in pair]
