"""Putting the firmware, the kernel and the files together for one boot."""

import os
import stat
import struct
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from coosca.errors import CooscaError
from coosca.isa import Hart
from coosca.software.boot import KERNEL_OFFSET, Boot, flat_image, lay_out
from coosca.software.build import generated_headers
from coosca.software.elf import LARGEST_FILE, MAGIC, parse_elf, read_file
from coosca.software.linux.initramfs import Archive
from coosca.software.linux.kernel import build_kernel
from coosca.software.linux.packages import require_packages
from coosca.software.linux.userland import compile_for_linux, without_floats
from coosca.software.raw_code import check_is_code
from coosca.system import Platform, SoC
from coosca.system.devices.uart import BAUD
from coosca.tools import shipped

SMALLEST_RAM = 16 << 20
_LONGEST_KERNEL_ARGUMENTS = 900  # The kernel keeps 1024 bytes, and coosca adds a few.
_GZIP = b"\x1f\x8b"
_IMAGE_HEADER = struct.Struct("<16xQ32x4s")  # image_size and the second magic number
_READY = b"\x05"  # Printed by init.c when the console takes input.


@dataclass(frozen=True)
class LinuxBoot(Boot):
    input_after: bytes = b""
    """Linux drops what is typed while it boots, so hold it until the console has shown this."""
    hide_marker: bool = True


def linux_needs(platform: Platform, smallest_ram: int = SMALLEST_RAM) -> dict[str, bool]:
    """Each thing that Linux needs, and whether the platform has it."""
    hart = platform.hart
    return {
        "64-bit registers": hart.xlen == 64,
        **{f"the {name.upper()} extension": name in hart.extensions for name in "mac"},
        "supervisor mode": "s" in hart.modes,
        "Sv39 address translation": hart.paging == "sv39",
        **{f"a {name.upper()}": bool(platform.region(name)) for name in ("clint", "plic", "uart")},
        "a finisher": bool(platform.region("finisher")),
        f"{smallest_ram >> 20} MiB of RAM": platform.ram.size >= smallest_ram,
    }


def check_runs_linux(platform: Platform) -> None:
    if lacking := [need for need, met in linux_needs(platform).items() if not met]:
        raise CooscaError(
            f"This design cannot run Linux. It lacks {', '.join(lacking)}. "
            "The design `standard` has all that Linux needs."
        )


def check_kernel_arguments(arguments: str) -> None:
    if len(arguments.encode()) > _LONGEST_KERNEL_ARGUMENTS:
        raise CooscaError(f"The kernel's arguments are over {_LONGEST_KERNEL_ARGUMENTS} bytes.")


def linux_boot(
    soc: SoC,
    *,
    command: str | None = None,
    add: Sequence[Path] = (),
    kernel: Path | None = None,
    firmware: Path | None = None,
    initramfs: Path | None = None,
    kernel_arguments: str = "",
    terminal: bool = False,
    flags: Sequence[str] = (),
) -> LinuxBoot:
    """Builds whatever is not given. With a `command`, the boot is quiet and ends with that
    command's status; without, it gives a shell. `terminal` says that a person will type the
    input. `flags` are for compiling the C files in `add`."""
    platform = soc.platform
    check_runs_linux(platform)
    check_kernel_arguments(kernel_arguments)
    given = {"firmware": firmware, "kernel": kernel, "initramfs": initramfs}
    # Every quick refusal comes before the first slow build.
    contents = {part: read_file(path) for part, path in given.items() if path}
    if kernel:
        _kernel_image(contents["kernel"], kernel, platform.ram.base + KERNEL_OFFSET)
    require_packages(part for part, path in given.items() if not path)
    archive = start_archive(platform, without_floats(platform.hart), add, flags)

    # A user's own files keep their own init, unless there is a command to run.
    uses_our_init = command is not None or not initramfs
    if uses_our_init:
        add_init(archive, platform, command, terminal)
        kernel_arguments = f"rdinit=/coosca/init {kernel_arguments}"
    if not initramfs:
        archive.add_busybox()
    theirs = contents.get("initramfs", b"")
    # The kernel unpacks one archive after another, each at a multiple of four.
    files = theirs + bytes(-len(theirs) % 4) + archive.finish()
    kernel = kernel or build_kernel() / "Image"
    boot = assemble_boot(soc, kernel, firmware, files, kernel_arguments, quiet=command is not None)
    return boot if uses_our_init else replace(boot, input_after=b"")


