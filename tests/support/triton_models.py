"""A Triton config, the ONNX model that fits it, and a signature report."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from onnx import TensorProto, ValueInfoProto, helper

Dimensions = Sequence[str | int]

X = '{ name: "x" data_type: TYPE_FP32 dims: [4] }'
Y = '{ name: "y" data_type: TYPE_FP32 dims: [4] }'
NET = f'backend: "onnxruntime"\nmax_batch_size: 8\ninput [ {X} ]\noutput [ {Y} ]\n'


def onnx_model(x: Dimensions = ("N", 4), y: Dimensions = ("N", 4), more: Sequence[str] = (),
               initializers: Sequence[str] = ()) -> bytes:
    def value(name: str, shape: Dimensions) -> ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)
    inputs = [value("x", x), *(value(name, ["N", 4]) for name in [*more, *initializers])]
    weights = [helper.make_tensor(name, TensorProto.FLOAT, [1, 4], [0] * 4)
               for name in initializers]
    graph = helper.make_graph([], "g", inputs, [value("y", y)], weights)
    return helper.make_model(graph).SerializeToString()


def write(root: Path, files: Mapping[str, str | bytes | None]) -> Path:
    for name, content in files.items():
        if content is not None:
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def one_input(**members: object) -> bytes:
    """A signature report, whose input has these members."""
    return json.dumps({"signatures": [{"name": "serving_default", "outputs": [], "inputs": [
        {"name": "x", "dtype": "float32", "shape": [1], **members}]}]}).encode()
