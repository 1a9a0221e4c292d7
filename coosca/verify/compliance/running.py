"""Building one architectural test, and getting its signature from the core and from Spike."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from coosca.errors import CooscaError
from coosca.isa import Hart
from coosca.simulate import run
from coosca.software import Toolchain, read_elf
from coosca.system.platform import Platform
from coosca.tools import Parcel, ToolError, cached
from coosca.verify.outside import require_spike, spike_options
from coosca.verify.recipe import Recipe

MODEL_FOLDER = Path(__file__).parent / "model"
MAX_CYCLES = 20_000_000
_SPIKE_SECONDS = 120
_HANDLER_ALIGNMENT = rb"\.align 6\b"


@dataclass(frozen=True)
class ArchitecturalTest:
    name: str
    source: bytes
    headers: Parcel
    isa: str
    macros: tuple[str, ...]

    def build(self, platform: Platform) -> Path:
        toolchain, base = Toolchain(platform.hart), platform.ram.base
        # The test's own ISA, or the assembler would compress the instructions under test.
        extras = [name for name in ("zicsr", "zifencei") if name not in self.isa.lower()]
        flags = [f"-march={'_'.join([self.isa.lower(), *extras])}", "-mno-relax", "-w"]
        flags += ["-Wa,--no-warn"]  # The page tables' warnings would hide any error.
        flags += [f"-D{macro}" for macro in self.macros]
        alignment, mode = _fixed_part_of_mtvec(platform.hart)
        flags += [f"-DCOOSCA_MTVEC_MODE={mode}"] if mode else []

        def make(folder: Path) -> None:
            source, expanded, code = (folder / name for name in ("test.S", "expanded.s", "test.o"))
            source.write_bytes(self.source)
            includes = [f"-I{MODEL_FOLDER}", f"-I{self.headers.unpack()}"]
            toolchain.compile(source, expanded, [*flags, *includes, "-E"], name=Path(self.name))
            text = _for_clang(expanded.read_bytes())
            expanded.write_bytes(re.sub(_HANDLER_ALIGNMENT, b".align %d" % alignment, text))
            toolchain.compile(expanded, code, flags, name=Path(self.name))
            script, elf = MODEL_FOLDER / "link.ld", folder / "test.elf"
            toolchain.link([code], script, elf, [f"--defsym=RAM_BASE={base:#x}"])
            for path in (source, expanded, code):
                path.unlink()

        key = self.source, self.headers.files, MODEL_FOLDER, flags, base, toolchain.identity
        return cached("architectural-test", (key, alignment), make) / "test.elf"


def _fixed_part_of_mtvec(hart: Hart) -> tuple[int, int]:
    """The alignment in bits that a trap handler needs, where the tests give 6, and the mode."""
    mask, value = hart.choices.fixed_bits.get("mtvec", (0, 0)) if hart.choices else (0, 0)
    return max(6, (mask & ~(mask + 1) & 0xFFF).bit_length()), value & 3


def _for_clang(text: bytes) -> bytes:
    """GNU's assembler alone takes a label twice in one place, and answers `.if (3f == 1b)`."""
    text = re.sub(rb"(?m)^[ \t]*(\w+):(?=(?:\s|#.*)*^[ \t]*\1:)", b"", text)
    comparison = rb"\(\s*(\d+[bf])\s*==\s*(\d+[bf])\s*\)"
    return re.sub(comparison, lambda labels: b"1" if labels[1] == labels[2] else b"0", text)


def signature_on_core(recipe: Recipe, simulator: str, test: ArchitecturalTest) -> str:
    """In riscof's format: a word a line. Lock step is on, to tell which instruction went wrong."""
    soc = recipe.load()
    program = read_elf(test.build(soc.platform), soc.platform, force=True)
    result = run(
        soc,
        program,
        simulator=simulator,  # type: ignore[arg-type]
        signature=True,
        max_cycles=MAX_CYCLES,
    )
    if result.outcome != "exit":
        raise CooscaError(result.message)
    words = (result.signature[start : start + 4] for start in range(0, len(result.signature), 4))
    return "".join(f"{word[::-1].hex()}\n" for word in words)


def signature_on_spike(recipe: Recipe, test: ArchitecturalTest) -> str:
    platform, spike = recipe.load().platform, require_spike()
    with TemporaryDirectory(prefix="coosca-") as folder:
        signature = Path(folder, "signature")
        options = [*spike_options(platform), f"+signature={signature}", "+signature-granularity=4"]
        try:
            done = subprocess.run(
                [spike.path, *options, test.build(platform)],
                env={**os.environ, **spike.environment},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=_SPIKE_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise ToolError(f"Spike did not finish the test in {_SPIKE_SECONDS} seconds.") from None
        if done.returncode or not signature.exists():
            raise ToolError(f"Spike could not run the test: {done.stderr.strip()}")
        return signature.read_text()
