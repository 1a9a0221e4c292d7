"""The SoC, its devices and device tree; loading a design file."""

from coosca.system.device import Device, DeviceModel
from coosca.system.devices.boot_rom import BootRom
from coosca.system.devices.clint import Clint
from coosca.system.devices.finisher import Finisher
from coosca.system.devices.gpio import Gpio
from coosca.system.devices.plic import Plic
from coosca.system.devices.ram import Ram
from coosca.system.devices.uart import Uart
from coosca.system.devices.virtio.block import VirtioBlock
from coosca.system.loader import design_options, load_design, shipped_designs
from coosca.system.options import passes_options_to
from coosca.system.platform import Platform
from coosca.system.register import Register
from coosca.system.soc import SoC

__all__ = [
    "BootRom",
    "Clint",
    "Device",
    "DeviceModel",
    "Finisher",
    "Gpio",
    "Platform",
    "Plic",
    "Ram",
    "Register",
    "SoC",
    "Uart",
    "VirtioBlock",
    "design_options",
    "load_design",
    "passes_options_to",
    "shipped_designs",
]
