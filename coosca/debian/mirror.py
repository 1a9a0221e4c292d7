"""Fetches from a Debian mirror, and trusts only what Debian's keys vouch for.

The chain is apt's. A key signs the release's list, which has the hash of the index of packages,
which has the hash of each package.
"""

import hashlib
import lzma
import os
import platform
import re
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from http.client import HTTPException
from pathlib import Path
from typing import TypeVar
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from coosca.debian.packages import ARCHITECTURE, Catalogue, Package, field, read_packages
from coosca.errors import CooscaError
from coosca.tools import cached, progress, run_tool, say, shipped, working

PUBLIC_MIRROR = "http://ftp.debian.org/debian"
RELEASE = "trixie"
KEYS = shipped("sw", "debian", "archive-keys.asc")
_INDEX = f"main/binary-{ARCHITECTURE}/Packages.xz"
_LARGEST_RELEASE_LIST = 10 << 20
_PAUSES = (0, 1, 3)  # in seconds, before each further try
_SILENCE_SECONDS = 30
_CHUNK = 1 << 18

Fetched = TypeVar("Fetched")


class _BrokenDownload(Exception):
    pass


class Mirror:
    """`url` may also be a folder. With none, the mirror of this computer's apt is tried, and then
    Debian's public one. Nothing is fetched until it is needed."""

    def __init__(self, url: str | None = None, *, keys: Path = KEYS) -> None:
        url = url or os.environ.get("COOSCA_DEBIAN_MIRROR")
        self._named, self.keys = _checked(url) if url else None, keys

    @property
    def url(self) -> str:
        return self._untried[0]

    @cached_property
    def _untried(self) -> list[str]:
        return (
            [self._named] if self._named else list(dict.fromkeys([*apts_mirror(), PUBLIC_MIRROR]))
        )

    @cached_property
    def archive(self) -> Catalogue:
        """Every package of the release's main archive."""
        with working(f"Reading Debian's list of packages from {self.url}"):
            for line in field(self._release, "SHA256").splitlines():
                sha256, size, name = line.split()
                if name == _INDEX:
                    index = self._file(f"dists/{RELEASE}/{name}", int(size), sha256)
                    return Catalogue(read_packages(lzma.decompress(index.read_bytes()).decode()))
        raise CooscaError(f"The release at {self.url} has no packages for {ARCHITECTURE}.")

    @property
    def date(self) -> int:
        """When the release was signed, in seconds since 1970."""
        return int(parsedate_to_datetime(field(self._release, "Date")).timestamp())

    def download(self, packages: Sequence[Package]) -> dict[Package, Path]:
        """The .deb file of each, in the cache."""
        total = sum(int(package["Size"]) for package in packages)
        with progress(f"Fetching {len(packages)} packages, {total / 1e6:.1f} MB", total) as advance:
            return {
                each: self._file(each["Filename"], int(each["Size"]), each["SHA256"], advance)
                for each in packages
            }

    @cached_property
    def _release(self) -> str:
        from pysequoia import Cert, verify

        keys, name = Cert.split_file(str(self.keys)), f"dists/{RELEASE}/InRelease"

        def fetch(chunks: Iterator[bytes]) -> str:
            try:
                signed = verify(b"".join(chunks), lambda _: keys).bytes
            except RuntimeError:
                raise _BrokenDownload("it has no good signature by Debian's keys") from None
            return (signed or b"").decode()

        release = self._with_retries(name, _LARGEST_RELEASE_LIST, fetch)
        if (found := field(release, "Codename")) != RELEASE:
            raise CooscaError(f"{self.url}/{name} describes {found}, and not {RELEASE}.")
        expiry = field(release, "Valid-Until")
        if expiry and parsedate_to_datetime(expiry) < datetime.now(UTC):
            raise CooscaError(
                f"{self.url}/{name} expired on {expiry}. Check this computer's clock, or name "
                "another mirror with --mirror."
            )
        return release

    def _file(
        self, name: str, size: int, sha256: str, advance: Callable[[int], None] = lambda _: None
    ) -> Path:
        shown = 0

        def show(count: int) -> None:
            nonlocal shown
            advance(count - shown)
            shown = count

        def download(folder: Path) -> None:
            def fetch(chunks: Iterator[bytes]) -> None:
                with (folder / "file").open("wb") as file:
                    for chunk in chunks:
                        file.write(chunk)
                        show(file.tell())
                if shown < size:
                    raise _BrokenDownload(f"only {shown:,} of its {size:,} bytes came")
                if not _has_hash(folder / "file", sha256):
                    raise _BrokenDownload("it does not have the hash that Debian signed")

            self._with_retries(name, size, fetch)

        path = cached("debian-download", sha256, download) / "file"
        if not _has_hash(path, sha256):  # It was damaged in the cache.
            shutil.rmtree(path.parent)
            path = cached("debian-download", sha256, download) / "file"
        show(size)
        return path

    def _with_retries(
        self, name: str, most_bytes: int, fetch: Callable[[Iterator[bytes]], Fetched]
    ) -> Fetched:
        pauses, headers = iter(_PAUSES), dict[str, str]()
        while True:
            url = f"{self.url}/{quote(name)}"
            try:
                return fetch(_chunks(Request(url, headers=headers), most_bytes))
            except _BrokenDownload as error:
                if (pause := next(pauses, None)) is not None:
                    say(f"Fetching {name} again: {error}.")
                    headers = {"Cache-Control": "no-cache"}  # A proxy may hold the broken copy.
                    time.sleep(pause)
                elif self._untried[1:]:  # Not every mirror carries every architecture.
                    del self._untried[0]
                    say(f"Cannot fetch {url}: {error}. Trying {self.url}.")
                    pauses = iter(_PAUSES)
                else:
                    raise CooscaError(
                        f"Cannot fetch {url}: {error}. Check the network, or name another mirror "
                        "with --mirror."
                    ) from None


def apts_mirror() -> list[str]:
    """Where this computer gets its own packages, if it runs Debian."""
    try:
        system = platform.freedesktop_os_release()
        line = "$(REPO_URI) $(RELEASE) $(COMPONENT)"
        known = run_tool(["apt-get", "indextargets", "--no-release-info", "--format", line])
    except (OSError, CooscaError):
        return []
    own = rf"^(https?://[^@\s]+/debian)/ {system.get('VERSION_CODENAME')} main$"
    return re.findall(own, known, re.MULTILINE)[:1]


def _checked(url: str) -> str:
    if os.path.isdir(url):
        url = Path(url).resolve().as_uri()
    if not url.startswith(("http://", "https://", "file:///")):
        raise CooscaError(
            f"The mirror {url} is neither a folder nor an address such as {PUBLIC_MIRROR}."
        )
    if "@" in url.split("/")[2]:
        raise CooscaError("A mirror's address cannot have a user name or a password in it.")
    return url.rstrip("/")


def _chunks(request: Request, most_bytes: int) -> Iterator[bytes]:
    try:
        with urlopen(request, timeout=_SILENCE_SECONDS) as response:
            while chunk := response.read(_CHUNK):
                if (most_bytes := most_bytes - len(chunk)) < 0:
                    raise _BrokenDownload("it is longer than it should be")
                yield chunk
    except HTTPError as error:
        raise _BrokenDownload(f"the mirror answers {error.code}, {error.reason}") from None
    except (OSError, HTTPException, ValueError) as error:
        raise _BrokenDownload(str(getattr(error, "reason", error))) from None


def _has_hash(path: Path, sha256: str) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == sha256
