"""The harness's library, sim/harness and sim/reference: building it, and its C types."""

import ctypes
from ctypes import CFUNCTYPE, POINTER, Structure, c_bool, c_char_p, c_int, c_size_t, c_void_p
from ctypes import c_uint8 as u8
from ctypes import c_uint32 as u32
from ctypes import c_uint64 as u64
from enum import IntEnum
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar

from coosca.simulate.compiler import Words, find_compiler
from coosca.simulate.record import Retirement
from coosca.tools import cached, progress, shipped

MOST_EVENTS = 512
MOST_STAGES = 32
NEVER = 2**64 - 1

Item = TypeVar("Item")


class Stop(IntEnum):
    """Why the harness returned (sim/harness/machine.h)."""

    LIMIT = 0
    TOHOST = 1
    BREAKPOINT = 2
    IDLE = 3
    ARRIVED = 4
    EXIT = 5
    MISMATCH = 6
    STUCK = 7
    ASSERTION = 8


def _members(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class CustomCall(Structure):
    """What a user's model is given, and what it fills in (sim/reference/config.h)."""

    _fields_ = [
        ("hart", c_void_p),
        ("operands", u64 * 3),
        *_members(u64, "result new_rs1"),
        ("float_operands", u64 * 3),
        *_members(u64, "float_result new_frs1"),
    ]


class Status(Structure):
    _fields_ = [
        *_members(u64, "cycles instructions traps skipped_cycles stalled_cycles"),
        *_members(u64, "pc exit_code pending_input listening"),
    ]


class Trap(Structure):
    _fields_ = _members(u64, "pc tval cycle instruction cause interrupt mode")


class TrapLog(Structure):
    """sim/reference/trap_log.h"""

    _fields_ = [
        *_members(Trap, "first last"),
        *_members(u64, "in_handler repeats returns instructions_then"),
    ]


class HiddenState(Structure):
    """sim/reference/hand_over.h"""

    _fields_ = [
        *_members(u64, "mode is_reserved reserved_address claimed_sources software_pending"),
        ("pmp_addresses", u64 * 64),
    ]


class DeviceAccess(Structure):
    _fields_ = _members(u64, "address size is_write value")


class Watchpoint(Structure):
    _fields_ = _members(u64, "address size on_load on_store")


class Difference(Structure):
    _fields_ = [("what", c_char_p), *_members(u64, "expected actual")]


class Cost(Structure):
    _fields_ = _members(u64, "pc instructions cycles")


class Snapshot(Structure):
    """One cycle of the pipeline. `valid`, `leaving` and `flushed` have a bit for each stage."""

    _fields_ = [
        ("cycle", u64),
        *_members(u32, "retired valid leaving flushed"),
        ("pc", u32 * MOST_STAGES),
        ("tag", u8 * MOST_STAGES),
        ("events", u8 * (MOST_EVENTS // 8)),
    ]

    def happening(self) -> list[int]:
        """The numbers of the events that are high."""
        wires, numbers = int.from_bytes(self.events, "little"), []
        while wires:
            numbers.append((wires & -wires).bit_length() - 1)
            wires &= wires - 1
        return numbers


class Span(Structure):
    _fields_ = [("data", c_void_p), ("size", c_size_t)]

    def copy(self) -> bytes:
        return ctypes.string_at(self.data, self.size) if self.size else b""

    def words(self) -> list[int]:
        return memoryview(self.copy()).cast("Q").tolist()

    def items(self, kind: type[Item]) -> list[Item]:
        array: Any = kind * (self.size // ctypes.sizeof(kind))  # type: ignore
        return list(array.from_buffer_copy(self.copy()))


RunInstruction = CFUNCTYPE(None, u32, u32, POINTER(CustomCall))
ReadCsr, WriteCsr = CFUNCTYPE(u64, u32), CFUNCTYPE(None, u32, u64)
ReadDevice, WriteDevice = CFUNCTYPE(u64, u32, u64, u32), CFUNCTYPE(None, u32, u64, u32, u64)

_IT = c_void_p  # the configuration or the machine that a function works on
_FUNCTIONS: dict[str, list[Any]] = {  # the result, then the arguments
    "new_config": [_IT, u32, c_char_p, c_bool, u32, c_bool, u32, u32, u64, u32],
    "describe_memory": [None, _IT, u32, c_bool],
    "delete_config": [None, _IT],
    "add_extension": [None, _IT, c_char_p],
    "add_triggers": [None, _IT, u32, c_bool],
    "add_csr": [None, _IT, u32],
    "add_lone_instruction": [None, _IT, u32],
    "add_instruction": [None, _IT, u32, u32, *5 * [c_bool], u32, c_bool, c_bool],
    "access_for_model": [c_bool, _IT, u64, u32, c_bool, POINTER(u64)],
    "add_region": [None, _IT, c_char_p, u64, u64, c_bool, c_bool, c_bool, u32],
    "set_instruction_model": [None, _IT, RunInstruction],
    "set_csr_model": [None, _IT, ReadCsr, WriteCsr],
    "set_device_model": [None, _IT, ReadDevice, WriteDevice],
    "new_hardware": [_IT, _IT, c_void_p, u32, c_bool],
    "new_foreign": [_IT, _IT, c_void_p, c_bool, c_bool, u32],
    "allow_misaligned": [None, _IT],
    "fix_bits": [None, _IT, u32, u64, u64],
    "start_register_as": [None, _IT, u32, u64],
    "new_reference": [_IT, _IT],
    "delete_machine": [None, _IT],
    "new_disk": [_IT, c_int, u64],
    "delete_disk": [None, _IT],
    "insert_disk": [None, _IT, _IT],
    "disk_error": [c_int, _IT],
    "disk_is_changed": [c_bool, _IT],
    "save_disk_changes": [c_int, _IT, c_int],
    "load": [c_bool, _IT, u64, c_char_p, c_size_t],
    "run": [c_int, _IT, u64, u64],
    "step": [c_int, _IT],
    "run_watched": [c_int, _IT, POINTER(Watchpoint), c_int, u64, u64, POINTER(c_int)],
    "status": [Status, _IT],
    "send_input": [None, _IT, c_char_p, c_size_t],
    "take_output": [Span, _IT],
    "watch_tohost": [None, _IT, u64],
    "take_tohost": [u64, _IT],
    "catch_ebreak": [None, _IT, c_bool],
    "fence_code": [None, _IT],
    "read_register": [c_bool, _IT, u32, POINTER(u64)],
    "write_register": [c_bool, _IT, u32, u64],
    "read_memory": [c_bool, _IT, u64, c_char_p, c_size_t, c_bool],
    "write_memory": [c_bool, _IT, u64, c_char_p, c_size_t, c_bool],
    "trap_log": [TrapLog, _IT],
    "may_be_interrupted": [c_bool, _IT],
    "first_rewritten_code": [u64, _IT],
    "history": [Span, _IT],
    "retired_registers": [Span, _IT],
    "keep_retirements": [None, _IT, c_bool],
    "take_retirements": [Span, _IT],
    "count_costs": [None, _IT],
    "costs": [Span, _IT],
    "name_csr": [None, _IT, u32, c_char_p],
    "open_trace": [c_bool, _IT, c_char_p, u32],
    "close_trace": [c_bool, _IT],
    "set_interrupt": [None, _IT, u32, c_bool],
    "set_goal": [None, _IT, u64, POINTER(u64), c_char_p, c_size_t],
    "stop_running_alone": [HiddenState, _IT, c_bool],
    "device_setup": [Span, _IT],
    "copy_ram": [None, _IT, _IT, u64, u64],
    "execute": [c_bool, _IT, u32],
    "reserve": [c_bool, _IT, u64],
    "wait_for_devices": [c_bool, _IT, u64],
    "run_unseen": [c_bool, _IT, u64],
    "take_over": [None, _IT, _IT, c_bool],
    "open_wave": [c_bool, _IT, c_char_p, u64, u64],
    "close_wave": [None, _IT],
    "wave_error": [c_int, _IT],
    "delay_bus": [None, _IT, u64],
    "attach_jtag": [None, _IT, u32, u32, CFUNCTYPE(None)],
    "halt_for_jtag": [c_bool, _IT],
    "play_jtag": [c_size_t, _IT, c_char_p, c_size_t, c_char_p],
    "jtag_activity": [c_int, _IT],
    "jtag_complaint": [c_char_p, _IT],
    "event_counts": [Span, _IT],
    "snapshot": [Snapshot, _IT],
    "keep_snapshots": [None, _IT, c_bool],
    "take_snapshots": [Span, _IT],
    "actual": [Retirement, _IT],
    "ran_rewritten_code": [c_bool, _IT],
    "expected": [Retirement, _IT],
    "differences": [Span, _IT],
    "start_blame": [None, _IT, u32],
    "blame_stall": [None, _IT, u32, u32],
    "blame_redirect": [None, _IT, u32],
    "blamed_cycles": [Span, _IT],
    "start_sampling": [None, _IT],
    "sample_layout": [Span, _IT],
    "samples": [Span, _IT],
    "take_share_of_misses": [ctypes.c_double, _IT],
    "change_model": [None, _IT, c_void_p],
}


@cache
def harness() -> SimpleNamespace:
    """The functions of sim/harness/api.cpp, without their prefix."""
    library = ctypes.CDLL(str(_build() / "harness.so"))
    functions = SimpleNamespace()
    for name, (result, *arguments) in _FUNCTIONS.items():
        function = library[f"coosca_{name}"]
        function.restype, function.argtypes = result, arguments
        setattr(functions, name, function)
    return functions


def _build() -> Path:
    compiler = find_compiler()
    folders = [shipped("sim", "reference"), shipped("sim", "harness")]
    sources = [source for folder in folders for source in sorted(folder.glob("*.cpp"))]

    def build(folder: Path) -> None:
        objects = {f"{source.parent.name}_{source.stem}.o": source for source in sources}
        with progress("Compiling the harness and the reference, once", len(objects)) as advance:
            jobs: list[Words] = [
                ["-O2", "-c", source, "-o", name] for name, source in objects.items()
            ]
            compiler.compile(jobs, folder, advance)
            compiler.link(["-shared", *objects], folder / "harness.so")
        for name in objects:
            (folder / name).unlink()

    return cached("harness", [compiler.identity, *folders], build)
