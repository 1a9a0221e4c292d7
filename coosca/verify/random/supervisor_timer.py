"""Pieces that use Sstc. Its interrupt is masked by whichever handler it reaches."""

from coosca.isa import CSR, Interrupt
from coosca.verify.random.choices import Choices

_PENDING = 1 << Interrupt.SUPERVISOR_TIMER


def _switch(c: Choices, on: bool) -> str:
    """Sets or clears STCE, which is the top bit."""
    mask, csr = c.scratch(), CSR.MENVCFG if c.xlen == 64 else CSR.MENVCFGH
    return f"li {mask}, {1 << c.xlen - 1:#x}\ncsr{'s' if on else 'c'} {csr:#x}, {mask}"


def _compare_with(c: Choices, low: str, high: str) -> str:
    upper = f"\ncsrw {CSR.STIMECMPH:#x}, {high}" if c.xlen == 32 else ""
    return f"csrw {CSR.STIMECMP:#x}, {low}{upper}"


def set_timer(c: Choices) -> str:
    """In any mode. It traps unless machine mode has allowed it."""
    time, ticks = c.scratch(), c.bits(c.pick((2, 4, 6)))
    return f"csrr {time}, time\naddi {time}, {time}, {ticks}\n{_compare_with(c, time, 'zero')}"


def switch(c: Choices) -> str:
    """In machine mode."""
    return f"{_switch(c, c.chance(0.8))}\ncsr{'s' if c.chance(0.8) else 'c'}i mcounteren, 2"


def wait(c: Choices) -> str:
    """In machine mode: sleeps until the timer is due."""
    mask = c.scratch()
    return f"{_switch(c, True)}\n{set_timer(c)}\nli {mask}, {_PENDING}\ncsrs mie, {mask}\nwfi"


def demand(c: Choices) -> str:
    """In machine mode. Lock step takes STIP from the core, so the program waits for each change."""
    lines, value = [_switch(c, True)], c.scratch()
    for deadline, branch in ((0, "beqz"), (-1, "bnez")):
        again = c.label()
        lines += [f"li {value}, {deadline}", _compare_with(c, value, value), f"{again}:"]
        lines += [f"csrr {value}, mip", f"andi {value}, {value}, {_PENDING}"]
        lines.append(f"{branch} {value}, {again}")
    return "\n".join(lines)
