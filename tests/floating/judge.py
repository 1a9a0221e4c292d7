"""What each instruction should give, by Berkeley SoftFloat and the RISC-V specification."""

import softfloatpy as soft

_BOX = 0xFFFF_FFFF << 32
_INTEGERS = {"w": "i32", "wu": "ui32", "l": "i64", "lu": "ui64"}


class Kind:
    """The numbers of one precision, in registers of `flen` bits."""

    def __init__(self, letter, flen):
        self.bits = 32 if letter == "s" else 64
        self.name, self.type = f"f{self.bits}", getattr(soft, f"Float{self.bits}")
        self.box = _BOX if self.bits < flen else 0
        self.sign = 1 << self.bits - 1
        self.nan = 0x7FC0_0000 if letter == "s" else 0x7FF8 << 48
        self.least_normal = 1 << (23 if letter == "s" else 52)

    def __getitem__(self, operation):
        return getattr(soft, f"{self.name}_{operation}")

    def unboxed(self, register):
        return register ^ self.box if register & self.box == self.box else self.nan

    def read(self, register, negate=False):
        bits = self.unboxed(register) ^ self.sign * negate
        return self.type.from_bytes(bits.to_bytes(self.bits // 8))

    def write(self, number):
        return int.from_bytes(number.to_bytes()) | self.box


def expected(instruction, mode, operands, xlen, flen):
    """For each row of rs1, frs1, frs2 and frs3, the result and the flags."""
    soft.set_tininess_mode(soft.TininessMode.AFTER_ROUNDING)
    soft.set_rounding_mode(soft.RoundingMode(mode))  # which it numbers as RISC-V does
    operation, mask = _operation(instruction.name, flen), (1 << max(xlen, flen)) - 1
    clear, flags, outcomes = soft.set_exception_flags, soft.get_exception_flags, []
    for row in operands.tolist():
        clear(0)
        outcomes.append((operation(*row) & mask, flags()))
    return outcomes


def _operation(name, flen):
    stem, *types = name.split(".")
    if stem == "fcvt":
        return _conversion(*types, flen)
    if stem == "fmv":
        k = Kind("d" if "d" in types else "s", flen)
        if types[0] == "x":
            return lambda x, a, b, c: _signed(a, k.bits)
        return lambda x, a, b, c: x % (1 << k.bits) | k.box
    k, stem = Kind(types[0], flen), stem[1:]
    if stem in ("add", "sub", "mul", "div"):
        function = k[stem]
        return lambda x, a, b, c: k.write(function(k.read(a), k.read(b)))
    if stem in ("madd", "msub", "nmsub", "nmadd"):
        fused, minus_product, minus_addend = k["mul_add"], stem[0] == "n", stem in ("msub", "nmadd")
        return lambda x, a, b, c: k.write(
            fused(k.read(a, minus_product), k.read(b), k.read(c, minus_addend))
        )
    if stem in ("eq", "lt", "le"):
        return lambda x, a, b, c: k[stem](k.read(a), k.read(b))
    return {
        "sqrt": lambda x, a, b, c: k.write(k["sqrt"](k.read(a))),
        "min": lambda x, a, b, c: _extreme(k, min, a, b),
        "max": lambda x, a, b, c: _extreme(k, max, a, b),
        "class": lambda x, a, b, c: 1 << _class(k, a),
        "sgnj": lambda x, a, b, c: _with_sign(k, a, k.unboxed(b)),
        "sgnjn": lambda x, a, b, c: _with_sign(k, a, ~k.unboxed(b)),
        "sgnjx": lambda x, a, b, c: _with_sign(k, a, k.unboxed(a) ^ k.unboxed(b)),
    }[stem]


def _conversion(to, source, flen):
    if to in _INTEGERS:
        k, bits = Kind(source, flen), int(_INTEGERS[to][-2:])
        function = k[f"to_{_INTEGERS[to]}"]
        return lambda x, a, b, c: _signed(function(k.read(a)).to_int(), bits)
    k = Kind(to, flen)
    if source in _INTEGERS:
        name = _INTEGERS[source]
        bits, function = int(name[-2:]), getattr(soft, f"{name}_to_{k.name}")
        integer = getattr(soft, f"{'U' * (name[0] == 'u')}Int{bits}").from_bytes
        return lambda x, a, b, c: k.write(function(integer((x % (1 << bits)).to_bytes(bits // 8))))
    other = Kind(source, flen)
    return lambda x, a, b, c: k.write(other[f"to_{k.name}"](other.read(a)))


def _signed(value, bits):
    return (value + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def _with_sign(k, register, sign):
    return k.unboxed(register) & ~k.sign | sign & k.sign | k.box


def _extreme(k, choose, a, b):
    k["eq"](k.read(a), k.read(b))  # for the flag that a signalling NaN raises
    numbers = [k.unboxed(each) for each in (a, b) if not k.read(each).is_nan()]
    return choose(numbers, key=lambda n: k.sign + ~n if n & k.sign else n, default=k.nan) | k.box


def _class(k, register):
    number, bits = k.read(register), k.unboxed(register)
    if number.is_nan():
        return 8 if number.is_signaling_nan() else 9
    size = bits & ~k.sign
    rank = 3 if number.is_inf() else 2 if size >= k.least_normal else 1 if size else 0
    return 3 - rank if bits & k.sign else 4 + rank
