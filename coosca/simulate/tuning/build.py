"""Builds a tuned model. Takes the pickled circuit's file, the file in which to name the library,
and a `RunLength`. The pickled samples come on standard input."""

import os
import pickle
import signal
import sys
from pathlib import Path
from typing import cast

from coosca.export.simulation import SIMULATION_TOP
from coosca.netlist.flat import write_module
from coosca.netlist.flat.shortcuts import find_shortcuts
from coosca.simulate.verilate import RunLength, verilate
from coosca.tools import write_atomically

_NICENESS = 5


def main(circuit_file: Path, note: Path, runs: RunLength) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that no draft stays in the cache
    os.nice(_NICENESS)
    circuit = pickle.loads(circuit_file.read_bytes())
    shortcuts = find_shortcuts(circuit, pickle.load(sys.stdin.buffer))
    verilog = write_module(circuit, SIMULATION_TOP, shortcuts)
    write_atomically(note, f"{runs} {verilate(verilog, runs=runs)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), cast(RunLength, sys.argv[3]))
