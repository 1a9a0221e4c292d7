"""From what a user names (an ELF, sources or an example) to a program for a platform."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from coosca.errors import CooscaError, suggest
from coosca.software.benchmarks import BENCHMARKS, benchmark_sources
from coosca.software.elf import parse_elf, read_elf, read_file
from coosca.software.intrinsics import assembly_prelude, c_header
from coosca.software.library import INTEGER_PRINTF, Library
from coosca.software.link import link_program, linker_script
from coosca.software.objects import compile_cached
from coosca.software.program import Program
from coosca.software.riscv_tests import isa_test
from coosca.software.toolchain import Toolchain
from coosca.system.platform import Platform
from coosca.tools import cached, say, shipped, working

Source = str | Path
_SOURCE_SUFFIXES = (".c", ".s", ".asm")
_ISA_TEST = re.compile(r"rv(32|64)\w+-[pv]-[\w-]+")


def examples() -> dict[str, Path]:
    """The shipped example programs, by name."""
    return {path.stem: path for path in sorted(shipped("sw", "examples").glob("*.[cS]"))}


def build_program(
    sources: Source | Sequence[Source],
    platform: Platform,
    *,
    flags: Sequence[str] = (),
    compiler: str | None = None,
    force: bool = False,
) -> Program:
    """Gives a program that suits `platform`, from one ELF file, or from C and assembly files
    and the names of examples. A benchmark or riscv-test also goes by name, as `coremark` and
    `rv64ui-p-add` do.

    `flags` follow coosca's own (-O2 -g) on the compiler's command line. `compiler` names a GCC.
    `force` accepts an ELF that is labelled with extensions that the platform lacks.
    """
    names = [sources] if isinstance(sources, str | Path) else list(sources)
    if len(names) == 1 and not Path(names[0]).is_file():
        name = str(names[0]).lower()
        if _ISA_TEST.fullmatch(name):
            return isa_test(name, platform)
        if name in BENCHMARKS:
            files, needed = benchmark_sources(name)
            built = build_program(files, platform, flags=[*needed, *flags], compiler=compiler)
            return replace(built, name=name)
    # `coosca run *` names the headers too.
    paths = list(dict.fromkeys(path for path in map(_locate, names) if path.suffix.lower() != ".h"))
    if not paths:
        raise CooscaError("There is nothing to compile. Name an ELF, or .c, .s or .S files.")
    others = [path for path in paths if path.suffix.lower() not in _SOURCE_SUFFIXES]
    if others and len(paths) == 1:
        return read_elf(others[0], platform, force=force)
    if others:
        raise CooscaError(
            f"{others[0]} is not a .c, .s or .S file. Name either one ELF, or sources alone."
        )
    for path in paths:
        read_file(path)
    program = replace(_compile(paths, platform, flags, compiler), name=str(names[0]))
    program.check(platform, force=force)
    return program


def assemble(text: str, platform: Platform, flags: Sequence[str] = ()) -> Program:
    """Builds preprocessed assembly that has its own `_start`, with no library and no cache."""
    toolchain = Toolchain(platform.hart)
    with TemporaryDirectory(prefix="coosca-") as name:
        source, script = Path(name, "program.S"), Path(name, "link.ld")
        object_file, output = Path(name, "program.o"), Path(name, "program.elf")
        source.write_text(f"{assembly_prelude(platform.hart)}#line 1\n{text}\n", encoding="utf-8")
        script.write_text(linker_script(platform))
        toolchain.compile(source, object_file, flags)
        toolchain.link([object_file], script, output)
        return parse_elf(output.read_bytes(), "program")


def _locate(name: Source) -> Path:
    path = Path(name)
    if path.exists() and not (path.is_dir() and str(name) in examples()):
        return path
    if path.suffix or len(path.parts) != 1:
        raise CooscaError(f"There is no file {path}.")
    if example := examples().get(str(name).lower()):
        return example
    hint = suggest(str(name), [*examples(), *BENCHMARKS])
    raise CooscaError(f"There is no file or example called {name}. {hint}")


def generated_headers(platform: Platform) -> Path:
    files = {
        "coosca/custom.h": c_header(platform.hart),
        "coosca/devices.h": platform.c_header,
        "prelude.inc": assembly_prelude(platform.hart),
    }

    def write(folder: Path) -> None:
        (folder / "coosca").mkdir()
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")

    return cached("headers", files, write)


def _compile(
    paths: list[Path], platform: Platform, flags: Sequence[str], compiler: str | None
) -> Program:
    toolchain = Toolchain(platform.hart, compiler)
    headers = generated_headers(platform)
    link_flags = [word for flag in flags if flag[:4] == "-Wl," for word in flag.split(",")[1:]]
    # The maths library is always there, so the customary -lm has nothing to add.
    own_flags = [flag for flag in flags if flag[:4] != "-Wl," and flag != "-lm"]
    options = ["-O2", "-g", f"-isystem{headers}", *own_flags]
    prelude = headers / "prelude.inc"
    objects = [compile_cached(toolchain, path, options, prelude=prelude) for path in paths]
    for part in objects:
        if part.warnings:
            say(part.warnings.rstrip())

    def link(folder: Path) -> None:
        library = Library(platform, headers=headers, integer_printf=INTEGER_PRINTF in flags)
        with working(f"Building {paths[0].name}"):
            link_program(objects, platform, library, link_flags, folder / "program.elf")

    key = [
        [part.path for part in objects],
        [repr(platform.regions), platform.clock_hz, toolchain.identity, flags],
        [shipped("sw", part) for part in ("runtime", "include", "tensor")],
        [headers.name, Path(__file__).parent],
    ]
    return read_elf(cached("program", key, link) / "program.elf")
