"""Sets the hardware's CLINT, PLIC, UART and disk as the reference's built-in models stand."""

from coosca.simulate.machine import Machine
from coosca.simulate.native import DeviceAccess, HiddenState
from coosca.simulate.skipping.ports import Bus, DevicePort, require
from coosca.system import Device, Plic, Uart, VirtioBlock

_TRANSMITTER_EMPTY, _USED_BUFFER = 2, 1


def move_standard_devices(reference: Machine, hardware: Bus, hidden: HiddenState) -> list[str]:
    """The PLIC remembers each line that has been high, so it goes last."""
    devices, accesses = hardware.soc.devices, reference.call.device_setup().items(DeviceAccess)
    plic = next((device for device in devices if isinstance(device, Plic)), None)
    plics = range(plic.base, plic.base + plic.size) if plic else range(0)
    for device in devices:
        if plic and hidden.claimed_sources >> (device.interrupt_source or 0) & 1:
            _pulse_interrupt(hardware, device)
    _perform(hardware, [access for access in accesses if access.address not in plics])
    notes = _move_claims(hardware, plic, hidden.claimed_sources) if plic else []
    _perform(hardware, [access for access in accesses if access.address in plics])
    return notes


def _perform(hardware: Bus, accesses: list[DeviceAccess]) -> None:
    for access in accesses:
        if access.is_write:
            data = access.value.to_bytes(8, "little")[: access.size]
            done = hardware.write_memory(access.address, data)
        else:
            done = hardware.read_memory(access.address, access.size) is not None
        require(done, f"reach the device at {access.address:#x}")


def _pulse_interrupt(hardware: Bus, device: Device) -> None:
    """Only an interrupt that has been raised can be claimed."""
    if isinstance(device, Uart):
        register, raised = device.ier, _TRANSMITTER_EMPTY
    elif isinstance(device, VirtioBlock):
        register, raised = device.interrupt_status, _USED_BUFFER
    else:
        return
    for value in (raised, 0):
        DevicePort(hardware, device).write(register.offset, register.size, value)


def _move_claims(hardware: Bus, plic: Plic, claimed: int) -> list[str]:
    """A claim makes the PLIC forget that a line was high during the hand-over. One that is not
    completed leaves the source in service, as the reference may have it."""
    port, notes = DevicePort(hardware, plic), []
    for device in hardware.soc.devices:
        if not (source := device.interrupt_source):
            continue
        port.write(4 * source, 4, 1)
        port.write(plic.machine_enable.offset, 4, 1 << source)
        is_held = port.read(plic.machine_claim.offset, 4) == source
        if not claimed >> source & 1:
            port.write(plic.machine_claim.offset, 4, source)
        elif not is_held and not isinstance(device, Uart | VirtioBlock):
            notes.append(
                f"The skip ended while the program served an interrupt of {device.name}. The PLIC "
                "could not be told, so the device's next interrupt may come early."
            )
    return notes
