"""Builds a tuned model. Takes the pickled circuit's file, and the file in which to name the
library. The pickled samples come on standard input."""

import os
import pickle
import signal
import sys
from pathlib import Path

from coosca.export.simulation import SIMULATION_TOP
from coosca.netlist.flat import write_module
from coosca.netlist.flat.shortcuts import find_shortcuts
from coosca.simulate.verilate import verilate
from coosca.tools import write_atomically

_NICENESS = 5


def main(circuit_file: Path, note: Path) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that no draft stays in the cache
    os.nice(_NICENESS)
    circuit = pickle.loads(circuit_file.read_bytes())
    shortcuts = find_shortcuts(circuit, pickle.load(sys.stdin.buffer))
    verilog = write_module(circuit, SIMULATION_TOP, shortcuts)
    write_atomically(note, str(verilate(verilog, runs="long")))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
