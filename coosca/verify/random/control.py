"""Pieces that branch, jump and call. Only `loop` ever repeats anything."""

from coosca.verify.random.choices import LINK_REGISTERS, SHORT_REGISTERS, Choices
from coosca.verify.random.float_values import SINGLE
from coosca.verify.random.layout import CODE_POINTER, PAGE
from coosca.verify.random.memory import pass_through
from coosca.verify.random.program import Group, Piece

_BRANCHES = ("beq", "bne", "blt", "bge", "bltu", "bgeu")


def loop(c: Choices, turns: int, pieces: tuple[Piece, ...]) -> Group:
    top = c.label()
    tail = f"addi {c.counter}, {c.counter}, -1\nbgtz {c.counter}, {top}"
    return Group(f"li {c.counter}, {turns}\n{top}:", pieces, tail)


def _jump(c: Choices, label: str) -> str:
    if c.compressed and c.chance(0.4):
        return f"rvc c.j {label}"
    return c.pick((f"j {label}", f"j {label}", f"beq zero, zero, {label}"))


def branch(c: Choices) -> Group:
    over, kind = c.label(), c.random.random()
    if kind < 0.25:  # A pattern that a predictor can learn, and then get wrong.
        bit = c.scratch()
        head = f"andi {bit}, {c.counter}, {c.pick((1, 2, 3, 4))}\nbnez {bit}, {over}"
    elif kind < 0.5 and c.compressed:
        head = f"rvc c.{c.pick(('beqz', 'bnez'))} {c.pick(SHORT_REGISTERS)}, {over}"
    else:
        head = f"{c.pick(_BRANCHES)} {c.source()}, {c.source()}, {over}"
    return Group(head, c.children(3), f"{over}:")


def close_branch(c: Choices) -> str:
    """A comparison of two values that are equal, or differ in one bit."""
    source, over = c.source(), c.label()
    other = c.scratch(source)
    difference = 1 << c.bits(6) % c.xlen if c.chance(0.8) else 0
    return (
        f"li {other}, {difference:#x}\nxor {other}, {other}, {source}\n"
        f"{c.pick(_BRANCHES)} {source}, {other}, {over}\nnot {other}, {other}\n{over}:"
    )


def skip(c: Choices) -> Group:
    """A jump over pieces that are fetched, but must have no effect."""
    over = c.label()
    if c.chance(0.5):
        return Group(_jump(c, over), c.children(2), f"{over}:")
    link = c.target()
    return Group(f"jal {link}, {over}", _shadow(c), f"{over}:")


def _shadow(c: Choices) -> tuple[Piece, ...]:
    """Pieces that never run, so what comes after should not depend on them."""
    recent = c.recent.copy()
    pieces = c.children(2)
    c.recent = recent
    return pieces


def long_jump(c: Choices) -> str:
    """Forward over a gap, back and forward again, for the high bits of offsets."""
    gap = 4 * c.bits(c.pick((3, 4, 5, 6, 8, 9, 9, 12)))
    if gap > c.spare_bytes:
        gap = 0
    c.spare_bytes -= gap
    back, far, done = c.label(), c.label(), c.label()
    lines = [_jump(c, far), f"{back}:", _jump(c, done), f".skip {gap}", f"{far}:"]
    taken = c.pick(("bgeu {0}, zero, {1}", "beq {0}, {0}, {1}", "j {1}")).format(c.source(), back)
    return "\n".join([*lines, taken, f"{done}:"])


def indirect_jump(c: Choices) -> Group:
    """To one of two places, by the turn of the loop. JALR must drop the address's lowest bit."""
    base = c.scratch()
    step, near, offset = c.scratch(base), c.label(), c.signed(11)
    head = (
        f"lla {base}, {near}\naddi {base}, {base}, {c.bits(1) - offset}\n"
        f"andi {step}, {c.counter}, {c.pick((0, 1, 1))}\nslli {step}, {step}, 2\n"
        f"add {base}, {base}, {step}\njalr {c.pick((base, c.target()))}, {offset}({base})"
    )
    return Group(head, _shadow(c), f"{near}:\nnot {step}, {step}")


def use_of_link(c: Choices) -> str:
    """A jump to the next instruction, whose link is then an address to load from or jump to."""
    link, here, gap = c.scratch(), c.label(), c.bits(2)
    load = f"lbu {c.target()}, {c.bits(3)}({link})"
    if c.hart.flen and c.chance(0.4):
        load = f"flw f{c.floats.target(SINGLE)}, {2 * c.bits(2)}({link})"
    use = c.pick((load, f"jalr {c.target()}, {4 * gap + 4}({link})"))
    return "\n".join([f"jal {link}, {here}", f"{here}:", *["nop"] * gap, use])


def call(c: Choices) -> Piece:
    """A function that is called from one place or two, and may call others."""
    link = c.pick((*LINK_REGISTERS, "ra", "ra"))
    if link in c.held:
        return skip(c)
    function, entry = c.label(), c.label()
    calls = "\n".join(_call(c, link, function) for _ in range(c.pick((1, 1, 2))))
    leave = f"rvc c.jr {link}" if c.compressed and c.chance(0.5) else f"jr {link}"
    # The link waits in another register, so that the body may call with it in turn.
    saved = link if c.chance(0.4) else c.scratch(*LINK_REGISTERS, among=c.free)
    with c.holding(saved):
        body = c.children(4)
    save, restore = (
        (f"\nmv {saved}, {link}", f"mv {link}, {saved}\n") if saved != link else ("", "")
    )
    if c.chance(0.5):
        head = f"{calls}\n{_jump(c, entry)}\n{function}:{save}"
        return Group(head, body, f"{restore}{leave}\n{entry}:")
    head = f"{_jump(c, entry)}\n{function}:{save}"
    return Group(head, body, f"{restore}{leave}\n{entry}:\n{calls}")


def _call(c: Choices, link: str, function: str) -> str:
    if c.chance(0.5):
        short = c.compressed and c.xlen == 32 and link == "ra" and c.chance(0.5)
        return f"rvc c.jal {function}" if short else f"jal {link}, {function}"
    base = c.scratch()
    short = c.compressed and link == "ra" and c.chance(0.5)
    return f"lla {base}, {function}\n" + (f"rvc c.jalr {base}" if short else f"jalr {link}, {base}")


def far_jump(c: Choices) -> str:
    """Into the arena, where a fetch may cross a page or fault, or to nowhere at all."""
    base = c.scratch()
    first = c.code_pointer()
    if c.chance(3 * c.fault_rate) and c.access_faults:
        first = c.wild_pointer(first % PAGE)
    lines = [f"li {base}, {first:#x}"]
    if c.chance(0.5):
        other = c.scratch(base)
        lines += [f"li {other}, {c.code_pointer():#x}", pass_through(c, base, other, CODE_POINTER)]
    return "\n".join([*lines, f"jalr {c.resume}, {base}"])


def misaligned_jump(c: Choices) -> str:
    """Without C, a jump to half-way through a word traps, and a branch does only if taken."""
    if c.chance(0.5):
        base = c.scratch()
        return f"auipc {base}, 0\njalr {c.target()}, 10({base})"
    word = c.pick((0x0060006F, 0x00000363, 0x00001363))
    return f".4byte {word:#010x} // JAL, BEQ or BNE to 6 bytes ahead"
