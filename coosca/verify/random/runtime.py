"""The fixed parts of a random program: its start and finish, its trap handlers and its arena."""

from coosca.isa.extensions import EXTENSIONS
from coosca.verify.random import floating, paging
from coosca.verify.random.choices import Choices
from coosca.verify.random.layout import FIRST_DATA, PAGE, VIEW_BITS

MTIMECMP, MTIME = 0x4000, 0xBFF8
PLIC_SET_UP = (4 * 10, 0x2000, 0x2080)
"""The UART's priority, and each mode's enables."""
WRONG_PRIORITY = 1
"""The exit status when interrupts are taken in the wrong order."""
_HANDLER_OFFSETS = {"m": 0x400, "s": 0x800}
_HOST_OFFSETS = {"tohost": 0xF00, "fromhost": 0xF40}

_PREAMBLE = r""".option norelax
.option norvc
.section .text.init, "ax"
.globl _start, tohost, fromhost"""

_RVC_MACRO = r""".macro rvc instruction:vararg // Nothing else is compressed.
.option push
.option rvc
\instruction
.option pop
.endm"""


def start(c: Choices) -> str:
    offsets = _HOST_OFFSETS | {f"{m}_vectors": _HANDLER_OFFSETS[m] for m in c.handler_registers}
    lines = [_PREAMBLE, *([_RVC_MACRO] if c.compressed else [])]
    for name, group in EXTENSIONS.items():  # The assembler is told only of whole extensions.
        if not c.has(name) and any(each in c.instructions for each in group):
            lines.append(f".option arch, +{name}")
    lines += [f".set {name}, _start + {offset:#x}" for name, offset in offsets.items()]
    lines.append("_start:")
    if c.portable:  # Spike starts differently, so shrinking must leave all this.
        lines += ["li t0, 0", "li a1, 0", *(["csrw mstatus, zero"] if c.traps else [])]
        if c.hart.updates_accessed_dirty:
            lines += [f"li {c.counter}, 1 << 61", f"csrw menvcfg, {c.counter} // ADUE"]
        lines += _open_pmp(c) + _floats(c)
    return "\n".join([*lines, "j body"])


def first_pieces(c: Choices) -> list[str]:
    pieces = [] if c.portable else _open_pmp(c) + _floats(c)
    for m in c.handler_registers if c.traps else ():
        pieces.append(f"lla {c.counter}, {m}_vectors\ncsrw {m}tvec, {c.counter}")
    if c.traps and (plic := c.device("plic")) is not None:
        pieces.append(_open_plic(c, plic))
    pieces += [f"li {register}, {c.number(c.xlen):#x}" for register in c.free]
    return pieces + [f"li {register}, {c.pointer():#x}" for register in c.pointers]


def _open_plic(c: Choices, plic: int) -> str:
    """Lets the UART interrupt both modes."""
    stores = (f"li {c.resume}, {plic + at:#x}\nsw {c.counter}, 0({c.resume})" for at in PLIC_SET_UP)
    return "\n".join([f"li {c.counter}, -1", *stores])


def _open_pmp(c: Choices) -> list[str]:
    return [paging.open_pmp(c)] if c.hart.pmp_entries else []


def _floats(c: Choices) -> list[str]:
    return floating.start(c) if c.hart.flen else []


def exit_with(c: Choices, status: int) -> str:
    store = f"li {c.counter}, {status << 1 | 1}\nsw {c.counter}, 0({c.resume})"
    return f"lla {c.resume}, tohost\n{store}\nj ."


def enter_machine_mode(c: Choices) -> str:
    """From any mode. Interrupts and MPRV are then off, and the pc is physical."""
    after = c.label()
    return f"lla {c.resume}, {after}\necall\n{after}:"


def handlers(c: Choices) -> dict[str, tuple[int, str]]:
    letters = c.handler_registers if c.traps else ()
    return {f"{m} handler": (_HANDLER_OFFSETS[m], _handler(c, m)) for m in letters}


