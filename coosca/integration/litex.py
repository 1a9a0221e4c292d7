"""The folder that makes a design's core a CPU of LiteX."""

import keyword
import re
from pprint import pformat

from coosca.bus.signature import lane_bits
from coosca.core.memory.flush import FLUSH_DATA_CACHE
from coosca.errors import CooscaError
from coosca.export import memory_map
from coosca.export.openocd import openocd_files
from coosca.export.standalone import export_core
from coosca.integration.text import from_template, marked
from coosca.isa import Hart
from coosca.software.intrinsics import assembly_prelude, c_header
from coosca.software.toolchain import march
from coosca.system import SoC
from coosca.tops.litex import CpuControl, LitexTop

_LONGEST_NAME = 48
_OWN_PORTS = ("clk", "rst", "sleeping")


def litex_files(soc: SoC, name: str) -> dict[str, str]:
    """The text of each file, by its name, for a folder called `name`. LiteX calls the CPU that."""
    plain = re.fullmatch(r"[a-z](_?[a-z0-9])*", name) and not keyword.iskeyword(name)
    if not plain or len(name) > _LONGEST_NAME:
        raise CooscaError(
            f"LiteX imports the folder and calls the CPU after it, so {name!r} will not do. "
            f"Choose a name such as my_cpu, of up to {_LONGEST_NAME} lower-case letters, digits "
            "and single underscores."
        )
    top = LitexTop(soc)
    exported = export_core(top, f"{name}_core", memory_map(soc), asic=False)
    hart, ports = top.soc.core.hart, exported.ports
    verilog = f"{exported.module}.{'sv' if exported.is_system_verilog else 'v'}"
    class_name = name.title().replace("_", "")
    pins = {
        port.name: ("i" if port.is_input else "o", port.width)
        for port in ports.values()
        if port.name not in _OWN_PORTS and not port.name.startswith(("wb_", f"{CpuControl.name}_"))
    }
    values = {
        "name": name,
        "class_name": class_name,
        "module": exported.module,
        "verilog": verilog,
        "isa": hart.isa,
        "xlen": hart.xlen,
        "lane_bits": lane_bits(hart.xlen),
        "flags": _compiler_flags(hart),
        "pins": pformat(pins),
        "inside": "{"
        + ", ".join(f'"{d.name}": ({d.base:#x}, {d.size:#x})' for d in top.devices)
        + "}",
        "mask": hex(CpuControl.base + CpuControl.mask.offset),
        "pending": hex(CpuControl.base + CpuControl.pending.offset),
        "flush_instructions": "fence.i" if "zifencei" in hart.extensions else "fence",
        "flush_data": f".word {FLUSH_DATA_CACHE.match:#x}" if top.flushes else "fence",
    }
    templates = ("core.py.in", "crt0.S", "boot-helper.S", "irq.h", "system.h")
    own = soc.core.hart
    return {
        verilog: exported.text,
        **{
            file.removesuffix(".in"): from_template(f"litex/{file}", **values) for file in templates
        },
        "__init__.py": marked(".py", f"from .core import {class_name}\n"),
        "coosca/custom.h": marked(".h", c_header(own)),
        "coosca/custom.inc": marked(".inc", assembly_prelude(own)),
        **openocd_files(top.soc, "openocd.cfg"),
    }


def _compiler_flags(hart: Hart) -> str:
    """Version 2.0 of the base includes the CSR instructions, for old and new GCCs alike."""
    base, *named = march(hart).split("_")
    letters = base[len("rv32i") :]
    later = [each for each in named if each not in ("zicsr", "zifencei")]
    isa = "_".join([f"rv{hart.xlen}i2p0", *filter(None, [letters]), *later])
    return f"-march={isa} -mabi={hart.abi} -mcmodel=medany -D__coosca__"
