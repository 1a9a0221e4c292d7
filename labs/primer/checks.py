import random
from collections.abc import Iterable, Iterator
from itertools import product

from coosca.teach import Work, Wrong, check
from coosca.teach.pins import Pins
from coosca.teach.units import signed

Levels = dict[str, int]
Cycles = Iterator[tuple[Levels, Levels]]
"""The inputs of each cycle, and the outputs that they must give."""


def apply(pins: Pins, inputs: list[Levels]) -> list[Levels]:
    return [vars(pins.cycle(**levels)) for levels in inputs]


def compare(work: Work, rig: str, cycles: Iterable[tuple[Levels, Levels]]) -> None:
    cycles, circuit = list(cycles), work.elaborate(rig)
    trace = circuit.drive(apply, [inputs for inputs, _ in cycles])
    for cycle, ((inputs, outputs), seen) in enumerate(zip(cycles, trace.seen, strict=True)):
        for pin, expected in outputs.items():
            if seen.get(pin) != expected:
                raise Wrong(
                    f"`{pin}` is wrong in cycle {cycle}.",
                    given=", ".join(f"{name} = {level:#x}" for name, level in inputs.items()),
                    expected=hex(expected),
                    actual=hex(seen[pin]) if pin in seen else "no such output",
                    look=trace.wave(cycle),
                )


def counting() -> Cycles:
    chance, count = random.Random(1), 0
    for cycle in range(400):
        enable, clear = cycle < 12 or chance.random() < 0.7, cycle > 12 and chance.random() < 0.05
        yield {"enable": enable, "clear": clear}, {"count": count, "at_nine": count == 9}
        count = 0 if clear else (count + enable) % 10


def detecting() -> Cycles:
    bits = [1, 0, 1, 0, 1, 1, 0, 0, 1, *random.Random(1).choices([0, 1], k=200)]
    for at, bit in enumerate(bits):
        yield {"bit": bit}, {"found": bits[: at + 1][-3:] == [1, 0, 1]}


def storing() -> Cycles:
    chance, rows = random.Random(1), [0] * 8
    for _ in range(400):
        read, index, write, data = (chance.randrange(limit) for limit in (8, 8, 2, 256))
        inputs = {"read_index": read, "write": write, "write_index": index, "write_data": data}
        yield inputs, {"read_data": rows[read]}
        if write and index:
            rows[index] = data


@check("1. a full adder", points=10)
def full_adder(work: Work) -> None:
    cycles = (
        ({"a": a, "b": b, "carry_in": c}, {"total": a ^ b ^ c, "carry_out": (a + b + c) // 2})
        for a, b, c in product([0, 1], repeat=3)
    )
    compare(work, "full_adder", cycles)


@check("2. bits and widths", points=15)
def two_bytes(work: Work) -> None:
    def outputs(word: int) -> Levels:
        return {"swapped": word % 256 << 8 | word >> 8, "extended": signed(word, 8) & 0xFFFF}

    words = [0x1234, 0x1280, *random.Random(1).sample(range(1 << 16), 200)]
    compare(work, "two_bytes", (({"word": word}, outputs(word)) for word in words))


@check("3. choosing", points=15)
def clamp(work: Work) -> None:
    cycles = (
        ({"value": n}, {"result": min(max(signed(n, 8), -10), 100) & 255}) for n in range(256)
    )
    compare(work, "clamp", cycles)


@check("4. choosing among many", points=15)
def calculator(work: Work) -> None:
    def result(operation: int, a: int, b: int) -> int:
        results = [a + b, a - b, a & b, a << b % 8, signed(a, 8) >> b % 8, 255, 255, 255]
        return results[operation] & 255

    chance = random.Random(1)
    pairs = [
        (7, 3),
        (0x80, 1),
        *((chance.randrange(256), chance.randrange(256)) for _ in range(50)),
    ]
    cycles = (
        ({"operation": operation, "a": a, "b": b}, {"result": result(operation, a, b)})
        for (a, b), operation in product(pairs, range(8))
    )
    compare(work, "calculator", cycles)


@check("5. a counter", points=15)
def counter(work: Work) -> None:
    compare(work, "counter", counting())


@check("6. a state machine", points=15)
def detector(work: Work) -> None:
    compare(work, "detector", detecting())


@check("7. a register file", points=15)
def registers(work: Work) -> None:
    compare(work, "registers", storing())
