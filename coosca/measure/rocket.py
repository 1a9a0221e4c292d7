"""Rocket, the core that designs are compared with, from the package pythondata-cpu-rocket."""

import re
import struct
from dataclasses import dataclass
from importlib import import_module, metadata
from pathlib import Path
from tempfile import TemporaryDirectory

from coosca.errors import CooscaError
from coosca.measure.bench import Score, score_of
from coosca.simulate.compiler import find_compiler
from coosca.software import Program
from coosca.synthesize.bare_core import verilog_flow
from coosca.synthesize.flow import Flow
from coosca.tools import ToolError, cached, missing_extra, run_tool, shipped, working

_PACKAGE = "pythondata-cpu-rocket"
_RAM, _RAM_SIZE = 0x8000_0000, 2 << 30
# Rocket has no finisher, so this takes the place of _exit: lui t0, 0x10000; sb a0, 7(t0); j .
_EXIT = struct.pack("<3I", 0x1000_02B7, 0x00A2_83A3, 0x0000_006F)
_SUMMARY = re.compile(r"sim: ok, (\d+) cycles, latency \d+, ([\d.]+) s user.*\n\Z")
_VERILATOR_OPTIONS = [
    *("--cc", "--exe", "-O3", "--x-assign", "fast", "--x-initial", "fast", "--no-timing"),
    "-DSYNTHESIS",  # drops Chisel's assertions and bus monitors: Rocket at its fastest
    *("-Wno-fatal", "-Wno-lint", "-Wno-style", "--top-module", "ExampleRocketSystem"),
    *("--prefix", "Vrocket", "--Mdir", ".", "-o", "sim"),
]
_MAKE_OPTIONS = ["OPT_FAST=-O2", "OPT_GLOBAL=-O2", "VM_PARALLEL_BUILDS=0", "OBJCACHE="]


@dataclass(frozen=True)
class Rocket:
    name: str
    configuration: str
    has_floats: bool

    def runs(self, program: Program) -> bool:
        return self.has_floats or "f" not in program.extensions

    def sources(self) -> list[Path]:
        try:
            root = Path(import_module(_PACKAGE.replace("-", "_")).data_location)
        except ImportError:
            raise missing_extra("Rocket", "rocket") from None
        stem = root / "generated-src" / f"freechips.rocketchip.system.{self.configuration}"
        return [Path(f"{stem}.v"), Path(f"{stem}.behav_srams.v"), root / "vsrc/plusarg_reader.v"]

    def build_simulator(self, folder: Path) -> Path:
        """Builds it in `folder`, with no help from any cache."""
        verilator = find_compiler().verilator
        # Copies, as make cannot follow a path with spaces in it.
        files = [*self.sources(), shipped("sim", "rocket", "harness.cpp")]
        for file in files:
            (folder / file.name).write_bytes(file.read_bytes())
        with working(f"Building the simulator of {self.name}"):
            verilator.run(*_VERILATOR_OPTIONS, *(file.name for file in files), cwd=folder)
            make = [verilator.companion("make") or "make", "-s", "-f", "Vrocket.mk", *_MAKE_OPTIONS]
            run_tool(make, cwd=folder, environment=verilator.environment)
        return folder / "sim"

    def simulator(self) -> Path:
        def build(folder: Path) -> None:
            with TemporaryDirectory() as work:
                (folder / "sim").write_bytes(self.build_simulator(Path(work)).read_bytes())
            (folder / "sim").chmod(0o755)

        key = [self.sources(), shipped("sim", "rocket"), _VERILATOR_OPTIONS, _MAKE_OPTIONS]
        return cached("rocket", [key, find_compiler().identity], build) / "sim"

    def flow(self) -> Flow:
        """Synthesis of its core with the caches, as `measure_core` does ours."""
        return verilog_flow("".join(file.read_text() for file in self.sources()), "RocketTile")


SMALL = Rocket("small Rocket", "LitexLinuxConfig", has_floats=False)
BIG = Rocket("big Rocket", "LitexFullConfig", has_floats=True)


def version() -> str:
    return f"{_PACKAGE} {metadata.version(_PACKAGE)}"


def memory_image(program: Program) -> bytes:
    """The program as Rocket's RAM holds it. Only its `_exit` differs, which no score counts."""
    segments = [segment for segment in program.segments if segment.size]
    inside = all(_RAM <= s.address <= _RAM + _RAM_SIZE - s.size for s in segments)
    if program.xlen != 64 or program.entry != _RAM or not inside or "_exit" not in program.symbols:
        raise CooscaError(
            f"Rocket cannot run {program.name}. It takes 64-bit programs that start at {_RAM:#x}, "
            f"fit {_RAM_SIZE >> 30} GiB, and end by calling _exit."
        )
    image = bytearray(max(segment.address + segment.size for segment in segments) - _RAM)
    parts = [(segment.address, segment.data) for segment in segments]
    for address, data in [*parts, (program.symbols["_exit"], _EXIT)]:
        image[address - _RAM : address - _RAM + len(data)] = data
    return bytes(image)


def run_on(simulator: Path, program: Program, latency: int, max_cycles: int) -> tuple[Score, float]:
    """Gives the score, and the cycles simulated in a second of CPU time."""
    with TemporaryDirectory() as folder:
        image = Path(folder, "image.bin")
        image.write_bytes(memory_image(program))
        command: list[str | Path] = [simulator, image, str(latency), str(max_cycles)]
        try:
            output = run_tool(command, environment=find_compiler().verilator.environment)
        except ToolError as error:
            raise CooscaError(f"{program.name} failed on Rocket. {error}") from error
    summary = _SUMMARY.search(output)
    assert summary, output
    cycles = int(summary[1])
    return score_of(program.name, output, cycles, 0), cycles / float(summary[2])
