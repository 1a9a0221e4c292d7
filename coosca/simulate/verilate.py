"""From Verilog to machine code: a library for the harness, or a program for cocotb."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from coosca.errors import DesignError
from coosca.simulate.compiler import Compiler, Words, find_compiler, join_sources
from coosca.tools import ToolError, cached, processors, progress, shipped, working

WaveFormat = Literal["fst", "vcd"]
RunLength = Literal["brief", "usual", "long"]

VERILATOR_OPTIONS = [
    *("-O3", "--x-assign", "fast", "--x-initial", "0", "--no-timing"),
    *("--timescale", "1ns/1ns", "-Wno-fatal", "-Wno-lint", "-Wno-style"),
]
# The flat Verilog is already in its best order, and compiles best as one function.
_FLAT_OPTIONS = ["-fno-split", "-fno-reorder", "--output-split", "0", "--output-split-cfuncs", "0"]
_FLAT_MARK = "always @(posedge clk or negedge clk)"
_THIS_FILE = Path(__file__).read_bytes()  # as it was imported, even if it is edited meanwhile
_FAST = ["-O1", "-fstrict-aliasing", "-fno-stack-protector"]
_UNOPTIMISED = ["-O0"]
# A run that is brief loses less in a slow model than the compiler would take to make a fast one.
_LEVELS = {"brief": _UNOPTIMISED, "usual": _FAST, "long": ["-O2", *_FAST[1:]]}


def verilate(verilog: str, wave: WaveFormat | None = None, *, runs: RunLength = "usual") -> Path:
    """The library for the Verilog of coosca_sim, built unless the cache has it."""
    glue = shipped("sim", "harness", "model")
    headers = [glue.parent / "model.h", shipped("sim", "reference", "retirement.h")]

    def build(folder: Path) -> None:
        files = {"coosca_sim.v": verilog}
        options = ["--top-module", "coosca_sim"]
        main, output = glue / "model.cpp", folder / "model.so"
        if flat := _FLAT_MARK in verilog:
            options += _FLAT_OPTIONS
            if tuple(map(int, find_compiler().verilator.version.split("."))) >= (5, 52):
                options.append("-fno-ico-change-detect")  # No logic waits on an input.
        defines = ["EITHER_EDGE", *_port_list(verilog)] if flat else []
        compile_design(
            files, options, main, output, wave=wave, defines=defines, level=_LEVELS[runs]
        )

    return cached("model", [verilog, wave, runs, recipe(), glue, headers], build) / "model.so"


def _port_list(flat_verilog: str) -> list[str]:
    """The macro of sim/harness/model/state.h. Each model keeps its own clock."""
    header = flat_verilog[: flat_verilog.index(");")]
    if "module coosca_sim(" not in header:  # It is inside a wrapper, and is never tuned.
        return []
    ports = re.findall(r"^(?:input|output reg) \S+ (\w+)", header, re.M)
    return ["FOR_EACH_PORT(X)=" + "".join(f"X({port})" for port in ports if port != "clk")]


def prepare_runtime(wave: WaveFormat | None = None) -> None:
    """Builds what all models with this kind of wave share, so that a sandbox can borrow it."""
    _runtime(find_compiler(), wave)


def recipe() -> list[object]:
    """What belongs in the cache key of anything that `compile_design` makes."""
    return [find_compiler().identity, _THIS_FILE, _prelude()]


def compile_design(
    files: dict[str, str],
    options: Sequence[str],
    main: Path,
    output: Path,
    *,
    wave: WaveFormat | None = None,
    defines: Sequence[str] = (),
    link: Words = ("-shared",),
    level: Words = _FAST,
) -> None:
    """Verilates `files`, given as name and text, and links the result with the C++ in `main`."""
    compiler, work = find_compiler(), output.parent / "work"
    runtime = _runtime(compiler, wave)
    objects = sorted(runtime.glob("*.o"))
    if "--vpi" in options:
        objects += sorted(_vpi_runtime(compiler).glob("*.o"))
    work.mkdir()
    for name, text in files.items():
        (work / name).write_text(text, encoding="utf-8")
    tracing = {None: [], "vcd": ["--trace"], "fst": ["--trace-fst"]}[wave]
    with working("Running Verilator"):
        _run_verilator(compiler, work, [*options, *tracing, *files])
    flags = [*_flags(compiler, wave), "-I.", "-include", runtime / "prelude.h"]
    jobs = _jobs(work, main, [*flags, *(f"-D{name}" for name in defines)], level)
    with progress("Compiling the model", len(jobs) + 1) as advance:
        compiler.compile(jobs, work, advance)
        libraries = [compiler.library(name) for name in ("lz4", "z")] if wave == "fst" else []
        compiler.link([*sorted(work.glob("*.o")), *objects, *libraries, *link], output)
    shutil.rmtree(work)


def _run_verilator(compiler: Compiler, work: Path, arguments: Sequence[str]) -> None:
    try:
        compiler.verilator.run("--cc", "--Mdir", ".", *VERILATOR_OPTIONS, *arguments, cwd=work)
    except ToolError as error:
        errors = re.findall(r"^%Error.*", error.output, re.M)[:5] or [str(error)]
        raise DesignError("\n".join(["Verilator refuses this design:", *errors])) from error


def _jobs(work: Path, main: Path, flags: Words, level: Words) -> list[Words]:
    """A share of the code that runs each cycle for each processor, and the rest unoptimised."""
    sources = sorted(work.glob("*.cpp"), key=lambda source: -source.stat().st_size)
    slow = [source for source in sources if re.search(r"Slow|ConstPool", source.name)]
    fast = [source for source in sources if source not in slow]
    shares: list[list[Path]] = [[] for _ in range(min(processors(), len(fast)))]
    for source in fast:
        min(shares, key=lambda share: sum(f.stat().st_size for f in share)).append(source)
    shares[-1].append(main)
    jobs: list[Words] = [
        [*flags, *level, "-c", join_sources(work / f"fast{number}.cc", share)]
        for number, share in enumerate(shares)
    ]
    return [*jobs, [*flags, *_UNOPTIMISED, "-c", join_sources(work / "slow.cc", slow)]]


def _flags(compiler: Compiler, wave: WaveFormat | None) -> Words:
    include = compiler.root / "include"
    flags = ["-w", f"-I{include}", f"-I{include / 'vltstd'}", f"-DVM_TRACE={int(bool(wave))}"]
    flags += [f"-DVM_TRACE_{kind.upper()}={int(wave == kind)}" for kind in ("fst", "vcd")]
    if compiler.verilator.prefix:
        flags.append(f"-I{compiler.verilator.prefix / 'include'}")
    return flags


def _prelude() -> Path:
    return shipped("sim", "harness", "model", "prelude.h")


def _runtime(compiler: Compiler, wave: WaveFormat | None) -> Path:
    """Verilator's runtime and its precompiled headers, which all models share."""
    names = ["verilated", "verilated_threads", *([f"verilated_{wave}_c"] if wave else [])]

    def build(folder: Path) -> None:
        header = Path(shutil.copy(_prelude(), folder)).name
        flags = _flags(compiler, wave)
        sources = [compiler.root / "include" / f"{name}.cpp" for name in names]
        jobs: list[Words] = [[*flags, "-O1", "-include", _prelude(), "-c", s] for s in sources]
        # Clang refuses a precompiled header once a macro or a file's time differs, where GCC takes
        # whichever one in this folder fits the flags in use, or else reads the source.
        if not compiler.is_clang:
            (folder / f"{header}.gch").mkdir()
            for number, level in enumerate([_FAST, _UNOPTIMISED]):
                output = f"{header}.gch/{number}"
                jobs.append([*flags, *level, "-xc++-header", _prelude(), "-o", output])
        with progress("Compiling Verilator's runtime, once", len(jobs)) as advance:
            compiler.compile(jobs, folder, advance)

    return cached("verilator-runtime", [wave, compiler.identity, _prelude(), _FAST], build)


def _vpi_runtime(compiler: Compiler) -> Path:
    def build(folder: Path) -> None:
        flags = [*_flags(compiler, None), "-O1", "-fvisibility=default", "-c"]
        sources = [compiler.root / "include" / f"verilated_{name}.cpp" for name in ("vpi", "dpi")]
        with working("Compiling Verilator's interface to cocotb, once"):
            compiler.compile([[*flags, source] for source in sources], folder)

    return cached("verilator-runtime", ["vpi", compiler.identity], build)
