"""Verilog written for Verilator's speed, straight from Amaranth's netlist.

A simulator works out every wire in every cycle, though most feed a multiplexer that is looking
elsewhere. Here the whole design is one clocked block, in which each value is computed only under
the conditions that use it. It has no names or hierarchy, so waves, benches and exports use the
ordinary Verilog.

    translate.py  Amaranth's netlist, as a circuit (circuit.py) over a graph of words (graph.py)
    retime.py     moves the inputs' flip-flops to the outputs, so that one pass does a whole cycle
    tables.py     turns a decoder's many comparisons into a few look-ups
    schedule.py   finds when each value is needed, and puts the statements in order
    write.py      the text

For a long run, shortcuts.py adds smaller copies of the circuit. sampled.py and situations.py tell
it what the run usually does.
"""

from typing import Any

from coosca.netlist.flat.circuit import Circuit, Unsupported
from coosca.netlist.flat.retime import retime
from coosca.netlist.flat.tables import with_tables
from coosca.netlist.flat.translate import translate
from coosca.netlist.flat.write import write_module

__all__ = ["Circuit", "Unsupported", "flat_circuit", "write_module"]


def flat_circuit(netlist: Any) -> Circuit:
    """Each of the design's inputs must go into a register."""
    return with_tables(retime(translate(netlist)))
