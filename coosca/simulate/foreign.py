"""Running a `ForeignCore`: starting its harness (sim/harness/foreign.h), and explaining it."""

from typing import Any

from coosca.errors import CooscaError
from coosca.foreign import ForeignCore
from coosca.foreign.circuit import INTERRUPTS
from coosca.simulate import native
from coosca.system import SoC

_NEED_A_HALT = {
    "catch_ebreak": "Halting at an EBREAK, as GDB, semihosting and a program's files do,",
    "step": "Stepping",
    "write_register": "Starting a program anywhere but at the start of RAM, or setting a register,",
}


def new_foreign(soc: SoC, config: int, model: int, check: bool) -> int | None:
    api, core = native.harness(), soc.core
    assert isinstance(core, ForeignCore)
    if soc.reset_address != core.starts_at:
        raise CooscaError(
            f"The SoC starts at {soc.reset_address:#x}, but {core} at {core.starts_at:#x}. "
            "Leave the SoC's reset_address out."
        )
    wired = sum(1 << INTERRUPTS[kind] for kind in core.interrupts)
    if handle := api.new_foreign(config, model, check, core.choices.write_back_cache, wired):
        for number, (mask, value) in core.choices.fixed_bits_by_number().items():
            api.fix_bits(handle, number, mask, value)
        for number, value in core.choices.registers_by_number().items():
            api.start_register_as(handle, number, value % (1 << core.xlen))
    return handle


def refuse_halting(soc: SoC, call: Any) -> None:
    """Makes the calls that would halt the core say why they cannot."""
    for name, purpose in _NEED_A_HALT.items():
        setattr(call, name, lambda *_, purpose=purpose: soc.core.of_bricks(purpose))
