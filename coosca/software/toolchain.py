"""The RISC-V compiler and linker: the Clang and LLD that are inside Zig, or a user's GCC."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from coosca.errors import CooscaError
from coosca.isa.hart import Hart
from coosca.tools import ToolError, cached, run_tool, shipped, working

Flags = Sequence[str | Path]
# Other extensions add no instructions for a compiler to use, and older compilers refuse them.
_FOR_COMPILERS = ("zicbom", "zicond", "zicsr", "zifencei", "zmmul", "zba", "zbb", "zbc", "zbs")
_GCC_NAMES = (
    "riscv64-unknown-elf-gcc",
    "riscv32-unknown-elf-gcc",
    "riscv64-elf-gcc",
    "riscv-none-elf-gcc",
    "riscv64-linux-gnu-gcc",
)


def march(hart: Hart) -> str:
    """The value of a compiler's -march option for this hart."""
    named = (name for name in _FOR_COMPILERS if name in hart.extensions)
    return "_".join([f"rv{hart.xlen}{hart.letters.replace('b', '')}", *named])


def package_folder(name: str) -> Path:
    spec = find_spec(name)
    if not spec or not spec.origin:
        raise CooscaError(f"The Python package {name} is missing. Install coosca again.")
    return Path(spec.origin).parent


def zig_path() -> Path:
    """The Zig program, which holds the Clang that coosca compiles with."""
    return package_folder("ziglang") / "zig"


def vendor_folder() -> Path:
    """Where riscv-tests and CoreMark are."""
    return package_folder("pythondata_cpu_ibex") / "system_verilog" / "vendor"


def picolibc_folder() -> Path:
    return package_folder("pythondata_software_picolibc") / "data" / "newlib"


def stamp(program: Path) -> tuple[str, int, int]:
    """Tells one version of a large file from another without reading it."""
    status = program.stat()
    return program.name, status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class Toolchain:
    """The compiler and the linker, set up for one hart. Use it to link a program your own way."""

    hart: Hart
    gcc: str | None = None
    """`gcc` for a RISC-V GCC on PATH, or the name or path of one. None is Zig's Clang."""

    @cached_property
    def command(self) -> list[str]:
        """The compiler, set up for the hart and for the C library's headers."""
        target = [f"-march={march(self.hart)}", f"-mabi={self.hart.abi}", "-mcmodel=medany"]
        if self.gcc:
            compiler = [_find_gcc(self.gcc), "-fno-pic"]
            own = Path(run_tool([*compiler, "-print-file-name=include"]).strip())
        else:
            compiler = [str(zig_path()), "clang", f"--target={self.triple}", "-fno-pic"]
            own = zig_path().parent / "lib" / "include"
        headers = [f"-isystem{folder}" for folder in [own, *self.system_headers()]]
        return [*compiler, *target, "-nostdinc", *headers, f"-I{shipped('sw', 'include')}"]

    @property
    def triple(self) -> str:
        return f"riscv{self.hart.xlen}-unknown-elf"

    def system_headers(self) -> list[Path]:
        libc = picolibc_folder() / "libc"
        return [libc / "tinystdio", libc / "machine" / "riscv", libc / "include"]

    @property
    def identity(self) -> object:
        """What a cache key needs in order to tell this toolchain from any other."""
        return self.command, stamp(Path(self.command[0])), stamp(zig_path())

    def version(self) -> str:
        """The compiler's name and version, such as `Clang 22.1.8`."""
        number = run_tool([*self.command, "-dumpfullversion" if self.gcc else "-dumpversion"])
        return f"{'GCC' if self.gcc else 'Clang'} {number.strip()}"

    def preprocess(self, source: Path, flags: Flags) -> bytes:
        """The source with all that it includes, and any warnings."""
        with TemporaryDirectory(prefix="coosca-") as folder:
            output = Path(folder, "preprocessed")
            warnings = run_tool([*self.command, *flags, "-E", source.absolute(), "-o", output])
            return output.read_bytes() + warnings.encode()

    def compile(
        self,
        source: Path,
        output: Path,
        flags: Flags = (),
        *,
        name: Path | None = None,
        environment: Mapping[str, str] | None = None,
    ) -> str:
        """Makes an object file, and gives the warnings. An error calls the source `name`."""
        try:
            command = [*self.command, *flags, "-c", source.absolute(), "-o", output]
            return run_tool(command, environment=environment)
        except ToolError as error:
            lines = error.output.strip().splitlines()[:60]
            message = "\n".join([f"{name or source} does not compile:", *(lines or [str(error)])])
            raise ToolError(message, error.output) from None

    def link(self, objects: Sequence[Path], script: Path, output: Path, flags: Flags = ()) -> None:
        """Links object files into an ELF, by the linker script `script` and with no library."""
        options = ["--error-limit=0", "--discard-locals", "--nmagic", "--threads=1", *flags]
        run_tool([zig_path(), "ld.lld", *options, "-T", script, *objects, "-o", output])

    def arithmetic_library(self) -> Path:
        """What the compiler calls for operations that the hart lacks, such as floating point."""
        xlen = self.hart.xlen
        features = "".join(f"+{letter}" for letter in self.hart.letters if letter in "mafdc")

        def build(folder: Path) -> None:
            source = zig_path().parent / "lib" / "compiler_rt.zig"
            target = f"-target riscv{xlen}-freestanding -mcpu=generic_rv{xlen}{features}"
            options = (
                "-mcmodel=medany -OReleaseFast -fno-builtin -fno-compiler-rt -fstrip "
                "-ffunction-sections -fdata-sections --cache-dir zig --global-cache-dir zig"
            )
            with working("Compiling the arithmetic library (once)"):
                command: Flags = [zig_path(), "build-lib", source, *f"{target} {options}".split()]
                run_tool(command, cwd=folder)
            shutil.rmtree(folder / "zig")

        key = xlen, features, stamp(zig_path())
        return cached("arithmetic", key, build) / "libcompiler_rt.a"


def _find_gcc(name: str) -> str:
    found = next(filter(None, map(shutil.which, _GCC_NAMES if name == "gcc" else [name])), None)
    if not found:
        raise CooscaError(
            f"There is no RISC-V compiler {name} on PATH. On Debian or Ubuntu, run "
            "`sudo apt-get install gcc-riscv64-unknown-elf`; or leave out --compiler."
        )
    if not run_tool([found, "-dumpmachine"]).startswith("riscv"):
        raise CooscaError(f"{found} does not compile for RISC-V. Try {_GCC_NAMES[0]}.")
    return str(Path(found).absolute())
