"""The operator library's benchmarks. sw/benchmarks/operators.c is the program."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from coosca.errors import CooscaError
from coosca.measure.table import as_text
from coosca.neural import Accelerator
from coosca.simulate import build_model, run
from coosca.software import build_program
from coosca.software.library import INTEGER_PRINTF
from coosca.system import SoC
from coosca.tools import run_jobs, shipped
from coosca.verify.recipe import Recipe

BUS_BYTES = 8
_SIDE, _SLICE, _MATRIX, _IMAGE, _CHANNELS = 256, 8, 1024, 32, 32
_CONV_MACS = (3 * _IMAGE - 2) ** 2 * _CHANNELS**2  # Products with the padding are not useful.


def _operands(*shapes: tuple[int, ...]) -> list[np.ndarray]:
    """The bytes that the program makes."""
    sizes = [int(np.prod(shape)) for shape in shapes]
    state = np.arange(1, sum(sizes) // 8 + 1, dtype="<u8") * np.uint64(0x9E3779B97F4A7C15) + 1
    parts = np.split((state ^ state >> 29).view(np.int8), np.cumsum(sizes)[:-1])
    return [part.reshape(shape).astype(np.int32) for part, shape in zip(parts, shapes, strict=True)]


def _product(m: int, n: int, k: int) -> np.ndarray:
    a, b = _operands((m, k), (k, n))
    return a @ b


def _convolution(pooled: bool) -> np.ndarray:
    weights, image = _operands((3, 3, _CHANNELS, _CHANNELS), (_IMAGE, _IMAGE, _CHANNELS))
    windows = sliding_window_view(np.pad(image, ((1, 1), (1, 1), (0, 0))), (3, 3), axis=(0, 1))
    sums = np.einsum("yxcij,ijcn->yxn", windows, weights) + 1000 * np.arange(_CHANNELS)
    result = np.rint(sums / 2**11).clip(0 if pooled else -128, 127).astype(np.int8)
    return result.reshape(_IMAGE // 2, 2, -1, 2, _CHANNELS).max((1, 3)) if pooled else result


@dataclass(frozen=True)
class _Case:
    function: str
    macs: int
    bytes: int
    """Each operand and the result, counted once."""
    expected: Callable[[], np.ndarray]


def _matrices(function: str, m: int, n: int, k: int) -> _Case:
    return _Case(function, m * n * k, m * k + k * n + 4 * m * n, partial(_product, m, n, k))


def _image(function: str, pooled: bool) -> _Case:
    image = _IMAGE**2 * _CHANNELS
    moved = image + 9 * _CHANNELS**2 + (image // 4 if pooled else image)
    return _Case(function, _CONV_MACS, moved, partial(_convolution, pooled))


_GEMM, _CONV, _MATVEC = "gemm 256x256x256", "conv 3x3, 32x32x32", "matvec 1024x1024"
_LAYER = "conv, ReLU, 2x2 pool"
_SERIAL, _UNFUSED, _PLAIN = "no double buffering", "no fusion", "plain C, first 8 rows"
_CASES = {
    (_GEMM, ""): _matrices("gemm", _SIDE, _SIDE, _SIDE),
    (_GEMM, _SERIAL): _matrices("gemm", _SIDE, _SIDE, _SIDE),
    (_GEMM, _PLAIN): _matrices("gemm_slice", _SLICE, _SIDE, _SIDE),
    (_CONV, ""): _image("conv", False),
    (_CONV, _SERIAL): _image("conv", False),
    (_LAYER, ""): _image("fused", True),
    (_LAYER, _UNFUSED): _image("apart", True),
    (_MATVEC, ""): _matrices("matvec", _MATRIX, 1, _MATRIX),
    (_MATVEC, _SERIAL): _matrices("matvec", _MATRIX, 1, _MATRIX),
}


@dataclass(frozen=True)
class OperatorScore:
    operator: str
    variant: str
    """What is turned off, if anything."""
    cycles: int
    busy: float
    """Useful multiply-adds, over cycles times the array's size."""
    bus: float
    """The operands' and the result's bytes, over the bus's peak."""
    slowdown: float
    """Cycles for each multiply-add, against the same operator with nothing turned off."""

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def bench_operators(
    soc: SoC, *, check: bool = True, jobs: int | None = None, scheduler: str | None = None
) -> list[OperatorScore]:
    """Raises if any result differs from NumPy's."""
    if not (accelerator := soc.device(Accelerator)):
        raise CooscaError("The operator benchmarks need the accelerator. Add --design edge.")
    if not scheduler:
        build_model(soc)
    recipe, cycles = Recipe.of(soc), {}
    job, placement = partial(_time, recipe, check), recipe.placement(jobs, scheduler)
    for done in run_jobs(job, list(_CASES), **placement, description="Timing the operators"):
        if done.value is None:
            raise CooscaError(f"{', '.join(filter(None, done.item))} failed: {done.error}")
        cycles[done.item] = done.value
    pace = {key: case.macs / cycles[key] for key, case in _CASES.items()}
    return [
        OperatorScore(
            *key,
            cycles[key],
            busy=pace[key] / accelerator.macs,
            bus=case.bytes / cycles[key] / BUS_BYTES,
            slowdown=pace[key[0], ""] / pace[key],
        )
        for key, case in _CASES.items()
    ]


def operator_table(scores: list[OperatorScore]) -> str:
    rows = [
        (s.operator, s.variant, s.cycles, 100 * s.busy, 100 * s.bus, s.slowdown) for s in scores
    ]
    return as_text(["operator", "", "cycles", "array %", "bus %", "times slower"], rows)


def _time(recipe: Recipe, check: bool, key: tuple[str, str]) -> int:
    soc, case, variant = recipe.load(), _CASES[key], key[1]
    flags = [
        INTEGER_PRINTF,
        f"-DBENCHMARK={case.function}",
        f"-DACCELERATE={int(variant != _PLAIN)}",
        f"-DDOUBLE_BUFFER={int(variant != _SERIAL)}",
    ]
    program = build_program(shipped("sw", "benchmarks", "operators.c"), soc.platform, flags=flags)
    result = run(soc, program, check=check)
    if result.status:
        raise CooscaError(result.message or result.output.decode(errors="replace"))
    cycles, checksum = map(int, result.output.split())
    words = np.ascontiguousarray(case.expected()).reshape(-1).view("<u4")
    if checksum != (words * (2 * np.arange(len(words), dtype="<u4") + 1)).sum(dtype="<u4"):
        raise CooscaError("Its result differs from NumPy's.")
    return cycles
