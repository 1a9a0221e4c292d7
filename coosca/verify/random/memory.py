"""Pieces that load and store, and that change the program itself."""

from coosca.isa import REGISTER_NAMES
from coosca.isa.base import ADDI, BEQ, JAL
from coosca.isa.floating import FLOAT_REGISTER_NAMES
from coosca.verify.random.choices import SHORT_REGISTERS, Choices
from coosca.verify.random.float_registers import SHORT_FLOATS
from coosca.verify.random.float_values import SINGLE, Format
from coosca.verify.random.layout import DATA_POINTER
from coosca.verify.random.program import Group

_LOADS = {"lb": 1, "lbu": 1, "lh": 2, "lhu": 2, "lw": 4, "lwu": 4, "ld": 8}
_STORES = {"sb": 1, "sh": 2, "sw": 4, "sd": 8}
_SIZES = _LOADS | _STORES
_ACCESSES = {
    32: ("lb", "lbu", "lh", "lhu", "lw", "lw", "sb", "sh", "sw", "sw"),
    64: (*_LOADS, "ld", *_STORES, "sd", "sd"),
}
_AMOS = ("swap", "add", "xor", "and", "or", "min", "max", "minu", "maxu")
_FLOAT_SHARE = 0.35
_ORDERINGS = ("", "", ".aq", ".rl", ".aqrl")


def _offset(c: Choices, size: int) -> int:
    """Mostly within a few words, so that accesses of different sizes overlap."""
    offset = c.bits(4) if c.chance(0.6) else c.bits(7) - 48 if c.chance(0.8) else c.bits(9) - 256
    return offset if c.chance(c.fault_rate) else offset & -size


