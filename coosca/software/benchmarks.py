"""The sources of the standard benchmarks, which come from their own package."""

from pathlib import Path

from coosca.software.library import INTEGER_PRINTF
from coosca.software.toolchain import vendor_folder
from coosca.tools import cached, shipped

# All but the first are from riscv-tests. Its others need an FPU or several harts.
BENCHMARKS = (
    "coremark",
    "dhrystone",
    "median",
    "multiply",
    "qsort",
    "rsort",
    "spmv",
    "towers",
    "vvadd",
)
# Dhrystone reads mcycle, which a core from elsewhere may lack.
_METERED = """#ifdef CORE_METER_BASE
#undef read_csr
#define read_csr(csr) (*(volatile unsigned *)CORE_METER_BASE)
#endif
"""


def benchmark_sources(name: str) -> tuple[list[Path], list[str]]:
    """The files, and the flags that they need."""
    vendor, port = vendor_folder(), shipped("sw", "benchmarks")
    flags = [INTEGER_PRINTF, f"-I{port}"]
    if name == "coremark":
        folder = vendor / "eembc_coremark"
        sources = [*sorted(folder.glob("core_*.c")), port / "core_portme.c"]
        flags += ["-w", f"-I{folder}"]
    else:
        suite = vendor / "riscv-tests" / "benchmarks"
        sources = sorted((suite / name).glob("*.c"))
        folders = [suite / name, suite / "common", vendor / "riscv-test-env"]
        flags += ["-w", "-DPREALLOCATE=1", *(f"-I{folder}" for folder in folders)]
    if name == "dhrystone":
        # Its rules forbid inlining, and it asks for that with a pragma that only GCC knows.
        flags += ["-std=gnu89", "-fno-inline"]
        sources = [_printing(source) for source in sources]
    return [*sources, port / "stats.c"], flags


def _printing(source: Path) -> Path:
    """riscv-tests silences Dhrystone's final values, which are its only check."""

    def build(folder: Path) -> None:
        text = source.read_text().replace("  debug_printf", "  printf")
        (folder / source.name).write_text(text.replace('"util.h"\n', f'"util.h"\n{_METERED}'))

    return cached("dhrystone", (source.name, source, _METERED), build) / source.name
