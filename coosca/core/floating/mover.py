"""The instructions that only move bits. They raise no flags, and leave a NaN as it is."""

from amaranth import Cat, Module, Mux, Signal, Value

from coosca.core.floating.formats import Format
from coosca.core.floating.unit import FloatUnit
from coosca.isa import floating as f


class FloatMover(FloatUnit):
    """Moves between the two banks, and gives a number another sign, in `Execute`."""

    one_per_core = True
    instructions = [*f.MOVES, *f.SIGN_INJECTIONS]

    def compute(self, m: Module, rs1: Value, frs1: Value, frs2: Value) -> Value:
        result, choose = Signal(max(self.xlen, len(frs1))), self.precision.choose
        with m.If(self.is_(f.FMV_X_W, f.FMV_X_D)):
            m.d.comb += result.eq(choose(lambda each: frs1[: each.width].as_signed()))
        with m.Elif(self.is_(f.FMV_W_X, f.FMV_D_X)):
            m.d.comb += result.eq(choose(lambda each: each.boxed(rs1, len(frs1))))
        with m.Else():
            m.d.comb += result.eq(choose(lambda each: self._inject_sign(each, frs1, frs2)))
        return result

    def _inject_sign(self, form: Format, frs1: Value, frs2: Value) -> Value:
        a, b = form.unboxed(frs1), form.unboxed(frs2)
        flip = Mux(self.is_(*f.FSGNJX), a[-1], self.is_(*f.FSGNJN))
        return form.boxed(Cat(a[:-1], b[-1] ^ flip), len(frs1))
