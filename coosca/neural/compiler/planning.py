"""Fusing layers, and sharing memory between buffers."""

from dataclasses import replace

from coosca.neural.compiler.network import UNCHANGED, Buffer, Layer, Network

ALIGNMENT = 64


def fuse(network: Network) -> Network:
    """Moves each ReLU, clip and max-pool into the layer before it, where that changes no bit."""
    layers: list[Layer] = []
    for layer in network.layers:
        source = layer.inputs[0]
        readers = sum(source in other.inputs for other in network.layers)
        maker = next((each for each in layers if each.output is source), None)
        alone = readers == 1 and source is not network.output.buffer
        if maker and alone and (both := _fused(maker, layer)):
            operators = list(dict.fromkeys(maker.operators + layer.operators))
            layers[layers.index(maker)] = replace(both, operators=operators, output=layer.output)
        else:
            layers.append(layer)
    return replace(network, layers=layers)


def _fused(first: Layer, second: Layer) -> Layer | None:
    only_clamps = second.scales == [UNCHANGED] and not second.zero_point
    if second.function == "rescale_s8" and only_clamps and first.scales:
        low, high = second.lowest, second.highest
        lowest, highest = (min(max(x, low), high) for x in (first.lowest, first.highest))
        return replace(first, lowest=lowest, highest=highest)
    if (first.function, second.function) == ("conv2d_s8", "max_pool_s8"):
        same_image = second.shape == first.out_shape
        if same_image and not first.max_pool and not any(second.padding[:4]):
            return replace(first, max_pool=second.window)
    return None


def plan_memory(network: Network) -> tuple[dict[Buffer, int], int]:
    """An offset for each buffer between layers, and the bytes that they take together.

    The largest go first, each to the lowest place that is free for as long as it lives.
    """
    lives = {
        layer.output: range(
            born, 1 + max(n for n, each in enumerate(network.layers) if layer.output in each.inputs)
        )
        for born, layer in enumerate(network.layers)
        if layer.output is not network.output.buffer
    }
    offsets: dict[Buffer, int] = {}
    for buffer in sorted(lives, key=lambda each: -each.size):
        offset = 0
        for other in sorted(offsets, key=offsets.__getitem__):
            together = set(lives[buffer]) & set(lives[other])
            if together and offsets[other] < offset + buffer.size:
                offset = max(offset, aligned(offsets[other] + other.size))
        offsets[buffer] = offset
    return offsets, max((offset + each.size for each, offset in offsets.items()), default=0)


def aligned(size: int) -> int:
    return -(-size // ALIGNMENT) * ALIGNMENT
