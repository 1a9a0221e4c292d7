"""The int8 accelerator, and the compiler that runs ONNX networks on it. See docs/edge.md."""

from coosca.neural.accelerator import Accelerator, with_accelerator

__all__ = ["Accelerator", "with_accelerator"]
