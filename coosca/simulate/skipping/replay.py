"""Brings users' devices and units to the state of their models.

A model that has a `hand_over` method does that itself. For any other, all that the program did to
it is done again. The memory that it read is put back for the moment, and then set right.
"""

from collections.abc import Callable, Iterable
from functools import partial
from heapq import merge

from coosca.core import Brick
from coosca.core.memory.coherent_dma import CoherentDma
from coosca.errors import CooscaError
from coosca.simulate.machine import FIRST_CSR, Machine
from coosca.simulate.skipping.journal import (
    MOST_ENTRIES,
    CsrWrite,
    Execution,
    Journal,
    Transfer,
    WatchedDevice,
    cannot_move,
    plain_state,
)
from coosca.simulate.skipping.ports import CorePort, DevicePort, require
from coosca.system.user_errors import showing_user_lines

_TOO_OFTEN = f"more than the {MOST_ENTRIES:,} times that can be replayed"


def move_device(watched: WatchedDevice, reference: Machine, hardware: Machine) -> None:
    log, port = watched.log, DevicePort(hardware, watched.device)
    if not log:
        return
    if hasattr(watched.model, "hand_over"):
        with showing_user_lines():
            return watched.model.hand_over(port)

    def refusal(why: str) -> CooscaError:
        what, mend = f"the device {watched.device.name}", "give its model a `hand_over` method"
        return cannot_move(what, why, log.first_use, mend)

    if not log.is_whole:
        raise refusal(_TOO_OFTEN)
    place = partial(_store, hardware) if hardware.soc.core.find(CoherentDma) else hardware.load
    for offset, size, is_write, value, transfers in log.entries:
        for transfer in reversed(transfers):  # so that the first read of a place wins
            if transfer.data:
                place(transfer.address, transfer.data)
        if is_write:
            port.write(offset, size, value)
        elif (found := port.read(offset, size)) != value:
            raise refusal(
                f"whose hardware gives {found:#x} at offset {offset:#x} when its accesses are "
                f"replayed, where its model gave {value:#x}"
            )
        port.wait()
    _set_right((each for entry in log.entries for each in entry.transfers), reference, place)


def move_units(journal: Journal, reference: Machine, hardware: Machine) -> None:
    port = CorePort(hardware)
    stateful = [
        brick
        for brick, log in journal.bricks.items()
        if _has_state(brick, port) or plain_state(brick) != log.plain_state
    ]
    replayed = [brick for brick in stateful if not hasattr(brick, "hand_over")]
    logs = [_checked_log(journal, brick, hardware) for brick in replayed]
    transfers: list[Transfer] = []
    for entry in merge(*logs, key=lambda entry: entry.order):
        if isinstance(entry, CsrWrite):
            require(hardware.write_register(FIRST_CSR + entry.number, entry.value), "write a CSR")
            continue
        for transfer in entry.transfers:
            if transfer.data:
                _store(hardware, transfer.address, transfer.data)
        port.execute_word(entry.instruction, entry.word, entry.sources)
        transfers += entry.transfers
    if transfers:
        _set_right(transfers, reference, partial(_store, hardware))
        hardware.call.fence_code()
    for brick in stateful:
        if hand_over := getattr(brick, "hand_over", None):
            with showing_user_lines():
                hand_over(port)


def _has_state(brick: Brick, port: CorePort) -> bool:
    """Beyond the values of its CSRs, which are copied."""
    registers = [name for each in brick.instructions for name in each.sources + each.destinations]
    kind = type(brick)
    return (
        kind.reset_model is not Brick.reset_model
        or kind.write_model_csr is not Brick.write_model_csr
        or hasattr(brick, "hand_over")
        or any(map(port.is_users, registers))
    )


def _checked_log(journal: Journal, brick: Brick, hardware: Machine) -> list[Execution | CsrWrite]:
    log, rams = journal.bricks[brick], hardware.soc.platform.rams
    what, mend = f"the brick {type(brick).__name__}", "give it a `hand_over` method"
    if not log.is_whole:
        raise cannot_move(what, _TOO_OFTEN, log.first_use, mend)
    for entry in log.entries:
        for address, _, _ in entry.transfers if isinstance(entry, Execution) else ():
            if not any(ram.base <= address < ram.end for ram in rams):
                why = f"whose access to {address:#x} cannot be replayed, as no RAM has that address"
                raise cannot_move(what, why, log.first_use, mend)
    return log.entries


def _store(hardware: Machine, address: int, data: bytes) -> None:
    """Through the core, and so through its data cache."""
    require(hardware.write_memory(address, data), "write to RAM")


def _set_right(
    transfers: Iterable[Transfer], reference: Machine, place: Callable[[int, bytes], None]
) -> None:
    for address, size in sorted({(each.address, each.size) for each in transfers}):
        if data := reference.read_memory(address, size):
            place(address, data)