def access(c: Choices, base: str = "", shift: int = 0) -> str:
    """A load or store near a pointer, or near `base` + `shift`."""
    if c.hart.flen and c.chance(_FLOAT_SHARE):
        form, letter = _float_size(c)
        name, register = _float_transfer(c, form)
        offset = _offset(c, form.width // 8) + shift
        return f"{name}{letter} {register}, {offset}({base or c.pick(c.pointers)})"
    name = c.pick(_ACCESSES[c.xlen])
    register = c.source() if name in _STORES else c.target()
    return f"{name} {register}, {_offset(c, _SIZES[name]) + shift}({base or c.pick(c.pointers)})"


def _float_size(c: Choices) -> tuple[Format, str]:
    form = c.pick(c.floats.formats)
    return form, "w" if form is SINGLE else "d"


def _float_transfer(c: Choices, form: Format, *, short: bool = False) -> tuple[str, str]:
    """The start of the name of a load or a store, and its register."""
    if c.chance(0.5):
        return "fl", FLOAT_REGISTER_NAMES[c.floats.target(form, short=short)]
    return "fs", FLOAT_REGISTER_NAMES[c.pick(SHORT_FLOATS) if short else c.floats.source(form)]


def _compressed_float_access(c: Choices, form: Format, letter: str) -> str:
    on_stack = "sp" in c.pointers and c.chance(0.5)
    name, register = _float_transfer(c, form, short=not on_stack)
    offset = form.width // 8 * c.number(6 if on_stack else 5)
    if on_stack:
        return f"rvc c.{name}{letter}sp {register}, {offset}(sp)"
    return f"rvc c.{name}{letter} {register}, {offset}({c.short_pointer})"


def compressed_access(c: Choices) -> str:
    if c.hart.flen and c.chance(_FLOAT_SHARE):
        form, letter = _float_size(c)
        if form is not SINGLE or c.xlen == 32:  # On RV64, C.LD has the encoding of C.FLW.
            return _compressed_float_access(c, form, letter)
    size, letter = c.pick(((4, "w"), (8, "d"))) if c.xlen == 64 else (4, "w")
    if "sp" in c.pointers and c.chance(0.5):
        offset = size * c.number(6)
        if c.chance(0.5):
            return f"rvc c.s{letter}sp {c.source()}, {offset}(sp)"
        return f"rvc c.l{letter}sp {c.scratch()}, {offset}(sp)"
    place = f"{size * c.number(5)}({c.short_pointer})"
    if c.chance(0.5):
        return f"rvc c.s{letter} {c.pick(SHORT_REGISTERS)}, {place}"
    return f"rvc c.l{letter} {c.scratch(among=SHORT_REGISTERS)}, {place}"


def repoint(c: Choices) -> str:
    return f"li {c.pick(c.pointers)}, {c.pointer():#x}"


def computed_access(c: Choices) -> str:
    """An access whose address has only just been worked out."""
    index, pointer = c.source(), c.pick(c.pointers)
    base = c.scratch()
    if c.chance(0.5):
        return f"andi {base}, {index}, 0x78\nadd {base}, {base}, {pointer}\n{access(c, base)}"
    shift = c.random.randrange(-1792, 1792)
    return f"addi {base}, {pointer}, {-shift}\n{access(c, base, shift)}"


def pass_through(c: Choices, result: str, value: str, stored_at: int) -> str:
    """Copies `value` to `result` by way of some unit, or reads one like it from a page's start.

    If that traps, `result` keeps what it held, so it must hold something safe already.
    """
    other = c.scratch(result, value)
    table = f"li {other}, {c.layout.address(c.pick(c.pages)) + stored_at:#x}"
    width = "d" if c.xlen == 64 else "w"
    ways = [f"or {result}, zero, {value}", f"{table}\n{c.load} {result}, 0({other})"]
    ways.append(f"srli {result}, {value}, 0")
    if c.has("m"):
        ways += [f"li {other}, 1\n{name} {result}, {value}, {other}" for name in ("mul", "divu")]
    if c.has("a"):
        ways.append(f"{table}\namoor.{width} {result}, zero, ({other})")
    if c.traps:
        csr = "sscratch" if c.supervisor else "mscratch"
        ways.append(f"csrw {csr}, {value}\ncsrr {result}, {csr}")
    if c.hart.flen >= c.xlen:
        between = FLOAT_REGISTER_NAMES[c.floats.target(c.floats.formats[-1])]
        ways.append(f"fmv.{width}.x {between}, {value}\nfmv.x.{width} {result}, {between}")
    copies = {"zba": f"sh1add {result}, zero, {value}", "zbb": f"andn {result}, {value}, zero"}
    copies["zbs"] = f"bclri {result}, {value}, 0"
    ways += [line for extension, line in copies.items() if c.has(extension)]
    return c.pick(ways) + f"\naddi {other}, {other}, 1" * c.pick((0, 0, 1, 2, 3))


def chased_access(c: Choices) -> str:
    """An access whose address comes from a load, a division or some other slow unit."""
    first, second = c.random.sample(c.pointers, 2)
    base = c.scratch()
    address = f"mv {base}, {first}\n{pass_through(c, base, second, DATA_POINTER)}"
    return f"{address}\n{_amo(c, base) if c.has('a') and c.chance(0.2) else access(c, base)}"


def wild_access(c: Choices) -> str:
    if not c.portable and c.chance(0.3):  # Loading does no harm in the top half of the addresses.
        base, source = c.scratch(), c.source()
        return f"ori {base}, {source}, -2048\n{c.load} {c.target()}, 0({base})"
    base = c.scratch()
    use = _amo(c, base) if c.has("a") and c.chance(0.3) else access(c, base)
    return f"li {base}, {c.wild_pointer(c.pick(c.offsets)):#x}\n{use}"


def _suffix(c: Choices) -> str:
    return ("d" if c.xlen == 64 and c.chance(0.5) else "w") + c.pick(_ORDERINGS)


def _amo(c: Choices, base: str) -> str:
    source = c.source()
    return f"amo{c.pick(_AMOS)}.{_suffix(c)} {c.target()}, {source}, ({base})"


def amo(c: Choices) -> str:
    pointer = c.pick(c.pointers)
    if c.chance(0.5):
        return _amo(c, pointer)
    base = c.scratch()
    size = 4 if c.xlen == 32 or c.chance(c.fault_rate) else 8
    offset = _offset(c, size)
    if c.chance(0.3):
        source = c.source()
        use = f"amo{c.pick(_AMOS)}.w {c.target()}, {source}, ({base})"
        return f"addi {base}, {pointer}, {offset | 4}\n{use}"
    return f"addi {base}, {pointer}, {offset}\n{_amo(c, base)}"


def reservation(c: Choices) -> Group:
    """LR and SC, most often to the same place, with anything at all between them."""
    pointer, suffix = c.pick(c.pointers), _suffix(c)
    if c.portable and c.hart.pmp_grain < 8:  # Spike asks PMP about only the first byte of an SC.
        suffix = f"w{suffix[1:]}"
    head = f"lr.{suffix} {c.target()}, ({pointer})" if c.chance(0.9) else "nop"
    between = c.children(c.pick((0, 2, 4)))
    lines = []
    for _ in range(c.pick((1, 1, 1, 2))):
        base = pointer
        if c.chance(0.2):
            # How much a reservation covers is open, but Spike's covers no more than ours.
            step = c.pick((8, -8, 64) if c.portable or not c.traps else (1, 4, 4, 8, -8, 64))
            base = c.scratch()
            lines.append(f"addi {base}, {pointer}, {step}")
        source = c.source()
        lines.append(f"sc.{suffix} {c.target()}, {source}, ({base})")
    return Group(head, between, "\n".join(lines))


def fence(c: Choices) -> str:
    ways = ["fence", "fence rw, w", "fence.tso"]
    if c.has("zifencei"):
        ways.append("fence.i")
    if c.supervisor:
        ways += ["sfence.vma", f"sfence.vma {c.source()}, {c.source()}"]
    if c.has("zicbom"):  # Not CBO.INVAL, which may lose stores.
        ways += [f"cbo.{name} ({c.pick(c.pointers)})" for name in ("clean", "flush") * 3]
    return c.pick(ways)


def self_modifying(c: Choices) -> str:
    """Rewrites eight bytes just ahead, differently on odd and even turns of the loop.

    The two versions put jumps and instruction boundaries in different places, which leaves a
    branch predictor wrong about both.
    """
    changed = c.scratch()
    address = c.scratch(changed)
    word = c.scratch(changed, address)
    slot, versions = c.label(), [_eight_bytes(c, REGISTER_NAMES.index(changed)) for _ in "ab"]
    lines = [f"lla {address}, {slot}"]
    for offset in (0, 4):
        odd, even = (version >> 8 * offset & 0xFFFFFFFF for version in versions)
        chosen = c.label()
        lines += [
            f"andi {changed}, {c.counter}, 1\nli {word}, {odd:#x}\nbnez {changed}, {chosen}",
            f"li {word}, {even:#x}\n{chosen}:\nsh {word}, {offset}({address})",
            f"srli {word}, {word}, 16\nsh {word}, {offset + 2}({address})",
        ]
    if c.portable or not c.hart.coherent_fetch or c.chance(0.2):
        lines.append("fence.i")
    return "\n".join([*lines, f"{slot}:", "nop", "nop"])


def _eight_bytes(c: Choices, register: int) -> int:
    code = length = 0
    while length < 8:
        rest = 8 - length
        if c.compressed and (rest == 2 or c.chance(0.5)):
            c_addi, c_j = 0x0001 | register << 7 | (c.bits(5) or 1) << 2, 0xA001 | rest << 2
            word, size = c.pick((c_addi, c_j)), 2
        else:
            addi = ADDI.encode(rd=register, rs1=register, imm=c.signed(12))
            word, size = c.pick((addi, addi, JAL.encode(imm=rest), BEQ.encode(imm=rest))), 4
        code |= word << 8 * length
        length += size
    return code
