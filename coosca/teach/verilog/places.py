"""The lines on which a wire is declared and driven, which Yosys does not keep."""

import shlex
from pathlib import Path
from typing import Any

from coosca.teach.verilog.sources import Reading


class Places:
    """It compiles the files again, so make one only when there is a fault to explain."""

    def __init__(self, reading: Reading) -> None:
        from pyslang import analysis, driver

        self._top, self._driver = reading.top, driver.Driver()
        self._driver.addStandardArgs()
        words = [word.replace("./", f"{reading.folder}/") for word in reading.options.split()]
        self._driver.parseCommandLine(shlex.join(["slang", "-DSYNTHESIS", *words]))
        self._driver.processOptions()
        self._driver.parseAllSources()
        self._compilation = self._driver.createCompilation()
        self._compilation.getAllDiagnostics()
        self._compilation.freeze()
        self._analysis = analysis.AnalysisManager()
        self._analysis.analyze(self._compilation)
        self._compilation.unfreeze()
        self._main = next(name for name in reading.files if Path(name).stem == reading.top)

    def declaration(self, wire: str) -> str:
        """As `cpu.v:12`. `wire` is a dotted path below the top module."""
        symbol = self._symbol(wire)
        return self._place(symbol.location) if symbol else self._main

    def drivers(self, wire: str, bit: int | None = None) -> list[str]:
        symbol = self._symbol(wire)
        found = self._analysis.getDrivers(symbol) if getattr(symbol, "isValue", False) else []
        found = [each for each in found if bit is None or each.bounds[0] <= bit <= each.bounds[1]]
        starts = sorted((each.sourceRange.start for each in found), key=lambda start: start.offset)
        return [*dict.fromkeys(map(self._place, starts))]

    def is_unassigned(self, wire: str, bit: int) -> bool:
        return self._symbol(wire) is not None and not self.drivers(wire, bit)

    def _symbol(self, wire: str) -> Any:
        return self._compilation.getRoot().lookupName(f"{self._top}.{wire}".rstrip("."))

    def _place(self, location: Any) -> str:
        manager = self._driver.sourceManager
        location = manager.getFullyExpandedLoc(location)
        return f"{Path(manager.getFileName(location)).name}:{manager.getLineNumber(location)}"
