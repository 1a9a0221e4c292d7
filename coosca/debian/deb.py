"""A .deb file: an ar archive of a version, a tar of dpkg's files and a tar of the package's."""

import bz2
import gzip
import io
import lzma
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

from coosca.errors import CooscaError

_MAGIC, _HEADER_BYTES = b"!<arch>\n", 60
_OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {
    "": lambda plain: plain,
    ".tar": lambda plain: plain,
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


def files_of(deb: Path) -> Iterator[tuple[tarfile.TarInfo, Callable[[], bytes]]]:
    """Each file that the package installs, and a function that reads it before the next comes."""
    for name, content in _members(deb):
        if name == "data.tar":
            with tarfile.open(fileobj=content, mode="r|", bufsize=1 << 16) as tar:
                for member in tar:
                    yield member, lambda m=member: tar.extractfile(m).read()  # type: ignore[misc,union-attr]


def uncompressed(deb: Path) -> bytes:
    """The same package, which dpkg then unpacks in a tenth of the instructions."""
    parts = [_MAGIC]
    for name, content in _members(deb):
        data = content.read()
        header = f"{name:<16}{0:<12}{0:<6}{0:<6}{100644:<8}{len(data):<10}`\n"
        parts += [header.encode(), data, b"\n" * (len(data) % 2)]
    return b"".join(parts)


def _members(deb: Path) -> Iterator[tuple[str, IO[bytes]]]:
    """Each is named as it would be without compression."""
    with deb.open("rb") as file:
        file.seek(len(_MAGIC))
        while header := file.read(_HEADER_BYTES):
            name, size = Path(header[:16].decode().rstrip(" /")), int(header[48:58])
            if name.suffix not in _OPENERS:
                raise CooscaError(f"A package holds {name}, which coosca cannot unpack.")
            content = _OPENERS[name.suffix](io.BytesIO(file.read(size)))
            file.read(size % 2)
            yield name.name if name.suffix == ".tar" else name.stem, content
