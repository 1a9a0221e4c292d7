"""Turns hardware into Verilog text."""

from typing import Any

from amaranth.back import verilog

from coosca.export.netlist import explaining_faults, prepare
from coosca.export.ports import PortList


def to_verilog(top: Any, name: str, ports: PortList) -> str:
    design = prepare(top, name, ports)
    with explaining_faults():
        return verilog.convert_fragment(design, name=name, emit_src=False)[0]
