"""Makes Debian's disk. Its own dpkg installs each package, running on the reference."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from coosca.debian.deb import files_of, uncompressed
from coosca.debian.ext4.reader import read_file
from coosca.debian.ext4.writer import GROUP_BYTES, Ext4Writer
from coosca.debian.mirror import RELEASE, Mirror
from coosca.debian.packages import ARCHITECTURE, Catalogue, Package, Relation, read_packages
from coosca.debian.resolving import find, in_rounds, resolve
from coosca.debian.starter import boot_from_disk, fetch_starter
from coosca.errors import CooscaError
from coosca.simulate import run
from coosca.simulate.disk import copy_sparsely, open_disk
from coosca.system import load_design
from coosca.tools import cached, shipped, working

DISK_BYTES = 4 << 30
_BESIDE_THE_ESSENTIAL = ("mawk", "mount")
_NEEDLESS_FOR_DPKG = tuple(f"./usr/share/{name}/" for name in ("doc", "info", "locale", "man"))
_SETTINGS = {
    "etc/hostname": "debian\n",
    "etc/hosts": "127.0.0.1 localhost debian\n",
    "etc/fstab": "/dev/vda / ext4 defaults 0 0\n",
    "var/lib/dpkg/status": "",
}
_INSTALLER = shipped("sw", "debian", "install")
_INSTALLER_RAM = 512 << 20
_LONGEST_INSTALLATION = 10**12  # in cycles
_LINES_OF_THE_LOG = 20
_VERSION = 1


def base_disk(mirror: Mirror) -> Path:
    """A disk in the cache, with the packages that every Debian system has."""

    def build(folder: Path) -> None:
        archive = mirror.archive
        wanted = [each for each in archive.packages.values() if each["Essential"] == "yes"]
        packages = resolve([*wanted, *(find(n, archive) for n in _BESIDE_THE_ESSENTIAL)], archive)
        debs = mirror.download(packages)
        _unpack(folder / "disk.img", debs.values(), mirror.date)
        # These are all unpacked already, so only the users and groups must come first.
        first = [each for each in packages if each.name == "base-passwd"]
        rounds = [first, [each for each in packages if each not in first]]
        _install(folder / "disk.img", rounds, debs, mirror)

    key = _VERSION, RELEASE, mirror.keys, _BESIDE_THE_ESSENTIAL, _INSTALLER
    return cached("debian-disk", key, build) / "disk.img"


def with_packages(disk: Path | None, names: Sequence[str], mirror: Mirror) -> Path:
    """`disk` if it has these packages, or else a copy in the cache that has. None is the base."""
    installed = Catalogue(installed_on(disk) if disk else ())
    lacking = sorted({name for name in names if not installed.meeting((Relation(name),))})
    if not lacking:
        return disk or base_disk(mirror)

    def build(folder: Path) -> None:
        wanted = [find(name, mirror.archive) for name in lacking]
        start = disk or base_disk(mirror)
        present = installed_on(start)
        wanted = [each for each in wanted if each.name not in {old.name for old in present}]
        packages = resolve(wanted, mirror.archive, present)
        _check_room([*present, *packages], start)
        with start.open("rb") as source, (folder / "disk.img").open("wb") as copy:
            copy_sparsely(source.fileno(), copy.fileno())
        if packages:
            _install(folder / "disk.img", in_rounds(packages), mirror.download(packages), mirror)

    origin = identity(disk) if disk else _BESIDE_THE_ESSENTIAL
    key = _VERSION, RELEASE, mirror.keys, origin, lacking, _INSTALLER
    return cached("debian-disk", key, build) / "disk.img"


def identity(disk: Path) -> tuple[int, ...]:
    """It changes when the file does."""
    status = disk.stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def installed_on(disk: Path) -> list[Package]:
    if (status := read_file(disk, "/var/lib/dpkg/status")) is None:
        raise CooscaError(f"{disk} does not hold Debian: it has no /var/lib/dpkg/status.")
    listed = read_packages(status.decode(errors="replace"))
    if any(each.name == "dpkg" and each["Architecture"] != ARCHITECTURE for each in listed):
        raise CooscaError(f"{disk} holds Debian for another processor than {ARCHITECTURE}.")
    return [package for package in listed if package["Status"].endswith(" installed")]


def _check_room(packages: Sequence[Package], disk: Path) -> None:
    needed = sum(int(package["Installed-Size"] or 0) for package in packages) << 10
    if needed > (size := disk.stat().st_size):
        raise CooscaError(
            f"With all that they need, the packages take {needed / 2**30:.1f} GiB, and the disk "
            f"has {size / 2**30:.1f}. Name fewer."
        )


def _unpack(disk: Path, debs: Iterable[Path], time: int) -> None:
    """Enough of a system for dpkg to run in."""
    with working("Unpacking Debian's base system"), disk.open("wb") as file:
        writer = Ext4Writer(file, groups=DISK_BYTES // GROUP_BYTES, time=time)
        for member, read in (each for deb in debs for each in files_of(deb)):
            if member.name.startswith(_NEEDLESS_FOR_DPKG):
                continue
            if member.isdir():
                writer.add_folder(member.name, member.mode)
            elif member.issym():
                writer.add_symbolic_link(member.name, member.linkname)
            elif member.islnk():
                writer.add_hard_link(member.name, member.linkname)
            else:
                writer.add_file(member.name, read(), member.mode)
        for name, text in _SETTINGS.items():
            writer.add_file(name, text.encode())
        writer.finish()


def _install(
    disk: Path, rounds: Sequence[Sequence[Package]], debs: Mapping[Package, Path], mirror: Mirror
) -> None:
    """The packages lie in a second file system, past the disk's end, for as long as it takes."""
    starter, size = fetch_starter(mirror), disk.stat().st_size
    offset = size + -size % GROUP_BYTES
    with working(f"Installing {len(debs)} packages, with Debian's dpkg on the reference"):
        with disk.open("r+b") as file:
            # Only what is written takes room, so it can be as large as the disk.
            writer = Ext4Writer(file, groups=offset // GROUP_BYTES, time=mirror.date, offset=offset)
            for n, each in enumerate(rounds):
                for place, package in enumerate(each):
                    name = f"{n:04}/{place:04}-{package.name}.deb"
                    writer.add_file(name, uncompressed(debs[package]))
            writer.add_file("install", _INSTALLER.read_bytes(), 0o755)
            writer.finish()
        _run_installer(disk, starter, offset)
        os.truncate(disk, size)


def _run_installer(disk: Path, starter: Path, offset: int) -> None:
    soc = load_design("virt", {"ram_size": _INSTALLER_RAM})
    command = f"mount -m -r -o loop,offset={offset} /dev/vda /run/new && /run/new/install"
    boot = boot_from_disk(soc, starter, command=command)
    with open_disk(disk, write=False) as opened:
        limit = _LONGEST_INSTALLATION
        result = run(soc, None, simulator="reference", disk=opened, max_cycles=limit, **vars(boot))
        if result.exit_code != 0:
            log = result.output.decode(errors="replace").splitlines()[-_LINES_OF_THE_LOG:]
            lines = "".join(f"\n  {line}" for line in [*log, *filter(None, [result.message])])
            raise CooscaError(f"Debian could not install the packages. Its last words:{lines}")
        opened.write_in_place()
