"""Which disk is booted, and that no failure harms it. test_real_debian.py has the real dpkg."""

import os

import pytest

from coosca.debian import installing
from coosca.debian.disks import kept_disk, prepare_disk
from coosca.debian.ext4.reader import read_file
from coosca.debian.ext4.writer import GROUP_BYTES, Ext4Writer
from coosca.debian.installing import identity, installed_on
from coosca.debian.mirror import Mirror
from coosca.errors import CooscaError
from coosca.simulate.disk import claimed
from coosca.tools.cache import empty_cache
from tests.debian.archive import paragraph

STATUS = "/var/lib/dpkg/status"
BASE = {"libc6", "base-passwd", "dpkg", "mawk", "mount"}


def make_disk(path, files):
    with path.open("wb") as file:
        writer = Ext4Writer(file, groups=1, time=0)
        for name, data in files.items():
            writer.add_file(name, data)
        writer.finish()
    return path


def names_on(disk):
    return {package.name for package in installed_on(disk)}


@pytest.fixture(autouse=True)
def dpkg(monkeypatch):
    """Stands in for the boot that installs, and only adds to the list of packages."""

    def install(disk, rounds, debs, mirror):
        new = [paragraph(each.name, Status="install ok installed") for each in debs]
        make_disk(disk, {STATUS: read_file(disk, STATUS) + "\n".join(["", *new]).encode()})

    monkeypatch.setattr(installing, "_install", install)
    monkeypatch.setattr(installing, "DISK_BYTES", GROUP_BYTES)


@pytest.fixture
def own(mirror, tmp_path):
    return prepare_disk(tmp_path / "mine" / "own.img", [], mirror, write=True)


def test_packages_come_with_their_needs_and_then_need_no_network(server, mirror, keys):
    disk = prepare_disk(None, ["hello"], mirror, write=False)
    assert names_on(disk) == BASE | {"hello", "libhello"}
    server.asked.clear()
    assert prepare_disk(None, ["hello", "hello"], Mirror(keys=keys), write=False) == disk
    assert names_on(prepare_disk(None, [], Mirror(keys=keys), write=False)) == BASE
    assert not server.asked and not kept_disk().exists()


def test_an_unknown_package_is_refused_before_any_is_fetched(server, mirror):
    with pytest.raises(CooscaError, match=r"no package helo .*Did you mean hello\?"):
        prepare_disk(None, ["hello", "helo"], mirror, write=True)
    assert not any(path.endswith(".deb") for path in server.asked) and not kept_disk().exists()


def test_packages_that_cannot_fit_are_refused(mirror):
    with pytest.raises(CooscaError, match=r"the packages take 5\.0 GiB"):
        prepare_disk(None, ["huge"], mirror, write=False)


def test_the_kept_disk_serves_later_boots_and_outlives_the_cache(mirror, capfd):
    assert prepare_disk(None, ["hello"], mirror, write=True) == kept_disk()
    empty_cache()
    assert prepare_disk(None, ["hello"], mirror, write=False) == kept_disk()
    assert f"Debian's disk is {kept_disk()}" in capfd.readouterr().err


def test_packages_reach_the_users_disk_only_with_write(own, mirror):
    before = identity(own)
    assert "hello" in names_on(prepare_disk(own, ["hello"], mirror, write=False))
    assert identity(own) == before
    assert prepare_disk(own, ["hello"], mirror, write=True) == own
    assert "hello" in names_on(own)


def test_an_empty_file_becomes_a_disk(mirror, tmp_path):
    (path := tmp_path / "new.img").touch()
    assert names_on(prepare_disk(path, [], mirror, write=True)) == BASE


@pytest.mark.parametrize("step", ["installing._install", "disks.copy_sparsely"])
@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failure_leaves_the_users_disk_alone(step, error, own, mirror, monkeypatch):
    def fail(*_):
        raise error

    before = identity(own)
    with monkeypatch.context() as patch, pytest.raises((type(error), CooscaError)):
        patch.setattr(f"coosca.debian.{step}", fail)
        prepare_disk(own, ["hello"], mirror, write=True)
    assert identity(own) == before and list(own.parent.iterdir()) == [own]
    assert "hello" in names_on(prepare_disk(own, ["hello"], mirror, write=True))


def test_a_disk_that_another_run_is_writing_is_refused(own, mirror):
    with claimed(own), pytest.raises(CooscaError, match="Another run is writing"):
        prepare_disk(own, ["hello"], mirror, write=True)


def test_work_that_came_during_the_installation_is_not_replaced(own, mirror, monkeypatch):
    monkeypatch.setattr(installing, "_install", lambda *_: make_disk(own, {"work": b"mine"}))
    with pytest.raises(CooscaError, match=r"has written .*own\.img meanwhile"):
        prepare_disk(own, ["hello"], mirror, write=True)
    assert read_file(own, "work") == b"mine"


OTHER_DEBIAN = {STATUS: paragraph("dpkg", Architecture="amd64").encode()}
BAD_DISKS = {
    "is a folder": lambda path: path.mkdir(),
    "a qcow2 image": lambda path: path.write_bytes(b"QFI\xfb" + bytes(4096)),
    "not an ext4 file system": lambda path: path.write_text("my thesis"),
    "cut short": lambda path: os.truncate(make_disk(path, {}), 1 << 20),
    "does not hold Debian": lambda path: make_disk(path, {}),
    "for another processor": lambda path: make_disk(path, OTHER_DEBIAN),
}


@pytest.mark.parametrize("write", [False, True])
@pytest.mark.parametrize("words", BAD_DISKS)
def test_an_unreadable_disk_is_refused_by_name(words, write, server, mirror, tmp_path):
    BAD_DISKS[words](path := tmp_path / "bad.img")
    before = identity(path)
    with pytest.raises(CooscaError, match=rf"bad\.img .*{words}"):
        prepare_disk(path, ["hello"], mirror, write=write)
    assert identity(path) == before and not server.asked


def test_a_missing_disk_is_made_only_with_write(mirror, tmp_path):
    with pytest.raises(CooscaError, match=r"typo\.img does not exist\. Add --write-disk"):
        prepare_disk(tmp_path / "typo.img", [], mirror, write=False)
