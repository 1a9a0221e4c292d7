"""The checks of the labs in which a student writes a whole CPU. See docs/cpu-course.md.

kinds.py       the ports, and what each lab asks of a core
program.py     writes a test program
exercises.py   the programs that several labs share
driver.py      runs one on the core's netlist, and plays its memory and timer
model.py       what each instruction should do
judging.py     compares the two, and names the instruction at fault
computer.py    the core in a SoC, for compiled programs and for an FPGA
whole.py       checks on that SoC: compiled programs, CoreMark and area
"""
