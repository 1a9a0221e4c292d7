"""What an ONNX tensor's name can stand for while the model is read, besides a plain constant."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coosca.neural.compiler.network import Quantisation, View


class Stored(NamedTuple):
    """An int8 or uint8 tensor."""

    view: View
    type: np.dtype


class Weights(NamedTuple):
    """A dequantised constant: `(integers - zero_point) * scale`. All three have one rank."""

    integers: np.ndarray
    scale: np.ndarray
    zero_point: np.ndarray

    @property
    def real(self) -> np.ndarray:
        return (self.integers.astype(np.int64) - self.zero_point) * self.scale.astype(np.float64)


@dataclass
class Real:
    """A float tensor. The library has no floats, so its layer is only made by `store`, once the
    model has said how it is quantised."""

    shape: tuple[int, ...]
    store: Callable[[Quantisation], View]
    exact: Quantisation | None = None
    """One that would lose nothing, as after DequantizeLinear."""
