"""Moves the reference's state into the hardware, by instructions that the halted core runs.

Memory and devices go first, while the core is still in machine mode with PMP and paging off.
"""

from collections.abc import Iterator
from contextlib import closing

from coosca.isa import CSR, CSR_NAMES, Mode, base
from coosca.simulate.machine import FIRST_CSR, FIRST_FLOAT, PC, Machine
from coosca.simulate.native import HiddenState
from coosca.simulate.skipping.ports import require
from coosca.simulate.skipping.replay import move_device, move_units
from coosca.simulate.skipping.restore_program import hand_over_by_program
from coosca.simulate.skipping.standard_devices import move_standard_devices

_WRITABLE_CSRS = range(0xC00)
_MOVED_OTHERWISE = (CSR.MIP, CSR.SIP, CSR.SSTATUS, CSR.SIE)
_MPP_PLACE = 11


def hand_over(machine: Machine) -> tuple[int, list[str]]:
    """Turns `machine` from the reference into the hardware. Gives the number of instructions that
    were skipped, and notes for the user."""
    journal = machine.models.journal
    assert journal
    if machine.hart.choices:
        return hand_over_by_program(machine, journal)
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
        notes = move_standard_devices(reference, machine, hidden)
        _move_hart(reference, machine, hidden)
        machine.call.take_over(reference.handle, machine.check)
    return skipped, notes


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
    _move_triggers(reference, hardware)
    _move_csrs(reference, hardware)
    for number in range(1, PC):
        write(number, reference.read_register(number), f"x{number}")
    for number in range(32 if hardware.hart.flen else 0):
        write(FIRST_FLOAT + number, reference.read_register(FIRST_FLOAT + number), f"f{number}")
    write(PC, reference.read_register(PC), "the pc")
    if hidden.is_reserved:
        require(hardware.call.reserve(hidden.reserved_address), "repeat the program's last LR")


def _move_triggers(reference: Machine, hardware: Machine) -> None:
    """Their CSRs show only the one that `tselect` names."""
    select = FIRST_CSR + CSR.TSELECT
    selected = reference.read_register(select) or 0
    for index in range(hardware.hart.triggers):
        for machine in (reference, hardware):
            machine.write_register(select, index)
        for number in (FIRST_CSR + CSR.TDATA2, FIRST_CSR + CSR.TDATA1):
            value = reference.read_register(number) or 0
            require(hardware.write_register(number, value), f"set trigger {index}")
    reference.write_register(select, selected)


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
