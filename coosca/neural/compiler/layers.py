"""Makes layers out of operators on quantised tensors."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from coosca.errors import CooscaError
from coosca.neural.compiler.network import (
    UNCHANGED,
    Buffer,
    Feed,
    Layer,
    Padding,
    Quantisation,
    Scale,
    View,
    Window,
    to_signed,
)
from coosca.neural.compiler.values import Real, Weights

TO_NHWC, TO_NCHW = (0, 2, 3, 1), (0, 3, 1, 2)


class NotQuantised(CooscaError):
    """An operator was given floats."""


def in_order(buffer: Buffer, shape: tuple[int, ...]) -> View:
    return View(buffer, np.arange(buffer.size).reshape(shape))


class Builder:
    """Adds the layers of one node to `layers`, and any new orders of the input to `feeds`."""

    def __init__(self, layers: list[Layer], feeds: list[Feed], name: str, operator: str) -> None:
        self.layers, self.feeds, self.name, self.operator = layers, feeds, name, operator

    def dequantise(self, view: View, old: Quantisation) -> Real:
        def store(new: Quantisation) -> View:
            if new == old:
                return view
            scale = Scale.of(-old.zero_point, old.scale / new.scale)
            return self._map("rescale_s8", [view], scales=[scale], zero_point=new.zero_point)

        return Real(view.offsets.shape, cache(store), old)

    def clamp(self, view: View, lowest: int, highest: int) -> View:
        if (lowest, highest) == (-128, 127):
            return view
        return self._map("rescale_s8", [view], scales=[UNCHANGED], lowest=lowest, highest=highest)

    def add(self, a: Real | Weights, b: Real | Weights) -> Real:
        a, b = (b, a) if isinstance(a, Weights) else (a, b)
        first, first_quantisation = self._operand(a)
        if isinstance(b, Weights):
            second, second_quantisation = self._constant(b, first)
        else:
            second, second_quantisation = self._operand(b)
            if second.offsets.shape != first.offsets.shape:
                raise CooscaError("it adds two tensors of different shapes")
            second = View(self._arranged(second, _order_of(first)), first.offsets)

        def store(new: Quantisation) -> View:
            olds = (first_quantisation, second_quantisation)
            largest = max(old.scale for old in olds) / new.scale
            scales = [Scale.of(-old.zero_point, old.scale / new.scale, largest) for old in olds]
            return self._map("add_s8", [first, second], scales=scales, zero_point=new.zero_point)

        return Real(first.offsets.shape, cache(store))

    def dense(self, x: Real, weights: Weights, bias: Any, factor: float = 1) -> Real:
        """`weights` is k by n."""
        view, old = self._operand(x)
        (k, n), rows = weights.integers.shape, view.offsets.reshape(-1, x.shape[-1])
        if x.shape[-1] != k:
            raise CooscaError(f"its weights have {k} rows, but its input has {x.shape[-1]} columns")
        # A flattened image is in NHWC's order, so the weights' rows are put in that order too.
        order = np.argsort(rows[0])
        source = self._arranged(view, np.arange(rows.size).reshape(rows.shape)[:, order])
        integers, scales = _weighted(weights, bias, old, factor)
        shape = (*x.shape[:-1], n)

        def store(new: Quantisation) -> View:
            layer = self._layer("dense_s8", [source], len(rows) * n, shape=(len(rows), n, k))
            layer.weights, layer.scales = integers[order], scales(new)
            layer.zero_point = new.zero_point
            return in_order(layer.output, shape)

        return Real(shape, cache(store))

    def convolve(
        self, x: Real, weights: Weights, bias: Any, window: Window, padding: Padding
    ) -> Real:
        """`weights` is in the library's order: height, width, channels, filters."""
        view, old = self._operand(x)
        if weights.integers.shape[2] != x.shape[1]:
            raise CooscaError(f"its weights do not suit an input of {x.shape[1]} channels")
        integers, scales = _weighted(weights, bias, old, 1)
        padding = padding._replace(value=old.zero_point)
        return self._scaled(self._sliding("conv2d_s8", view, window, padding, integers), scales)

    def average_pool(self, x: Real, window: Window, padding: Padding) -> Real:
        view, old = self._operand(x)
        draft = self._sliding(
            "average_pool_s8", view, window, padding._replace(value=old.zero_point)
        )
        step = old.scale / (window.height * window.width)
        return self._scaled(draft, lambda new: [Scale.of(-old.zero_point, step / new.scale)])

    def max_pool(self, view: View, window: Window, padding: Padding) -> View:
        return self._finished(self._sliding("max_pool_s8", view, window, padding))

    def _operand(self, value: Any) -> tuple[View, Quantisation]:
        if not isinstance(value, Real) or not value.exact:
            raise NotQuantised
        return value.store(value.exact), value.exact

    def _constant(self, weights: Weights, like: View) -> tuple[View, Quantisation]:
        if weights.scale.size != 1 or weights.integers.itemsize != 1:
            raise CooscaError("its constant is not 8-bit with a single scale")
        if np.broadcast_shapes(weights.integers.shape, like.offsets.shape) != like.offsets.shape:
            raise CooscaError("its constant is larger than its input")
        data = np.empty(like.buffer.size, np.int8)
        data[like.offsets] = to_signed(weights.integers)
        quantisation = Quantisation(weights.scale.item(), to_signed(weights.zero_point).item())
        return View(Buffer(data.size, data), like.offsets), quantisation

    def _arranged(self, view: View, order: np.ndarray) -> Buffer:
        """A buffer whose byte i is the view's element `order[i]`."""
        wanted = view.offsets.ravel()[order.ravel()]
        if np.array_equal(wanted, np.arange(view.buffer.size)):
            return view.buffer
        for feed in self.feeds:
            if feed.buffer is view.buffer:
                self.feeds.append(Feed(Buffer(wanted.size), feed.order[wanted], feed.quantisation))
                return self.feeds[-1].buffer
        raise CooscaError("a Reshape or Transpose before it would have to move data")

    def _layer(self, function: str, inputs: list[Buffer], size: int, **members: Any) -> Layer:
        layer = Layer(function, self.name, [self.operator], inputs, Buffer(size), **members)
        self.layers.append(layer)
        return layer

    def _map(self, function: str, views: list[View], **members: Any) -> View:
        """A layer that works on each byte alone, and so keeps the order."""
        buffers = [view.buffer for view in views]
        layer = self._layer(function, buffers, buffers[0].size, **members)
        return View(layer.output, views[0].offsets)

    def _sliding(
        self, function: str, view: View, window: Window, padding: Padding, weights: Any = None
    ) -> Layer:
        """A draft of a layer that slides a window over NCHW images."""
        order = np.arange(view.offsets.size).reshape(view.offsets.shape).transpose(TO_NHWC)
        inputs = [self._arranged(view, order)]
        draft = Layer(function, self.name, [self.operator], inputs, Buffer(0), order.shape, weights)
        draft.window, draft.padding = window, padding
        if min(draft.out_shape) < 1:
            raise CooscaError("its window is larger than its input")
        return draft

    def _finished(self, draft: Layer) -> View:
        output = Buffer(int(np.prod(draft.out_shape)))
        self.layers.append(replace(draft, output=output))
        return View(output, in_order(output, draft.out_shape).offsets.transpose(TO_NCHW))

    def _scaled(self, draft: Layer, scales: Callable[[Quantisation], list[Scale]]) -> Real:
        def store(new: Quantisation) -> View:
            return self._finished(replace(draft, scales=scales(new), zero_point=new.zero_point))

        return Real(tuple(draft.out_shape[axis] for axis in TO_NCHW), cache(store))


