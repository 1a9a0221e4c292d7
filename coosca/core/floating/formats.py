"""IEEE 754's binary formats, and how a register's bits become a number to compute with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data


@dataclass(frozen=True)
class Format:
    """From the top down: a sign, a biased exponent, and a fraction."""

    exponent_bits: int
    fraction_bits: int

    @property
    def width(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    @property
    def precision(self) -> int:
        """The bits of a significand: the fraction, and the hidden bit above it."""
        return self.fraction_bits + 1

    @property
    def bias(self) -> int:
        return (1 << self.exponent_bits - 1) - 1

    @property
    def least_exponent(self) -> int:
        """That of the smallest normal number, and of all the subnormal ones."""
        return 1 - self.bias

    @property
    def infinity(self) -> int:
        return (1 << self.exponent_bits) - 1 << self.fraction_bits

    @property
    def canonical_nan(self) -> int:
        """The only NaN that arithmetic gives."""
        return self.infinity | 1 << self.fraction_bits - 1

    @property
    def number(self) -> data.StructLayout:
        """A number taken apart. Its size is significand * 2 ** exponent, with the point after the
        significand's top bit. That bit is 0 for a subnormal number."""
        kinds = dict.fromkeys(("zero", "infinite", "nan", "signalling"), 1)
        exponent = signed(self.exponent_bits + 1)
        return data.StructLayout(
            {"significand": self.precision, "exponent": exponent, "sign": 1, **kinds}
        )

    def boxed(self, bits: Value, width: int) -> Value:
        """`bits` as a register of `width` bits holds them: with ones above, which spell a NaN."""
        return Cat(bits[: self.width], Const(1).replicate(width - self.width))

    def is_boxed(self, register: Value) -> Value:
        return register[self.width :].all()

    def unboxed(self, register: Value) -> Value:
        """What a register holds in this format. If it is not boxed, that is a NaN."""
        return Mux(self.is_boxed(register), register[: self.width], self.canonical_nan)


SINGLE, DOUBLE = Format(8, 23), Format(11, 52)


@dataclass(frozen=True)
class Precision:
    """The `formats` that a core has, and which of them is meant in this cycle."""

    formats: Sequence[Format]
    is_double: Value

    def choose(self, value_for: Callable[[Format], Any]) -> Value:
        """Builds `value_for` each format, and picks that of the one which is meant."""
        single, *double = (Value.cast(value_for(each)) for each in self.formats)
        return Mux(self.is_double, double[0], single) if double else single

    def unpack(self, m: Module, register: Value) -> Any:
        """The number in a register. A single is widened, so that one datapath serves both."""
        widest = self.formats[-1]
        number = Signal(widest.number)
        m.d.comb += number.eq(self.choose(lambda each: _unpack(m, register, each, widest)))
        return number


def _unpack(m: Module, register: Value, source: Format, widest: Format) -> Any:
    number, boxed = Signal(widest.number), source.is_boxed(register)
    fraction, biased = (
        register[: source.fraction_bits],
        register[source.fraction_bits : source.width - 1],
    )
    normal, special, quiet = biased.any(), biased.all(), fraction[-1]
    padding = Const(0, widest.precision - source.precision)
    m.d.comb += [
        number.significand.eq(Cat(padding, fraction, normal)),
        number.exponent.eq((biased | ~normal) - source.bias),
        number.sign.eq(boxed & register[source.width - 1]),
        number.zero.eq(boxed & ~normal & ~fraction.any()),
        number.infinite.eq(boxed & special & ~fraction.any()),
        number.nan.eq(~boxed | special & fraction.any()),
        number.signalling.eq(boxed & special & fraction.any() & ~quiet),
    ]
    return number
