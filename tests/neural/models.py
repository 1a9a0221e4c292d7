"""Small ONNX models with random weights, and what ONNX Runtime makes of them."""

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import CalibrationDataReader, quantize_static


def save_float(path, shape, steps, rank=2):
    """A step is an operator, its other inputs and its attributes; its output is named by its
    number. An input is a name, a constant, or the shape of random weights."""
    random, nodes, constants, last = np.random.default_rng(1), [], [], "x"
    for number, (operator, others, attributes) in enumerate(steps):
        names = [last]
        for other in others:
            if isinstance(other, tuple):
                other = random.normal(0, 0.3, other).astype(np.float32)
            if not isinstance(other, str):
                constants.append(numpy_helper.from_array(other, f"constant{len(constants)}"))
            names.append(other if isinstance(other, str) else constants[-1].name)
        last = str(number)
        nodes.append(helper.make_node(operator, names, [last], f"{operator}{number}", **attributes))
    ends = [("x", shape), (last, [None] * rank)]
    x, y = ([helper.make_tensor_value_info(name, TensorProto.FLOAT, size)] for name, size in ends)
    graph = helper.make_graph(nodes, "test", x, y, constants)
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


class Samples(CalibrationDataReader):
    def __init__(self, x):
        self.feeds = iter([{"x": x}])

    def get_next(self):
        return next(self.feeds, None)


def quantise(path, x, **settings):
    quantize_static(path, path.with_name("int8.onnx"), Samples(x), **settings)
    return path.with_name("int8.onnx")


def onnx_runtime(path, x):
    """Unoptimised, because its fused kernels saturate on some processors."""
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = 1
    settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, settings)
    return session.run(None, {session.get_inputs()[0].name: x})[0]


def output_step(path):
    graph = onnx.load(path).graph
    last = next(node for node in graph.node if node.output[0] == graph.output[0].name)
    return next(
        numpy_helper.to_array(c).item() for c in graph.initializer if c.name == last.input[1]
    )
