"""Elaborates a design into Amaranth's netlist, and explains what is wrong with it.

The netlist is not part of Amaranth's public API, which is why pyproject.toml pins its version.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from amaranth.hdl import CombinationalCycle, DriverConflict, Fragment, _ir, _nir

from coosca.errors import DesignError
from coosca.export.ports import PortList

_CONTAINERS = ("soc", "core")
_LONGEST_CHAIN = 20_000  # Amaranth walks expressions by recursion, and `sum(bits)` goes deep.
_MOST_LINES_SHOWN = 12


def prepare(top: Any, name: str, ports: PortList, platform: Any = None) -> _ir.Design:
    fragment = Fragment.get(top, platform)
    direction = _ir.PortDirection
    named = [
        (port, signal, direction.Input if port in ports.inputs else direction.Output)
        for port, signal in ports.signals.items()
    ]
    with explaining_faults():
        return fragment.prepare(ports=named, hierarchy=(name,))


@contextmanager
def explaining_faults() -> Iterator[None]:
    """Turn Amaranth's complaints about wiring into errors that name the bricks."""
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _LONGEST_CHAIN))
    try:
        yield
    except DriverConflict as error:
        text = re.sub(r"\(sig (\S+)\)", r"\1", str(error))
        text = re.sub(r"module (\S+)", lambda found: part_name(found[1].split(".")), text)
        raise DesignError(
            f"{text}. A signal can have only one driver: give each a signal of its own, and "
            "merge them in one place."
        ) from None
    except CombinationalCycle as error:
        raise DesignError(_describe_loop(_netlist_being_checked(error))) from None
    finally:
        sys.setrecursionlimit(limit)


def part_name(hierarchy: Any) -> str:
    """The brick or device that a module belongs to, from its path below the top level."""
    names = list(hierarchy)
    return next((name for name in names[1:] if name not in _CONTAINERS), names[-1])


def _netlist_being_checked(error: CombinationalCycle) -> _nir.Netlist:
    """Amaranth's message names no modules, so the loop is found again in its netlist."""
    trace = error.__traceback__
    while trace and not isinstance(trace.tb_frame.f_locals.get("self"), _nir.Netlist):
        trace = trace.tb_next
    assert trace is not None
    return trace.tb_frame.f_locals["self"]


def _describe_loop(netlist: _nir.Netlist) -> str:
    inputs = {net: [source] for net, source in netlist.connections.items()}
    for index, cell in enumerate(netlist.cells):
        for net in cell.output_nets(index):
            inputs[net] = [source for source, _ in cell.comb_edges_to(net.bit)]
    loop = []
    try:
        TopologicalSorter(inputs).prepare()
    except CycleError as error:
        loop = error.args[1]

    parts, steps = {}, {}
    for net in loop:
        if net.is_late:
            signal, _ = netlist.late_to_signal[net]
            steps[f"  signal {signal.name}"] = None
        else:
            cell = netlist.cells[net.cell]
            part = part_name(netlist.modules[cell.module_idx].name)
            parts[part] = None
            if cell.src_loc and "amaranth" not in Path(cell.src_loc[0]).parts:
                steps[f"  {cell.src_loc[0]}:{cell.src_loc[1]}, in {part}"] = None
    shown = list(steps)[: 2 * _MOST_LINES_SHOWN]
    return (
        f"A combinational loop runs through {', '.join(parts) or 'plain wires'}. Break it with a "
        "register (`m.d.sync`), or compute one of these without the others:\n" + "\n".join(shown)
    )
