import os
import random
import subprocess

import pytest

from coosca.debian.ext4.reader import read_file
from coosca.debian.ext4.writer import Ext4Writer
from coosca.errors import CooscaError

FILES = {
    "empty": b"",
    "a/b/c/long": random.Random(1).randbytes(100_001),
    "a/ünï": b"text",
    **{f"many/{'n' * (n % 200)}{n}": b"%d" % n for n in range(600)},
}


def e2fs(*command):
    path = os.environ["PATH"] + ":/usr/sbin:/sbin"
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PATH": path})
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def image(tmp_path):
    with (path := tmp_path / "disk.img").open("wb") as file:
        writer = Ext4Writer(file, groups=2, time=1_700_000_000)
        for name, data in FILES.items():
            writer.add_file(name, data)
        writer.add_hard_link("same", "a/b/c/long")
        writer.add_symbolic_link("near", "a/b")
        writer.add_symbolic_link("far", "./" * 40 + "a/b")
        writer.finish()
    return path


def test_what_is_written_is_read(image):
    for name in list(FILES)[:3] + list(FILES)[3::50]:
        assert read_file(image, name) == FILES[name]
    assert read_file(image, "/same") == FILES["a/b/c/long"]
    assert read_file(image, "/a/absent") is None


@pytest.mark.slow
def test_e2fsprogs_reads_ours(image):
    e2fs("e2fsck", "-fn", image)
    for link in ("near", "far"):
        assert e2fs("debugfs", "-R", f"cat {link}/c/long", image) == FILES["a/b/c/long"]


@pytest.mark.slow
@pytest.mark.parametrize("block", ["1024", "4096"])
def test_we_read_that_of_e2fsprogs(block, tmp_path):
    holes = b"".join(b"x" + bytes(16383) for _ in range(30))  # Its extents need a tree.
    for name, data in (files := FILES | {"holes": holes}).items():
        (path := tmp_path / "root" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    e2fs("mkfs.ext4", "-b", block, "-d", tmp_path / "root", image := tmp_path / "disk.img", "32M")
    for name in ["holes", *list(FILES)[:3], *list(FILES)[3::50]]:
        assert read_file(image, name) == files[name]


def test_damage_gives_a_message_and_nothing_else(image):
    rng, messages = random.Random(2), 0
    tables = 6 * 4096
    places = [*range(1024, 1124), *range(4096, 4128), *range(tables + 256, tables + 320)]
    with image.open("r+b", buffering=0) as file:
        for place in places:
            old = os.pread(file.fileno(), 1, place)
            os.pwrite(file.fileno(), rng.randbytes(1), place)
            try:
                read_file(image, "a/b/c/long")
            except CooscaError as error:
                messages += str(image) in str(error)
            os.pwrite(file.fileno(), old, place)
    assert messages > 15
