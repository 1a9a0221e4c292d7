"""A design as an SVG block diagram: each brick lies under the stages that it works in."""

from collections.abc import Iterator
from html import escape
from typing import Any

from amaranth.hdl import Fragment

from coosca.system import SoC
from coosca.system.user_errors import showing_user_lines
from coosca.tools import Kind

DIAGRAM = Kind(
    "a block diagram that coosca drew",
    rb'<svg [^>]* font-family="sans-serif">\s+<rect width="100%" height="100%" fill="white"/>\s+'
    rb"<text [^>]*>[^<]*rv(32|64)",
)
_COLUMN, _MARGIN, _ROW, _GAP = 200, 24, 34, 10
_STAGES_TOP, _BRICKS_TOP = 64, 124
_INK, _FAINT, _LINE = "#1c2430", "#667085", "#b9c1ce"
_COLOURS = ("#b0c8ec", "#d4b4ec", "#aee6ea", "#b2b8ee", "#b2e8be", "#aedcea", "#e6dfae")


def stages_of_bricks(soc: SoC) -> dict[str, list[int]]:
    """For each brick's name, the stages whose signals its hardware uses."""
    core, platform = soc.core, soc.platform
    with showing_user_lines():
        circuit = core.circuit(regions=platform.regions, reset_address=platform.reset_address)
        parts = {name: part for part, name, _ in Fragment.get(circuit, None).subfragments}
    # A stage's signals have its name in front. Longer names first, for `execute` and `execute_2`.
    prefixes = sorted(((f"{stage.name}_", n) for n, stage in enumerate(core.stages)), reverse=True)
    found = {}
    for brick in core.bricks:
        names = set(_signal_names(parts[brick.name]))
        owners = {next((n for p, n in prefixes if name.startswith(p)), -1) for name in names}
        found[brick.name] = sorted(owners - {-1})
    return found


def _signal_names(fragment: Any) -> Iterator[str]:
    for statements in fragment.statements.values():
        for signal in statements._lhs_signals() | statements._rhs_signals():
            yield signal.name


def diagram(soc: SoC) -> str:
    core = soc.core.of_bricks("A block diagram")
    width = _COLUMN * max(len(core.stages), 4)
    column = width / len(core.stages)
    bricks, core_bottom = _bricks(soc, column)
    name = f"{soc.origin.name}: " if soc.origin else ""
    shapes = [
        _text(_MARGIN, 32, f"{name}{core.hart.isa}", size=18, anchor="start", bold=True),
        _box(_MARGIN - _GAP, 50, width + 2 * _GAP, core_bottom - 50, "#f5f7fa"),
    ]
    for number, stage in enumerate(core.stages):
        left, colour = _MARGIN + number * column, _COLOURS[number % len(_COLOURS)]
        middle, right = left + column / 2, left + column - _GAP
        shapes += [
            _line(middle, _STAGES_TOP, middle, core_bottom - _GAP, dashed=True),
            _box(left + _GAP, _STAGES_TOP, column - 2 * _GAP, 44, colour),
            _text(middle, _STAGES_TOP + 22, type(stage).__name__, size=16, bold=True),
        ]
        if stage is not core.stages[-1]:
            arrow = f"M{right + 5:g},{_STAGES_TOP + 14}l11,8l-11,8z"
            shapes.append(f'<path d="{arrow}" fill="{_FAINT}"/>')
    devices, bottom = _devices(soc, width, core_bottom)
    size = f'width="{width + 2 * _MARGIN}" height="{bottom + _GAP}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif">'
    background = '<rect width="100%" height="100%" fill="white"/>'
    return "\n".join([head, background, *shapes, *bricks, *devices, "</svg>", ""])


def _bricks(soc: SoC, column: float) -> tuple[list[str], int]:
    """Each goes in the highest row that is free. A dot marks each stage that it uses."""
    used = stages_of_bricks(soc)
    fallback = [soc.core.of_bricks("A block diagram").commit.index]
    placed = [(used[brick.name] or fallback, type(brick).__name__) for brick in soc.core.bricks]
    rows: list[set[int]] = []
    shapes = []
    for stages, name in sorted(placed, key=lambda each: each[0][-1] - each[0][0]):
        span = set(range(stages[0], stages[-1] + 1))
        row = next((n for n, taken in enumerate(rows) if not taken & span), len(rows))
        rows[row : row + 1] = [span.union(*rows[row : row + 1])]
        left, top = _MARGIN + stages[0] * column + _GAP, _BRICKS_TOP + row * _ROW
        wide = len(span) * column - 2 * _GAP
        shapes += [_box(left, top, wide, _ROW - 8, "white"), _text(left + wide / 2, top + 13, name)]
        for stage in stages if len(span) > 1 else ():
            x = _MARGIN + (stage + 0.5) * column
            shapes.append(f'<circle cx="{x:g}" cy="{top}" r="3.5" fill="{_FAINT}"/>')
    return shapes, _BRICKS_TOP + len(rows) * _ROW + _GAP


def _devices(soc: SoC, width: int, top: int) -> tuple[list[str], int]:
    each_row = min(len(soc.devices), width // 125)
    share, centre = width / each_row, _MARGIN + width / 2
    shapes = [
        _line(centre, top, centre, top + 28),
        _text(centre + 8, top + 14, "bus", anchor="start"),
    ]
    for number, device in enumerate(soc.devices):
        row, place = divmod(number, each_row)
        bus, left = top + 28 + row * 90, _MARGIN + place * share
        if not place:
            shapes.append(_line(_MARGIN, bus, _MARGIN + width, bus))
            shapes += [_line(_MARGIN, bus - 90, _MARGIN, bus)] if row else []
        shapes += [
            _line(left + share / 2, bus, left + share / 2, bus + 18),
            _box(left + 6, bus + 18, share - 12, 52, "#fff4dc"),
            _text(left + share / 2, bus + 35, device.name, bold=True),
            _text(left + share / 2, bus + 55, f"{device.base:#011_x}", size=12),
        ]
    return shapes, bus + 80


def _box(x: float, y: float, width: float, height: float, fill: str) -> str:
    place = f'x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}"'
    return f'<rect {place} rx="6" fill="{fill}" stroke="{_LINE}"/>'


def _line(x1: float, y1: float, x2: float, y2: float, *, dashed: bool = False) -> str:
    style = f'stroke="{_LINE}" stroke-dasharray="3 4"' if dashed else f'stroke="{_INK}"'
    return f'<path d="M{x1:g},{y1:g}L{x2:g},{y2:g}" {style} stroke-width="1.5"/>'


def _text(
    x: float, y: float, text: str, *, size: int = 14, anchor: str = "middle", bold: bool = False
) -> str:
    style = f'font-size="{size}" text-anchor="{anchor}"' + (' font-weight="bold"' * bold)
    return f'<text x="{x:g}" y="{y + size * 0.35:g}" {style} fill="{_INK}">{escape(text)}</text>'
