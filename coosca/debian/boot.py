"""One boot of Debian: all that `run` needs for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from coosca.core import CoherentDma, DataCache
from coosca.debian.disks import prepare_disk
from coosca.debian.mirror import Mirror
from coosca.debian.starter import boot_from_disk, fetch_starter
from coosca.errors import CooscaError
from coosca.software.linux.image import LinuxBoot, check_kernel_arguments, linux_needs
from coosca.system import SoC
from coosca.tops.disk import is_simulated_disk

SMALLEST_RAM = 128 << 20


@dataclass(frozen=True)
class DebianBoot(LinuxBoot):
    disk: Path | None = None
    write_disk: bool = False


def debian_boot(
    soc: SoC,
    *,
    command: str | None = None,
    packages: Sequence[str] = (),
    disk: Path | None = None,
    write_disk: bool = False,
    mirror: str | None = None,
    add: Sequence[Path] = (),
    kernel: Path | None = None,
    firmware: Path | None = None,
    kernel_arguments: str = "",
    terminal: bool = False,
    flags: Sequence[str] = (),
) -> DebianBoot:
    """As `linux_boot`, for Debian 13. It fetches and installs whatever the cache lacks.

    With no `disk`, it boots from the one that `write_disk` has kept, or else from a fresh one.
    `write_disk` makes `disk` if there is none yet.
    """
    check_runs_debian(soc)
    check_kernel_arguments(kernel_arguments)
    for path in filter(None, [*add, kernel, firmware]):  # before minutes of work
        if not path.exists():
            raise CooscaError(f"There is no file {path}.")
    source = Mirror(mirror)
    chosen = prepare_disk(disk, packages, source, write=write_disk)
    boot = boot_from_disk(
        soc,
        fetch_starter(source),
        command=command,
        add=add,
        kernel=kernel,
        firmware=firmware,
        kernel_arguments=kernel_arguments,
        terminal=terminal,
        flags=flags,
        disk_is_kept=write_disk,
    )
    return DebianBoot(**vars(boot), disk=chosen, write_disk=write_disk)


def check_runs_debian(soc: SoC) -> None:
    core = soc.core
    needs = {
        **linux_needs(soc.platform, smallest_ram=SMALLEST_RAM),
        **{f"the {name.upper()} extension": name in core.hart.extensions for name in "fd"},
        "a virtio disk": any(map(is_simulated_disk, soc.devices)),
    }
    if core.find(DataCache) and "zicbom" not in core.hart.extensions:
        needs["coherent DMA"] = core.find(CoherentDma) is not None
    if lacking := [need for need, met in needs.items() if not met]:
        raise CooscaError(
            f"This design cannot run Debian. It lacks {', '.join(lacking)}. "
            "The design `virt` has all that Debian needs."
        )
