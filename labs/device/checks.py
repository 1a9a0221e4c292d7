import random
from collections.abc import Mapping

from coosca.teach import Score, Work, Wrong, check
from coosca.teach.benches import run_bench
from coosca.teach.pins import Pins

BASE, DEPTH = 0x1002_0000, 4
REGISTERS = {"data": 0x0, "count": 0x4, "threshold": 0x8, "overflow": 0xC}
FAULTS = {
    "shallow": "how many words it holds",
    "narrow": "the bits of a word",
    "stale": "reading it when it is empty",
    "overwrites": "the word that does not fit",
    "forgets": "how long `overflow` stays set",
    "clears": "what clears `overflow`",
    "exact": "the interrupt as the count rises",
    "eager": "the interrupt when it is turned off",
}
Access = tuple[str, int | None]  # a register, and the value to write or None to read


class Model:
    """The postbox of the handout, or one with one of the `FAULTS`."""

    def __init__(self, fault: str = "") -> None:
        self.fault = fault
        self.reset()

    def reset(self) -> None:
        self.words: list[int] = []
        self.threshold = self.overflow = self.last = 0

    @property
    def interrupt(self) -> int:
        count, is_on = len(self.words), self.threshold > 0 or self.fault == "eager"
        reached = count == self.threshold if self.fault == "exact" else count >= self.threshold
        return int(is_on and reached and count > 0)

    def read(self, register: str) -> int:
        if register != "data":
            values = {"count": len(self.words), "threshold": self.threshold}
            return (values | {"overflow": self.overflow}).get(register, 0)
        if self.fault == "forgets":
            self.overflow = 0
        if not self.words:
            return self.last if self.fault == "stale" else 0
        self.last = self.words.pop(0)
        return self.last

    def write(self, register: str, value: int) -> None:
        if register == "data" and len(self.words) < DEPTH - (self.fault == "shallow"):
            self.words.append(value % 2**31 if self.fault == "narrow" else value)
        elif register == "data":
            self.overflow = 1
            if self.fault == "overwrites":
                self.words[-1] = value
        elif register == "threshold":
            self.threshold = value & 7
        elif register == "overflow" and (value & 1 or self.fault == "clears"):
            self.overflow = 0

    def __call__(self, pins: Mapping[str, int]) -> dict[str, int]:
        """One clock edge."""
        offset, data = pins["bus_address"] - BASE, 0
        register = next((name for name, at in REGISTERS.items() if at == offset), "")
        if pins["rst"]:
            self.reset()
        elif pins["bus_valid"] and pins["bus_write"]:
            self.write(register, pins["bus_write_data"] >> 8 * (offset % 8) & 0xFFFF_FFFF)
        elif pins["bus_valid"]:
            data = self.read(register) << 8 * (offset % 8)
        answer = {"bus_done": pins["bus_valid"], "bus_read_data": data}
        return {"bus_ready": 1, "interrupt": self.interrupt, **answer}


def access(pins: Pins, accesses: list[tuple[int, int | None]]) -> list[tuple[int, int]]:
    """For each access, in two cycles: the word on the bus, and the interrupt."""
    seen = []
    for offset, value in accesses:
        lane = offset % 8
        request = {"bus_address": BASE + offset, "bus_size": 2, "bus_mask": 15 << lane}
        data = (value or 0) << 8 * lane
        pins.cycle(bus_valid=1, bus_write=value is not None, bus_write_data=data, **request)
        out = pins.cycle(bus_valid=0)
        seen.append((out.bus_read_data >> 8 * lane & 0xFFFF_FFFF, out.interrupt))
    return seen


def compare(work: Work, accesses: list[Access]) -> None:
    trace = work.elaborate("device").drive(access, [(REGISTERS[r], v) for r, v in accesses])
    model, told = Model(), [f"read {r}" if v is None else f"{r} = {v:#x}" for r, v in accesses]
    for n, ((register, value), (word, line)) in enumerate(zip(accesses, trace.seen, strict=True)):
        expected = model.read(register) if value is None else model.write(register, value)
        for what, right, actual in (
            (register, expected, word),
            ("interrupt", model.interrupt, line),
        ):
            if right not in (None, actual):
                raise Wrong(
                    f"`{what}` is wrong after this access.",
                    given="; ".join(["..."] * (n > 8) + told[max(n - 8, 0) : n + 1]),
                    expected=hex(right),
                    actual=hex(actual),
                    look=trace.wave(2 * n + 1),
                )


def posts(count: int) -> list[Access]:
    return [("data", 0xF000_0001 + n) for n in range(count)]


TAKE: list[Access] = [("data", None), ("count", None)]


@check("device: words in order", points=15)
def order(work: Work) -> None:
    compare(work, [*posts(3), *TAKE * 2, *posts(3), *TAKE * 4])


@check("device: empty and full", points=15)
def limits(work: Work) -> None:
    flag: Access = ("overflow", None)
    clearing = [flag, ("overflow", 0), flag, ("overflow", 1), flag]
    compare(work, [*TAKE, *posts(4), flag, *posts(1), *TAKE * 5, *clearing])


@check("device: the interrupt", points=10)
def interrupts(work: Work) -> None:
    compare(work, [*posts(1), ("threshold", 2), *posts(3), *TAKE * 4])


@check("device: random accesses", points=10)
def random_accesses(work: Work) -> None:
    chance = random.Random(1)
    names = chance.choices(list(REGISTERS), [6, 1, 1, 1], k=500)
    compare(work, [(name, chance.choice([None, chance.getrandbits(32)])) for name in names])


@check("bench: the seeded faults that it catches", points=50)
def seeded_faults(work: Work) -> Score:
    def failure(fault: str) -> str:
        return run_bench(work, "test_postbox.py", Model(fault), base=BASE, registers=REGISTERS)

    def must_pass() -> None:
        if text := failure(""):
            raise Wrong(f"Your bench fails a correct postbox, so it earns nothing:\n{text}")

    must_pass()
    missed = [hint for fault, hint in FAULTS.items() if not failure(fault)]
    if len(missed) < len(FAULTS):
        must_pass()  # Again, as a bench that fails by chance has caught nothing.
    lines = [f"Your bench caught {len(FAULTS) - len(missed)} of {len(FAULTS)} faulty devices."]
    lines += [f"  It passed one with a fault in {hint}." for hint in missed]
    return Score(1 - len(missed) / len(FAULTS), "\n".join(lines))
