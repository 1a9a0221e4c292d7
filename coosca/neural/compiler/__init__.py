"""From an ONNX file to layers, and from layers to C that calls <coosca/tensor.h>."""
