"""Verilog: for simulators, and for other people's tools."""

from coosca.export.ports import Port
from coosca.export.simulation import SIMULATION_TOP, SimulationVerilog, simulation_verilog

__all__ = ["SIMULATION_TOP", "Port", "SimulationVerilog", "simulation_verilog"]
