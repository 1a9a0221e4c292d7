"""Verilog for a chip, where every flip-flop and memory powers up at random.

Amaranth promises each of them a first value, and any brick may rely on that. So reset gives them
all that value, and the chip then does just what an FPGA does after it is configured.

    power_up.py   holds the design in reset while counters fill its memories
    memories.py   a module for each shape of memory
    write.py      resets every register, and writes the text
"""

from coosca.netlist.chip.memories import MemoryModule
from coosca.netlist.chip.write import ChipVerilog, chip_verilog

__all__ = ["ChipVerilog", "MemoryModule", "chip_verilog"]
