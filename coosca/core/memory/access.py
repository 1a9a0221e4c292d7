"""What the bricks that touch memory share: byte lanes, fault causes, and bus requests."""

from collections.abc import Iterator, Mapping
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.utils import exact_log2

from coosca.core.brick import Brick
from coosca.core.fields import ACCESS, ADDRESS, BY_UNIT, FROM_UNIT, OPERAND_1, RS2, Operand
from coosca.core.stages import Commit, Execute
from coosca.isa import Cause, Instruction
from coosca.pipeline import Stage


class MemoryBrick(Brick):
    """A brick whose instructions access `rs1 + imm`. `LoadStore` computes that for all of them."""

    sees_every_lane = True

    def access(self, instruction: Instruction) -> Mapping[str, int]:
        """The members of the `ACCESS` field that are not zero for `instruction`."""
        raise NotImplementedError

    def operand_stage(self, instruction: Instruction, operand: Operand) -> type[Stage]:
        return Execute if operand is OPERAND_1 else Commit


def access_trap(brick: Brick, m: Module, stage: Stage, load: Cause, store: Cause) -> None:
    """Trap the access in `stage`. AMOs and cache-block instructions fault as stores."""
    access = stage[ACCESS]
    with m.If(access.write | access.cache_block):
        brick.trap(m, stage, store)
    with m.Elif(access.read):
        brick.trap(m, stage, load)


def access_fault(brick: Brick, m: Module, stage: Stage) -> None:
    access_trap(brick, m, stage, Cause.LOAD_ACCESS_FAULT, Cause.STORE_ACCESS_FAULT)


def store_value(stage: Stage) -> Value:
    """What the plain store in `stage` writes."""
    return Mux(stage.outgoing(BY_UNIT), stage.outgoing(FROM_UNIT), stage[RS2])


def next_address(stage: Stage) -> Value:
    """The address that `stage` will hold in the next cycle, in time to read a RAM with it."""
    return Mux(stage.ready, stage.pipeline.stages[stage.index - 1][ADDRESS], stage[ADDRESS])


def lane_mask(address: Value, size: Value, xlen: int) -> Value:
    """The byte lanes that an aligned access uses."""
    offset_bits = exact_log2(xlen // 8)
    return Cat(
        Cat((address[bit] == (lane >> bit & 1)) | (size > bit) for bit in range(offset_bits)).all()
        for lane in range(xlen // 8)
    )


def to_lanes(value: Value, size: Value) -> Value:
    """The low `1 << size` bytes of `value`, repeated in every place that they could go."""
    lanes = value
    for log_bytes in range(exact_log2(len(value) // 8)):
        bits = 8 << log_bytes
        lanes = Mux(size == log_bytes, value[:bits].replicate(len(value) // bits), lanes)
    return lanes


def from_lanes(m: Module, word: Value, address: Value, access: Any) -> Value:
    """What a load reads from a bus word, extended to the whole register."""
    loaded = Signal(len(word))
    moved, top_bit = lowered(m, word, address, access.size)
    for part, is_loaded in parts_of_a_load(len(word), access.size):
        fill = Mux(top_bit & ~access.unsigned, -1, 0)
        m.d.comb += loaded[part].eq(Mux(is_loaded, moved[part], fill))
    return loaded


def parts_of_a_load(xlen: int, size: Value) -> Iterator[tuple[slice, Value]]:
    """Each run of a register's bits, and whether a load of `size` reads it from memory."""
    yield slice(0, 8), Const(1)
    for log_bytes in range(exact_log2(xlen // 8)):
        yield slice(8 << log_bytes, 16 << log_bytes), size > log_bytes


def lowered(m: Module, word: Value, address: Value, size: Value) -> tuple[Value, Value]:
    """`word` with the bytes of an aligned access moved to its bottom, and their top bit."""
    moved, top_bit = Signal(len(word)), Signal()
    offset_bits = range(exact_log2(len(word) // 8))
    # The top bit has furthest to go, so it is picked straight from the word.
    last_byte = Cat(address[bit] | (size > bit) for bit in offset_bits)
    m.d.comb += [top_bit.eq(word[7::8].bit_select(last_byte, 1)), moved.eq(word)]
    for log_bytes in reversed(offset_bits):
        half = Signal(8 << log_bytes, name=f"loaded_{8 << log_bytes}")
        m.d.comb += half.eq(word.word_select(address[log_bytes], len(half)))
        m.d.comb += moved[: len(half)].eq(half)
        word = half
    return moved, top_bit


def request(bus: Any, address: Value, size: Any, write: Any, value: Any = None) -> list[Any]:
    """Statements that put one access on a bus."""
    xlen, size = len(bus.write_data), Value.cast(size)
    return [
        bus.address.eq(address),
        bus.size.eq(size),
        bus.write.eq(write),
        bus.mask.eq(lane_mask(address, size, xlen)),
        bus.write_data.eq(Const(0) if value is None else to_lanes(value, size)),
    ]


class KeptResponse:
    """Follows one request on a bus, and keeps its response until `restart`.

    With `slow`, the response shows a cycle after it came, which takes less logic and less time.
    """

    def __init__(self, m: Module, bus: Any, restart: Value, *, slow: bool = False) -> None:
        self.sent = Signal(name="sent")
        kept, kept_data, kept_error = Signal(), Signal.like(bus.read_data), Signal()
        arrives = Const(0) if slow else bus.done
        self.answered = kept | arrives
        self.data = kept_data if slow else Mux(kept, kept_data, bus.read_data)
        self.failed = Mux(kept, kept_error, arrives & bus.error)
        with m.If(bus.valid & bus.ready):
            m.d.sync += self.sent.eq(1)
        with m.If(bus.done):
            m.d.sync += [kept.eq(1), kept_data.eq(bus.read_data), kept_error.eq(bus.error)]
        with m.If(restart):
            m.d.sync += [self.sent.eq(0), kept.eq(0)]
