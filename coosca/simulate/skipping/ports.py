"""The halted hardware, as a `hand_over` method reaches it."""

from typing import Protocol

from coosca.errors import CooscaError
from coosca.isa import Instruction, floating, syntax
from coosca.simulate.machine import FIRST_FLOAT, Machine
from coosca.system import Device, SoC

MOST_BUSY_CYCLES = 4_000_000


class Bus(Protocol):
    """Loads and stores that the core makes for us, at physical addresses."""

    soc: SoC

    def read_memory(self, address: int, count: int) -> bytes | None: ...

    def write_memory(self, address: int, data: bytes) -> bool: ...

    def wait_for_devices(self, most_cycles: int) -> bool: ...


def require(done: object, what: str) -> None:
    if not done:
        raise CooscaError(
            f"The hardware cannot take over from the reference, as it fails to {what}. "
            "Run without --skip to find the fault."
        )


class DevicePort:
    """The registers of one device. Sizes are in bytes."""

    def __init__(self, machine: Bus, device: Device) -> None:
        self._machine, self._device = machine, device

    def read(self, offset: int, size: int) -> int:
        data = self._machine.read_memory(self._device.base + offset, size)
        require(data, f"read offset {offset:#x} of the device {self._device.name}")
        return int.from_bytes(data or b"", "little")

    def write(self, offset: int, size: int, value: int) -> None:
        data = (value % (1 << 8 * size)).to_bytes(size, "little")
        written = self._machine.write_memory(self._device.base + offset, data)
        require(written, f"write offset {offset:#x} of the device {self._device.name}")

    def wait(self) -> None:
        """Lets cycles pass until no device is `busy`."""
        if not self._machine.wait_for_devices(MOST_BUSY_CYCLES):
            raise CooscaError(
                f"The device {self._device.name} is still busy after {MOST_BUSY_CYCLES:,} cycles "
                "of the hand-over. Give its model a `hand_over` method that does not wait for it."
            )


class CorePort:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._first_of_bank = {syntax.INTEGER_BANK: 0}
        if machine.hart.flen:
            self._first_of_bank[floating.BANK] = FIRST_FLOAT

    def execute(
        self, instruction: Instruction, *, rd: int = 0, imm: int = 0, **operands: int
    ) -> None:
        """Runs an instruction. An integer or floating-point operand is given by its value, and
        one in a bank of your own by its number, as `rd` is."""
        if unknown := sorted(operands.keys() - set(instruction.sources)):
            raise CooscaError(f"{instruction.name} has no operand {unknown[0]}.")
        numbers = {
            syntax.role_of(name): operands.get(name, 0) if self.is_users(name) else int(name[-1])
            for name in instruction.sources
        }
        values = tuple(operands.get(name, 0) for name in instruction.sources)
        self.execute_word(instruction, instruction.encode(rd=rd, imm=imm, **numbers), values)

    def execute_word(self, instruction: Instruction, word: int, sources: tuple[int, ...]) -> None:
        for name, value in zip(instruction.sources, sources, strict=True):
            if not self.is_users(name):
                number = self._first_of_bank[syntax.bank_of(name)] + syntax.number_in(word, name)
                require(self._machine.write_register(number, value), "write a register")
        require(self._machine.call.execute(word), f"run {instruction.name}")

    def is_users(self, register: str) -> bool:
        """Whether `register` is in a bank that only users' instructions reach."""
        return syntax.bank_of(register) not in self._first_of_bank
