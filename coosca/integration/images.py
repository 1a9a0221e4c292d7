"""What the memories around an exported core must hold for it to boot."""

import struct
from typing import NamedTuple

from coosca.bus import Region
from coosca.errors import CooscaError
from coosca.export import MemoryMap
from coosca.integration.text import marked
from coosca.software import Program, assemble
from coosca.system.platform import Platform

# It runs wherever it lies. The table after the boot code has an address, a length and the words.
_COPY_TO_RAM = """
    .option norelax
    .option norvc
_start:
    lla t0, boot
    li t1, {boot_bytes}
    add t0, t0, t1
1:  {load} t1, 0(t0)
    {load} t2, 4(t0)
    addi t0, t0, 8
    beqz t2, 3f
    add t2, t2, t0
2:  lw t3, 0(t0)
    sw t3, 0(t1)
    addi t0, t0, 4
    addi t1, t1, 4
    bne t0, t2, 2b
    j 1b
3:  {fence}
    .balign 8
boot:
"""


class Image(NamedTuple):
    """`data` lies at `address`, in `region`."""

    region: Region
    address: int
    data: bytes

    def hex(self, width: int) -> str:
        """For `$readmemh`, into a memory of `width` bits whose row 0 is at the region's base."""
        step = width // 8
        row, before = divmod(self.address - self.region.base, step)
        data = bytes(before) + self.data + bytes(-(before + len(self.data)) % step)
        rows = (data[at : at + step][::-1].hex() for at in range(0, len(data), step))
        return marked(".hex", "\n".join([f"@{row:x}", *rows, ""]))


def ram_images(program: Program, platform: Platform) -> list[Image]:
    """One for each RAM that the program has bytes in."""
    if program.entry != platform.entry:
        raise CooscaError(
            f"{program.name} starts at {program.entry:#x}, but the core will start it at "
            f"{platform.entry:#x}. Link it so that its entry point comes first."
        )
    images: dict[str, Image] = {}
    for segment in sorted(program.segments, key=lambda segment: segment.address):
        ram = next((r for r in platform.rams if r.base <= segment.address < r.end), None)
        if ram and segment.data:
            _, first, data = images.get(ram.name, Image(ram, segment.address, b""))
            data = data.ljust(segment.address - first, b"\0") + segment.data
            images[ram.name] = Image(ram, first, data)
        elif segment.data:
            raise CooscaError(f"{program.name} has data at {segment.address:#x}, outside RAM.")
    return list(images.values())


def boot_images(layout: MemoryMap, program: Program | None) -> list[Image]:
    """A user's ROM takes the program too, behind code that copies it into RAM."""
    in_ram = ram_images(program, layout.platform) if program else []
    if not layout.rom or not layout.starts_in_rom:
        return in_ram
    boot = Image(layout.rom, layout.soc.rom.base, layout.soc.rom.image)
    if not program or not layout.rom_holds_programs:
        return [boot, *in_ram]
    if layout.soc.rom.code is not None:
        raise CooscaError(
            "The design has boot code of its own, so coosca cannot put the program in the ROM. "
            "Leave out --rom or --program."
        )
    data = _copier(layout, len(boot.data)) + boot.data + _table(in_ram)
    if (excess := boot.address + len(data) - layout.rom.end) > 0:
        raise CooscaError(f"{program.name} is {excess:,} bytes too large for the ROM. Widen --rom.")
    return [boot._replace(data=data)]


def _copier(layout: MemoryMap, boot_bytes: int) -> bytes:
    hart = layout.soc.core.hart
    text = _COPY_TO_RAM.format(
        boot_bytes=boot_bytes,
        load="lwu" if hart.xlen == 64 else "lw",
        fence="fence.i" if "zifencei" in hart.extensions else "nop",
    )
    code = assemble(text, layout.platform)
    return code.segments[0].data[: code.symbols["boot"] - code.entry]


def _table(images: list[Image]) -> bytes:
    table = b""
    for _, address, data in images:
        words = bytes(address % 4) + data + bytes(-(address + len(data)) % 4)
        table += struct.pack("<II", address - address % 4, len(words)) + words
    return table + bytes(8)
