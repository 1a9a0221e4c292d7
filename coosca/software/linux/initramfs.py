"""The root file system: an archive in cpio's "newc" format, which the kernel unpacks into RAM."""

import os
import stat
from codecs import BOM_UTF8
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from coosca.errors import CooscaError
from coosca.isa.hart import Hart
from coosca.software.elf import MAGIC
from coosca.software.linux.userland import build_busybox, compile_for_linux
from coosca.software.toolchain import Flags

HOME = "root"
_CONSOLE_DEVICE = 5, 1


class Archive:
    def __init__(self, limit: int) -> None:
        """`limit` is the most bytes that it may take."""
        self.names: set[str] = set()
        self._bytes, self._limit = bytearray(), limit

    def add(
        self, name: str, mode: int, data: bytes = b"", device: tuple[int, int] = (0, 0)
    ) -> None:
        self.names.add(name)
        path = os.fsencode(name) + b"\0"
        # The inode, mode, user, group, links, time, size, two devices, name's size and checksum.
        fields = len(self.names), mode, 0, 0, 1, 0, len(data), 0, 0, *device, len(path), 0
        for part in (b"070701" + b"%08x" * len(fields) % fields + path, data):
            self._bytes += part + bytes(-len(part) % 4)

    def add_folder(self, name: str) -> None:
        self.add(name, stat.S_IFDIR | 0o755)

    def add_program(self, name: str, data: bytes) -> None:
        self.add(name, stat.S_IFREG | 0o755, data)

    def add_console(self) -> None:
        for name in ("dev", "proc", "tmp", HOME):
            self.add_folder(name)
        self.add("dev/console", stat.S_IFCHR | 0o600, device=_CONSOLE_DEVICE)

    def add_busybox(self) -> None:
        built = build_busybox()
        self.add_folder("bin")
        self.add_program("bin/busybox", (built / "busybox").read_bytes())
        for name in (built / "applets").read_text().split():
            self.add(f"bin/{name}", stat.S_IFLNK | 0o777, b"busybox")

    def add_users_files(self, paths: Iterable[Path], hart: Hart, flags: Flags) -> None:
        """Each goes in the home folder. A C file goes as its program, without the `.c`."""
        for path in dict.fromkeys(paths):
            is_c = path.suffix.lower() == ".c" and path.is_file()
            name = PurePosixPath(HOME, path.stem if is_c else Path(os.path.abspath(path)).name)
            if str(name) in self.names:
                raise CooscaError(f"Two of the files to add would both be /{name}. Rename one.")
            if is_c:
                self.add_program(str(name), compile_for_linux(path, hart, flags))
            elif path.exists():
                self._copy(path, name)
            else:
                raise CooscaError(f"There is no file {path} to add.")

    def finish(self) -> bytes:
        self.add("TRAILER!!!", 0)
        return bytes(self._bytes)

    def _copy(self, path: Path, name: PurePosixPath) -> None:
        if path.is_dir():
            self.add_folder(str(name))
            for child in sorted(path.iterdir()):
                if child.is_symlink():
                    target = os.fsencode(child.readlink())
                    self.add(str(name / child.name), stat.S_IFLNK | 0o777, target)
                else:
                    self._copy(child, name / child.name)
            return
        if not path.is_file():
            raise CooscaError(f"{path} is neither a file nor a folder, so it cannot be added.")
        if len(self._bytes) + path.stat().st_size > self._limit:
            raise CooscaError(
                f"With {path}, the files come to over {self._limit >> 20} MiB, a third of the "
                "design's RAM. Add fewer, or give the design more RAM."
            )
        data = path.read_bytes()
        if data.removeprefix(BOM_UTF8).startswith(b"#!") and b"\0" not in data:
            # A script saved on Windows would otherwise fail with a baffling "not found".
            data = data.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
        runs = data.startswith((MAGIC, b"#!")) or os.access(path, os.X_OK)
        self.add(str(name), stat.S_IFREG | (0o755 if runs else 0o644), data)
