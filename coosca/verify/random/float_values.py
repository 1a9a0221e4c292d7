"""Floating-point operands that favour the edges, where uniform bits almost never land."""

from dataclasses import dataclass
from random import Random

from coosca.isa import Instruction, floating

_INTEGER_BITS = (1, 2, 24, 25, 31, 32, 33, 53, 54, 63, 64)


@dataclass(frozen=True)
class Format:
    """A binary format of IEEE 754. Numbers are given as their bits."""

    letter: str
    exponent_bits: int
    fraction_bits: int

    @property
    def width(self) -> int:
        return 1 + self.exponent_bits + self.fraction_bits

    @property
    def bias(self) -> int:
        return (1 << self.exponent_bits - 1) - 1

    @property
    def top_exponent(self) -> int:
        """That of the infinities and the NaNs."""
        return (1 << self.exponent_bits) - 1

    def exponent_of(self, number: int) -> int:
        return number >> self.fraction_bits & self.top_exponent

    def fraction_of(self, number: int) -> int:
        return number & (1 << self.fraction_bits) - 1

    def boxed(self, number: int, register_bits: int) -> int:
        """The number as a register holds it."""
        return (1 << register_bits) - (1 << self.width) | number

    def number(self, rng: Random) -> int:
        """Any number. Zeros, subnormals, infinities, NaNs and the limits of integers are common."""
        top, bias = self.top_exponent, self.bias
        exponent = rng.choice(
            [
                *(0, 0, rng.randint(1, 2), top - rng.randint(1, 2), top, rng.randrange(top)),
                *(bias + rng.randint(-3, 3), bias + rng.randint(-30, 30)),
                bias + rng.choice(_INTEGER_BITS) - rng.randint(0, 1),
                bias
                + rng.choice([-149, -127, -126, 127])
                + rng.randint(-1, 1),  # a single's limits
            ]
        )
        return self._make(rng, exponent, bit_pattern(rng, self.fraction_bits))

    def operands(self, rng: Random) -> tuple[int, int, int]:
        """Three numbers whose sums, products and quotients often cancel, tie or just overflow."""
        a = self.number(rng)
        exponent, reach = self.exponent_of(a), self.fraction_bits + 3
        edge = rng.choice([1, 0, -rng.randint(0, reach), self.top_exponent - 1, self.bias])
        partner = rng.choice(
            [
                exponent + rng.choice([0, 1, -1, rng.randint(-reach, reach)]),
                edge + self.bias - exponent,  # The product lands on the edge,
                exponent + self.bias - edge,  # or the quotient does.
            ]
        )
        b = self._like(rng, partner, self.fraction_of(a))
        product = self._significand(a) * self._significand(b)
        extra = product.bit_length() - self.fraction_bits - 1
        exponent += self.exponent_of(b) - self.bias + extra - self.fraction_bits
        exponent += rng.choice([0, 0, 1, -1, rng.randint(-2 * reach, reach)])
        return a, b, self._like(rng, exponent, product >> extra)

    def _significand(self, number: int) -> int:
        return self.fraction_of(number) | 1 << self.fraction_bits

    def _like(self, rng: Random, exponent: int, fraction: int) -> int:
        if rng.random() < 0.25:
            return self.number(rng)
        near = fraction + rng.choice([0, 0, 1, -1])
        return self._make(rng, exponent, rng.choice([near, bit_pattern(rng, self.fraction_bits)]))

    def _make(self, rng: Random, exponent: int, fraction: int) -> int:
        exponent = min(max(exponent, 0), self.top_exponent)
        sign = rng.getrandbits(1) << self.width - 1
        return sign | exponent << self.fraction_bits | self.fraction_of(fraction)


SINGLE, DOUBLE = Format("s", 8, 23), Format("d", 11, 52)


def formats_of(instruction: Instruction) -> tuple[Format, Format]:
    """That of its floating-point result, and that of its operands."""
    if instruction in (floating.FCVT_S_D, floating.FCVT_D_S):
        return (SINGLE, DOUBLE) if instruction == floating.FCVT_S_D else (DOUBLE, SINGLE)
    return (DOUBLE, DOUBLE) if instruction in floating.DOUBLE else (SINGLE, SINGLE)


def bit_pattern(rng: Random, bits: int) -> int:
    """Runs of ones and zeros, which make long carries and exact ties."""
    one, other, noise = 1 << rng.randint(0, bits), 1 << rng.randint(0, bits), rng.getrandbits(bits)
    patterns = [0, 0, -1, one, one - 1, one - other, one | other, ~one, noise, noise & -one]
    return rng.choice(patterns) % (1 << bits)
