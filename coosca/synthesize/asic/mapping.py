"""Yosys maps the Verilog to a library's cells. Each result is cached by its inputs."""

import json
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from coosca.errors import CooscaError
from coosca.export import ExportedVerilog
from coosca.netlist.chip import MemoryModule
from coosca.netlist.walk import part_name
from coosca.synthesize.asic.liberty import Library, sram_library
from coosca.synthesize.asic.report import CellArea
from coosca.synthesize.programs import identity, run_yosys
from coosca.synthesize.sources import command_that_reads
from coosca.tools import cached, working

_ABC = "strash\ndch\nmap -G 250\ntopo\nbuffer -p -N 10\nupsize\ndnsize\n"
# OpenSTA reads only plain netlists. `before` and `after` let a path's signals be named.
_WHOLE = """
synth -flatten -noabc -nofsm -top {top}
dfflibmap -liberty cells.lib {avoid}
rename -enumerate -pattern r% t:*
write_json before.json
abc -liberty cells.lib -constr abc.constr -script abc.script {avoid}
setundef -zero
splitnets
opt_clean -purge
insbuf -buf {buffer}
{ties}
rename -hide w:* i:* o:* %u %d
rename -enumerate -pattern n%
write_verilog -noattr -noexpr -nohex -nodec -simple-lhs netlist.v
tee -q -o stat.json stat -json
read_liberty -overwrite -ignore_miss_func cells.lib
write_json after.json
"""
_PARTS = """
hierarchy -top {top}
setattr -mod -set keep_hierarchy 1 {top}__*
setattr -mod -unset keep_hierarchy {top}__rows_* {top}__rom_* {top}__own__*
synth -flatten -hieropt -noabc -nofsm -top {top}
dfflibmap -liberty cells.lib {avoid}
abc -liberty cells.lib -constr abc.constr -script abc.script {avoid}
opt_clean
tee -q -o stat.json stat -json
"""


class Mapper:
    """The SRAMs stay outside, as instances of their modules."""

    def __init__(self, exported: ExportedVerilog, library: Library) -> None:
        if not exported.chip:
            raise CooscaError("Cells have no initial values. Export the core with asic=True.")
        self.exported, self.library = exported, library
        self.srams: list[MemoryModule] = [m for m in exported.chip.memories if m.is_sram]

    def netlist(self) -> Path:
        """A folder with `netlist.v`, `before.json` and `after.json`."""
        return self._yosys(_WHOLE, "Mapping to cells (Yosys's first run takes 90 s more)")

    def area(self) -> CellArea:
        return self._area(_cell_counts(self.netlist())[self.exported.module])

    def area_of_parts(self) -> dict[str, CellArea]:
        """Mapped cells bear no trace of their module, so this keeps the modules apart."""
        parts: dict[str, CellArea] = defaultdict(CellArea)
        for module, counts in _cell_counts(self._yosys(_PARTS, "Measuring each brick")).items():
            path = re.split(r"\.|__", module.partition("$")[0])  # slang adds a suffix
            parts[part_name(path)] += self._area(counts)
        return {name: area for name, area in parts.items() if area != CellArea()}

    def _area(self, counts: Mapping[str, int]) -> CellArea:
        if left := [kind for kind in counts if kind.startswith("$_")]:
            raise CooscaError(
                f"{self.library.name} has no cell for the design's {left[0]}, as Yosys calls it. "
                "Take latches and three-state drivers out of the design's own Verilog."
            )
        cells = [(self.library.cells[k], n) for k, n in counts.items() if k in self.library.cells]
        return CellArea(
            area=sum(cell.area * count for cell, count in cells),
            cells=sum(count for _, count in cells),
            flip_flops=sum(count for cell, count in cells if cell.is_flip_flop),
            sram_bits=sum(sram.bits * counts.get(sram.name, 0) for sram in self.srams),
        )

    def _yosys(self, steps: str, description: str) -> Path:
        library, exported = self.library, self.exported
        assert library.buffer
        source = f"design.{'sv' if exported.is_system_verilog else 'v'}"
        files = {
            source: "".join(f"`define OWN_{sram.name}\n" for sram in self.srams) + exported.text,
            "cells.lib": library.text,
            "srams.lib": sram_library(self.srams, 0),
            "abc.script": _ABC,
            "abc.constr": f"set_driving_cell {library.buffer.name}\nset_load {library.load:g}\n",
        }
        ties = {"-locell": library.tie(0), "-hicell": library.tie(1)}
        tied = [f"{option} {' '.join(tie)}" for option, tie in ties.items() if tie]
        script = "read_liberty -lib -ignore_miss_func cells.lib\nread_liberty -lib srams.lib\n"
        script += command_that_reads(source, exported.text, exported.module) + steps.format(
            top=exported.module,
            avoid=" ".join(f"-dont_use {name}" for name in library.avoided),
            buffer=" ".join([library.buffer.name, *library.buffer.inputs, *library.buffer.outputs]),
            ties=f"hilomap {' '.join(tied)}" if tied else "",
        )

        def build(folder: Path) -> None:
            for name, text in files.items():
                (folder / name).write_text(text, encoding="utf-8")
            with working(description):
                run_yosys(folder, script)
            (folder / "cells.lib").unlink()

        return cached("cells", (identity("yosys"), script, files), build)


def _cell_counts(folder: Path) -> dict[str, dict[str, int]]:
    modules = json.loads((folder / "stat.json").read_text())["modules"]
    return {name.lstrip("\\"): counts["num_cells_by_type"] for name, counts in modules.items()}
