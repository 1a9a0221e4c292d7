"""Verilog: for simulators, and for other people's tools."""

from coosca.export.ranges import MemoryMap, memory_map
from coosca.export.simulation import simulation_verilog
from coosca.export.standalone import ExportedVerilog, core_verilog, soc_verilog, with_export_ram

__all__ = [
    "ExportedVerilog",
    "MemoryMap",
    "core_verilog",
    "memory_map",
    "simulation_verilog",
    "soc_verilog",
    "with_export_ram",
]
