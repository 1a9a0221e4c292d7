"""What starts Debian: its firmware, its kernel, and an initramfs that mounts the disk."""

import hashlib
import lzma
import re
import stat
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from coosca.debian.deb import files_of
from coosca.debian.mirror import RELEASE, Mirror
from coosca.debian.resolving import find
from coosca.errors import CooscaError
from coosca.software.linux.image import LinuxBoot, add_init, assemble_boot, start_archive
from coosca.system import SoC
from coosca.tools import cached, shipped, working

_MODULES = ("virtio_mmio", "virtio_blk", "crc32c_generic", "ext4", "loop")
_WANTED = {
    "firmware": "*/opensbi/generic/fw_dynamic.bin",
    "kernel": "./boot/vmlinux-*",
    "busybox": "./usr/bin/busybox",
}
_VERSION = 1
# Debian's kernel ticks 250 times a second. At 50 MHz that would leave little time for programs.
_SEEMING_HZ = 2_000_000_000
_COMMANDS_THAT_END_THE_RUN = ("poweroff", "halt", "shutdown")
# The same on every boot, as all else in a simulation is. Without one, programs wait for entropy.
_RANDOM_SEED = hashlib.sha512(b"coosca").digest()


def fetch_starter(mirror: Mirror) -> Path:
    """A folder with the files of `_WANTED`, and `modules`, whose names sort in loading order."""

    def build(folder: Path) -> None:
        archive = mirror.archive
        kernel = archive.meeting(find("linux-image-riscv64", archive).needs[0])[0]
        debs = mirror.download([find("opensbi", archive), find("busybox-static", archive), kernel])
        modules: dict[str, bytes] = {}
        with working("Unpacking Debian's kernel"):
            for member, read in (each for deb in debs.values() for each in files_of(deb)):
                if member.isfile() and member.name.endswith(".ko.xz"):
                    modules[_module_name(PurePosixPath(member.name).name)] = read()
                for name, pattern in _WANTED.items():
                    if member.isfile() and fnmatch(member.name, pattern):
                        (folder / name).write_bytes(read())
        for name, pattern in _WANTED.items():
            if not (folder / name).exists():
                raise CooscaError(f"Debian's packages have no {pattern}, which the boot needs.")
        (folder / "modules").mkdir()
        for n, (name, module) in enumerate(_with_needs(_MODULES, modules).items()):
            (folder / "modules" / f"{n:02}-{name}.ko").write_bytes(module)

    return cached("debian-starter", (_VERSION, RELEASE, mirror.keys, _MODULES), build)


def boot_from_disk(
    soc: SoC,
    starter: Path,
    *,
    command: str | None,
    add: Sequence[Path] = (),
    kernel: Path | None = None,
    firmware: Path | None = None,
    kernel_arguments: str = "",
    terminal: bool = False,
    flags: Sequence[str] = (),
    disk_is_kept: bool = True,
) -> LinuxBoot:
    """A user's own kernel gets none of Debian's modules."""
    archive = start_archive(soc.platform, soc.platform.hart, add, flags)
    add_init(archive, soc.platform, command, terminal, ["-DROOT_IS_ON_DISK"])
    if not disk_is_kept:  # To unmount it would take a minute on the hardware.
        archive.add("coosca/dropped", stat.S_IFREG | 0o644)
    archive.add_folder("coosca/bin")
    for name in _COMMANDS_THAT_END_THE_RUN:
        archive.add_program(f"coosca/bin/{name}", shipped("sw", "debian", "poweroff").read_bytes())
    archive.add_program("busybox", (starter / "busybox").read_bytes())
    archive.add_program("init", shipped("sw", "debian", "init").read_bytes())
    archive.add_folder("modules")
    for module in [] if kernel else sorted((starter / "modules").iterdir()):
        archive.add(f"modules/{module.name}", stat.S_IFREG | 0o644, module.read_bytes())
    return assemble_boot(
        soc,
        kernel or starter / "kernel",
        firmware or starter / "firmware",
        archive.finish(),
        kernel_arguments,
        quiet=command is not None,
        chosen={"rng-seed": _RANDOM_SEED},
        seeming_hz=_SEEMING_HZ,
    )


def _module_name(file: str) -> str:
    return file.split(".")[0].replace("-", "_")


def _with_needs(names: Sequence[str], compressed: dict[str, bytes]) -> dict[str, bytes]:
    """A name that is not a module is built into the kernel."""
    ordered: dict[str, bytes] = {}
    for name in filter(compressed.__contains__, map(_module_name, names)):
        module = lzma.decompress(compressed[name])
        needs = re.findall(rb"\0depends=([\w,-]*)\0", module)
        ordered |= _with_needs(b",".join(needs).decode().split(","), compressed) | {name: module}
    return ordered
