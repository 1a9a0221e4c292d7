"""From the Verilog of coosca_sim to a library that the harness can drive."""

import re
import shutil
from pathlib import Path
from typing import Literal

from coosca.errors import DesignError
from coosca.simulate.compiler import Compiler, Words, find_compiler, join_sources
from coosca.tools import ToolError, cached, processors, progress, shipped, working

WaveFormat = Literal["fst", "vcd"]

VERILATOR_OPTIONS = [
    *("-O3", "--x-assign", "fast", "--x-initial", "fast", "--no-timing"),
    *("--timescale", "1ns/1ns", "-Wno-fatal", "-Wno-lint", "-Wno-style"),
]
_FAST = ["-O1", "-fstrict-aliasing", "-fno-stack-protector"]


def verilate(verilog: str, wave: WaveFormat | None = None) -> Path:
    """The library for this Verilog, built unless the cache has it."""
    compiler = find_compiler()
    glue = [shipped("sim", "harness", "model"), shipped("sim", "harness", "model.h")]
    glue.append(shipped("sim", "reference", "retirement.h"))

    def build(folder: Path) -> None:
        runtime = _runtime(compiler, wave)
        work = folder / "work"
        work.mkdir()
        (work / "coosca_sim.v").write_text(verilog, encoding="utf-8")
        with working("Running Verilator"):
            _run_verilator(compiler, work, wave)
        jobs = _jobs(work, [*_flags(compiler, wave), "-I.", "-include", runtime / "prelude.h"])
        with progress("Compiling the model", len(jobs) + 1) as advance:
            compiler.compile(jobs, work, advance)
            objects = [*sorted(work.glob("*.o")), *sorted(runtime.glob("*.o"))]
            libraries = ["-llz4", "-lz"] if wave == "fst" else []
            compiler.link([*objects, *libraries], folder / "model.so")
        shutil.rmtree(work)

    key = [verilog, wave, compiler.identity, Path(__file__), *glue]
    return cached("model", key, build) / "model.so"


def _run_verilator(compiler: Compiler, work: Path, wave: WaveFormat | None) -> None:
    tracing = {None: [], "vcd": ["--trace"], "fst": ["--trace-fst"]}[wave]
    options = ["--cc", "--Mdir", ".", "--top-module", "coosca_sim", *VERILATOR_OPTIONS, *tracing]
    try:
        compiler.verilator.run(*options, "coosca_sim.v", cwd=work)
    except ToolError as error:
        errors = re.findall(r"^%Error.*", error.output, re.M)[:5]
        raise DesignError("\n".join(["Verilator refuses this design:", *errors])) from error


def _jobs(work: Path, flags: Words) -> list[Words]:
    """A share of the code that runs each cycle for each processor, and the rest unoptimised."""
    sources = sorted(work.glob("*.cpp"), key=lambda source: -source.stat().st_size)
    slow = [source for source in sources if re.search(r"Slow|ConstPool", source.name)]
    fast = [source for source in sources if source not in slow]
    shares: list[list[Path]] = [[] for _ in range(min(processors(), len(fast)))]
    for source in fast:
        min(shares, key=lambda share: sum(f.stat().st_size for f in share)).append(source)
    shares[-1].append(shipped("sim", "harness", "model", "model.cpp"))
    jobs: list[Words] = [
        [*flags, *_FAST, "-c", join_sources(work / f"fast{number}.cc", share)]
        for number, share in enumerate(shares)
    ]
    return [*jobs, [*flags, "-O0", "-c", join_sources(work / "slow.cc", slow)]]


def _flags(compiler: Compiler, wave: WaveFormat | None) -> Words:
    include = compiler.root / "include"
    flags = ["-w", f"-I{include}", f"-I{include / 'vltstd'}", f"-DVM_TRACE={int(bool(wave))}"]
    flags += [f"-DVM_TRACE_{kind.upper()}={int(wave == kind)}" for kind in ("fst", "vcd")]
    if compiler.verilator.prefix:
        flags.append(f"-I{compiler.verilator.prefix / 'include'}")
    return flags


def _runtime(compiler: Compiler, wave: WaveFormat | None) -> Path:
    """Verilator's runtime and its precompiled headers, which all models share."""
    prelude = shipped("sim", "harness", "model", "prelude.h")
    names = ["verilated", "verilated_threads", *([f"verilated_{wave}_c"] if wave else [])]

    def build(folder: Path) -> None:
        shutil.copy(prelude, folder)
        # GCC takes whichever header in this folder was compiled with the flags in use.
        (folder / "prelude.h.gch").mkdir()
        flags = _flags(compiler, wave)
        sources = [compiler.root / "include" / f"{name}.cpp" for name in names]
        jobs: list[Words] = [[*flags, "-O1", "-include", prelude, "-c", s] for s in sources]
        for name, level in {"fast": _FAST, "slow": ["-O0"]}.items():
            jobs.append([*flags, *level, "-xc++-header", prelude, "-o", f"prelude.h.gch/{name}"])
        with progress("Compiling Verilator's runtime, once", len(jobs)) as advance:
            compiler.compile(jobs, folder, advance)

    return cached("verilator-runtime", [wave, compiler.identity, prelude, _FAST], build)
