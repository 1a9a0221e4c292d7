"""A network as C."""

from collections.abc import Iterable, Iterator

import numpy as np

from coosca.neural.compiler.network import Buffer, Layer, Network
from coosca.neural.compiler.planning import ALIGNMENT, plan_memory

_BYTES_A_LINE = 24
_ESCAPES = [f"\\x{byte:02x}" for byte in range(256)]


def network_source(network: Network) -> str:
    """Defines `run_network`. No name from the model goes into it."""
    offsets, arena_bytes = plan_memory(network)
    places = {buffer: f"arena + {offset}" for buffer, offset in offsets.items()}
    places[network.output.buffer] = "output"
    input_bytes = 0
    for feed in network.feeds:
        places[feed.buffer] = f"input + {input_bytes}"
        input_bytes += feed.buffer.size

    data, calls = [], []
    for number, layer in enumerate(network.layers):
        for index, buffer in enumerate(layer.inputs):
            if buffer.constant is not None and buffer not in places:
                places[buffer] = f"constant_{number}_{index}"
                data.append(_array(places[buffer], buffer.constant))
        data += _constants(number, layer)
        calls += [f"    /* {', '.join(layer.operators)} */", "    began = read_cycles();"]
        calls += [f"    {line}" for line in _call(number, layer, places)]
        calls += [f"    cycles[{number}] += read_cycles() - began;"]
    return "\n".join(
        [
            "/* coosca generated this file from an ONNX model. All is int8, and images NHWC. */",
            "#include <coosca.h>",
            "#include <coosca/tensor.h>",
            "",
            f"const long network_input_bytes = {input_bytes};",
            f"const long network_output_bytes = {network.output.buffer.size};",
            "",
            *([f"static _Alignas({ALIGNMENT}) int8_t arena[{arena_bytes}];"] if offsets else []),
            *data,
            "",
            f"/* Adds the time of each of the {len(network.layers)} layers to `cycles`. */",
            "void run_network(const int8_t *input, int8_t *output, uint64_t *cycles) {",
            "    uint64_t began;",
            *calls,
            "}",
            "",
        ]
    )


def _braces(values: Iterable[object]) -> str:
    return "{" + ", ".join(map(str, values)) + "}"


def _array(name: str, values: np.ndarray) -> str:
    """As a string, which compiles far faster than a list of numbers."""
    data = values.tobytes()
    rows = (data[at : at + _BYTES_A_LINE] for at in range(0, len(data), _BYTES_A_LINE))
    text = "".join(f'\n    "{"".join(_ESCAPES[byte] for byte in row)}"' for row in rows)
    return f"static _Alignas({ALIGNMENT}) const int8_t {name}[] ={text};"


def _constants(number: int, layer: Layer) -> Iterator[str]:
    yield ""
    if layer.weights is not None:
        yield _array(f"weights_{number}", layer.weights)
    if layer.scales:
        rows = "".join(f"\n    {_braces(scale)}," for scale in layer.scales)
        yield f"static const struct tensor_scale scales_{number}[] = {{{rows}\n}};"
        members = _braces([f"scales_{number}", layer.zero_point, layer.lowest, layer.highest])
        yield f"static const struct tensor_requantise requantise_{number} = {members};"
    image, windows = layer.shape[1:], [_braces(layer.window), _braces(layer.padding)]
    if layer.function == "conv2d_s8":
        members = _braces([*image, len(layer.scales), *windows, _braces(layer.max_pool or [0] * 4)])
        yield f"static const struct tensor_conv shape_{number} = {members};"
    elif _takes_images(layer):
        yield f"static const struct tensor_pool shape_{number} = {_braces([*image, *windows])};"


def _takes_images(layer: Layer) -> bool:
    return layer.function in ("conv2d_s8", "max_pool_s8", "average_pool_s8")


def _call(number: int, layer: Layer, places: dict[Buffer, str]) -> list[str]:
    buffers = [*layer.inputs, layer.output]
    pointers, loop = [places[buffer] for buffer in buffers], []
    sizes = list(map(str, layer.shape or [layer.output.size]))
    if _takes_images(layer):
        sizes, images = [f"&shape_{number}"], layer.shape[0]
        if images > 1:
            loop = [f"for (long n = 0; n < {images}; n++)"]
            pointers = [f"{places[each]} + n * {each.size // images}" for each in buffers]
    arguments = [*sizes, *pointers[:-1]]
    arguments += [f"weights_{number}"] if layer.weights is not None else []
    arguments += [f"&requantise_{number}"] if layer.scales else []
    return [
        *loop,
        f"{'    ' * len(loop)}{layer.function}({', '.join([*arguments, pointers[-1]])});",
    ]
