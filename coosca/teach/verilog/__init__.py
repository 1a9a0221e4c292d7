"""Students' Verilog, which Yosys turns into gates and registers. No simulator ever reads its text.

sources.py    which files a module needs, and Yosys's reading of them
places.py     the lines on which a wire is declared and driven
faults.py     latches, undriven wires, several drivers, loops, and clocks of its own
hardware.py   Yosys's cells as Amaranth
"""
