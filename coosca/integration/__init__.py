"""What goes with an exported core into other people's SoCs: its software's files, a test bench,
and the folder that makes it a CPU of LiteX."""

from coosca.integration.companions import companion_files
from coosca.integration.litex import litex_files

__all__ = ["companion_files", "litex_files"]
