"""Compares the speed of the reference and of Spike, on the same ELF files, in CPU time.

Usage: python tests/reference/benchmark.py [NAME...]
"""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from coosca.simulate import load_design, run
from coosca.software import build_program
from coosca.software.benchmarks import benchmark_sources
from coosca.verify.outside import require_spike, spike_options

TURNS = 3
OURS = Path(__file__).with_name("workloads.c")
WORKLOADS = {
    "coremark": ("standard", ["-DCOREMARK"]),
    "coremark-paged": ("standard", ["-DCOREMARK", "-DPAGED"]),
    "scatter-paged": ("standard", ["-DSCATTER", "-DPAGED"]),
    "traps-paged": ("standard", ["-DTRAPS", "-DPAGED"]),
    "matrix-paged": ("virt", ["-DMATRIX", "-DPAGED"]),
}


def build(soc, flags):
    sources = [OURS]
    if "-DCOREMARK" in flags:
        theirs, more = benchmark_sources("coremark")
        sources += [source for source in theirs if source.name != "stats.c"]
        flags = [*flags, *more, "-DITERATIONS=400"]
    return build_program(sources, soc.platform, flags=flags)


def reference_seconds(soc, program):
    began = time.process_time()
    assert run(soc, program, simulator="reference").exit_code == 0
    return time.process_time() - began


def spike_seconds(soc, program):
    spike, before = require_spike(), resource.getrusage(resource.RUSAGE_CHILDREN)
    with TemporaryDirectory() as folder:
        (elf := Path(folder, "program.elf")).write_bytes(program.content)
        command = [spike.path, *spike_options(soc.platform), elf]
        environment = {**os.environ, **spike.environment}
        subprocess.run(
            command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, check=True
        )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    print("Millions of instructions a second, without the time that an empty program takes")
    print(f"{'':16}{'reference':>10}{'Spike':>10}")
    for name in sys.argv[1:] or WORKLOADS:
        design, flags = WORKLOADS[name]
        soc = load_design(design)
        programs = build(soc, flags), build(soc, ["-DEMPTY"])
        millions = run(soc, programs[0], simulator="reference").instructions / 1e6
        speeds = ""
        for seconds in (reference_seconds, spike_seconds):
            full, empty = (min(seconds(soc, each) for _ in range(TURNS)) for each in programs)
            speeds += f"{millions / (full - empty):10.0f}"
        print(f"{name:16}{speeds}", flush=True)
