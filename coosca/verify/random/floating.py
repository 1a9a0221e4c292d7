"""Pieces that use floating point. While mstatus.FS is off they trap, and the handler steps on."""

from collections.abc import Sequence

from coosca.isa import REGISTER_NAMES, Instruction, disassemble, floating, syntax
from coosca.isa.floating import FLOAT_REGISTER_NAMES, Rounding
from coosca.verify.random.choices import Choices
from coosca.verify.random.float_values import SINGLE, Format, bit_pattern, formats_of

FS_PLACE = 13
SLOW = (*floating.FDIV, *floating.FSQRT)
_ACCESSES = (*floating.LOADS, *floating.STORES)
_CSRS = ("fflags", "fflags", "fcsr", "frm")


def operations(c: Choices) -> list[Instruction]:
    """All that the design has, but for the loads and stores."""
    return [each for each in c.instructions if floating.uses_floats(each) and each not in _ACCESSES]


def operation(c: Choices, among: Sequence[Instruction]) -> str:
    instruction = c.pick(among)
    form = formats_of(instruction)[1]
    sources = [
        REGISTER_NAMES.index(c.source()) if name == "rs1" else c.floats.source(form)
        for name in instruction.sources
    ]
    return _line(c, instruction, sources)


def at_the_edges(c: Choices, among: Sequence[Instruction]) -> str:
    """An operation on fresh operands that go together, as the results of others seldom do."""
    instruction = c.pick(among)
    if "rs1" in instruction.sources:
        value, register = bit_pattern(c.random, c.pick((32, c.xlen))) * c.pick((1, -1)), c.scratch()
        line = _line(c, instruction, [REGISTER_NAMES.index(register)])
        return f"li {register}, {value % (1 << c.xlen):#x}\n{line}"
    form = formats_of(instruction)[1]
    lines, sources = [], list[int]()
    for _, number in zip(instruction.sources, form.operands(c.random), strict=False):
        sources.append(c.floats.target(form, *sources))
        lines.append(_put(c, sources[-1], form, number, c.scratch()))
    return "\n".join([*lines, _line(c, instruction, sources)])


def _line(c: Choices, instruction: Instruction, sources: Sequence[int]) -> str:
    """Written as a number where an assembler would refuse its rounding mode."""
    numbers = dict(zip(map(syntax.role_of, instruction.sources), sources, strict=True))
    is_float = "frd" in instruction.destinations
    rd = (
        c.floats.target(formats_of(instruction)[0])
        if is_float
        else REGISTER_NAMES.index(c.target())
    )
    word, mode = instruction.encode(rd=rd, **numbers), 0
    if floating.has_rounding_mode(instruction):
        mode = Rounding.DYN if c.chance(0.5) else c.random.randrange(Rounding.RMM + 1)
        mode = c.pick((5, 6)) if c.chance(c.fault_rate / 4) else mode
    text = disassemble(word | mode << 12, c.hart)
    if mode in (5, 6) or (mode and instruction in floating.EXACT):
        return f".4byte {word | mode << 12:#010x} // {text}"
    return text


def _put(c: Choices, register: int, form: Format, number: int, through: str) -> str:
    move = "fmv.w.x" if form is SINGLE else "fmv.d.x"
    if form is SINGLE and c.hart.flen == 64 and c.chance(0.03):  # It is not quite boxed.
        move, number = "fmv.d.x", form.boxed(number, 64) ^ 1 << 32 + c.bits(5)
    return f"li {through}, {number:#x}\n{move} {FLOAT_REGISTER_NAMES[register]}, {through}"


def constant(c: Choices) -> str:
    form = c.pick(c.floats.formats)
    return _put(c, c.floats.target(form), form, form.number(c.random), c.scratch())


def start(c: Choices) -> list[str]:
    """Turns floating point on, and gives every register a number."""
    pieces = [f"li {c.counter}, {c.pick((1, 2, 3)) << FS_PLACE:#x}\ncsrs mstatus, {c.counter}"]
    for register, form in enumerate(c.floats.holds):
        pieces.append(_put(c, register, form, form.number(c.random), c.counter))
    return pieces


def csr_access(c: Choices) -> str:
    """Lock step sees each instruction's own flags. Only these show how the flags have gathered."""
    kind = c.random.random()
    if kind < 0.3:
        mode = c.pick((5, 6, 7)) if c.chance(c.fault_rate) else c.random.randrange(Rounding.RMM + 1)
        return f"csrrwi {c.target()}, frm, {mode}"
    if kind < 0.55:
        return f"csrr {c.target()}, {c.pick(_CSRS)}"
    if kind < 0.8:
        name, flags = c.pick(("csrrwi", "csrrwi", "csrrci", "csrrsi")), c.pick((0, c.bits(5)))
        return f"{name} {c.target()}, {c.pick(('fflags', 'fcsr'))}, {flags}"
    # Setting any bits of frm would often leave no mode there, and much of the program would trap.
    name, csr = (
        ("csrrc", c.pick(_CSRS)) if c.chance(0.4) else (c.pick(("csrrw", "csrrs")), "fflags")
    )
    csr, source = "fcsr" if c.chance(c.fault_rate) else csr, c.source()
    return f"{name} {c.target()}, {csr}, {source}"


def change_state(c: Choices) -> str:
    """Makes FS clean, or turns it off, for one piece. Then reads it, and sets it again."""
    csr, mask = c.pick(("mstatus", "sstatus") if c.supervisor else ("mstatus",)), c.scratch()
    with c.holding(mask):
        between = c.pick((constant, csr_access, *3 * [lambda c: operation(c, operations(c))]))(c)
    return (
        f"li {mask}, {c.pick((1, 1, 2, 3)) << FS_PLACE:#x}\ncsrc {csr}, {mask}\n{between}\n"
        f"csrrs {c.target()}, {csr}, {mask}"
    )
