"""Turns hardware into Verilog text.

Amaranth's own route, through Yosys, gives Verilog that fails Verilator's lint and simulates more
slowly. It still serves the designs that hold something which our writer does not know.
"""

from collections.abc import Callable, Sequence
from typing import Any

from amaranth.back import verilog
from amaranth.hdl import _ir, _nir

from coosca.netlist.design import Design, explaining_faults, prepare
from coosca.netlist.flat import Circuit, Unsupported, flat_circuit, write_module
from coosca.netlist.instances import check_instances
from coosca.netlist.named.writer import Writer
from coosca.netlist.ports import PortList
from coosca.netlist.renaming import with_prefix
from coosca.netlist.sources import Source

_UNKNOWN_CELLS = {
    "a Print": (_nir.AsyncPrint, _nir.SyncPrint),
    "an Assert": (_nir.AsyncProperty, _nir.SyncProperty, _nir.Initial, _nir.AnyValue),
    "a pin's buffer": (_nir.IOBuffer,),
}


def to_verilog(
    top: Any,
    name: str,
    ports: PortList,
    *,
    sources: Sequence[Source] = (),
    prefix: str = "",
    flat: bool = False,
    on_not_flat: Callable[[str], object] = lambda reason: None,
    on_flat: Callable[[Circuit], object] = lambda circuit: None,
) -> str:
    """The module `name`, followed by the `sources` that its Instances come from.

    `prefix` goes before the names of their modules.
    If `flat` cannot be had, `on_not_flat` is told what the design holds that prevents it.
    If it can, `on_flat` is given its graph.
    """
    design = prepare(top, name, ports)
    check_instances(design, sources)
    sources = with_prefix(design, sources, prefix) if prefix else sources
    with explaining_faults():
        text = _write(design, name, flat, on_not_flat, on_flat)
    return "\n".join([text, *(source.text for source in sources)])


def _write(
    design: Design,
    name: str,
    flat: bool,
    on_not_flat: Callable[[str], object],
    on_flat: Callable[[Circuit], object],
) -> str:
    netlist = _nir.Netlist()
    _ir._emit_netlist(netlist, design)
    if unknown := next(filter(None, map(_unknown, netlist.cells)), None):
        if flat:
            on_not_flat(unknown)
        return verilog.convert_fragment(design, name=name, emit_src=False)[0]
    netlist.check_comb_cycles()
    netlist.resolve_all_nets()
    if flat:
        try:
            on_flat(circuit := flat_circuit(netlist))
            return write_module(circuit, name)
        except Unsupported as reason:
            on_not_flat(str(reason))
    return Writer(netlist).text()


def _unknown(cell: Any) -> str | None:
    """What the cell is and where, if our writers do not know it."""
    what = next((what for what, kinds in _UNKNOWN_CELLS.items() if isinstance(cell, kinds)), None)
    if isinstance(cell, _nir.Operator) and cell.operator[1:] in ("//", "%"):
        what = "a division"
    if isinstance(cell, _nir.Instance) and cell.ports_io:
        what = "an Instance on an IOPort"
    return what and "{} ({}:{})".format(what, *cell.src_loc)
