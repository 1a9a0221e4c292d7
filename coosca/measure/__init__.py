"""Benchmarks and sweeps."""

from coosca.measure.bench import Score, bench, measure
from coosca.measure.point import Cost, Point
from coosca.measure.results import sweep_table, write_results
from coosca.measure.sweep import sweep

__all__ = ["Cost", "Point", "Score", "bench", "measure", "sweep", "sweep_table", "write_results"]
