"""Debian 13 itself, from a real mirror."""

import json
import subprocess
import sys

import pytest

pytestmark = pytest.mark.campaign


@pytest.fixture
def debian(tmp_path):
    """Boots from a disk of the test's own, and never from the one that a developer keeps."""

    def boot(*words, input=b""):
        command = [sys.executable, "-m", "coosca", "linux", "--debian", "--disk", "own.img", *words]
        return subprocess.run(command, input=input, capture_output=True, cwd=tmp_path)

    return boot


def test_python_runs_on_the_hardware(debian, tmp_path):
    command = "python3 -c 'print(2 ** .5)'"
    done = debian("--package", "python3-minimal", "--write-disk", "--run", command, "--json", "r")
    assert (done.returncode, done.stdout) == (0, b"1.4142135623730951\n"), done.stderr
    assert b"boots on the reference" in done.stderr
    assert json.loads((tmp_path / "r").read_text())["skipped_instructions"] > 100_000_000


def test_a_file_written_before_poweroff_is_there_on_the_next_boot(debian, tmp_path):
    done = debian("--write-disk", input=b"echo kept > note; poweroff; echo too late > note\n")
    assert done.returncode == 0, done.stderr
    subprocess.run(["/sbin/e2fsck", "-fn", tmp_path / "own.img"], check=True)
    done = debian("--sim", "reference", "--run", "cat note; dpkg --audit; exit 7")
    assert (done.returncode, done.stdout) == (7, b"kept\n")
