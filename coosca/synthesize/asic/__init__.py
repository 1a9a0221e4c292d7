"""From the core's Verilog to a library's standard cells, with their area and critical path."""

from coosca.synthesize.asic.build import build_for_chip, measure_cells
from coosca.synthesize.asic.liberty import Library, read_library
from coosca.synthesize.asic.report import ChipReport

__all__ = ["ChipReport", "Library", "build_for_chip", "measure_cells", "read_library"]
