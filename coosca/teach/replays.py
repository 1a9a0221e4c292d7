"""A driver's run once more, in the second sandbox, to record what the student wants to see."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import StringIO
from typing import Any

from coosca.teach.checks import Wrong
from coosca.teach.netlist import Netlist, width_of
from coosca.teach.netlist.cells import Bits, Formatted, Print
from coosca.teach.pins import Driver, Pins

_CYCLES_BEFORE, _CYCLES_AFTER = 100, 5
_TICKS = 10  # A cycle takes 1 ns, so a viewer's time is the cycle's number.


class _Complete(Exception):
    pass


class _Replay(Pins):
    def observe(self, now: int, values: Sequence[int]) -> None:
        """Is given what was watched in each cycle, and raises _Complete to end the run."""
        raise NotImplementedError

    def cycle(self, **inputs: int) -> Any:
        now, outputs = self.cycles, super().cycle(**inputs)
        self.observe(now, self._values[len(self.netlist.outputs) :])
        return outputs


class _Wave(_Replay):
    def __init__(self, netlist: Netlist, cycle: int, file: StringIO) -> None:
        from vcd import VCDWriter

        names = {n: bits for n, bits in netlist.names.items() if bits and not n.endswith(".clk")}
        super().__init__(netlist, list(names.values()))
        self.window = range(max(cycle - _CYCLES_BEFORE, 0), cycle + _CYCLES_AFTER)
        # The page reads these two comments.
        file.write(f"$comment cycle {cycle} $end\n")
        if netlist.own_scopes:
            file.write(f"$comment own top {' '.join(netlist.own_scopes)} $end\n")
        self.writer = VCDWriter(file, "100 ps", date="", init_timestamp=_TICKS * self.window.start)
        self._clock = self.writer.register_var("top", "clock", "wire", 1)
        self._variables = [
            self.writer.register_var(scope, leaf, "wire", width_of(bits))
            for name, bits in names.items()
            for scope, leaf in [name.rsplit(".", 1)]
        ]

    def observe(self, now: int, values: Sequence[int]) -> None:
        if now >= self.window.stop:
            raise _Complete
        if now in self.window:
            for variable, value in zip(self._variables, values, strict=True):
                self.writer.change(variable, _TICKS * now, int(value))
            self.writer.change(self._clock, _TICKS * now, 1)
            self.writer.change(self._clock, _TICKS * now + _TICKS // 2, 0)


class _Prints(_Replay):
    def __init__(self, netlist: Netlist, most: int, last_cycle: int | None) -> None:
        super().__init__(netlist, [bits for each in netlist.prints for bits in _watched(each)])
        self.lines: deque[str] = deque(maxlen=most + 1)
        self._last_cycle, self._before = last_cycle, [""] * len(netlist.prints)

    def observe(self, now: int, values: Sequence[int]) -> None:
        if self._last_cycle is not None and now > self._last_cycle:
            raise _Complete
        remaining = iter(values)
        for number, each in enumerate(self.netlist.prints):
            is_active = next(remaining)
            text = "".join(_text(piece, remaining) for piece in each.pieces) * is_active
            if text and (each.is_clocked or text != self._before[number]):
                self.lines.append(f"cycle {now}: {text.rstrip()}")
                if self._last_cycle is None and len(self.lines) == self.lines.maxlen:
                    raise _Complete
            self._before[number] = text


def record_wave(netlist: Netlist, driver: Driver, arguments: tuple, cycle: int) -> str:
    """The cycles round `cycle`, as the text of a VCD file."""
    file = StringIO()
    pins = _Wave(netlist, cycle, file)
    with suppress(_Complete):
        driver(pins, *arguments)
    pins.writer.close(_TICKS * min(pins.cycles, pins.window.stop))
    return file.getvalue()


def record_prints(
    netlist: Netlist, driver: Driver, arguments: tuple, most: int, last_cycle: int | None
) -> list[str]:
    """The first lines that the hardware prints, or else the last ones up to `last_cycle`.
    There is one more than `most` if any are left out."""
    pins = _Prints(netlist, most, last_cycle)
    with suppress(_Complete, Wrong):
        driver(pins, *arguments)
    return list(pins.lines)


def _watched(line: Print) -> list[Bits]:
    return [line.when, *(piece.bits for piece in line.pieces if isinstance(piece, Formatted))]


def _text(piece: str | Formatted, values: Iterator[int]) -> str:
    if isinstance(piece, str):
        return piece
    value, width = int(next(values)), width_of(piece.bits)
    if piece.style.endswith("s"):
        data = value.to_bytes(-(-width // 8), "little").replace(b"\0", b"")
        return format(data.decode(errors="replace"), piece.style)
    if piece.is_signed and width and value >> width - 1:
        value -= 1 << width
    return format(value, piece.style)
