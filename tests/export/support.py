"""Exports a core, and runs the test bench that comes with it."""

from coosca.cli.main import main
from coosca.tools import require_tool, run_tool


def export(folder, *words, file="core.v"):
    assert main(["verilog", "--top", "core", "-o", str(folder / file), *map(str, words)]) == 0
    return (folder / file).read_text()


def run_bench(folder, *files, options=(), plusargs=()):
    """What Icarus prints. It raises unless the program exits with 0."""
    iverilog = require_tool("iverilog")
    files = files or ("core.v", "core.bench.v")
    iverilog.run("-g2012", *options, "-o", "bench.vvp", *files, cwd=folder)
    return run_tool([iverilog.companion("vvp"), "-n", "bench.vvp", *plusargs], cwd=folder)
