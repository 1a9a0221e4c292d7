"""Shared by the tests of programs, Linux and measuring."""

import os
import subprocess
import sys
from functools import cache

import pytest

from coosca.simulate import load_design, run
from coosca.software import build_program


def need(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


@cache
def design(name="five_stage", **settings):
    return load_design(name, settings)


def write(folder, name, text):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def on_reference(sources, soc=None, *, flags=(), compiler=None, **more):
    soc = soc or design()
    program = build_program(sources, soc.platform, flags=flags, compiler=compiler)
    return run(soc, program, simulator="reference", max_cycles=50_000_000, **more)


def coosca(*words, input=b"", **more):
    """Runs the command line in a process of its own."""
    command = [sys.executable, "-m", "coosca", *map(str, words)]
    done = subprocess.run(command, input=input, capture_output=True, check=False, **more)
    return done.returncode, done.stdout.decode(), done.stderr.decode()
