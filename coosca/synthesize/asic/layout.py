"""The files for place and route: timing constraints, and a configuration for LibreLane."""

import json

from coosca.export import ExportedVerilog
from coosca.integration.text import from_template


def constraints(exported: ExportedVerilog, clock_mhz: float) -> str:
    """In SDC, for a library that counts time in nanoseconds."""
    ports = [port for port in exported.ports.values() if port.name != "clk"]
    names = {
        is_input: " ".join(
            f"{port.name}[*]" if port.width > 1 else port.name
            for port in ports
            if port.is_input == is_input
        )
        for is_input in (True, False)
    }
    period = f"{1000 / clock_mhz:.3f}"
    return from_template("constraints.sdc", period=period, inputs=names[True], outputs=names[False])


def librelane_configuration(
    exported: ExportedVerilog, clock_mhz: float, verilog: str, sdc: str
) -> str:
    """In YAML. `verilog` and `sdc` are the names of files beside it."""
    assert exported.chip
    srams = [module.name for module in exported.chip.memories if module.is_sram]
    advice = [
        "# Each of these is made of flip-flops until you replace it. Add OWN_ and its name to",
        "# VERILOG_DEFINES, your module to VERILOG_FILES, and the SRAM macro to MACROS.",
        *(f"#   {name}" for name in srams),
    ]
    return from_template(
        "librelane.yaml",
        module=json.dumps(exported.module),
        verilog=verilog,
        sdc=sdc,
        period=f"{1000 / clock_mhz:.3f}",
        slang=json.dumps(exported.is_system_verilog),
        srams="".join(f"{line}\n" for line in advice) if srams else "",
    )
