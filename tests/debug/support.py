"""Starts `coosca run --jtag`, OpenOCD and GDB, each on a free port of 127.0.0.1."""

import re
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager

from tests.software.support import need


def need_tools():
    need(shutil.which("openocd"), "OpenOCD")
    need(shutil.which("gdb-multiarch"), "GDB")


def wait_for(pattern, log, process, seconds=900):
    for _ in range(seconds * 20):
        ended = process.poll() is not None
        if found := re.search(pattern, log.read_text()):
            return found
        if ended:
            break
        time.sleep(0.05)
    raise AssertionError(log.read_text())


@contextmanager
def started(command, log):
    with (
        log.open("w") as file,
        subprocess.Popen(
            list(map(str, command)), stdin=subprocess.DEVNULL, stdout=file, stderr=file
        ) as process,
    ):
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def simulator(folder, *words):
    """Gives the process, with its `log`, its `port` and the `config` that it wrote."""
    log = folder / "coosca.log"
    with started([sys.executable, "-m", "coosca", "run", *words, "--jtag", 0], log) as process:
        found = wait_for(r"OpenOCD on 127.0.0.1:(\d+): openocd -f (.*)\n", log, process)
        process.log, process.port, process.config = log, int(found[1]), found[2]
        yield process


@contextmanager
def openocd(folder, config):
    """Gives the port for GDB."""
    need_tools()
    log, ports = folder / "openocd.log", "gdb_port 0; tcl_port disabled; telnet_port disabled"
    with started(["openocd", "-c", ports, "-f", config], log) as process:
        yield int(wait_for(r"port (\d+) for gdb", log, process)[1])


def gdb(port, program, script, seconds=300):
    """All that GDB prints as it runs the lines of `script`."""
    lines = ["set remotetimeout 120", f"target extended-remote 127.0.0.1:{port}"]
    lines += filter(None, map(str.strip, script.splitlines()))
    command = ["gdb-multiarch", "-nx", "-batch", program, *(f"--ex={line}" for line in lines)]
    try:
        return subprocess.check_output(command, stderr=subprocess.STDOUT, timeout=seconds).decode()
    except subprocess.SubprocessError as error:  # The last command fails if the run ends in it.
        return error.output.decode() + f"\n{type(error).__name__}"
