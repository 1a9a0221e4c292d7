"""The way out: bias, scaling, pooling and clamping, at a sum a cycle."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib.memory import Memory
from amaranth.utils import exact_log2

from coosca.neural.hardware.commands import FINISH, PLACE_BITS, SCALE
from coosca.neural.hardware.engine import CommandEngine
from coosca.neural.hardware.loops import Loops, delayed, history
from coosca.neural.hardware.scratchpad import READ_LATENCY, Scratchpad

# How many cycles after a sum's address each value is ready.
_SUM = READ_LATENCY
_PRODUCT = _SUM + 3
_POOLED = _PRODUCT + 1
_BYTE = _POOLED + 4


class Finish(CommandEngine):
    layout = FINISH
    counts = ("window_width", "window_height", "channels", "width", "height")

    def __init__(self, sums: Memory, channels: Scratchpad, outputs: Scratchpad) -> None:
        super().__init__()
        self.depth, self.read = sums.depth, sums.read_port()
        self.channels, self.outputs = channels, outputs

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        command, running = self.command, Signal()
        begin, checking = self.take_command(m)
        loops = Loops(m, [command[name] for name in self.counts], begin, running)
        m.d.comb += running.eq(loops.running)
        with m.If(self.stop):
            m.d.sync += loops.running.eq(0)

        value, scale = self._fetch(m, loops)
        product = self._scale(m, value, scale)
        pooled = self._pool(m, product, delayed(m, loops.begins(2), _PRODUCT))
        byte = self._to_byte(m, pooled, delayed(m, scale.shift, _POOLED - _SUM))

        ended = history(m, running & loops.ends(2), _BYTE)
        writing, place = Mux(command.raw, ended[_SUM], ended[_BYTE]), Signal(PLACE_BITS)
        with m.If(begin):
            m.d.sync += place.eq(command.outputs)
        with m.Elif(writing):
            m.d.sync += place.eq(place + Mux(command.raw, 4, 1))
        self.check_range(m, writing, place, self.outputs.size)
        m.d.comb += [
            self.outputs.write_address.eq(place),
            self.outputs.write_data.eq(Mux(command.raw, value, byte)[:32]),
            self.outputs.write_mask.eq(Mux(writing, Mux(command.raw, 0b1111, 0b1), 0)),
            self.busy.eq(checking | running | ended.any()),
            self.ready.eq(~self.busy),
        ]
        return m

    def _fetch(self, m: Module, loops: Loops) -> tuple[Value, Any]:
        """A sum, and its channel's scale."""
        command, columns = self.command, len(self.read.data)
        steps = [command.window_x_step, command.window_y_step, 1, command.x_step, command.y_step]
        index = loops.address("sum", command.sums, steps)
        scale_steps = [0, command.scale_y_step, command.scale_step, 0, 0]
        place = loops.address("scale", command.scales, scale_steps)
        self.check_range(m, loops.running, index, self.depth * columns)
        self.check_range(m, loops.running & ~command.raw, place, self.channels.size)

        bits = exact_log2(columns)
        m.d.comb += [self.read.addr.eq(index[bits:]), self.channels.read_address.eq(place)]
        return delayed(m, self.read.data[delayed(m, index[:bits])]), SCALE(self.channels.read_data)

    def _scale(self, m: Module, value: Value, scale: Any) -> Value:
        biased = delayed(m, (value + scale.bias)[:32])
        multiplier = delayed(m, scale.multiplier)
        low = delayed(m, biased[:16] * multiplier)
        high = delayed(m, biased[16:].as_signed() * multiplier)
        return delayed(m, high.shift_left(16) + low)

    def _pool(self, m: Module, product: Value, first: Value) -> Value:
        pooled = Signal(signed(64), reset_less=True)
        with m.If(first | ~self.command.add & (product > pooled)):
            m.d.sync += pooled.eq(product)
        with m.Elif(self.command.add):
            m.d.sync += pooled.eq(pooled + product)
        return pooled

    def _to_byte(self, m: Module, pooled: Value, shift: Value) -> Value:
        """Shifts, rounds a half to even as ONNX does, adds the zero point and clamps."""
        command, doubled = self.command, Cat(Const(0, 1), pooled).as_signed()
        shifted = delayed(m, doubled >> shift)
        lost = delayed(m, doubled & ~(Const(-1, signed(64)) << shift)[:64])

        half, whole = shifted[0], shifted[1:11].as_signed()
        fits = (shifted[10:] == 0) | shifted[10:].all()
        saturated = delayed(m, Mux(fits, whole, Mux(shifted[-1], -512, 511)))
        rounds_up = delayed(m, half & (lost.any() | whole[0]))

        offset = delayed(m, saturated + command.zero_point + rounds_up)
        capped = Mux(offset > command.highest, command.highest, offset)
        return delayed(m, Mux(offset < command.lowest, command.lowest, capped))
