"""coosca linux"""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from coosca.cli import options
from coosca.cli.run import simulate
from coosca.errors import CooscaError
from coosca.simulate.disk import check_disk
from coosca.software.linux import LinuxBoot, linux_boot
from coosca.system import SoC
from coosca.tools import say

_FOR_DEBIAN = ("package", "mirror", "boot_on_hardware")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--run", metavar="COMMAND", help="run this shell command, and exit with its status")
    add(
        "--add",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="copy a file or folder to /root; a C file is compiled; may be repeated",
    )
    add("--kernel", type=Path, metavar="FILE", help="your own kernel: Image, Image.gz or ELF")
    add("--firmware", type=Path, metavar="FILE", help="your own firmware, in place of OpenSBI")
    add("--initramfs", type=Path, metavar="FILE", help="your own files, as cpio or cpio.gz")
    add("--append", default="", metavar="ARGUMENTS", help="more for the kernel's command line")
    options.add_disk(parser)
    options.add_design(parser, default=None)
    options.add_simulation(parser)
    options.add_json(parser)
    parser.epilog = (
        "The design is standard, or virt with --debian. `--skip boot` boots on the reference."
    )

    add = parser.add_argument_group("Debian").add_argument
    add("--debian", action="store_true", help="run Debian 13, from its own packages")
    add(
        "--package",
        action="append",
        default=[],
        metavar="NAME",
        help="install this package, with what it needs; may be repeated",
    )
    add("--mirror", metavar="URL", help="fetch from this Debian mirror, or this folder")
    add("--boot-on-hardware", action="store_true", help="do not leave the boot to the reference")


def main(arguments: Namespace) -> int:
    _check_options(arguments)
    arguments.design = arguments.design or ("virt" if arguments.debian else "standard")
    soc = options.load_soc(arguments)
    at_terminal = sys.stdin is not None and sys.stdin.isatty()
    common = {
        "command": arguments.run,
        "add": arguments.add,
        "kernel": arguments.kernel,
        "firmware": arguments.firmware,
        "kernel_arguments": arguments.append,
        "terminal": at_terminal,
    }
    disk = {"disk": arguments.disk, "write_disk": arguments.write_disk}
    if arguments.debian:
        boot = _debian_boot(arguments, soc, common | disk)
    else:
        check_disk(soc, arguments.disk, write=arguments.write_disk)
        boot = linux_boot(soc, initramfs=arguments.initramfs, **common)

    settings = disk | vars(boot)
    if arguments.skip == "boot":
        if not boot.input_after:
            raise CooscaError("coosca cannot tell when this system has booted. Use --skip N.")
        settings["skip"] = boot.input_after
    if arguments.run is None and at_terminal:
        say("Booting. To leave, type exit or press Ctrl-C.")
    return simulate(arguments, soc, None, raw_terminal=True, **settings)


def _check_options(arguments: Namespace) -> None:
    if arguments.debian and arguments.initramfs:
        raise CooscaError("Debian starts from its disk, so it takes no --initramfs. Use --add.")
    if arguments.boot_on_hardware and (arguments.skip is not None or arguments.sim == "reference"):
        other = "--sim reference" if arguments.sim == "reference" else "--skip"
        raise CooscaError(f"--boot-on-hardware and {other} contradict each other. Give one.")
    for name in _FOR_DEBIAN:
        if getattr(arguments, name) and not arguments.debian:
            raise CooscaError(f"--{name.replace('_', '-')} is for Debian. Add --debian.")
    if (arguments.disk or arguments.write_disk) and not (arguments.debian or arguments.kernel):
        raise CooscaError("The small Linux has no driver for a disk. Add --debian or --kernel.")


def _debian_boot(arguments: Namespace, soc: SoC, settings: dict[str, Any]) -> LinuxBoot:
    from coosca.debian import debian_boot

    packages = " ".join(arguments.package).replace(",", " ").split()
    if arguments.package and not packages:
        raise CooscaError("--package needs the name of a package, such as python3-minimal.")
    boot = debian_boot(soc, packages=packages, mirror=arguments.mirror, **settings)
    if arguments.skip is None and arguments.sim != "reference" and not arguments.boot_on_hardware:
        arguments.skip = "boot"
        say("coosca: Debian boots on the reference, and then the hardware takes over.")
    return boot
