import lzma
from threading import Thread

import pytest

from coosca.debian import mirror as mirror_module
from tests.debian.archive import Archive, Server, new_key


@pytest.fixture(scope="session")
def key():
    return new_key()


@pytest.fixture
def archive(key):
    def module(needs):
        return lzma.compress(b"\0depends=" + needs + b"\0", preset=0)

    archive = Archive(key)
    archive.add("libc6")
    for name in ("base-passwd", "dpkg"):
        archive.add(name, Essential="yes", Depends="libc6")
    for name in ("mawk", "mount", "libhello"):
        archive.add(name)
    archive.add("hello", Depends="libhello (>= 1), libc6")
    archive.add("huge", Installed_Size=5 << 20)
    archive.add("opensbi", {"usr/lib/opensbi/generic/fw_dynamic.bin": b"firmware"})
    archive.add("busybox-static", {"usr/bin/busybox": b"busybox"})
    archive.add("linux-image-riscv64", Depends="linux-image-6")
    modules = {"ext4": module(b"jbd2,crc-16"), "jbd2": module(b""), "crc_16": module(b"")}
    modules |= {"virtio_blk": module(b""), "sound": module(b"")}
    files = {f"usr/lib/modules/{name}.ko.xz": data for name, data in modules.items()}
    archive.add("linux-image-6", {"boot/vmlinux-6": b"kernel", **files})
    archive.publish()
    return archive


@pytest.fixture
def server(archive, tmp_path, monkeypatch):
    """With it come an empty cache and an empty home, and no other mirror can be reached."""
    with Server(archive) as server:
        monkeypatch.setenv("COOSCA_CACHE", str(tmp_path / "cache"))
        monkeypatch.setenv("COOSCA_DEBIAN_MIRROR", server.url)
        monkeypatch.setenv("HOME", str(tmp_path / "home"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("XDG_DATA_HOME", raising=False)
        monkeypatch.setattr(mirror_module, "PUBLIC_MIRROR", server.url)
        monkeypatch.setattr(mirror_module, "_PAUSES", (0, 0, 0))
        Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def keys(key, tmp_path):
    (path := tmp_path / "keys.asc").write_text(str(key.extract_certificate()))
    return path


@pytest.fixture
def mirror(server, keys):
    return mirror_module.Mirror(keys=keys)
