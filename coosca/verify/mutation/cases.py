"""The programs in sw/checks/cases: rules of the specification that shipped cores have broken."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from coosca.software import Program, Toolchain, read_elf
from coosca.system import Clint, Platform, SoC
from coosca.tools import shipped

_PMP_ENTRIES = 8


def case_sources() -> list[Path]:
    return sorted(shipped("sw", "checks", "cases").glob("*.S"))


def float_case_sources() -> list[Path]:
    """These need the D extension as well."""
    return sorted(shipped("sw", "checks", "cases", "float").glob("*.S"))


def has_what_cases_need(soc: SoC) -> bool:
    hart = soc.platform.hart
    protected = hart.paging is not None and hart.pmp_entries >= _PMP_ENTRIES
    return (
        protected and {*"mac", "zicntr", "zifencei"} <= hart.extensions and bool(soc.device(Clint))
    )


def build_case(source: Path, platform: Platform) -> Program:
    toolchain, shared = Toolchain(platform.hart), shipped("sw", "checks", "cases")
    with TemporaryDirectory() as folder:
        compiled, linked = Path(folder, "case.o"), Path(folder, "case.elf")
        toolchain.compile(source, compiled, ["-DSTRICT_TVAL", f"-I{shared}"])
        toolchain.link([compiled], shared / "link.ld", linked)
        return replace(read_elf(linked), name=source.stem)
