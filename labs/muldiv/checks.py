import random

from coosca.isa import Instruction
from coosca.isa import multiply as isa
from coosca.teach import Score, Work, Wrong, check, scaled
from coosca.teach.cores import check_in_core
from coosca.teach.pins import Driver, Pins
from coosca.teach.units import MASK, PATIENCE, Operation, check_unit, operations, signed

EDGES = (1, MASK, 1 << 63, 1 << 31)
ADDER_BITS = 1500
NOP = 0x13


def model(operation: Operation) -> int:
    name, a, b = operation.instruction.name, operation.rs1, operation.rs2
    bits = 32 if name.endswith("w") else 64
    if name.startswith("mulh"):
        return (a if name == "mulhu" else signed(a)) * (signed(b) if name == "mulh" else b) >> 64
    if name.startswith("mul"):
        return signed(a * b, bits)
    a, b = (a % 2**bits, b % 2**bits) if name[3:4] == "u" else (signed(a, bits), signed(b, bits))
    quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else -1
    return signed(quotient if name.startswith("div") else a - quotient * b, bits)


def compare(work: Work, rig: str, cases: list[Operation], driver: Driver | None = None) -> float:
    circuit = work.elaborate(rig)
    if circuit.netlist.bits_of("*", "u//", "s//", "u%", "s%"):
        raise Wrong(f"Your {rig} multiplies or divides with an operator. Build it from adders.")
    if (bits := circuit.netlist.bits_of("+", "-", "neg")) > ADDER_BITS:
        raise Wrong(f"Your {rig} has {bits} bits of adders, and may have {ADDER_BITS}.")
    return check_unit(circuit, cases, model, driver)


def interrupt(pins: Pins, inputs: list[tuple[int, ...]]) -> tuple[list, int]:
    """Before each instruction, another is flushed midway. Every other result is then held."""
    chance, results = random.Random(1), []

    def behind_a_miss(word: int, rs1: int, rs2: int, cycles: int) -> None:
        pins.cycle(valid=1, instruction=NOP, hold=1)
        pins.cycle(instruction=word, rs1=rs1, rs2=rs2)
        for _ in range(cycles):
            pins.cycle(valid=0)

    for n, (word, rs1, rs2, _) in enumerate(inputs):
        behind_a_miss(*chance.choice(inputs)[:3], chance.choice([0, 1, 2, 3, 4, 5, 9, 20, 40]))
        for _ in range(3):  # as long as the core takes to fetch again
            pins.cycle(valid=0, hold=0, flush=1)
        pins.cycle(flush=0)
        behind_a_miss(word, rs1, rs2, n % 2 * chance.randrange(70, 140))
        outputs = (pins.cycle(valid=0, hold=0) for _ in range(PATIENCE))
        if not (out := next((out for out in outputs if out.done and not out.trapped), None)):
            break
        results.append((out.result, pins.cycles - 1))
    return results, pins.cycles


def some(*instructions: Instruction) -> list[Operation]:
    return operations(instructions, each=8, edges=EDGES)


def of_each_length(instruction: Instruction) -> list[Operation]:
    """A unit that stops early, or skips zeros, may be wrong at just one length."""
    numbers = [1 << bits | 0x5A5A_5A5A_5A5A_5A5A % (1 << bits) for bits in range(64)]
    return [Operation(instruction, *pair) for n in numbers for pair in ((n, 3), (MASK, n))]


def with_bytes(instruction: Instruction) -> list[Operation]:
    chance = random.Random(1)
    return [Operation(instruction, *chance.sample(range(1, 256), 2)) for _ in range(30)]


@check("mul and mulw", points=10)
def low_half(work: Work) -> None:
    compare(work, "multiplier", some(isa.MUL, isa.MULW) + of_each_length(isa.MUL))


@check("mulhu", points=10)
def high_half(work: Work) -> None:
    compare(work, "multiplier", some(isa.MULHU))


@check("mulh and mulhsu", points=10)
def signed_high_half(work: Work) -> None:
    compare(work, "multiplier", some(isa.MULH, isa.MULHSU))


@check("speed of mul", points=10)
def quick_products(work: Work) -> Score:
    cycles = compare(work, "multiplier", with_bytes(isa.MUL))
    message = f"A mul of two bytes takes {cycles:.1f} cycles. Full marks: 16 or fewer."
    return scaled(cycles, nothing=60, full=16, message=message)


@check("unsigned division", points=10)
def unsigned_division(work: Work) -> None:
    compare(work, "divider", some(isa.DIVU, isa.REMU) + of_each_length(isa.DIVU))


@check("signed and word division", points=10)
def signed_division(work: Work) -> None:
    kinds = isa.DIV, isa.REM, isa.DIVW, isa.REMUW
    compare(work, "divider", operations(kinds, each=2, edges=(MASK, 1 << 63)))


@check("division by zero", points=10)
def by_zero(work: Work) -> None:
    compare(
        work, "divider", [Operation(kind, a, 0) for a in (7, 0, MASK) for kind in isa.DIVISIONS]
    )


@check("speed of divu", points=10)
def quick_quotients(work: Work) -> Score:
    cycles = compare(work, "divider", with_bytes(isa.DIVU))
    message = f"A divu of two bytes takes {cycles:.1f} cycles. Full marks: 30 or fewer."
    return scaled(cycles, nothing=60, full=30, message=message)


@check("flushed midway, and held when done", points=10)
def disturbed(work: Work) -> None:
    for rig, kinds in (("multiplier", isa.MULTIPLICATIONS), ("divider", isa.DIVISIONS)):
        compare(work, rig, operations(kinds, each=3, edges=()), interrupt)


@check(
    "in the whole core",
    points=10,
    needs=[low_half, high_half, signed_high_half, unsigned_division, signed_division],
)
def whole_core(work: Work) -> None:
    check_in_core(work, "core", "standard", supervisor=False, sv39=False, pmp_entries=0)
