"""Gives every register a reset, and writes the Verilog."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from amaranth.hdl import _nir

from coosca.errors import DesignError
from coosca.netlist.chip.memories import MemoryModule
from coosca.netlist.chip.power_up import SEQUENCER, PoweredUp
from coosca.netlist.design import Design, build_netlist, prepare
from coosca.netlist.instances import check_instances
from coosca.netlist.named.writer import Writer
from coosca.netlist.ports import PortList
from coosca.netlist.renaming import with_prefix
from coosca.netlist.sources import Source


@dataclass(frozen=True)
class ChipVerilog:
    text: str
    memories: dict[MemoryModule, list[str]]
    """The paths of each module's instances, from below the top level."""
    start_cycles: int
    """How many cycles after `rst` falls the design starts."""
    design: Design


def chip_verilog(
    top: Any, name: str, ports: PortList, *, sources: Sequence[Source] = (), prefix: str = ""
) -> ChipVerilog:
    """The module `name`, with no initial values. `top` has the ports `clk` and `rst`, of `sync`.

    `prefix` goes before the names of the modules in `sources`.
    """
    chip = PoweredUp(top, name, ports)
    design = prepare(chip, name, ports)
    made = "\n".join([*(module.verilog() for module in chip.memories), *chip.roms])
    ours = {*(m.name for m in chip.memories), *(f"{name}__rom_{n}" for n in range(len(chip.roms)))}
    check_instances(design, sources, given=ours, initial_values=False)
    sources = with_prefix(design, sources, prefix) if prefix else sources

    netlist = build_netlist(design)
    _refuse_pads(netlist)
    _reset_registers(netlist, chip, ports)
    text = Writer(netlist, initial_values=False).text()
    text = "\n".join([text, made, *(source.text for source in sources)])
    return ChipVerilog(text, chip.memories, chip.cycles, design)


def _refuse_pads(netlist: _nir.Netlist) -> None:
    for cell in netlist.cells:
        if isinstance(cell, _nir.IOBuffer) or (isinstance(cell, _nir.Instance) and cell.ports_io):
            raise DesignError(
                "{}:{}: an IOPort belongs to an FPGA, so --asic cannot take it. ".format(
                    *cell.src_loc
                )
                + "Declare pins for its input, output and enable, and add the pad outside."
            )


def _reset_registers(netlist: _nir.Netlist, chip: PoweredUp, ports: PortList) -> None:
    """Another clock may stand still, as JTAG's does, so its registers are reset without it."""
    clock, held, starting = (
        netlist.signals[signal][0] for signal in (ports.signals["clk"], chip.held, chip.starting)
    )

    def gate(register: Any, operator: str, *inputs: Any) -> _nir.Value:
        cell = _nir.Operator(
            register.module_idx,
            operator=operator,
            inputs=[_nir.Value(each) for each in inputs],
            src_loc=register.src_loc,
        )
        return netlist.add_value_cell(cell.width, cell)

    for cell in [each for each in netlist.cells if isinstance(each, _nir.FlipFlop)]:
        if netlist.modules[cell.module_idx].name[1:] == (SEQUENCER,):
            continue
        if (cell.clk, cell.clk_edge) != (clock, "pos"):
            cell.arst = gate(cell, "|", cell.arst, starting)[0] if cell.arst else starting
        elif not _is_reset_by(netlist, cell, held):
            first = _nir.Value.from_const(cell.init, len(cell.data))
            cell.data = gate(cell, "m", held, first, cell.data)


def _is_reset_by(netlist: _nir.Netlist, register: Any, reset: _nir.Net) -> bool:
    """Amaranth makes a synchronous reset the last assignment, under a one-way switch."""

    def driver(net: _nir.Net) -> Any:
        return netlist.cells[net.cell] if net.is_cell else None

    source = driver(register.data[0]) if register.data else None
    if not isinstance(source, _nir.AssignmentList) or not source.assignments:
        return False
    last = source.assignments[-1]
    branch = driver(last.cond)
    if not isinstance(branch, _nir.PriorityMatch) or len(branch.inputs) != 1 or branch.en != 1:
        return False
    test = driver(branch.inputs[0])
    return (
        isinstance(test, _nir.Matches)
        and (tuple(test.value), tuple(test.patterns)) == ((reset,), ("1",))
        and (last.start, last.value)
        == (0, _nir.Value.from_const(register.init, len(register.data)))
    )
