"""Pieces that use CSRs, change the mode and cause interrupts.

A piece need not know the mode that it will run in: an instruction that is not allowed there traps,
and the handler steps over it.
"""

from coosca.isa import CSR, CSR_NAMES, Interrupt, Mode
from coosca.verify.random import floating, paging, supervisor_timer
from coosca.verify.random.choices import HIGH_VIEW, Choices
from coosca.verify.random.layout import VIEW
from coosca.verify.random.program import Group
from coosca.verify.random.runtime import (
    MTIME,
    MTIMECMP,
    PLIC_SET_UP,
    WRONG_PRIORITY,
    enter_machine_mode,
    exit_with,
)

SIE, MIE, SPIE, MPIE, SPP = 1 << 1, 1 << 3, 1 << 5, 1 << 7, 1 << 8
MPRV, SUM, MXR, TVM, TW, TSR = (1 << place for place in range(17, 23))
_MSI, _MTI = 1 << 3, 1 << 7
_MODES = {"m": Mode.MACHINE, "s": Mode.SUPERVISOR, "u": Mode.USER}
_DELEGABLE = 0xB1FF
"""Not the supervisor's ECALL, which is the way back to machine mode."""


def _harmless_csrs(c: Choices) -> list[int]:
    """Those that can hold anything without changing where the program goes."""
    csrs: list[int] = [CSR.MSCRATCH, CSR.MEPC, CSR.MTVAL]
    if c.supervisor:
        csrs += [CSR.SSCRATCH, CSR.SSCRATCH, CSR.SEPC, CSR.STVAL, CSR.SIE]
    if c.portable:
        return csrs
    csrs += [CSR.MCAUSE, CSR.MIE, CSR.MIP, CSR.MISA, CSR.SCAUSE, CSR.SIP, CSR.MENVCFG, CSR.SENVCFG]
    csrs += [CSR.MCOUNTEREN, CSR.SCOUNTEREN, CSR.MCOUNTINHIBIT, CSR.MINSTRET, CSR.MCYCLE]
    upper = [CSR.MINSTRETH, CSR.MCYCLEH] if c.xlen == 32 else []
    csrs += [CSR.STIMECMP] if c.supervisor_timer else []
    events = [csr + c.bits(2) for csr in (CSR.MHPMCOUNTER3, CSR.MHPMEVENT3)]
    return [*csrs, *upper, *events, *(number for _, number in c.hart.custom_csrs)]


def _name(csr: int) -> str:
    """Assemblers refuse the names of RV32's CSRs on RV64, but take their numbers."""
    name = CSR_NAMES.get(csr, "")
    maybe_rv32_only = (name.endswith("h") and "scratch" not in name) or name.startswith("pmpcfg")
    return hex(csr) if not name or maybe_rv32_only else name


def csr_write(c: Choices) -> str:
    name = c.pick(("csrrw", "csrrs", "csrrc"))
    name, operand = (f"{name}i", str(c.number(5))) if c.chance(0.3) else (name, c.source())
    return f"{name} {c.target()}, {_name(c.pick(_harmless_csrs(c)))}, {operand}"


def csr_read(c: Choices) -> str:
    """Of any CSR, of its neighbour that may not exist, or a write to one that is read-only."""
    if c.portable:
        csr = c.pick((CSR.MSTATUS, CSR.SSTATUS, CSR.MIE, CSR.MTVEC, CSR.MHARTID, CSR.SATP, 0x7FF))
    elif c.chance(0.3):
        csr = c.pick((CSR.MINSTRET, CSR.INSTRET, CSR.CYCLE, CSR.TIME))
    else:
        csr = c.pick(list(CSR)) ^ (1 << c.random.randrange(12) if c.chance(0.3) else 0)
    if csr >> 10 == 3 and c.chance(0.2):
        return f"{c.pick(('csrrw', 'csrrs'))} {c.target()}, {_name(csr)}, {c.source()}"
    name, nothing = c.pick((("csrrs", "zero"), ("csrrc", "zero"), ("csrrsi", 0), ("csrrci", 0)))
    return f"{name} {c.target()}, {_name(csr)}, {nothing}"


def _set_or_clear(c: Choices, csr: str, bits: int, set_chance: float = 0.6) -> str:
    mask, name = c.scratch(), "csrrs" if c.chance(set_chance) else "csrrc"
    # What mip reads as depends on Spike's timer.
    result = "zero" if c.portable and csr == "mip" else c.target()
    return f"li {mask}, {bits:#x}\n{name} {result}, {csr}, {mask}"


