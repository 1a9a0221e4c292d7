"""The riscv-tests suite: which of its tests apply to a hart, and building them."""

import re
import shutil
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from coosca.errors import CooscaError, suggest
from coosca.isa.hart import Hart
from coosca.software.elf import read_elf
from coosca.software.objects import compile_packaged
from coosca.software.program import Program
from coosca.software.toolchain import Toolchain, stamp, vendor_folder
from coosca.system.platform import Platform
from coosca.tools import cached, shipped

_BASE = 0x8000_0000
_RAM_FOR_PAGING = 512 << 10
_PAGE_ORDERS = 4  # The v environment hands out physical pages in an order that a seed decides.
_BIT_MANIPULATION = ("zba", "zbb", "zbs")
_NEEDS_EXTENSION = {"fence_i": "zifencei", "rvc": "zifencei", "zicntr": "zicntr"}
_NEEDS_PAGING = ("dirty", "icache-alias")
_NEEDS_OPTION = {
    "ma_data": "needs misaligned accesses in hardware, which are optional; they trap here",
}
_OR_NAN = "".join(
    f".macro .{name}_or_nan value\n.ifc \\value, q{nan}\n{bits} \\value\n.else\n"
    f".ifc \\value, s{nan}\n{bits} \\value\n.else\n.{name} \\value\n.endif\n.endif\n.endm\n"
    for name, nan, bits in (("float", "NaNf", ".word"), ("double", "NaN", ".dword"))
)


@dataclass(frozen=True)
class IsaTest:
    group: str
    """Such as `rv64ui`."""
    environment: str
    """`p` runs on physical addresses; `v` in user mode under a small paging kernel."""
    case: str
    skip_reason: str | None = None

    @property
    def name(self) -> str:
        return f"{self.group}-{self.environment}-{self.case}"

    def build(self, platform: Platform) -> Program:
        """A program that exits with 0, or with the number of the check that failed."""
        toolchain, environments = Toolchain(platform.hart), _environments()
        folder = environments / self.environment
        flags = [f"-I{folder}", f"-I{environments}", f"-I{environments / 'isa/macros/scalar'}"]
        own = [shipped("sw", "foreign_tests")] if platform.hart.choices else []
        flags[:0] = (f"-I{each}" for each in own)

        def build(output: Path) -> None:
            objects = [output / "test.o"]
            source = environments / "isa" / self.group / f"{self.case}.S"
            toolchain.compile(source, objects[0], flags)
            if self.environment == "v":
                seed = 17 * (zlib.crc32(self.name.encode()) % _PAGE_ORDERS)
                options = [*flags, "-O2", "-w", "-std=gnu99", "-fno-builtin", f"-DENTROPY={seed}"]
                kernel = (folder / name for name in ("entry.S", "string.c", "vm.c"))
                objects[:0] = (compile_packaged(toolchain, file, options).path for file in kernel)
            script = (folder / "link.ld").read_text().replace(hex(_BASE), hex(platform.entry))
            (output / "link.ld").write_text(script)
            toolchain.link(objects, output / "link.ld", output / "test.elf")

        key = self.name, environments.name, toolchain.identity, platform.entry, *own
        program = read_elf(cached("riscv-test", key, build) / "test.elf")
        return replace(program, name=self.name)


def isa_tests(platform: Platform) -> list[IsaTest]:
    """Every test for the platform's register width. Those that do not apply say why."""
    hart, suite = platform.hart, vendor_folder() / "riscv-tests" / "isa"
    # Their page tables are written for that address. The other tests run anywhere.
    misplaced = None if platform.entry == _BASE else f"needs RAM at {_BASE:#x}"
    tests = []
    for folder in sorted(suite.glob(f"rv{hart.xlen}*")):
        kind = folder.name[4:]
        for case in sorted(source.stem for source in folder.glob("*.S")):
            reason = _why_not(kind, case, hart) or (misplaced if case in _NEEDS_PAGING else None)
            tests.append(IsaTest(folder.name, "p", case, reason))
            if kind[0] == "u" and hart.paging:
                if platform.ram.size < _RAM_FOR_PAGING:
                    reason = reason or "needs 512 KiB of RAM"
                tests.append(IsaTest(folder.name, "v", case, reason or misplaced))
    for extension in _BIT_MANIPULATION:
        group = f"rv{hart.xlen}u{extension}"
        if extension in hart.extensions and not (suite / group).is_dir():
            reason = "the packaged riscv-tests have none for this extension; use `verify random`"
            tests.append(IsaTest(group, "p", "*", reason))
    return tests


