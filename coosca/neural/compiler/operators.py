"""ONNX's operators. Each function takes the builder, the node's inputs, and its attributes."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from coosca.errors import CooscaError
from coosca.neural.compiler.layers import Builder, NotQuantised
from coosca.neural.compiler.network import Padding, Quantisation, View, Window, to_signed
from coosca.neural.compiler.values import Real, Stored, Weights

Attributes = dict[str, Any]


def _quantisation(scale: Any, zero_point: np.ndarray) -> Quantisation:
    if not isinstance(scale, np.ndarray) or scale.size != 1 or not 0 < scale.item() < np.inf:
        raise NotQuantised("its activations do not have one fixed, positive scale")
    if zero_point.dtype not in (np.int8, np.uint8):
        raise NotQuantised(f"its activations are {zero_point.dtype}, not 8-bit")
    return Quantisation(scale.item(), to_signed(zero_point.ravel()).item())


def quantize(_: Builder, a: Attributes, x: Any, scale: Any, zero_point: Any = None) -> Any:
    if zero_point is None:
        zero_point = np.zeros(1, np.int8 if a.get("output_dtype") == 3 else np.uint8)
    return Stored(x.store(_quantisation(scale, zero_point)), zero_point.dtype)


def dequantize(b: Builder, a: Attributes, x: Any, scale: Any, zero_point: Any = None) -> Any:
    if isinstance(x, Stored):
        zero_point = np.zeros(1, x.type) if zero_point is None else zero_point
        return b.dequantise(x.view, _quantisation(scale, zero_point))
    if a.get("block_size") or x.dtype.kind not in "iu":
        raise NotQuantised("its weights are not plain 8-bit integers")
    zero_point = np.zeros(1, x.dtype) if zero_point is None else zero_point
    shape = [-1 if axis == a.get("axis", 1) % x.ndim else 1 for axis in range(x.ndim)]
    if x.ndim == 1:
        shape = [-1]
    return Weights(x, scale.reshape(shape), zero_point.reshape(shape))


def _rearranged(x: Any, change: Callable[[np.ndarray], np.ndarray]) -> Any:
    return _each_view(x, lambda view: View(view.buffer, change(view.offsets)), change)


def _each_view(x: Any, change: Callable[[View], View], reshape: Callable[..., Any]) -> Any:
    """For an operator that does not mind whether it comes before quantising or after."""
    if isinstance(x, Stored):
        return Stored(change(x.view), x.type)
    shape = reshape(np.broadcast_to(np.int8(0), x.shape)).shape
    return Real(shape, cache(lambda new: change(x.store(new))), x.exact)


def reshape(_: Builder, a: Attributes, x: Any, shape: np.ndarray) -> Any:
    def change(old: np.ndarray) -> np.ndarray:
        return old.reshape([size or old.shape[axis] for axis, size in enumerate(shape.tolist())])

    return _rearranged(x, change)


def flatten(_: Builder, a: Attributes, x: Any) -> Any:
    return _rearranged(x, lambda old: old.reshape(int(np.prod(old.shape[: a.get("axis", 1)])), -1))


def transpose(_: Builder, a: Attributes, x: Any) -> Any:
    if isinstance(x, Weights):
        return Weights(*(part.transpose(a.get("perm")) for part in x))
    return _rearranged(x, lambda old: old.transpose(a.get("perm")))


def squeeze(_: Builder, a: Attributes, x: Any, axes: Any = None) -> Any:
    axes = a.get("axes", axes)
    return _rearranged(x, lambda old: old.squeeze(None if axes is None else tuple(axes)))


def unsqueeze(_: Builder, a: Attributes, x: Any, axes: Any = None) -> Any:
    return _rearranged(x, lambda old: np.expand_dims(old, tuple(a.get("axes", axes))))


def clip(b: Builder, a: Attributes, x: Any, low: Any = None, high: Any = None) -> Any:
    low, high = a.get("min", low), a.get("max", high)
    limits = [
        _real(bound).item() if bound is not None else default
        for bound, default in ((low, -np.inf), (high, np.inf))
    ]

    def clamped(view: View, quantisation: Quantisation) -> View:
        return b.clamp(view, *(quantisation.quantise(limit).item() for limit in limits))

    if isinstance(x, Stored):
        return Stored(clamped(x.view, Quantisation(1, -128 * (x.type == np.uint8))), x.type)
    exact = x.exact if limits == [0, np.inf] else None
    return Real(x.shape, cache(lambda new: clamped(x.store(new), new)), exact)


def _real(constant: Any) -> np.ndarray:
    if isinstance(constant, Real | Stored):
        raise CooscaError("it has a computed input where a constant is needed")
    return constant.real if isinstance(constant, Weights) else np.asarray(constant)


def _weights(value: Any, rank: int) -> Weights:
    if not isinstance(value, Weights):
        _real(value)
        raise NotQuantised
    if value.integers.ndim != rank:
        raise CooscaError(f"its weights have {value.integers.ndim} dimensions, not {rank}")
    return value


def gemm(b: Builder, a: Attributes, x: Any, weights: Any, bias: Any = None) -> Real:
    weights = _weights(weights, 2)
    x = transpose(b, {}, x) if a.get("transA") else x
    weights = transpose(b, {}, weights) if a.get("transB") else weights
    bias = 0 if bias is None else _real(bias) * a.get("beta", 1)
    return b.dense(x, weights, bias, a.get("alpha", 1))


def add(b: Builder, _: Attributes, x: Any, y: Any) -> Real:
    return b.add(x, y)


def _window(a: Attributes, x: Any, kernel: Any) -> tuple[Window, Padding]:
    shape = x.view.offsets.shape if isinstance(x, Stored) else x.shape
    if len(shape) != 4:
        raise CooscaError("its input is not a batch of two-dimensional images")
    strides, pads = a.get("strides", [1, 1]), list(a.get("pads", [0] * 4))
    if min(strides) < 1 or min(pads) < 0:
        raise CooscaError("its strides or its pads are out of range")
    for axis, (size, window, stride) in enumerate(zip(shape[2:], kernel, strides, strict=True)):
        if (mode := a.get("auto_pad")) in (b"SAME_UPPER", b"SAME_LOWER"):
            total = max((-(-size // stride) - 1) * stride + window - size, 0)
            pads[axis] = (total + (mode == b"SAME_LOWER")) // 2
            pads[axis + 2] = total - pads[axis]
        elif a.get("ceil_mode"):
            padded = pads[axis] + size + pads[axis + 2]
            extra = (window - padded) % stride
            # A last window that would start in the padding is left out.
            pads[axis + 2] += extra * (padded + extra - window < pads[axis] + size)
    return Window(*kernel, *strides), Padding(*pads)


def conv(b: Builder, a: Attributes, x: Any, weights: Any, bias: Any = None) -> Real:
    """Groups and dilations become zeros in an ordinary kernel."""
    given = transpose(b, {"perm": (2, 3, 1, 0)}, _weights(weights, 4))
    height, width, channels, filters = given.integers.shape
    groups, (dy, dx) = a.get("group", 1), a.get("dilations", [1, 1])
    shape = ((height - 1) * dy + 1, (width - 1) * dx + 1, channels * groups, filters)
    whole = np.zeros(shape, np.int64)
    centred = given.integers.astype(np.int64) - given.zero_point
    for group, own in enumerate(np.split(np.arange(filters), groups)):
        whole[::dy, ::dx, group * channels : (group + 1) * channels, own] = centred[..., own]
    weights = Weights(whole, given.scale, np.zeros((1,) * 4, np.int8))
    return b.convolve(x, weights, 0 if bias is None else _real(bias), *_window(a, x, shape[:2]))


def _pool_window(a: Attributes, x: Any) -> tuple[Window, Padding]:
    if set(a.get("dilations", [1])) != {1} or a.get("channels_last"):
        raise CooscaError("it has dilations, or its channels last")
    return _window(a, x, a.get("kernel_shape") or getattr(x, "shape", ())[2:])


def max_pool(b: Builder, a: Attributes, x: Any) -> Any:
    window, padding = _pool_window(a, x)

    def pooled(old: np.ndarray) -> np.ndarray:
        sizes = np.add(old.shape[2:], padding[:2]) + padding[2:4] - window[:2]
        return np.broadcast_to(0, (*old.shape[:2], *(sizes // window[2:] + 1)))

    return _each_view(x, lambda view: b.max_pool(view, window, padding), pooled)


def average_pool(b: Builder, a: Attributes, x: Any) -> Real:
    window, padding = _pool_window(a, x)
    overhangs = (window, padding) != _pool_window({**a, "ceil_mode": 0}, x)
    if overhangs or (any(padding) and not a.get("count_include_pad")):
        raise CooscaError("its windows differ in size: it needs count_include_pad and no ceil_mode")
    return b.average_pool(x, window, padding)


# The operators that take integers are the float ones between DequantizeLinear and QuantizeLinear.


def _integer_unary(operator: Callable[..., Any]) -> Callable[..., Any]:
    def function(b: Builder, a: Attributes, *inputs: Any) -> Any:
        return quantize(b, {}, operator(b, a, dequantize(b, {}, *inputs[:3])), *inputs[3:])

    return function


def _integer_binary(operator: Callable[..., Any], axis: int) -> Callable[..., Any]:
    def function(b: Builder, a: Attributes, *inputs: Any) -> Any:
        axes = {"axis": 0 if a.get("transB") else axis}
        operands = [dequantize(b, axes, *inputs[at : at + 3]) for at in (0, 3)]
        if len(inputs) > 8 and inputs[8] is not None:
            operands.append(inputs[8] * (inputs[1] * inputs[4] * a.get("alpha", 1)).astype(float))
        return quantize(b, {}, operator(b, a, *operands), *inputs[6:8])

    return function


def _integer_gemm(b: Builder, a: Attributes, *inputs: Any) -> Any:
    if len(inputs) < 9:
        raise NotQuantised("its output is not quantised")
    return _integer_binary(gemm, 1)(b, a, *inputs[:6], *inputs[7:9], inputs[6])


OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": add,
    "AveragePool": average_pool,
    "Clip": clip,
    "Conv": conv,
    "DequantizeLinear": dequantize,
    "Dropout": lambda b, a, x, *_: x,
    "Flatten": flatten,
    "Gemm": gemm,
    "GlobalAveragePool": average_pool,
    "GlobalMaxPool": max_pool,
    "Identity": lambda b, a, x: x,
    "MatMul": gemm,
    "MaxPool": max_pool,
    "QGemm": _integer_gemm,
    "QLinearAdd": _integer_binary(add, 0),
    "QLinearAveragePool": _integer_unary(average_pool),
    "QLinearConv": _integer_binary(conv, 0),
    "QLinearGlobalAveragePool": _integer_unary(average_pool),
    "QLinearMatMul": _integer_binary(gemm, 1),
    "QuantizeLinear": quantize,
    "Relu": lambda b, a, x: clip(b, {}, x, 0),
    "Reshape": reshape,
    "Squeeze": squeeze,
    "Transpose": transpose,
    "Unsqueeze": unsqueeze,
}