def _order_of(view: View) -> np.ndarray:
    return np.argsort(view.offsets.ravel())


def _weighted(
    weights: Weights, bias: Any, old: Quantisation, factor: float
) -> tuple[np.ndarray, Callable[[Quantisation], list[Scale]]]:
    """The int8 weights, whose last axis is the filters, and the scales for an output."""
    integers = weights.integers.astype(np.int64) - weights.zero_point
    filters = integers.shape[-1]
    if integers.min() < -128 or integers.max() > 127:
        raise NotQuantised("its weights are not symmetric int8")
    if weights.scale.size != weights.scale.shape[-1]:
        raise NotQuantised("its weights have a scale for each input, not for each output")
    steps = np.broadcast_to(weights.scale.ravel() * np.float32(old.scale * factor), filters)
    if np.size(bias) != 1 and np.shape(bias)[-1:] != (np.size(bias),):
        raise CooscaError("its bias differs from row to row")
    # The array multiplies the stored bytes, so the bias takes the input's zero point away.
    offsets = old.zero_point * integers.reshape(-1, filters).sum(axis=0)
    biases = np.rint(np.ravel(bias) / steps.astype(np.float64)).astype(np.int64) - offsets

    def scales(new: Quantisation) -> list[Scale]:
        factors = steps / np.float32(new.scale)
        return [Scale.of(*pair) for pair in zip(biases.tolist(), factors.tolist(), strict=True)]

    return integers.astype(np.int8), scales
