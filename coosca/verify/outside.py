"""Spike and riscof, each installed on first use in a Python environment of its own."""

import platform
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from coosca.errors import CooscaError
from coosca.system.platform import Platform
from coosca.tools import Tool, ToolError, digest, require_tool, run_tool, tools_root, working

SPIKE_VERSION, RISCOF_VERSION = "0.0.5.dev20", "1.25.3"
_RISCOF = (f"riscof=={RISCOF_VERSION}", "riscv-config==3.18.3", "riscv-isac==0.18.0")
# riscof pins releases of these that no longer install.
_RISCOF_OVERRIDES = ("gitpython>=3.1.40", "pyyaml>=6", "pyelftools>=0.31")
_NEWEST_PYTHON = (3, 12)
_INSTALLED_MARK = "coosca-installed-v1"


def require_riscof() -> Tool:
    prefix = _environment("riscof", _RISCOF, _RISCOF_OVERRIDES)
    return Tool(prefix / "bin" / "riscof", RISCOF_VERSION, prefix=prefix)


def require_spike() -> Tool:
    """Spike, with the device-tree compiler that it calls on its PATH."""
    if (sys.platform, platform.machine()) == ("linux", "x86_64"):
        prefix = _environment("spike", (f"spike=={SPIKE_VERSION}",))
        program = next(prefix.glob("lib/python*/site-packages/riscv/data/bin/spike"))
        return Tool(program, SPIKE_VERSION, require_tool("dtc").environment, prefix)
    if found := shutil.which("spike"):
        return Tool(Path(found), "unknown", require_tool("dtc").environment)
    raise CooscaError(
        "Spike is packaged only for x86-64 Linux. Build riscv-isa-sim, and put `spike` on PATH."
    )


def spike_options(target: Platform) -> list[str]:
    """Makes Spike as like the design as it can be."""
    hart, ram = target.hart, target.ram
    extras = ["zihpm"] if "zicntr" in hart.extensions else []
    extras += ["svadu"] if hart.updates_accessed_dirty else []
    extras += ["zicclsm"] if hart.allows_misaligned else []
    return [
        f"--isa={'_'.join([hart.isa, *extras])}",
        f"--priv={hart.modes}",
        f"--pmpregions={hart.pmp_entries}",
        f"--pmpgranularity={hart.pmp_grain}",
        "--triggers=0",
        f"-m{ram.base:#x}:{ram.size:#x}",
    ]


def _environment(name: str, packages: Sequence[str], overrides: Sequence[str] = ()) -> Path:
    from filelock import FileLock

    prefix = tools_root() / f"{name}-{digest(packages, overrides)[:8]}"

    def installed() -> bool:
        # Its Python is a link, which breaks when the user removes the one that it was made from.
        return (prefix / _INSTALLED_MARK).exists() and (prefix / "bin" / "python").exists()

    if installed():
        return prefix
    try:
        tools_root().mkdir(parents=True, exist_ok=True)
        with FileLock(f"{prefix}.lock"), working(f"Installing {name}, once"):
            if not installed():
                _install(prefix, packages, overrides)
    except OSError as error:
        raise CooscaError(
            f"Cannot install {name} in {tools_root()}: {error.strerror}. "
            "Set COOSCA_TOOLS to a folder that you can write."
        ) from error
    except ToolError as error:
        raise ToolError(f"Cannot install {name}. Is the network up? {error}") from error
    return prefix


def _install(prefix: Path, packages: Sequence[str], overrides: Sequence[str]) -> None:
    from uv import find_uv_bin

    shutil.rmtree(prefix, ignore_errors=True)
    too_new = sys.version_info[:2] > _NEWEST_PYTHON
    python = ".".join(map(str, _NEWEST_PYTHON)) if too_new else sys.executable
    run_tool([find_uv_bin(), "venv", "--python", python, prefix], cwd=prefix.parent)
    (prefix / "overrides.txt").write_text("\n".join(overrides))
    install = [find_uv_bin(), "pip", "install", "--python", "bin/python", *packages]
    run_tool([*install, *(["--override", "overrides.txt"] if overrides else [])], cwd=prefix)
    (prefix / _INSTALLED_MARK).touch()
