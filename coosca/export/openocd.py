"""The configuration with which OpenOCD debugs a design."""

import re

from coosca.core.debug.transport import DebugTransport
from coosca.errors import CooscaError
from coosca.export.page import GENERATED
from coosca.system import SoC
from coosca.tools import Kind

OPENOCD_CONFIG = Kind("a file that coosca wrote", b"# " + re.escape(GENERATED.encode()))
_FASTEST_KHZ = 1000


def has_jtag(soc: SoC) -> bool:
    return any(isinstance(brick, DebugTransport) for brick in soc.core.bricks)


def openocd_config(soc: SoC, *, port: int | None = None, cable: str | None = None) -> str:
    """The text of an OpenOCD configuration for `soc`.

    With `port`, it connects to `coosca run --jtag`. Otherwise `cable` names OpenOCD's file for the
    adapter. With neither, give OpenOCD your cable's own file first.
    """
    if not has_jtag(soc):
        raise CooscaError("The design has no JTAG port. Add the bricks of jtag_debugging().")
    lines = [
        f"# {GENERATED}",
        "# In GDB: set osabi none, and then target extended-remote :3333",
        *(_real_cable(soc, cable) if port is None else _simulated_cable(port)),
        "",
        *soc.core[DebugTransport].openocd_commands(),
        "riscv set_mem_access progbuf",
    ]
    if port is not None:
        lines += ["# A simulated cache is slow to write back.", "riscv set_command_timeout_sec 60"]
    if csrs := soc.core.hart.custom_csrs:
        lines.append("riscv expose_csrs " + ",".join(f"{number}={name}" for name, number in csrs))
    lines += [
        *_boot_arguments(soc),
        "",
        "# Without these, what cannot be read shows in GDB as a value like any other.",
        "gdb_report_data_abort enable",
        "gdb_report_register_access_error enable",
    ]
    return "\n".join(lines) + "\n"


def openocd_files(soc: SoC, name: str) -> dict[str, str]:
    """For an export: the configuration under `name`, if the design has a JTAG port."""
    return {name: openocd_config(soc)} if has_jtag(soc) else {}


def _simulated_cable(port: int) -> list[str]:
    return [
        "adapter driver remote_bitbang",
        "remote_bitbang host 127.0.0.1",
        f"remote_bitbang port {port}",
        f"adapter speed {_FASTEST_KHZ}",
    ]


def _real_cable(soc: SoC, file: str | None) -> list[str]:
    transport = soc.core[DebugTransport]
    cycles = max(transport.cycles_high, transport.cycles_low)
    # In bit-bang mode, FTDI's serial chips may change their pins at 16 times the chosen rate.
    edges_a_period = 16 if file and "ft232r" in file else 2
    khz = min(_FASTEST_KHZ, soc.clock_hz // (1000 * edges_a_period * cycles))
    return [
        f"source [find {file}]"
        if file
        else "# Name your cable first: openocd -f CABLE.cfg -f THIS",
        "transport select jtag",
        f"# TCK must stay at each level for {cycles} cycles of the core's clock.",
        f"adapter speed {max(khz, 1)}",
    ]


def _boot_arguments(soc: SoC) -> list[str]:
    if (offset := soc.platform.boot_rom.find(soc.platform.device_tree)) < 0:
        return []
    return [
        "",
        "# GDB's `load` skips the boot ROM, which gives a program the hart and the device tree.",
        "coosca.cpu configure -event reset-end {",
        '    if {[coosca.cpu curstate] eq "halted"} {',
        f"        set_reg {{a0 0 a1 {soc.rom.base + offset:#x}}}",
        "    }",
        "}",
    ]
