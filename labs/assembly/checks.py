import random
import re
from functools import reduce

from coosca.teach import Work, Wrong, check


def expect(work: Work, *cases: tuple[str, int]) -> None:
    """Runs all the cases at once. If that fails, finds the first that fails alone."""
    program = work.compile("main.c", "arrays.S", "print.c")
    try:
        answers = " ".join(str(answer) for _, answer in cases)
        program.expect(" ".join(command for command, _ in cases), answers)
    except Wrong:
        for command, answer in cases:
            program.expect(command, str(answer))
        raise


def summing(*values: int) -> tuple[str, int]:
    return " ".join(map(str, ["s", len(values), *values])), sum(values)


def folding(*values: int) -> tuple[str, int]:
    total = reduce(lambda total, value: 3 * total + value, values, 0)
    return " ".join(map(str, ["f", len(values), *values])), total


def expect_printed(work: Work, *values: int) -> None:
    code = re.sub(rb"/\*.*?\*/|//[^\n]*", b"", work.files.get("print.c", b""), flags=re.DOTALL)
    if call := re.search(rb"\b(\w*printf|f?puts|putchar|f?putc|fwrite)\b", code):
        raise Wrong(f"print.c uses {call[0].decode()}. Write to the UART's registers yourself.")
    expect(work, *((f"p {value}", value) for value in values))


@check("sum", points=20)
def small_sums(work: Work) -> None:
    expect(work, summing(1, 2, 3), summing(5), summing(*random.Random(1).sample(range(999), 30)))


@check("sum of nothing", points=5)
def empty_sum(work: Work) -> None:
    expect(work, summing())


@check("sum of negative and large values", points=15)
def wide_sums(work: Work) -> None:
    expect(work, summing(-1, -2), summing(2**31 - 1, 2**31 - 1), summing(-(2**31), -(2**31), 7))


@check("fold", points=30)
def folds(work: Work) -> None:
    many = random.Random(2).sample(range(-999, 999), 20)
    expect(work, folding(1, 2, 3), folding(), folding(-4), folding(*many))


@check("print_decimal", points=15)
def positive(work: Work) -> None:
    expect_printed(work, 42, 7, 0, 1000, 2**63 - 1)


@check("print_decimal of negative values", points=15)
def negative(work: Work) -> None:
    expect_printed(work, -5, -1200, -(2**63))
