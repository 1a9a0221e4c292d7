"""Operands that favour the edges: of the formats, of rounding, and of each operation's own."""

import numpy as np

U = np.uint64


class Numbers:
    """Makes `count` numbers of one precision at a time, as their bits."""

    def __init__(self, random, count, letter):
        self.random, self.count = random, count
        self.fraction_bits, self.bias = (23, 127) if letter == "s" else (52, 1023)
        self.float, self.bits = (np.float32, np.uint32) if letter == "s" else (np.float64, U)
        self.width = 32 if letter == "s" else 64

    def between(self, low, high):
        return self.random.integers(low, high + 1, self.count)

    def mix(self, *choices):
        return np.choose(self.between(0, len(choices) - 1), choices)

    def pattern(self, width):
        """Long runs of ones or zeros are what carries and sticky bits get wrong."""

        def ones():
            return U((1 << width) - 1) >> self.between(0, width).astype(U)

        def bit():
            return U(1) << self.between(0, width - 1).astype(U)

        noise = self.random.integers(0, 1 << 64, self.count, U)
        plain = self.mix(U(0), ones(), ones() ^ ones(), bit(), bit() | bit(), noise & ones())
        shaped = self.mix(plain, plain, ~plain, noise, noise & ~ones(), ~ones() ^ bit())
        return shaped & U((1 << width) - 1)

    def exponent(self):
        top, p = 2 * self.bias + 1, self.fraction_bits
        near = self.between(-p - 3, p + 3)
        edges = self.mix(0, 0, 1, 2, top - 2, top - 1, top, abs(near), top - abs(near))
        return self.mix(edges, edges, self.between(0, top), self.bias + near, self.bias // 2 + near)

    def make(self, exponent=None):
        exponent = np.clip(self.exponent() if exponent is None else exponent, 0, 2 * self.bias + 1)
        sign = self.between(0, 1).astype(U) << U(self.width - 1)
        return sign | exponent.astype(U) << U(self.fraction_bits) | self.pattern(self.fraction_bits)

    def exponent_of(self, bits):
        return (bits >> U(self.fraction_bits)).astype(np.int64) & 2 * self.bias + 1

    def value(self, bits):
        return bits.astype(self.bits).view(self.float)

    def near(self, values):
        """The bits of `values` or of a neighbour, with either sign."""
        bits = values.astype(self.float).view(self.bits).astype(U)
        bits += self.mix(0, 0, -1, 1, self.between(-4, 4)).astype(U)
        return (bits ^ self.between(0, 1).astype(U) << U(self.width - 1)) & U((1 << self.width) - 1)

    def at_an_edge(self):
        """An exponent at which a result underflows or overflows."""
        low = self.between(-self.fraction_bits - 4, 2)
        return self.mix(low, self.between(-1, 2), 2 * self.bias + self.between(-1, 1))


def operands(instruction, count, random, xlen, flen):
    """Rows of rs1, frs1, frs2 and frs3."""
    stem, *types = instruction.name.split(".")
    letter = "d" if types[-1] == "d" or types == ["d", "x"] else "s"
    n = Numbers(random, count, letter)
    with np.errstate(all="ignore"):
        floats = _floats(n, stem, types)
    if n.width < flen:
        spoilt = [np.where(n.between(0, 50), U(0), n.pattern(32)) for _ in floats]
        floats = [each | ~flaw << U(32) for each, flaw in zip(floats, spoilt, strict=True)]
    integers = n.mix(n.pattern(xlen), n.pattern(xlen), n.pattern(32))
    return np.stack([integers, *floats], axis=1)


def _floats(n, stem, types):
    a, b, c, p = n.make(), n.make(), n.make(), n.fraction_bits + 1
    if stem == "fcvt" and types == ["s", "d"]:
        a = n.mix(a, *(n.make(Numbers(n.random, n.count, "s").at_an_edge() + 896) for _ in "12"))
    elif stem == "fcvt":
        limit = n.mix(0.5, 1.0, 2.0**31, 2.0**32, 2.0**63, 2.0**64) + n.between(-5, 5) / 4
        a = n.mix(a, n.make(n.bias + n.between(-3, 66)), n.near(limit))
    elif stem == "fsqrt":
        a = n.mix(a, n.near(n.value(b) * n.value(b)))
        a = n.mix(a, *[a & U((1 << n.width - 1) - 1)] * 3)
    elif stem == "fdiv":
        quotient = n.value(n.mix(c, n.make(n.at_an_edge())))
        edge = n.make(n.exponent_of(b) + n.at_an_edge() - n.bias)
        a = n.mix(a, edge, n.near(quotient * n.value(b)))
    elif stem in ("fmul", "fmadd", "fmsub", "fnmadd", "fnmsub"):
        edge = n.make(n.at_an_edge() + n.bias - n.exponent_of(a))
        b = n.mix(b, edge, n.near(n.value(n.make(n.at_an_edge())) / n.value(a)))
        product = n.value(a) * n.value(b)
        beside = n.exponent_of(n.near(product)) + n.between(-2 * p - 6, p + 6)
        c = n.mix(c, n.make(beside), n.make(beside), n.near(product))
    else:
        b = n.mix(b, n.make(n.exponent_of(a) + n.between(-p - 4, p + 4)), n.near(n.value(a)))
    return [a, b, c]
