"""A small Debian archive with a key of its own, and a server for it that can be made to fail."""

import hashlib
import io
import lzma
import tarfile
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

import pysequoia

from coosca.debian.packages import Catalogue, Package

RELEASE = "dists/trixie/InRelease"
INDEX = "dists/trixie/main/binary-riscv64/Packages.xz"


def paragraph(name, version="1", **fields):
    fields = {"Package": name, "Version": version, "Architecture": "riscv64", **fields}
    return "".join(f"{key.replace('_', '-')}: {value}\n" for key, value in fields.items())


def package(name, version="1", **fields):
    return Package(paragraph(name, version, **fields))


def catalogue(*packages):
    return Catalogue(packages)


def deb(files):
    def tar(members):
        data = io.BytesIO()
        with tarfile.open(fileobj=data, mode="w") as archive:
            for name, content in members.items():
                member = tarfile.TarInfo(f"./{name}")
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
        return lzma.compress(data.getvalue(), preset=0)

    parts = {"debian-binary": b"2.0\n", "control.tar.xz": tar({}), "data.tar.xz": tar(files)}
    return b"!<arch>\n" + b"".join(
        f"{name:<48}{len(data):<10}`\n".encode() + data + b"\n" * (len(data) % 2)
        for name, data in parts.items()
    )


def new_key():
    return pysequoia.Tsk.generate("Test archive")


class Archive:
    def __init__(self, key):
        self.key, self.files, self._index = key, {}, []

    def add(self, name, files=None, **fields):
        path = f"pool/{name}_1+b1.deb"
        self.files[path] = data = deb(files or {f"usr/bin/{name}": name.encode()})
        found_by = {"Filename": path, "Size": len(data), "SHA256": hashlib.sha256(data).hexdigest()}
        self._index.append(paragraph(name, **fields, **found_by))

    def publish(self, key=None, index=INDEX, **fields):
        self.files[index] = data = lzma.compress("\n".join(self._index).encode(), preset=0)
        fields = {"Codename": "trixie", "Date": "Sat, 09 Aug 2025 12:00:00 UTC", **fields}
        text = "".join(f"{name.replace('_', '-')}: {value}\n" for name, value in fields.items())
        listed = index.removeprefix("dists/trixie/")
        text += f"SHA256:\n {hashlib.sha256(data).hexdigest()} {len(data)} {listed}\n"
        signer = (key or self.key).signer()
        self.files[RELEASE] = pysequoia.sign(
            signer, text.encode(), mode=pysequoia.SignatureMode.CLEAR
        )


class Server(HTTPServer):
    """Each of `faults[path]` spoils one answer: it gives other bytes, a status, or None to hang
    up. The length that is announced is never less than the true one."""

    def __init__(self, archive):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.archive, self.faults, self.asked = archive, defaultdict(list), []
        self.url = f"http://127.0.0.1:{self.server_port}/debian"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = unquote(self.path).removeprefix("/debian/")
        self.server.asked.append(path)
        answer = whole = self.server.archive.files.get(path, 404)
        if faults := self.server.faults[path]:
            answer = faults.pop(0)(whole)
        if isinstance(answer, int):
            self.send_error(answer)
        elif answer is not None:
            self.send_response(200)
            self.send_header("Content-Length", max(len(answer), len(whole)))
            self.end_headers()
            self.wfile.write(answer)

    def log_message(self, *_):
        pass
