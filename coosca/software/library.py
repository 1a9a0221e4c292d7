"""The C library: coosca's runtime and picolibc, compiled file by file as programs need them.

All of picolibc takes half a minute to compile for each instruction set, and a typical program
uses a dozen of its files.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path

from coosca.software import cxx
from coosca.software.objects import ObjectFile, compile_packaged
from coosca.software.toolchain import Flags, Toolchain, picolibc_folder
from coosca.system.platform import Platform
from coosca.tools import ToolError, shipped

INTEGER_PRINTF = "-DPICOLIBC_INTEGER_PRINTF_SCANF"
# They come first, and have the instructions for sqrt and fma, and all of <fenv.h>.
_FLOAT_FOLDERS = ("libm/machine/riscv", "libm/fenv")
_FOLDERS = (
    "libc/machine/riscv",
    "libc/tinystdio",
    "libc/string",
    "libc/stdlib",
    "libc/ctype",
    "libc/errno",
    "libc/search",
    "libc/misc",
    "libc/locale",
    "libc/time",
    "libc/signal",
    "libm/math",
    "libm/common",
    "libm/complex",
)
# picolibc has alternatives for malloc, exit and float conversion. These are the ones not chosen.
_NOT_CHOSEN = re.compile(
    r"stdlib/(malloc-.*|mallocr|nano-mallocr|.*dtoa.*|mprec|ecvtbuf|efgcvt|strto.*|mtrim"
    r"|(__|__call_|cxa_)?atexit|cxa_finalize|(on_|quick_)?exit|on_exit_args)\.c"
    r"|tinystdio/([df]toa_(engine|data)|ato[df]_engine|conv_flt|posixiob|ultoa_invert)\.c"
    # RISC-V's memcpy and memset in assembly move a byte at a time.
    r"|riscv/(ieeefp|mem.*)\.."
)
_OPERATOR = re.compile(r"^(tensor|scratchpad)_|_s(8|32)$")
_COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)
_OPTIONS = ("-O2", "-fno-builtin", "-ffunction-sections", "-fdata-sections")


class Library:
    def __init__(
        self, platform: Platform, *, headers: Path | None = None, integer_printf: bool = False
    ) -> None:
        """The operators need `headers`, the folder of the design's generated headers."""
        self.toolchain = Toolchain(platform.hart)
        self._runtime_flags = [*_OPTIONS, "-g", "-Wall", "-Wextra", *_platform_macros(platform)]
        self._operator_flags = ["-O2", "-g", "-ffunction-sections", f"-isystem{headers}"]
        private = [picolibc_folder() / "libm" / "common", picolibc_folder() / "libc" / "locale"]
        self._picolibc_flags = [*_OPTIONS, "-w", *(f"-isystem{folder}" for folder in private)]
        self._folders = (*_FLOAT_FOLDERS, *_FOLDERS) if platform.hart.flen else _FOLDERS
        self._printf_flag = f"-DFORMAT_DEFAULT_{'INTEGER' if integer_printf else 'DOUBLE'}"

    def provider(self, symbol: str) -> ObjectFile | None:
        """The object file that defines `symbol`."""
        for source in chain(cxx.candidates(symbol), _candidates(symbol, self._folders)):
            try:
                built = compile_packaged(self.toolchain, source, self.flags(source))
            except ToolError:
                if picolibc_folder() in source.parents:
                    continue  # It belongs to another configuration of picolibc.
                raise
            if symbol in built.defines:
                return built
        return None

    def part(self, name: str | Path, flags: Flags) -> ObjectFile:
        """A file of the runtime that is asked for by its name."""
        source = shipped("sw", "runtime", name)
        return compile_packaged(self.toolchain, source, [*self._runtime_flags, *flags])

    def flags(self, source: Path) -> Flags:
        if source.parent == shipped("sw", "tensor"):
            return self._operator_flags
        if cxx.is_in_library(source):
            return cxx.library_flags(source)
        if picolibc_folder() not in source.parents:
            return self._runtime_flags
        if source.name.startswith("vf"):  # The variants of printf and scanf are large.
            return [*self._picolibc_flags, self._printf_flag, "-Os"]
        return self._picolibc_flags


def _platform_macros(platform: Platform) -> list[str]:
    macros = {
        "RAM_BASE": platform.ram.base,
        "RAM_SIZE": platform.ram.size,
        "CLOCK_HZ": platform.clock_hz,
        "CYCLES_PER_TICK": platform.cycles_per_tick,
    }
    for name in ("uart", "finisher", "clint", "core_meter"):
        if region := platform.region(name):
            macros[f"{name.upper()}_BASE"] = region.base
    return [f"-D{name}={value:#x}" for name, value in macros.items()]


def _candidates(symbol: str, folders: tuple[str, ...]) -> Iterator[Path]:
    """The files that may define `symbol`: ours, those named after it, and the rest."""
    if symbol.startswith("_Z"):  # That is a name of C++.
        return
    # Declarations and definitions start in the first column, and calls do not.
    mention = re.compile(rf"^(?:[A-Za-z_#].*)?\b{re.escape(symbol)}\b", re.MULTILINE)

    def mentions(source: Path) -> bool:
        text = _text(source)
        return symbol in text and bool(mention.search(_COMMENT.sub("", text)))

    runtime = sorted(shipped("sw", "runtime").glob("*.[cS]"))
    yield from filter(mentions, runtime)
    if _OPERATOR.search(symbol):
        yield from filter(mentions, sorted(shipped("sw", "tensor").glob("*.c")))
    bare = symbol.lstrip("_")
    stems = {bare, f"s_{bare}", f"sf_{bare[:-1]}", f"nano-malloc-{bare}", f"pico-{bare}"}
    stems |= {"nano-malloc-memalign"} if symbol == "aligned_alloc" else set()
    sources = _picolibc_sources(folders)
    yield from (source for source in sources if source.stem in stems)
    yield from (s for s in sources if s.stem not in stems and mentions(s))
    if symbol.startswith("__malloc"):  # All the parts of malloc come from one included file.
        yield from (source for source in sources if "nano-malloc-" in source.name)


@cache
def _picolibc_sources(folders: tuple[str, ...]) -> list[Path]:
    root = picolibc_folder()
    files = (file for folder in folders for file in sorted((root / folder).glob("*.[cS]")))
    return [file for file in files if not _NOT_CHOSEN.fullmatch(f"{file.parent.name}/{file.name}")]


def _text(source: Path) -> str:
    return source.read_bytes().decode("latin-1")
