"""The picture of a sweep: time against area, or each program's cycles when area is unknown."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, StrMethodFormatter

from coosca.measure.point import Point
from coosca.tools import replacing

_BEST, _OTHER = "#0b63b6", "#a3abb5"
_MOST_BARS, _MOST_LABELS = 40, 12
_STYLE: Any = {
    "text.parse_math": False,  # A $ in a user's option is only a $.
    "svg.fonttype": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e8eb",
}


def draw(points: Sequence[Point], title: str, paths: Sequence[Path]) -> None:
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = _front(points) if points[0].cost else _bars(points)
        figure.suptitle(title, fontweight="bold")
        for path in paths:
            with replacing(path) as draft:
                figure.savefig(draft, format=path.suffix[1:], dpi=150)


def _label(point: Point, points: Sequence[Point], separator: str) -> str:
    """Names only the options that vary."""
    varied = [k for k, v in point.settings.items() if any(p.settings[k] != v for p in points)]
    return separator.join(f"{key}={point.settings[key]}" for key in varied or point.settings)


def _front(points: Sequence[Point]) -> Figure:
    figure = Figure(figsize=(8, 5.5), layout="constrained")
    axes = figure.subplots()
    places = sorted(((p.cost.sizes[0], p.time, p) for p in points if p.cost), key=lambda at: at[:2])
    best = [(size, time) for size, time, point in places if point.pareto]
    others = [(size, time) for size, time, point in places if not point.pareto]
    # With an aim that the picture does not show, the front is no staircase.
    style = "o-" if len({p.cost.sizes[1:] for p in points if p.cost}) == 1 else "o"
    axes.step(*zip(*best, strict=True), style, where="post", color=_BEST, label="Pareto front")
    if others:
        axes.plot(*zip(*others, strict=True), "o", color=_OTHER, label="dominated")

    labelled = [at for at in places if at[2].pareto or len(places) <= _MOST_LABELS]
    for size, time, point in labelled[:: -(-len(labelled) // _MOST_LABELS)]:
        # Nothing lies below and left of the front, so its labels have room there.
        side = -1 if point.pareto else 1
        axes.annotate(
            _label(point, points, "\n"),
            (size, time),
            xytext=(5 * side, 5 * side),
            textcoords="offset points",
            ha="right" if point.pareto else "left",
            va="top" if point.pareto else "bottom",
            fontsize=8,
            color=_BEST if point.pareto else "#59616b",
        )
    names = list(points[0].scores)
    subject = names[0] if len(names) == 1 else f"geometric mean of {len(names)} programs"
    assert points[0].cost
    timed = points[0].cost.fmax_mhz
    axes.set_xlabel(points[0].cost.SIZE)
    axes.set_ylabel(f"{'microseconds at Fmax' if timed else 'cycles'}, {subject}")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axes.margins(0.25)
    axes.grid()
    axes.legend(frameon=False, loc="upper right")
    return figure


def _bars(points: Sequence[Point]) -> Figure:
    shown = sorted(points, key=lambda point: point.time)[:_MOST_BARS]
    names = list(points[0].scores)
    labels = [_label(point, points, ", ") for point in shown]
    width = 0.08 * max(map(len, labels)) + 3.5 * len(names) + 1
    figure = Figure(figsize=(width, 1.6 + 0.35 * len(shown)), layout="constrained")
    panels = figure.subplots(1, len(names), sharey=True, squeeze=False)[0]
    colours = [_BEST if point.pareto else _OTHER for point in shown]
    for name, axes in zip(names, panels, strict=True):
        cycles = [point.scores[name].cycles for point in shown]
        bars = axes.barh(range(len(shown)), cycles, color=colours, tick_label=labels, height=0.65)
        axes.bar_label(bars, [f"{count:,}" for count in cycles], padding=3, fontsize=8)
        axes.set_xlabel(f"{name}, cycles")
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.margins(x=0.25)
        axes.grid(axis="x")
    panels[0].invert_yaxis()
    part = f" These are the fastest {len(shown)} of {len(points)}." * (len(shown) < len(points))
    figure.supxlabel(f"Blue: no other point is faster in every program.{part}", fontsize=8)
    return figure