def assemble_boot(
    soc: SoC,
    kernel: Path,
    firmware: Path | None,
    files: bytes,
    kernel_arguments: str,
    *,
    quiet: bool,
    chosen: Mapping[str, Any] | None = None,
    seeming_hz: int | None = None,
) -> LinuxBoot:
    """Lays out a kernel whose `files` run our init. The last two go to `SoC.device_tree`."""
    # Given no speed, Linux would drop a board's serial line to 9600 baud.
    arguments = [f"console=ttyS0,{BAUD}", *(["quiet"] if quiet else [])]
    arguments += ["panic=-1"]  # Otherwise a panic spins, and the run never ends.

    def device_tree(place: range) -> bytes:
        return soc.device_tree(
            {
                "bootargs": " ".join([*arguments, kernel_arguments]).strip(),
                "linux,initrd-start": place.start.to_bytes(8, "big"),
                "linux,initrd-end": place.stop.to_bytes(8, "big"),
                **(chosen or {}),
            },
            seeming_hz=seeming_hz,
        )

    address = soc.platform.ram.base + KERNEL_OFFSET
    image, size, entry = _kernel_image(read_file(kernel), kernel, address)
    boot = lay_out(
        soc.platform, firmware, entry, address + size, device_tree, initramfs=files, quiet=quiet
    )
    # A kernel that is not Linux will never run our init.
    marker = _READY if b"Linux version" in image else b""
    return LinuxBoot({**boot.images, address: image}, boot.start, boot.registers, marker)


def start_archive(
    platform: Platform, hart: Hart, add: Sequence[Path], flags: Sequence[str]
) -> Archive:
    """An initramfs with a console, and the user's files. C is compiled for `hart`."""
    archive = Archive(limit=platform.ram.size // 3)
    archive.add_console()
    archive.add_users_files(add, hart, [f"-isystem{generated_headers(platform)}", *flags])
    return archive


def add_init(
    archive: Archive,
    platform: Platform,
    command: str | None,
    terminal: bool,
    flags: Sequence[str] = (),
) -> None:
    flags = [f"-isystem{generated_headers(platform)}", "-Wall", "-Wextra", *flags]
    init = compile_for_linux(shipped("sw", "linux", "init.c"), without_floats(platform.hart), flags)
    archive.add_folder("coosca")
    archive.add_program("coosca/init", init)
    if command is not None:
        # In a file, because the kernel's command line is short and has its own quoting.
        archive.add("coosca/command", stat.S_IFREG | 0o644, os.fsencode(command) + b"\n")
    if not terminal:
        archive.add("coosca/piped", stat.S_IFREG | 0o644)


def _kernel_image(image: bytes, path: Path, address: int) -> tuple[bytes, int, int]:
    """The image, the memory that it takes, and its entry point when it is put at `address`."""
    offset = 0
    if image.startswith(_GZIP):
        try:
            unpacker = zlib.decompressobj(wbits=31)
            image = unpacker.decompress(image, LARGEST_FILE)
        except zlib.error:
            unpacker = None
        if not (unpacker and unpacker.eof):
            raise CooscaError(f"{path} is truncated or damaged. Build or copy it again.")
    if image.startswith(MAGIC):
        program = parse_elf(image, str(path))
        lowest = min(segment.address for segment in program.segments)
        image, offset = flat_image(program), program.entry - lowest
        if lowest != address and _declared_size(image) is None:  # Linux runs at any address.
            raise CooscaError(
                f"{path} is linked at {lowest:#x}, but a kernel under OpenSBI goes at "
                f"{address:#x}. For one that needs no firmware, use `coosca run`."
            )
    else:
        check_is_code(image, path)
    return image, max(len(image), _declared_size(image) or 0), address + offset


def _declared_size(image: bytes) -> int | None:
    size, magic = _IMAGE_HEADER.unpack_from(image.ljust(_IMAGE_HEADER.size))
    return size if magic == b"RSC\x05" else None
