"""The reference's floating point against Berkeley SoftFloat, flags included."""

import ctypes
import struct
from functools import partial
from random import Random

import pytest
import softfloatpy as soft

from coosca.simulate import native
from coosca.software import assemble
from coosca.verify.random.float_values import DOUBLE, SINGLE, bit_pattern
from tests.software.support import design

RAM, TABLE, ROW = 0x8000_0000, 0x8000_1000, struct.Struct("<6Q")
# A row holds three operands and a rounding mode, and gets the result and the flags.
LOOP = f"""
    .option arch, +d
    _start: li t0, 1 << 13; csrs mstatus, t0; li s0, {TABLE}
    1: fld fa1, 0(s0); fld fa2, 8(s0); fld fa3, 16(s0); ld a1, 0(s0); ld t0, 24(s0); csrw fcsr, t0
    CODE; sd a0, 32(s0); frflags t0; sd t0, 40(s0); addi s0, s0, {ROW.size}; j 1b
"""
INTEGERS = {"w": "i32", "wu": "ui32", "l": "i64", "lu": "ui64"}
KINDS = {
    **{"f32": soft.Float32, "f64": soft.Float64, "i32": soft.Int32, "ui32": soft.UInt32},
    **{"i64": soft.Int64, "ui64": soft.UInt64},
}


def judged(function, kind, *operands):
    """SoftFloat's answer, as an integer register or `fmv.x.d` would show it."""
    size = int(kind[-2:])
    values = (KINDS[kind].from_bytes((each % (1 << size)).to_bytes(size // 8)) for each in operands)
    result = getattr(soft, function)(*values)
    if isinstance(result, bool):
        return int(result)
    if isinstance(result, soft.Float32):
        return SINGLE.boxed(int.from_bytes(result.to_bytes()), 64)
    return int.from_bytes(result.to_bytes(), signed=True) % (1 << 64)


def cases():
    """The instruction, the format of its operands (None for an integer), and the judge."""
    for form, other in ((SINGLE, DOUBLE), (DOUBLE, SINGLE)):
        x, kind, sign = form.letter, f"f{form.width}", 1 << form.width - 1

        def judge(name, count=2, flip=(0, 0, 0), kind=kind, sign=sign):
            return lambda *three: judged(
                f"{kind}_{name}", kind, *(three[n] ^ sign * flip[n] for n in range(count))
            )

        for name in ("add", "sub", "mul", "div"):
            yield f"f{name}.{x} fa0, fa1, fa2", form, judge(name)
        for name in ("eq", "lt", "le"):
            yield f"f{name}.{x} a0, fa1, fa2", form, judge(name)
        for n, name in enumerate(("fmadd", "fmsub", "fnmsub", "fnmadd")):
            yield f"{name}.{x} fa0, fa1, fa2, fa3", form, judge("mul_add", 3, (n >> 1, 0, n & 1))
        yield f"fsqrt.{x} fa0, fa1", form, judge("sqrt", 1)
        yield f"fcvt.{other.letter}.{x} fa0, fa1", form, judge(f"to_f{other.width}", 1)
        for letters, integer in INTEGERS.items():
            yield f"fcvt.{letters}.{x} a0, fa1", form, judge(f"to_{integer}", 1)
            yield f"fcvt.{x}.{letters} fa0, a1", None, judge(f"to_{kind}", 1, kind=integer)


def on_reference(code, rows):
    api, platform = native.harness(), design("standard").platform
    code += "; fmv.x.d a0, fa0" * ("fa0" in code)
    program = assemble(LOOP.replace("CODE", code), platform).segments[0].data
    table = b"".join(ROW.pack(*row, 0, 0) for row in rows)
    config = api.new_config(64, b"m", False, 0, False, 0, 0, RAM, 5)
    for extension in (b"i", b"c", b"f", b"d", b"zicsr"):
        api.add_extension(config, extension)
    api.add_region(config, b"ram", RAM, (TABLE - RAM + len(table) | 4095) + 1, True, True, True, 0)
    machine = api.new_reference(config)
    for address, data in ((RAM, program), (TABLE, table)):
        api.load(machine, address, data, len(data))
    api.run(machine, 16 * len(rows), native.NEVER)
    answers = ctypes.create_string_buffer(len(table))
    api.read_memory(machine, TABLE, answers, len(table), True)
    api.delete_machine(machine)
    api.delete_config(config)
    return [row[4:] for row in ROW.iter_unpack(answers.raw)]


def integers(rng):
    return (bit_pattern(rng, rng.choice([32, 64])) * rng.choice([1, -1]) % (1 << 64), 0, 0)


def boxed(form, rng):
    return tuple(form.boxed(each, 64) for each in form.operands(rng))


@pytest.mark.parametrize("count", [2000, pytest.param(200_000, marks=pytest.mark.campaign)])
@pytest.mark.parametrize(
    ("code", "form", "judge"), [pytest.param(*case, id=case[0].split()[0]) for case in cases()]
)
def test_against_softfloat(code, form, judge, count):
    rng, draw = Random(code), partial(boxed, form) if form else integers
    rows = [(*draw(rng), rng.randrange(5) << 5) for _ in range(count)]
    for (*operands, fcsr), answer in zip(rows, on_reference(code, rows), strict=True):
        soft.set_rounding_mode(soft.RoundingMode(fcsr >> 5))
        soft.set_exception_flags(0)
        wanted = judge(*operands), soft.get_exception_flags()
        assert answer == wanted, (fcsr >> 5, *map(hex, operands))
