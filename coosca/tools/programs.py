"""Finding outside programs, and installing those that are missing."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from coosca.errors import CooscaError, suggest
from coosca.tools.cache import digest
from coosca.tools.outputs import write_atomically
from coosca.tools.process import ToolError, run_tool


@dataclass(frozen=True)
class Installable:
    purpose: str
    program: str
    packages: tuple[str, ...]
    version_option: str = "--version"
    oldest: tuple[int, ...] = ()
    """The oldest version that is taken from PATH."""
    companions: tuple[str, ...] = ()
    """What else must be on PATH for a copy found there to work."""

    @property
    def prefix(self) -> Path:
        return tools_root() / f"{self.program}-{digest(self.packages)[:8]}"


INSTALLABLE = {
    "verilator": Installable(
        "simulation",
        "verilator",
        ("verilator 5.052.*", "lz4-c", "zlib", "ccache"),
        oldest=(5, 36),  # cocotb 2 refuses older ones.
        companions=("make", "c++"),
    ),
    "iverilog": Installable("checking exported Verilog", "iverilog", ("iverilog",), "-V", (11,)),
    "dtc": Installable("comparing with Spike", "dtc", ("dtc",)),
    "yosys": Installable(
        "labs in Verilog, and synthesis of large designs",
        "yosys",
        ("yosys",),
        "-V",
        oldest=(0, 69),  # The labs need its `read_slang`.
    ),
    "bubblewrap": Installable("running others' code in a sandbox", "bwrap", ("bubblewrap",)),
}
INSTALLED_MARK = "coosca-installed-v1"


@dataclass(frozen=True)
class Tool:
    path: Path
    version: str
    environment: Mapping[str, str] = field(default_factory=dict)
    """The variables to add to ours when running it, or the make that it needs."""
    prefix: Path | None = None
    """The folder that coosca installed it in, with bin/, include/ and lib/; None if on PATH."""

    def run(
        self,
        *arguments: str | Path,
        cwd: Path | None = None,
        on_line: Callable[[str], object] | None = None,
    ) -> str:
        command = [self.path, *arguments]
        return run_tool(command, cwd=cwd, environment=self.environment, on_line=on_line)

    def companion(self, name: str) -> Path | None:
        """Another program that comes with this one, such as `make`, `ccache` or `vvp`."""
        found = shutil.which(name, path=self.environment.get("PATH"))
        return Path(found) if found else None


def tools_root() -> Path:
    if chosen := os.environ.get("COOSCA_TOOLS"):
        return Path(chosen).expanduser().absolute()
    from platformdirs import user_data_path

    # Not the data folder on macOS, whose name has a space.
    data = user_data_path("coosca")
    return (Path.home() / ".coosca" if " " in str(data) else data) / "tools"


def find_tool(name: str) -> Tool | None:
    """The copy that coosca installed, or else one on PATH that is new enough."""
    if name not in INSTALLABLE:
        raise CooscaError(f"coosca knows no tool called {name}. {suggest(name, INSTALLABLE)}")
    wanted = INSTALLABLE[name]
    return _installed(wanted) or _on_path(wanted)


def require_tool(name: str) -> Tool:
    """Like `find_tool`, but installs the tool when it is missing."""
    if tool := find_tool(name):
        return tool
    from filelock import FileLock

    from coosca.tools.conda import install_packages

    wanted = INSTALLABLE[name]
    if wanted.companions and " " in str(tools_root()):
        raise CooscaError(
            f"Cannot install {name} in {tools_root()}: its C++ compiler does not work from a path "
            "with a space. Set COOSCA_TOOLS to a folder without one."
        )
    try:
        tools_root().mkdir(parents=True, exist_ok=True)
        with FileLock(f"{wanted.prefix}.lock"):
            if not _installed(wanted):
                # Packages record where they are, so a mark stands in for an atomic rename.
                shutil.rmtree(wanted.prefix, ignore_errors=True)
                install_packages(name, wanted.packages, wanted.prefix)
                version = _version(wanted, _in_prefix(wanted, ""))
                write_atomically(wanted.prefix / INSTALLED_MARK, version)
    except OSError as error:
        raise CooscaError(
            f"Cannot install {name} in {tools_root()}: {error.strerror}. "
            "Set COOSCA_TOOLS to a folder that you can write."
        ) from error
    return _in_prefix(wanted, (wanted.prefix / INSTALLED_MARK).read_text())


def _installed(wanted: Installable) -> Tool | None:
    mark = wanted.prefix / INSTALLED_MARK
    whole = mark.is_file() and (wanted.prefix / "bin" / wanted.program).exists()
    return _in_prefix(wanted, mark.read_text()) if whole else None


def _in_prefix(wanted: Installable, version: str) -> Tool:
    programs = wanted.prefix / "bin"
    # The prefix may hold a Python too. Ours must come first, or cocotb mixes the two.
    folders = [Path(sys.executable).parent, programs, os.environ.get("PATH", os.defpath)]
    environment = {"PATH": os.pathsep.join(map(str, folders))}
    if "VERILATOR_ROOT" in os.environ:  # It belongs to some other Verilator.
        environment["VERILATOR_ROOT"] = ""
    return Tool(programs / wanted.program, version, environment, wanted.prefix)


def _on_path(wanted: Installable) -> Tool | None:
    found = shutil.which(wanted.program)
    if not found or not all(map(shutil.which, wanted.companions)):
        return None
    try:
        version = _version(wanted, Tool(Path(found), ""))
    except ToolError:
        return None
    new_enough = tuple(map(int, version.split("."))) >= wanted.oldest
    return Tool(Path(found), version) if new_enough else None


def _version(wanted: Installable, tool: Tool) -> str:
    output = tool.run(wanted.version_option)
    if match := re.search(r"\d+(\.\d+)+", output):
        return match[0]
    raise ToolError(f"{tool.path} does not tell its version.", output)
