"""Keeps random programs to what the specification asks of every core, for a `ForeignCore`.

Our own cores' choices are known, so their programs may do anything to any CSR.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from coosca.foreign import ForeignCore
from coosca.foreign.circuit import INTERRUPTS
from coosca.verify.random import computing, memory, privileged
from coosca.verify.random.choices import Choices
from coosca.verify.random.privileged import MIE, MPIE, set_timer
from coosca.verify.random.program import Group, Piece
from coosca.verify.random.runtime import MTIMECMP, enter_machine_mode

Maker = Callable[[Choices], Piece]
_MACHINE_MODE = 3 << 11


def adapt(c: Choices, core: ForeignCore, mix: list[tuple[Maker, float]]) -> list[Any]:
    """Takes some kinds of piece out of the mix, and puts plainer ones in the place of others."""
    wired = _wired(c, core)
    instead: dict[Any, Any] = {
        privileged.csr_write: _csr_write,
        privileged.csr_read: partial(_csr_read, among=("mstatus", "mtvec", "mie", "mip", "mepc")),
        privileged.change_status: lambda c: _set_or_clear(c, "mstatus", MIE),
        privileged.enable_interrupts: wired and partial(_enable, wired=wired),
        privileged.set_timer: "timer" in wired and set_timer,
        privileged.device_access: "software" in wired and _software_interrupt,
        computing.illegal: core.choices.illegal_instructions_trap and computing.illegal,
        memory.wild_access: core.choices.access_faults and memory.wild_access,
        memory.reservation: _reservation,
    }
    return [(kept, weight) for make, weight in mix if (kept := instead.get(make, make))]


def switch_mode(c: Choices, core: ForeignCore) -> Group:
    """Calls machine mode, may wait for the timer there, and goes on in a random mode."""
    changes: list[Maker] = [_csr_write]
    if "timer" in _wired(c, core):
        changes += [_wait_for_timer, _demand_timer]
    head = enter_machine_mode(c)
    children = tuple(c.pick(changes)(c) for _ in range(c.bits(2)))
    status = MPIE * c.chance(0.8) | _MACHINE_MODE * (c.pick(c.hart.modes) == "m")
    there = c.label()
    tail = (
        f"li {c.resume}, {status:#x}\ncsrw mstatus, {c.resume}\n"
        f"lla {c.resume}, {there}\ncsrw mepc, {c.resume}\nmret\n{there}:"
    )
    return Group(head, children, tail, encloses=True)


def _wired(c: Choices, core: ForeignCore) -> list[str]:
    has_clint = c.device("clint") is not None
    return [kind for kind in ("software", "timer") if kind in core.interrupts and has_clint]


def _csr_write(c: Choices) -> str:
    name = c.pick(("csrrw", "csrrs", "csrrc"))
    name, operand = (f"{name}i", str(c.number(5))) if c.chance(0.3) else (name, c.source())
    return f"{name} {c.target()}, mscratch, {operand}"


def _csr_read(c: Choices, among: tuple[str, ...]) -> str:
    name, nothing = c.pick((("csrrs", "zero"), ("csrrc", "zero"), ("csrrsi", 0), ("csrrci", 0)))
    return f"{name} {c.target()}, {c.pick(among)}, {nothing}"


def _set_or_clear(c: Choices, csr: str, bits: int, set_chance: float = 0.6) -> str:
    mask, name = c.scratch(), "csrrs" if c.chance(set_chance) else "csrrc"
    return f"li {mask}, {bits:#x}\n{name} {c.target()}, {csr}, {mask}"


def _enable(c: Choices, wired: list[str]) -> str:
    return _set_or_clear(c, "mie", 1 << INTERRUPTS[c.pick(wired)], 0.9)


def _software_interrupt(c: Choices) -> str:
    base = c.scratch()
    return f"li {base}, {c.device('clint'):#x}\nsw {c.source()}, 0({base})"


def _wait_for_timer(c: Choices) -> str:
    enable = _set_or_clear(c, "mie", 1 << INTERRUPTS["timer"], 1)
    return f"{enable}\n{set_timer(c, c.bits(5))}\nwfi"


def _demand_timer(c: Choices) -> str:
    """Only the handler puts the timer off, so a core that takes no interrupt stays here."""
    base = c.scratch()
    value, again = c.scratch(base), c.label()
    return f"""li {base}, {(c.device("clint") or 0) + MTIMECMP:#x}
sw zero, 0({base})
sw zero, 4({base})
li {value}, {1 << INTERRUPTS["timer"]:#x}
csrs mie, {value}
csrsi mstatus, {MIE}
{again}: // until the timer's interrupt has been taken
lw {value}, 4({base})
beqz {value}, {again}
csrci mstatus, {MIE}"""


def _reservation(c: Choices) -> str:
    """What ends a reservation is mostly open, so nothing comes between LR and SC. Only its
    result tells whether an SC stored, so that never goes to x0."""
    pointer, size = c.pick(c.pointers), "d" if c.xlen == 64 and c.chance(0.5) else "w"
    store = f"sc.{size} {c.scratch()}, {c.source()}, ({pointer})"
    return "\n".join([f"lr.{size} {c.target()}, ({pointer})", *[store] * c.pick((1, 1, 2))])
