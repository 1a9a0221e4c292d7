"""Lends a sandbox the simulators, and the parts of the cache that hold nobody's design."""

import os
import shlex
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from coosca.sandbox.runner import Sandbox, software_in
from coosca.sandbox.yosys import lend_yosys
from coosca.simulate import native
from coosca.simulate.compiler import find_compiler
from coosca.simulate.verilate import prepare_runtime
from coosca.tools import cache_root, tools_root
from coosca.tools.messages import hide_progress

_SHARED_KINDS = ("harness", "verilator-runtime")


def call_with_simulators(
    sandbox: Sandbox, job: Callable[[], Any], *, with_yosys: bool = False, **more: Any
) -> Any:
    """As `sandbox.call`, for a job that needs the reference or Verilator."""
    native.harness()  # Both are built now, so that no job's limits have to allow for them.
    prepare_runtime()
    sandbox = sandbox.with_room_to_compile()
    if not sandbox.bubblewrap:
        return sandbox.call(partial(_with_entries, [], job), **more)
    compiler = find_compiler()
    verilator = compiler.verilator
    entries = [each for kind in _SHARED_KINDS for each in cache_root().glob(f"entries/{kind}/*/")]
    entries = [entry for entry in entries if not entry.suffix]  # Others are being built.
    programs = [verilator.prefix] if verilator.prefix else [verilator.path.parent, compiler.root]
    environment = {
        "PATH": verilator.environment.get("PATH") or os.environ.get("PATH", os.defpath),
        "COOSCA_TOOLS": str(tools_root()),
        "COOSCA_CACHE": "/scratch/cache",
        "COOSCA_CACHE_MIB": str(sys.maxsize >> 20),  # Nothing here can be trimmed.
    }
    programs += lend_yosys()["tools"] if with_yosys else []
    if os.environ.get("CXX"):
        environment["CXX"] = shlex.join(compiler.command)
        program = Path(compiler.command[0])
        programs += [
            *software_in(program.parent.parent),
            *software_in(program.resolve().parents[1]),
        ]
    borrowing = partial(_with_entries, entries, job)
    return sandbox.call(borrowing, tools=[*programs, *entries], environment=environment, **more)


def _with_entries(entries: Sequence[Path], job: Callable[[], Any]) -> Any:
    hide_progress()
    for entry in entries:
        link = cache_root() / "entries" / entry.parent.name / entry.name
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(entry)
    return job()
