"""The hand-over for a `ForeignCore`, which cannot be halted.

From reset it runs a short program, in RAM that holds only zeros. That sets the devices, the CSRs
and the registers, and ends with a jump to where the reference stopped.
"""

import re
import struct
from contextlib import closing

from coosca.errors import CooscaError
from coosca.foreign.meter import Meter
from coosca.isa import CSR, Instruction, Mode, base
from coosca.simulate.machine import FIRST_CSR, PC, Machine
from coosca.simulate.native import Stop
from coosca.simulate.skipping.goal import Goal
from coosca.simulate.skipping.journal import Journal, WatchedDevice, cannot_move
from coosca.simulate.skipping.ports import DevicePort, require
from coosca.simulate.skipping.standard_devices import move_standard_devices
from coosca.system import SoC
from coosca.system.user_errors import showing_user_lines

_ADDRESS, _VALUE = 5, 6  # the registers that it works in
_LOADS = {1: base.LBU, 2: base.LHU, 4: base.LW, 8: base.LD}
_STORES = {1: base.SB, 2: base.SH, 4: base.SW, 8: base.SD}
_MIE, _MPIE, _MPP_PLACE = 1 << 3, 1 << 7, 11
_JUMP_REACH = 1 << 20
_MARGIN = 256
"""Bytes of zeros on each side of the program, which a core may fetch ahead."""
_SETTLING_NOPS = 32  # until the last store has reached the bus
_MOST_ROM_INSTRUCTIONS = 100_000
_COUNTERS_RESTART = (
    "A core that cannot be halted cannot have its counters set, so they started again when the "
    "skip ended. A time that the program measured across that point is wrong."
)


