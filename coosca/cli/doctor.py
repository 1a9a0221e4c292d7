"""coosca doctor"""

import platform
import re
import shutil
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from importlib import metadata

from coosca.cli import options
from coosca.errors import CooscaError
from coosca.measure.table import as_text
from coosca.software.linux import install_line, missing_packages
from coosca.tools import INSTALLABLE, cache_root, find_tool, require_tool, say, tools_root
from coosca.tools.extras import extra_command, extras, install_extras
from coosca.tools.programs import INSTALLED_MARK
from coosca.verify.outside import require_riscof, require_spike

_PACKAGES = {
    "amaranth": "describing hardware",
    "cocotb": "test benches",
    "ziglang": "compiling for RISC-V",
    "pythondata-software-picolibc": "the C library",
    "pythondata-cpu-ibex": "riscv-tests and benchmarks",
}
_ENVIRONMENTS = {
    "spike": ("comparing with Spike", require_spike),
    "riscof": ("verify compliance", require_riscof),
}
_ON_DEMAND = "installed when first needed, or by `coosca doctor --install`"
_PROGRAMS = {
    "riscv64-unknown-elf-gcc": ("--compiler gcc", "gcc-riscv64-unknown-elf"),
    "gdb-multiarch": ("run --gdb", "gdb-multiarch"),
    "sta": ("timing in standard cells", "opensta"),
    "openFPGALoader": ("fpga flash", "openfpgaloader"),
}


@dataclass(frozen=True)
class Finding:
    name: str
    purpose: str
    found: str | None
    """Its version, or where it is."""
    mend: str
    required: bool = False


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--install",
        nargs="*",
        metavar="EXTRA",
        help=f"install these extras ({', '.join(extras())}); with none, install every program "
        "that coosca can install by itself, for working offline",
    )
    options.add_json(parser)


def main(arguments: Namespace) -> int:
    if arguments.install:
        install_extras(arguments.install)
    installed = _install_all() if arguments.install == [] else True
    findings = [*_python_packages(), *_installable_programs(), *_system_programs()]
    options.write_json(arguments, {"tools": [asdict(finding) for finding in findings]})

    system = f"{platform.system()} {platform.machine()}"
    print(f"coosca {_version('coosca')}, Python {platform.python_version()}, {system}")
    print(f"cache: {cache_root()}\ntools: {tools_root()}\n")
    rows = [(f.name, f.purpose, f.found or f"missing: {f.mend}") for f in findings]
    print(as_text(["tool", "for", "found"], rows))
    return 0 if installed and all(f.found for f in findings if f.required) else 1


def _install_all() -> bool:
    """One that cannot be had does not keep the others from being installed."""
    whole = True
    installers: list[Callable[[], object]] = [
        *(partial(require_tool, name) for name in _tools_for_this_system()),
        *(install for _, install in _ENVIRONMENTS.values()),
    ]
    for install in installers:
        try:
            install()
        except CooscaError as error:
            say(f"coosca: {error}")
            whole = False
    return whole


def _tools_for_this_system() -> list[str]:
    return [name for name in INSTALLABLE if name != "bubblewrap" or sys.platform == "linux"]


def _version(package: str) -> str | None:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


def _python_packages() -> list[Finding]:
    findings = [
        Finding(name, purpose, _version(name), "install coosca again", required=True)
        for name, purpose in _PACKAGES.items()
    ]
    for extra, requirements in extras().items():
        for name in (re.split(r"[^\w.-]", requirement)[0] for requirement in requirements):
            purpose = f"the {extra} extra"
            findings.append(Finding(name, purpose, _version(name), extra_command(extra)))
    return findings


def _installable_programs() -> list[Finding]:
    findings = []
    for name in _tools_for_this_system():
        tool = find_tool(name)
        found = f"{tool.version} at {tool.path}" if tool else None
        findings.append(Finding(name, INSTALLABLE[name].purpose, found, _ON_DEMAND))
    for name, (purpose, _) in _ENVIRONMENTS.items():
        marks = tools_root().glob(f"{name}-*/{INSTALLED_MARK}")
        found = next((f"at {mark.parent}" for mark in marks), None)
        findings.append(Finding(name, purpose, found, _ON_DEMAND))
    return findings


def _system_programs() -> list[Finding]:
    findings = [
        Finding(name, purpose, shutil.which(name), install_line([package]))
        for name, (purpose, package) in _PROGRAMS.items()
    ]
    lacking = missing_packages()
    found = None if lacking else "all installed"
    return [*findings, Finding("Debian packages", "linux", found, install_line(lacking))]
