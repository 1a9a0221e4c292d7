"""The Linux image: a kernel and BusyBox from Debian's sources, started by OpenSBI."""

from coosca.software.linux.image import LinuxBoot, check_runs_linux, linux_boot
from coosca.software.linux.packages import install_line, missing_packages

__all__ = ["LinuxBoot", "check_runs_linux", "install_line", "linux_boot", "missing_packages"]
