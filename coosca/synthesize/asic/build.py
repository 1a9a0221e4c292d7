"""From an exported core and a library to a report, a netlist and the files for place and route."""

import os
from pathlib import Path

from coosca.export import ExportedVerilog
from coosca.integration import companion_files
from coosca.integration.text import OURS, marked
from coosca.software import Program
from coosca.synthesize.asic.layout import constraints, librelane_configuration
from coosca.synthesize.asic.liberty import Library, sram_library
from coosca.synthesize.asic.mapping import Mapper
from coosca.synthesize.asic.naming import named_steps
from coosca.synthesize.asic.report import ChipReport
from coosca.synthesize.asic.timing import find_opensta, slowest_path
from coosca.tools import check_output, write_atomically


def measure_cells(
    exported: ExportedVerilog, library: Library, *, timing: bool = True, parts: bool = True
) -> ChipReport:
    """The area and the clock of what `core_verilog(soc, asic=True)` gave, in the library's cells.

    Without `timing` there is no Fmax, and OpenSTA is not needed. Without `parts`, the area of each
    brick is not measured.
    """
    if timing:
        find_opensta()
    mapper = Mapper(exported, library)
    report = ChipReport(library.name, mapper.area(), sram_access_ns=library.sram_access_ns)
    if timing:
        assert exported.chip
        folder, srams = mapper.netlist(), sram_library(mapper.srams, library.sram_access_ns)
        period, path = slowest_path(folder / "netlist.v", exported.module, library.text, srams)
        report.fmax_mhz = round(1000 / period, 2)
        report.critical_path = named_steps(folder, exported.module, path, exported.chip.design)
    if parts:
        report.parts = mapper.area_of_parts()
    return report


def build_for_chip(
    exported: ExportedVerilog,
    library: Library,
    folder: str | os.PathLike,
    *,
    clock_mhz: float | None = None,
    program: Program | None = None,
    timing: bool = True,
    parts: bool = True,
) -> ChipReport:
    """As `measure_cells`, and writes into `folder` the Verilog with its companions, the netlist,
    the constraints for `clock_mhz` and a configuration for LibreLane."""
    mapper, name, folder = Mapper(exported, library), exported.module, Path(folder)
    clock_mhz = clock_mhz or exported.soc.clock_hz / 1e6
    verilog = f"{name}.{'sv' if exported.is_system_verilog else 'v'}"
    files = {
        verilog: exported.text,
        f"{name}.ports.md": exported.page(),
        **companion_files(exported, verilog, program),
        f"{name}.sdc": constraints(exported, clock_mhz),
        "config.yaml": librelane_configuration(exported, clock_mhz, verilog, f"{name}.sdc"),
    }
    netlist, summary = f"{name}.netlist.v", "report.txt"
    for file in (*files, netlist, summary):
        check_output(folder / file, OURS)

    report = measure_cells(exported, library, timing=timing, parts=parts)
    report.clock_mhz = clock_mhz
    cells = (mapper.netlist() / "netlist.v").read_text(encoding="utf-8")
    files[netlist] = marked(".v", "\n".join([cells, *(sram.verilog() for sram in mapper.srams)]))
    files[summary] = marked(".txt", f"{report.text()}\n{report.failure or ''}\n")
    for file, text in files.items():
        write_atomically(folder / file, text, OURS)
    report.files = [folder / file for file in files]
    return report
