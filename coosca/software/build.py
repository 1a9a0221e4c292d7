"""From what a user names (an ELF, sources or an example) to a program for a platform."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import get_args

from coosca.errors import CooscaError, suggest
from coosca.software import cxx
from coosca.software.benchmarks import BENCHMARKS, benchmark_sources
from coosca.software.course import Dialect, Part, lay_out
from coosca.software.elf import parse_elf, read_elf, read_file
from coosca.software.flags import are_plain_for_linker, sort_flags
from coosca.software.images import read_program
from coosca.software.intrinsics import assembly_prelude, c_header
from coosca.software.library import INTEGER_PRINTF, Library
from coosca.software.link import has_own_layout, link_program, linker_script
from coosca.software.objects import ObjectFile, compile_cached
from coosca.software.program import Program
from coosca.software.riscv_tests import isa_test
from coosca.software.sources import HEADER_SUFFIXES, Language, language_of
from coosca.software.toolchain import Toolchain
from coosca.system.platform import Platform
from coosca.tools import cached, say, shipped, working

Source = str | Path
_PLACES_A_SECTION = re.compile(r"-T(text|data|bss)|--(section-start|image-base)")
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
    dialect: Dialect = "rars",
) -> Program:
    """Gives a program that suits `platform`. It comes from one ELF file or memory image, or from
    C, C++ and assembly files and the names of examples. A benchmark or riscv-test also goes by
    name, as `coremark` and `rv64ui-p-add` do.

    `flags` follow coosca's own (-O2 -g) on the compiler's command line. `compiler` names a GCC.
    `force` accepts an ELF that is labelled with extensions that the platform lacks. `dialect`
    names the teaching simulator whose environment calls the program makes.
    """
    if dialect not in (known := get_args(Dialect)):
        raise CooscaError(f"There is no dialect called {dialect}. {suggest(dialect, known)}")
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
    named = dict.fromkeys(map(_locate, names))
    paths = [path for path in named if path.suffix.lower() not in HEADER_SUFFIXES]
    if not paths:
        raise CooscaError("There is nothing to compile. Name an ELF, or .c, .cpp, .s or .S files.")
    others = [path for path in paths if not language_of(path)]
    if others and len(paths) == 1:
        if dialect != "rars":
            raise CooscaError(f"{others[0]} is built already. Give --dialect with its sources.")
        return read_program(others[0], platform, force=force)
    if others:
        raise CooscaError(
            f"{others[0]} is not a .c, .cpp, .s or .S file. Name either one ELF, or sources "
            "alone. The program's own arguments go after `--`."
        )
    for path in paths:
        read_file(path)
    program = replace(_compile(paths, platform, flags, compiler, dialect), name=str(names[0]))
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


def _for_language(options: list[str], is_cxx: bool, gcc: str | None) -> list[str]:
    """In a program of both C and C++, a -std flag goes only to the language that it names."""
    own = [flag for flag in options if flag[:5] != "-std=" or ("++" in flag) == is_cxx]
    return [*own, *cxx.header_flags()] if is_cxx and not gcc else own  # libc++ needs Clang.


def _compile(
    paths: list[Path],
    platform: Platform,
    flags: Sequence[str],
    compiler: str | None,
    dialect: Dialect,
) -> Program:
    toolchain = Toolchain(platform.hart, compiler)
    headers, given = generated_headers(platform), sort_flags(flags)
    options = ["-O2", "-g", f"-isystem{headers}", *given.compiler]
    if meter := platform.region("core_meter"):
        options.append(f"-DCORE_METER_BASE={meter.base:#x}")  # for <coosca/hart.h>
    prelude = headers / "prelude.inc"
    is_cxx = {path: language_of(path) is Language.CXX for path in paths}
    compiled = partial(compile_cached, toolchain, prelude=prelude, for_venus=dialect == "venus")
    objects = [compiled(path, _for_language(options, is_cxx[path], compiler)) for path in paths]
    if any(is_cxx.values()):
        given.linker.append("--eh-frame-hdr")
    for part in objects:
        if part.warnings:
            say(part.warnings.rstrip())

    def link(folder: Path) -> None:
        integer_printf = INTEGER_PRINTF in given.compiler
        library = Library(platform, headers=headers, integer_printf=integer_printf)
        placed = has_own_layout(given.linker) or any(map(_PLACES_A_SECTION.match, given.linker))
        layout = lay_out(paths, objects, dialect, placed=placed)

        def built(part: ObjectFile | Part) -> ObjectFile:
            return library.part(part.name, part.flags) if isinstance(part, Part) else part

        with working(f"Building {paths[0].name}"):
            link_program(
                *([built(part) for part in layout.inputs], platform, library),
                *([*layout.link_flags, *given.linker], folder / "program.elf"),
                start=built(layout.start) if layout.start else None,
            )

    if not are_plain_for_linker(given.linker):  # They may name scripts, archives or outputs.
        with TemporaryDirectory(prefix="coosca-") as name:
            link(Path(name))
            return read_elf(Path(name, "program.elf"))
    key = [
        [(path.suffix, part.path) for path, part in zip(paths, objects, strict=True)],
        [repr(platform.regions), platform.entry, platform.clock_hz, platform.cycles_per_tick],
        [toolchain.identity, given.compiler, given.linker, dialect],
        [shipped("sw", part) for part in ("runtime", "include", "tensor")],
        [headers.name, Path(__file__).parent],
    ]
    return read_elf(cached("program", key, link) / "program.elf")