def change_status(c: Choices) -> str:
    if c.supervisor and c.chance(0.5):
        return _set_or_clear(c, "sstatus", c.pick((SIE, SIE, SUM, MXR) if c.paging else (SIE,)))
    return _set_or_clear(c, "mstatus", c.pick((MIE, MIE, MPRV)))


def enable_interrupts(c: Choices) -> str:
    bits = (c.bits(12) | _MTI) & (0x222 if c.portable else 0xAAA)
    return _set_or_clear(c, "sie" if c.supervisor and c.chance(0.3) else "mie", bits, 0.9)


def pend_interrupts(c: Choices) -> str:
    return _set_or_clear(c, c.pick(("mip", "mip", "sip")), c.bits(12) & 0x222, 0.8)


def trap(c: Choices) -> str:
    ways = ["ebreak", "rvc c.ebreak" if c.compressed else "ebreak", enter_machine_mode(c)]
    return c.pick(ways if c.hart.modes == "m" else ways[:2])


def set_timer(c: Choices, ticks: int | None = None) -> str:
    """The interrupt comes a few cycles later, at whatever instruction is then passing."""
    base, clint = c.scratch(), c.device("clint") or 0
    time = c.scratch(base)
    ticks = c.bits(c.pick((2, 4, 6, 7))) if ticks is None else ticks
    return (
        f"li {base}, {clint + MTIME:#x}\nlw {time}, 0({base})\naddi {time}, {time}, {ticks}\n"
        f"li {base}, {clint + MTIMECMP:#x}\nsw {time}, 0({base})\nsw zero, 4({base})"
    )


def device_access(c: Choices) -> str:
    """Raises and clears interrupts, and mixes uncached accesses with the rest."""
    base, source = c.scratch(), c.source()
    value = c.scratch(base)
    ways = []
    if (rom := c.device("rom")) is not None:
        ways += [(rom, f"{c.pick(('lb', 'lhu', 'lw'))} {value}, {4 * c.bits(3)}({base})")]
        ways += [(rom, f"sw {source}, 0({base})")]
    if (clint := c.device("clint")) is not None:
        ways += [(clint, f"sw {source}, 0({base})"), (clint, f"lw {value}, 0({base})")] * 2
        if c.has("a"):
            ways += [
                (clint, f"amoor.w {value}, zero, ({base})"),
                (clint, f"lr.w {value}, ({base})"),
            ]
    if (uart := c.device("uart")) is not None:
        ways += [(uart, f"sb {source}, 7({base})\nlb {value}, 7({base})")]
        ways += [(uart, f"andi {value}, {source}, 2\nsb {value}, 1({base})")]
    if (plic := c.device("plic")) is not None:
        context = c.bits(1)
        claim = f"lw {value}, 4({base})\nsw {value}, 4({base})"
        ways += [(plic + 0x200000 + 0x1000 * context, claim)]
        ways += [(plic + c.pick(PLIC_SET_UP), f"sw {source}, 0({base})")]
    address, text = c.pick(ways)
    return f"li {base}, {address:#x}\n{text}"


def _write(c: Choices, csr: str, value: int) -> str:
    register = c.scratch()
    return f"li {register}, {value:#x}\ncsrw {csr}, {register}"


def _probe(c: Choices) -> str:
    """Writes anything to a CSR that matters, to see which bits stay, and puts it back."""
    csr = c.pick(("mstatus", "sstatus", "mtvec", "stvec", "medeleg", "mideleg", "satp", "pmp"))
    value = c.number(c.xlen)
    if csr == "satp" and c.chance(0.7):
        value = value >> 4 | 8 << c.xlen - 4
    if csr == "pmp":
        csr = f"pmpaddr{c.number(6)}"
        if c.chance(0.5):
            csr = _name(CSR.PMPCFG0 + c.number(4))
            value &= 0x7F7F7F7F7F7F7F7F  # A lock could not be undone.
    old = c.scratch()
    text = f"li {old}, {value:#x}\ncsrrw {old}, {csr}, {old}\ncsrrw {c.target()}, {csr}, {old}"
    return text + ("\nsfence.vma" if c.hart.paging else "")


def _choose_vectors(c: Choices) -> str:
    letter, register = c.pick(list(c.handler_registers)), c.scratch()
    return f"lla {register}, {letter}_vectors + {c.bits(1)}\ncsrw {letter}tvec, {register}"


def _enable_counters(c: Choices) -> str:
    return _write(c, c.pick(("mcounteren", "scounteren")), c.pick((-1, c.bits(5))) % (1 << 32))


def _wait_for_timer(c: Choices) -> str:
    enable = _set_or_clear(c, "mie", _MTI, 1)
    return f"{enable}\n{set_timer(c, c.bits(5))}\nwfi"