class _Code:
    """Stands in for a halted core, and writes down what that is asked to do."""

    def __init__(self, soc: SoC) -> None:
        self.soc = soc
        self.words: list[int] = []

    def add(self, instruction: Instruction, **fields: int) -> None:
        self.words.append(instruction.encode(**fields))

    def set_register(self, number: int, value: int) -> None:
        """With no load, so that a data cache keeps nothing of this program."""
        xlen = self.soc.core.xlen
        value -= value >> xlen - 1 << xlen
        upper, lower = divmod(value + 0x800, 0x1000)
        if xlen == 32 or abs(upper) < 1 << 19:
            self.add(base.LUI, rd=number, imm=upper << 12)
        else:
            self.set_register(number, upper % (1 << xlen))
            self.add(base.SLLI, rd=number, rs1=number, imm=12)
        self.add(base.ADDI, rd=number, rs1=number, imm=lower - 0x800)

    def write_csr(self, number: int, value: int) -> None:
        self.set_register(_VALUE, value)
        self.add(base.CSRRW, rs1=_VALUE, imm=number)

    def read_memory(self, address: int, count: int) -> bytes:
        self.set_register(_ADDRESS, address)
        self.add(_LOADS[count], rd=_VALUE, rs1=_ADDRESS)
        return bytes(count)

    def write_memory(self, address: int, data: bytes) -> bool:
        width = min(len(data), self.soc.core.xlen // 8)
        self.set_register(_ADDRESS, address)
        for at in range(0, len(data), width):
            self.set_register(_VALUE, int.from_bytes(data[at : at + width], "little"))
            self.add(_STORES[width], rs1=_ADDRESS, rs2=_VALUE, imm=at)
        return True

    def wait_for_devices(self, most_cycles: int) -> bool:
        return False

    def image(self) -> bytes:
        return struct.pack(f"<{len(self.words)}I", *self.words)


def hand_over_by_program(machine: Machine, journal: Journal) -> tuple[int, list[str]]:
    """As `hand_over`."""
    soc, code = machine.soc, _Code(machine.soc)
    _leave_the_rom(machine)
    journal.is_open = False
    hidden = machine.call.stop_running_alone(not machine.models.unmodelled_csrs)
    skipped, pc = machine.status.instructions, machine.status.pc
    used = [watched for watched in journal.devices if watched.log]
    for watched in used:
        _set_device(code, watched)
    notes = move_standard_devices(machine, code, hidden)
    if "zicntr" in machine.hart.extensions or any(isinstance(w.device, Meter) for w in used):
        notes.append(_COUNTERS_RESTART)
    returns = "zicsr" in machine.hart.extensions and _set_csrs(code, machine, hidden.mode)
    for _ in range(_SETTLING_NOPS):
        code.add(base.ADDI)
    stores_are_over = len(code.image())
    for number in range(1, PC):
        code.set_register(number, machine.read_register(number) or 0)
    if "zifencei" in machine.hart.extensions:
        code.add(base.FENCE_I)

    place = _free_place(machine, pc, len(code.image()) + 4)
    last = place + len(code.image())
    code.add(base.MRET if returns else base.JAL, imm=pc - last)
    way_in, entry = _Code(soc), soc.platform.entry
    way_in.set_register(_ADDRESS, place)
    way_in.add(base.JALR, rs1=_ADDRESS)

    with closing(machine.start_hardware()) as reference:
        for ram in soc.platform.rams:
            machine.call.copy_ram(reference.handle, ram.base, ram.size)
        machine.load(entry, way_in.image())
        machine.load(place, code.image())
        require(machine.call.run_unseen(place + stores_are_over), "set its devices and CSRs")
        machine.call.copy_ram(reference.handle, entry, len(way_in.image()))
        machine.call.take_over(reference.handle, machine.check)
    require(machine.call.run_unseen(last), "set its registers")
    machine.load(place, bytes(len(code.image())))
    assert machine.hart.choices
    for number, (mask, value) in machine.hart.choices.fixed_bits_by_number().items():
        machine.call.fix_bits(number, mask, value)
    return skipped, notes


def _leave_the_rom(machine: Machine) -> None:
    """No jump reaches the ROM from RAM, so a skip that ends there goes on a little."""
    Goal("left the ROM").give_to(machine)
    rams = machine.soc.platform.rams
    for _ in range(_MOST_ROM_INSTRUCTIONS):
        if any(ram.base <= machine.status.pc < ram.end for ram in rams):
            return
        if machine.step() is not Stop.LIMIT:
            break
    raise CooscaError("On a core that cannot be halted, the skip must end at code in RAM.")


def _set_device(code: _Code, watched: WatchedDevice) -> None:
    device, log = watched.device, watched.log
    assert log

    class WriteOnly(DevicePort):
        def read(self, offset: int, size: int) -> int:
            raise refusal

        def wait(self) -> None:
            raise refusal

    refusal = cannot_move(
        f"the device {device.name}",
        "whose accesses cannot be replayed on a core that cannot be halted",
        log.first_use,
        "give its model a `hand_over` method that only writes",
    )
    if hasattr(watched.model, "hand_over"):
        with showing_user_lines():
            watched.model.hand_over(WriteOnly(code, device))
    elif not isinstance(device, Meter):
        raise refusal


def _set_csrs(code: _Code, reference: Machine, mode: int) -> bool:
    """True if the program must end in MRET: to reach user mode, or so that no interrupt comes
    before its end. Then mepc and mstatus are left as if an interrupt had just returned."""

    def value_of(number: int) -> int:
        return reference.read_register(FIRST_CSR + number) or 0

    status, pc = value_of(CSR.MSTATUS), reference.status.pc
    returns = mode != Mode.MACHINE or bool(status & _MIE and value_of(CSR.MIE))
    if returns:
        kept = status & ~(_MIE | _MPIE | Mode.MACHINE << _MPP_PLACE)
        reference.write_register(FIRST_CSR + CSR.MEPC, pc)
        reference.write_register(FIRST_CSR + CSR.MSTATUS, kept | status & _MIE | _MPIE)
        status = kept | (_MPIE if status & _MIE else 0) | mode << _MPP_PLACE
    # The core may lack a CSR that the program has never set.
    for number in range(CSR.MCYCLE):
        if number not in (CSR.MSTATUS, CSR.MISA, CSR.MIP) and (value := value_of(number)):
            code.write_csr(number, value)
    code.write_csr(CSR.MSTATUS, status)
    return returns


def _free_place(reference: Machine, pc: int, size: int) -> int:
    """The middle of the longest run of zeros near `pc`, as the program is least likely to be about
    to use that."""
    ram, reach = reference.soc.platform.ram_at(pc), _JUMP_REACH - _MARGIN
    first, end = max(ram.base, pc - reach), min(ram.end, pc + reach)
    runs = re.finditer(
        rb"\0{%d,}" % (size + 2 * _MARGIN), reference.read_memory(first, end - first) or b""
    )
    if not (longest := max(runs, key=lambda run: len(run[0]), default=None)):
        raise CooscaError(
            f"On a core that cannot be halted, --skip needs {size + 2 * _MARGIN:,} bytes of zeros "
            f"within 1 MiB of the pc, {pc:#x}. Leave some RAM unused there."
        )
    return (first + (longest.start() + longest.end() - size) // 2) & -4
