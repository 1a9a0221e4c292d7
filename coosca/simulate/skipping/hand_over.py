"""Moves the reference's state into the hardware, by instructions that the halted core runs.

Memory and devices go first, while the core is still in machine mode with PMP and paging off.
"""

from collections.abc import Iterator
from contextlib import closing

from coosca.isa import CSR, CSR_NAMES, Mode, base
from coosca.simulate.machine import FIRST_CSR, FIRST_FLOAT, PC, Machine
from coosca.simulate.native import DeviceAccess, HiddenState
from coosca.simulate.skipping.ports import DevicePort, require
from coosca.simulate.skipping.replay import move_device, move_units
from coosca.system import Device, Plic, Uart, VirtioBlock

_WRITABLE_CSRS = range(0xC00)
_MOVED_OTHERWISE = (CSR.MIP, CSR.SIP, CSR.SSTATUS, CSR.SIE)
_MPP_PLACE = 11
_TRANSMITTER_EMPTY, _USED_BUFFER = 2, 1


def hand_over(machine: Machine) -> tuple[int, list[str]]:
    """Turns `machine` from the reference into the hardware. Gives the number of instructions that
    were skipped, and notes for the user."""
    journal = machine.models.journal
    assert journal
    journal.is_open = False
    hidden = machine.call.stop_running_alone(not machine.models.unmodelled_csrs)
    skipped = machine.status.instructions
    with closing(machine.start_hardware()) as reference:
        for ram in machine.soc.platform.rams:
            machine.call.copy_ram(reference.handle, ram.base, ram.size)
        require(machine.read_register(PC) is not None, "halt")
        for watched in journal.devices:
            move_device(watched, reference, machine)
        move_units(journal, reference, machine)
        notes = _move_standard_devices(reference, machine, hidden)
        _move_hart(reference, machine, hidden)
        machine.call.take_over(reference.handle, machine.check)
    return skipped, notes


def _move_standard_devices(reference: Machine, hardware: Machine, hidden: HiddenState) -> list[str]:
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


def _perform(hardware: Machine, accesses: list[DeviceAccess]) -> None:
    for access in accesses:
        if access.is_write:
            data = access.value.to_bytes(8, "little")[: access.size]
            done = hardware.write_memory(access.address, data)
        else:
            done = hardware.read_memory(access.address, access.size) is not None
        require(done, f"reach the device at {access.address:#x}")


def _pulse_interrupt(hardware: Machine, device: Device) -> None:
    """Only an interrupt that has been raised can be claimed."""
    if isinstance(device, Uart):
        register, raised = device.ier, _TRANSMITTER_EMPTY
    elif isinstance(device, VirtioBlock):
        register, raised = device.interrupt_status, _USED_BUFFER
    else:
        return
    for value in (raised, 0):
        DevicePort(hardware, device).write(register.offset, register.size, value)


def _move_claims(hardware: Machine, plic: Plic, claimed: int) -> list[str]:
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
        elif not is_held:
            notes.append(
                f"The skip ended while the program served an interrupt of {device.name}. The PLIC "
                "could not be told, so the device's next interrupt may come early."
            )
    return notes


def _move_hart(reference: Machine, hardware: Machine, hidden: HiddenState) -> None:
    def write(number: int, value: int | None, name: str) -> None:
        require(value is not None and hardware.write_register(number, value), f"write {name}")

    if hidden.mode != Mode.MACHINE:
        write(FIRST_CSR + CSR.MSTATUS, hidden.mode << _MPP_PLACE, "mstatus")
        require(hardware.call.execute(base.MRET.match), "run MRET")
    write(FIRST_CSR + CSR.MIP, hidden.software_pending, "mip")
    # These go before the other CSRs, which may lock them.
    for index in range(hardware.hart.pmp_entries):
        write(FIRST_CSR + CSR.PMPADDR0 + index, hidden.pmp_addresses[index], f"pmpaddr{index}")
    _move_csrs(reference, hardware)
    for number in range(1, PC):
        write(number, reference.read_register(number), f"x{number}")
    for number in range(32 if hardware.hart.flen else 0):
        write(FIRST_FLOAT + number, reference.read_register(FIRST_FLOAT + number), f"f{number}")
    write(PC, reference.read_register(PC), "the pc")
    if hidden.is_reserved:
        require(hardware.call.reserve(hidden.reserved_address), "repeat the program's last LR")


def _move_csrs(reference: Machine, hardware: Machine) -> None:
    names = CSR_NAMES | {number: name for name, number in hardware.hart.custom_csrs}
    left_out = {*_MOVED_OTHERWISE, *reference.models.unmodelled_csrs}
    values = {
        number: value
        for number in _WRITABLE_CSRS
        if number not in left_out
        and (value := reference.read_register(FIRST_CSR + number)) is not None
    }

    def differing() -> Iterator[tuple[int, int, int | None]]:
        for number, value in values.items():
            if (found := hardware.read_register(FIRST_CSR + number)) != value:
                yield number, value, found

    # A write to a user's CSR may do more than store the value, so none is made in vain.
    for number, value, _ in differing():
        hardware.write_register(FIRST_CSR + number, value)
    for number, value, found in differing():
        result = "cannot be read" if found is None else f"reads as {found:#x}"
        require(False, f"take {value:#x} in {names.get(number, hex(number))}, which then {result}")