def isa_test(name: str, platform: Platform) -> Program:
    """One test by its usual name, such as `rv64ui-p-add`."""
    tests = {test.name: test for test in isa_tests(platform)}
    if name not in tests:
        raise CooscaError(f"The design has no riscv-test called {name}. {suggest(name, tests)}")
    if reason := tests[name].skip_reason:
        raise CooscaError(f"{name} does not apply to the design: it {reason}.")
    return tests[name].build(platform)


def _why_not(kind: str, case: str, hart: Hart) -> str | None:
    """`kind` is a privilege mode's letter and then an extension, as in `ui` or `mzicbo`."""
    extension = "zicboz" if kind[1:] == "zicbo" else kind[1:]
    is_plain = hart.choices and kind[0] == "u"  # Its environment needs no traps.
    if is_plain and case == "rvc":
        case = ""  # It keeps data among its code, but rewrites no instruction.
    for needed in (extension, _NEEDS_EXTENSION.get(case, "i"), "i" if is_plain else "zicsr"):
        if needed not in hart.extensions:
            return f"needs the {needed.capitalize()} extension"
    if kind[0] == "s" and "s" not in hart.modes:
        return "needs supervisor mode"
    if case in _NEEDS_PAGING and not hart.paging:
        return "needs address translation"
    if choices := hart.choices:
        if case == "ma_data":
            return None if choices.misaligned == "allow" else "needs misaligned accesses"
        if choices.misaligned == "undefined" and (case == "ma_addr" or "misaligned" in case):
            return "makes misaligned accesses, which the design leaves undefined"
        if choices.misa_is_zero and case == "mcsr":
            return "needs misa to tell the core's width"
        if not choices.illegal_instructions_trap and case in ("illegal", "shamt", "csr"):
            return "needs illegal instructions to trap"
    if case == "breakpoint" and not hart.triggers:
        return "needs debug triggers, which are optional"
    return _NEEDS_OPTION.get(case)


def _environments() -> Path:
    """A copy of the suite as its authors wrote it, and as Clang will take it."""
    vendor = vendor_folder()
    patch = vendor / "patches" / "riscv_test_env" / "changes.patch"

    def build(folder: Path) -> None:
        shutil.copytree(vendor / "riscv-test-env", folder, dirs_exist_ok=True)
        shutil.copytree(vendor / "riscv-tests" / "isa", folder / "isa")
        header = folder / "p" / "riscv_test.h"
        header.write_text(_undo(patch.read_text(), header.read_text()))
        # Clang will not make a weak symbol global, nor assemble an F instruction without F.
        _edit(folder.glob("isa/*/*.S"), r"\.globa?l (?=[ms]tvec_handler)", ".weak ")
        _edit([folder / "v" / "vm.c"], "fssr x0", ".word 0x00301073")
        # Nor does it take a floating-point number that is given by its bits.
        macros = [folder / "isa" / "macros" / "scalar" / "test_macros.h"]
        _edit(macros, r"\b(float|double) (?=val|result)", r"\1_or_nan ")
        _edit(macros, r"#define (\wNaNf?) 0[fd]:(\w+)", r".equ \1, 0x\2")
        _edit(macros, r"(?=#define qNaNh)", _OR_NAN.replace("\\", "\\\\"))

    return cached("riscv-tests", (patch, stamp(patch), Path(__file__)), build)


def _edit(files: Iterable[Path], pattern: str, replacement: str) -> None:
    for file in files:
        file.write_text(re.sub(pattern, replacement, file.read_text("latin-1")), "latin-1")


def _undo(patch: str, text: str) -> str:
    """The package has the p environment patched for Ibex. This reverses that patch."""
    for hunk in re.split(r"^@@.*\n", patch, flags=re.MULTILINE)[1:]:
        lines = hunk.splitlines(keepends=True)
        before = "".join(line[1:] for line in lines if line[0] in " -")
        after = "".join(line[1:] for line in lines if line[0] in " +")
        if after not in text:
            raise CooscaError("The riscv-tests are not the expected ones. Install coosca again.")
        text = text.replace(after, before, 1)
    return text
