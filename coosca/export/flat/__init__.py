"""Verilog written for Verilator's speed, straight from Amaranth's netlist.

A simulator works out every wire in every cycle, though most feed a multiplexer that is looking
elsewhere. Here the whole design is one clocked block, in which each value is computed only under
the conditions that use it, and no wider than it is used. It has no names or hierarchy, so waves,
benches and exports use the ordinary Verilog.
"""

from coosca.export.flat.translate import Unsupported
from coosca.export.flat.write import flat_verilog

__all__ = ["Unsupported", "flat_verilog"]
