"""What `--disk` and `--write-disk` do to the user's file."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from coosca.cli.main import main

WRITER = str(Path(__file__).with_name("write_and_wait.c"))
RUN = ["run", WRITER, "--design", "virt", "--sim", "reference"]
BEFORE = b"o" * 1024 + b"part of a sector"
AFTER = b"w" * 512 + BEFORE[512:]


@pytest.fixture
def image(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("disk.img").write_bytes(BEFORE)
    return Path("disk.img")


@contextmanager
def writing(image):
    """A run that has written to its disk, and waits for a key."""
    command = [sys.executable, "-m", "coosca", *RUN, "--disk", image, "--write-disk"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, **pipes) as process:
        try:
            assert process.stdout.readline() == b"written\n"
            yield process
        finally:
            process.kill()


def test_one_run_writes_at_a_time_and_only_as_it_exits(image, capfd):
    image.chmod(0o640)
    Path("link.img").symlink_to(image)
    with writing("link.img") as process:
        assert image.read_bytes() == BEFORE
        assert main([*RUN, "--disk", "disk.img", "--write-disk"]) == 125
        assert "Another run is writing disk.img" in capfd.readouterr().err
        process.communicate(b"\n")
    assert (process.returncode, image.read_bytes()) == (0, AFTER)
    assert image.stat().st_mode & 0o777 == 0o640 and Path("link.img").is_symlink()


def test_after_ctrl_c_the_runs_disk_lies_beside_the_image(image):
    with writing(image) as process:
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130 and b"disk-unfinished-1.img" in process.stderr.read()
    assert (image.read_bytes(), Path("disk-unfinished-1.img").read_bytes()) == (BEFORE, AFTER)


def test_a_killed_run_changes_nothing(image):
    with writing(image) as process:
        process.kill()
    assert image.read_bytes() == BEFORE and os.listdir() == ["disk.img"]


def test_an_image_that_was_replaced_meanwhile_is_left_alone(image):
    with writing(image) as process:
        image.unlink()
        image.write_bytes(b"newer")
        process.communicate(b"\n")
    assert (image.read_bytes(), Path("disk-unfinished-1.img").read_bytes()) == (b"newer", AFTER)


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        (BEFORE, "--disk absent.img", "Cannot read the disk image absent.img"),
        (BEFORE, "--disk .", "is a folder"),
        (BEFORE, "--write-disk", "needs a disk to write"),
        (BEFORE, "--disk disk.img --design standard", "has no disk. Use --design virt"),
        (BEFORE, "--disk disk.img --json disk.img", "disk.img"),
        (b"", "--disk disk.img", "disk.img is empty"),
        (b"QFI\xfb", "--disk disk.img", "disk.img is a qcow2 image"),
        (b"\x1f\x8b\x08", "--disk disk.img --write-disk", "disk.img is compressed with gzip"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(content, options, words, image, capfd):
    image.write_bytes(content)
    assert main(["run", "hello", *RUN[2:], *options.split()]) == 125
    assert words in capfd.readouterr().err and image.read_bytes() == content
