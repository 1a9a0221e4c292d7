"""The files that are written beside the Verilog of the core alone."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from coosca.core import MachineMode
from coosca.export import ExportedVerilog, MemoryMap
from coosca.integration.images import Image, boot_images
from coosca.integration.text import from_template, marked
from coosca.netlist.syntax import identifier
from coosca.software import Program
from coosca.software.intrinsics import c_header
from coosca.software.toolchain import march
from coosca.system.devices.finisher import FAIL, PASS

_DRIVEN_BY_THE_BENCH = {
    "clk": "clk",
    "rst": "rst",
    "time": "mtime",
    "timer_interrupt": "mtime >= mtimecmp",
    "software_interrupt": "msip",
}
_FINISH = """\
    li t0, {passed:#x}
    beqz a0, 2f
    slli t0, a0, 16
    li t1, {failed:#x}
    or t0, t0, t1
2:  li t1, {base:#x}
    sw t0, 0(t1)
"""


def companion_files(
    exported: ExportedVerilog, verilog: str, program: Program | None = None
) -> dict[str, str]:
    """The text of each file by its name, which is made from `verilog`, the Verilog file's own.

    `program`, which was built for `exported.memory_map.platform`, goes into the memory images.
    """
    layout, stem = exported.memory_map, PurePath(verilog).stem
    hart = layout.soc.core.hart
    # Simulators and their makefiles cannot take every name that a file system can.
    plain = re.sub(r"[^\w.+-]", "_", stem, flags=re.ASCII)
    images = {
        f"{plain}.{image.region.name}.hex": image
        for image in boot_images(layout, program)
        if image.region.name not in exported.inside
    }
    intrinsics = c_header(hart).replace("#pragma once\n", "")
    files = {
        f"{stem}.h": marked(".h", f"{layout.platform.c_header}\n{intrinsics}"),
        f"{stem}.ld": _linker_script(layout),
        f"{stem}.start.S": _start_up_code(layout, plain),
        f"{stem}.dts": marked(".dts", layout.soc.device_tree_source),
        f"{stem}.bench.v": _bench(exported, images),
        f"{stem}.core": _fusesoc_core(exported, verilog, f"{stem}.bench.v", list(images)),
    }
    return files | {name: image.hex(hart.xlen) for name, image in images.items()}


def _start_up_code(layout: MemoryMap, stem: str) -> str:
    hart, finisher = layout.soc.core.hart, layout.platform.region("finisher")
    # GCC finds its own library only for the few sets of extensions that it was built for.
    letters = {"f": "f", "d": "fd"}.get(hart.abi[-1], "m" if "m" in hart.extensions else "")
    return from_template(
        "start.S",
        stem=stem,
        flags=f"-march={march(hart)} -mabi={hart.abi} -mcmodel=medany",
        library_flags=f"-march=rv{hart.xlen}i{letters} -mabi={hart.abi}",
        has_traps=int(layout.soc.core.find(MachineMode) is not None),
        finish=_FINISH.format(base=finisher.base, passed=PASS, failed=FAIL) if finisher else "",
    )


def _runs_from_rom(layout: MemoryMap) -> bool:
    return layout.rom_holds_programs and layout.starts_in_rom


def _first_address(layout: MemoryMap) -> int:
    """Of a program that is linked with our script."""
    return layout.soc.reset_address if _runs_from_rom(layout) else layout.platform.entry


def _linker_script(layout: MemoryMap) -> str:
    platform = layout.platform
    spans = {ram.name: (ram.base, ram.end) for ram in platform.rams}
    spans[platform.ram.name] = platform.entry, platform.ram.end
    code = platform.ram.name
    if layout.rom and _runs_from_rom(layout):
        code = layout.rom.name
        spans[code] = _first_address(layout), layout.rom.end
    others = (
        f"    .in.{name} : ALIGN(8) {{ *(.text.in.{name}) *(.data.in.{name}) }} > {name}\n"
        for name in (ram.name for ram in platform.rams[1:])
    )
    memories = (
        f"    {name} : ORIGIN = {first:#x}, LENGTH = {end - first:#x}"
        for name, (first, end) in spans.items()
    )
    return from_template(
        "link.ld",
        memories="\n".join(memories),
        code=code,
        ram=platform.ram.name,
        stack=hex(min(platform.ram.end, 0xFFFF_FFF0)),
        other_rams="".join(others),
    )


def _bench(exported: ExportedVerilog, images: Mapping[str, Image]) -> str:
    layout = exported.memory_map
    declarations, links = [], []
    for port in exported.ports.values():
        wire = f"[{port.width - 1}:0] " * (port.width > 1) + port.name
        value = _DRIVEN_BY_THE_BENCH.get(port.name, f"{port.width}'h0" if port.is_input else "")
        if port.name.startswith(("m_axi_", "wb_")):
            declarations.append(f"  reg {wire} = 0;" if port.is_input else f"  wire {wire};")
            value = port.name
        links.append(f"    .{identifier(port.name)}({value})")
    bases = {
        name: f"33'h{region.base if region else 1 << 32:x}"
        for name in ("uart", "finisher", "clint")
        for region in [layout.platform.region(name)]
    }
    loads = (f'    load_hex("{name}", 32\'h{i.region.base:x});\n' for name, i in images.items())
    return from_template(
        "bench.v",
        module=exported.module,
        width=layout.soc.core.xlen,
        cycles_per_tick=layout.soc.cycles_per_tick,
        first_address=f"32'h{_first_address(layout):x}",
        declarations="\n".join(declarations),
        links=",\n".join(links),
        loads="".join(loads),
        bus=from_template(f"bench_{exported.bus}.v").partition("\n")[2],
        **bases,
    )


def _fusesoc_core(
    exported: ExportedVerilog, verilog: str, bench: str, images: Sequence[str]
) -> str:
    return "CAPI=2:\n" + from_template(
        "fusesoc.core",
        module=exported.module,
        isa=exported.soc.core.hart.isa,
        bus=exported.bus,
        verilog=json.dumps(verilog, ensure_ascii=False),
        language="systemVerilogSource" if exported.is_system_verilog else "verilogSource",
        bench=json.dumps(bench, ensure_ascii=False),
        images="".join(f'      - "{n}": {{file_type: user, copyto: "{n}"}}\n' for n in images),
    )