def _demand_interrupts(c: Choices) -> str:
    """Lock step takes the core's word on when a device interrupts, so the program checks that.

    With both of the CLINT's interrupts pending, each must be taken, and the timer's last.
    """
    value = c.scratch()
    other, pending, taken, right = c.scratch(value), c.label(), c.label(), c.label()
    read_both = f"csrr {value}, mip\nandi {value}, {value}, {_MSI | _MTI:#x}"
    return f"""li {other}, {c.device("clint"):#x}
li {value}, 1
sw {value}, 0({other})
li {other}, {(c.device("clint") or 0) + MTIMECMP:#x}
sw zero, 0({other})
sw zero, 4({other})
li {other}, {_MSI | _MTI:#x}
csrw mie, {other}
{pending}:
{read_both}
bne {value}, {other}, {pending}
csrsi mstatus, {MIE}
{taken}:
{read_both}
bnez {value}, {taken}
csrci mstatus, {MIE}
csrr {value}, mcause
andi {value}, {value}, 31
addi {value}, {value}, -{Interrupt.MACHINE_TIMER:d}
beqz {value}, {right}
{exit_with(c, WRONG_PRIORITY)}
{right}:"""


def switch_mode(c: Choices) -> Group:
    """Calls machine mode, makes changes that only it can, and goes on in a random mode."""
    changes = [_choose_vectors, enable_interrupts, enable_interrupts]
    changes += [] if c.portable else [_probe, _probe]
    changes += [_enable_counters] if "u" in c.hart.modes and not c.portable else []
    changes += [_wait_for_timer, _demand_interrupts] if c.device("clint") is not None else []
    changes += [pend_interrupts] if c.supervisor else []
    if c.supervisor_timer:
        changes += [supervisor_timer.switch] * 2 + [supervisor_timer.wait, supervisor_timer.demand]
    changes += [paging.remap] * 4 if c.paging else []
    changes += [paging.protect] * 3 if c.protects else []
    head = enter_machine_mode(c)
    children = tuple(c.pick(changes)(c) for _ in range(c.bits(2)))
    return Group(head, children, _leave_machine_mode(c), encloses=True)


def _leave_machine_mode(c: Choices) -> str:
    mode = _MODES[c.pick(c.hart.modes)]
    likely = {MPIE: 0.8, SPIE: 0.7, SIE: 0.7, SUM: 0.7, MXR: 0.3, MPRV: 0.3}
    likely |= {TVM: 0.15, TW: 0.3, TSR: 0.1}
    status = sum(bit for bit, odds in likely.items() if c.chance(odds))
    if c.portable and not c.paging:
        status &= ~(SUM | MXR | TVM)
    if c.hart.flen and not c.chance(0.04):
        status |= c.pick((1, 2, 3)) << floating.FS_PLACE
    lines, view = [], 0
    if c.supervisor:  # TSR would stop the supervisor's handler from returning.
        delegates = not status & TSR
        exceptions = _DELEGABLE & ~int(c.portable and c.compressed)  # Spike fixes that bit at 0.
        lines.append(_write(c, "medeleg", c.number(16) & exceptions * delegates))
        lines.append(_write(c, "mideleg", c.number(12) & 0x222 * delegates))
    if c.paging:
        translates = c.chance(0.85)
        space = int(mode == Mode.SUPERVISOR and c.chance(0.6))
        lines.append(_write(c, "satp", paging.satp(c, space) if translates else 0))
        lines += [] if c.hart.asid_bits else ["sfence.vma"]
        if translates and mode != Mode.MACHINE:
            view = VIEW * (mode == Mode.USER) + c.pick((0, HIGH_VIEW))

    by_sret = c.supervisor and mode != Mode.MACHINE and c.chance(0.3)
    letter, there = "s" if by_sret else "m", c.label()
    lines.append(_write(c, "mstatus", status | mode << 11 | SPP * (mode == Mode.SUPERVISOR)))
    lines.append(f"lla {c.resume}, {there}")
    if view:
        offset = c.scratch()
        lines.append(f"li {offset}, {view:#x}\nadd {c.resume}, {c.resume}, {offset}")
    lines.append(f"csrw {letter}epc, {c.resume}\n{letter}ret\n{there}:")

    # Here alone the mode is known, so these are sure to trap.
    forbidden = [] if mode == Mode.MACHINE else ["mret"]
    if mode == Mode.USER or not c.supervisor or (mode == Mode.SUPERVISOR and status & TSR):
        forbidden.append("sret")
    if mode != Mode.MACHINE and (status & TW or (mode == Mode.USER and c.supervisor)):
        forbidden.append("wfi")
    if forbidden and c.chance(0.3):
        lines.append(c.pick(forbidden))
    return "\n".join(lines)