def _handler(c: Choices, m: str) -> str:
    """Steps over an instruction that traps. After a bad fetch, goes back through `resume`.

    It reads the trap's CSRs, if only so that they are checked.
    """
    a, b = c.handler_registers[m]
    high_bits = c.xlen - VIEW_BITS
    length = (
        f"li {b}, {c.layout.base:#x}\nadd {a}, {a}, {b}\nlhu {a}, 0({a})\n"
        f"andi {a}, {a}, 3\nsltiu {a}, {a}, 3\nslli {a}, {a}, 1 // 2 if it is compressed"
    )
    call = (
        f"li {a}, 1 << 17\ncsrc mstatus, {a} // MPRV\nslli {a}, {c.resume}, {high_bits}\n"
        f"srli {a}, {a}, {high_bits}\nli {b}, {c.layout.base:#x}\nadd {a}, {a}, {b}\njr {a}"
    )
    return f""".rept 12
j {m}_trap
.endr
{m}_trap:
csrr {a}, {m}tval
csrr {b}, {m}epc
csrr {a}, {m}cause
bltz {a}, {m}_interrupt
addi {a}, {a}, -1
beqz {a}, {m}_resume
addi {a}, {a}, -11
beqz {a}, {m}_resume
addi {a}, {a}, 4
sltiu {a}, {a}, 4
bnez {a}, {m}_call
slli {a}, {b}, {high_bits}
srli {a}, {a}, {high_bits}
li {b}, {c.layout.body_page * PAGE:#x}
bltu {a}, {b}, {m}_resume
{length if c.compressed else f"li {a}, 0"}
csrr {b}, {m}epc
sub {b}, {b}, {a}
addi {b}, {b}, 4
csrw {m}epc, {b}
{m}ret
{m}_resume:
csrw {m}epc, {c.resume}
{m}ret
{m}_call:
{call if m == "m" else "ecall"}
{m}_interrupt:
{_silence_interrupt(c, m)}"""


def _silence_interrupt(c: Choices, m: str) -> str:
    """Quietens the CLINT at its source, and masks the other interrupts."""
    a, b = c.handler_registers[m]
    lines = [f"li {b}, 1\nsll {a}, {b}, {a}"]
    if m == "m" and (clint := c.device("clint")) is not None:
        lines += [
            f"andi {b}, {a}, 0x88\nbeqz {b}, m_mask\nandi {a}, {a}, 0x80\nbeqz {a}, m_software",
            f"li {a}, {clint + MTIMECMP:#x}\nli {b}, -1\nsw {b}, 4({a})\nmret",
            f"m_software:\nli {a}, {clint:#x}\nsw zero, 0({a})\nmret\nm_mask:",
        ]
    return "\n".join([*lines, f"csrc {m}ip, {a}\ncsrc {m}ie, {a}\n{m}ret"])


def arena(c: Choices) -> dict[str, tuple[int, str]]:
    """Each page's code and data, apart, so that shrinking can drop those that do not matter."""
    supports = {}
    # The halves of a NOP lie on either side of each boundary between pages.
    head = ".2byte 0x0000\n" if c.compressed else ""
    tail = "rvc c.nop\n.2byte 0x0013" if c.compressed else "nop"
    for page in sorted({page + step for page in c.pages for step in (0, 1)}):
        start = page * PAGE
        supports[f"return {page}"] = (start, f"{head}jr {c.resume}")
        if page not in c.pages:
            continue
        pointers = f".8byte {c.pointer():#x}, {c.code_pointer():#x}"
        data = ", ".join(hex(c.number(64)) for _ in range(5))
        supports[f"pointers {page}"] = (start + 8, pointers)
        supports[f"data {page}"] = (start + FIRST_DATA, f".rept 100\n.8byte {data}\n.endr")
        supports[f"crossing {page}"] = (start + PAGE - 4, tail)
    return supports
