"""Seeded inputs of every kind, each a function of the numbers in it."""

import json
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import onnx
from arrays import npy, npz
from onnx import helper, numpy_helper
from pickles import Tensor, module, torch_file
from program import convert

Numbers = Iterator[float]
Files = dict[str, bytes]


def vector(numbers: Numbers) -> Any:
    return np.array([next(numbers), next(numbers)], np.float32)


def rows(numbers: Numbers) -> list[list[float]]:
    return [[next(numbers), next(numbers)] for _ in range(2)]


def text(value: Any) -> bytes:
    return json.dumps(value).encode()


def written(target: str, *names: str) -> Callable[[Numbers], bytes]:
    return lambda numbers: convert(
        npz(**{name: np.array(rows(numbers), np.float32) for name in names}), "--to", target)


def onnx_model(numbers: Numbers) -> bytes:
    def constant(name: str) -> Any:
        return helper.make_node("Constant", [], [name],
                                value=numpy_helper.from_array(vector(numbers)))

    def graph(name: str, nodes: list[Any]) -> Any:
        output = helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [2])
        return helper.make_graph(nodes, name, [], [output],
                                 [numpy_helper.from_array(vector(numbers), name + "_weight")])

    branch = helper.make_node("If", ["flag"], ["y"], then_branch=graph("yes", [constant("yes")]),
                              else_branch=graph("no", [constant("no")]))
    scalar = helper.make_node("Constant", [], ["s"], value_float=next(numbers))
    inner = helper.make_node("Constant", [], ["q"])
    inner.attribute.add(name="value_floats", ref_attr_name="q", type=onnx.AttributeProto.FLOATS)
    function = helper.make_function("local", "F", [], ["q"], [inner], [], ["q"])
    call = helper.make_node("F", [], ["f"], domain="local", q=[next(numbers)])
    return helper.make_model(graph("y", [constant("c"), scalar, branch, call]),
                             functions=[function]).SerializeToString()


def oip(numbers: Numbers, **others: Any) -> bytes:
    return text({"outputs": [{"name": "y", "datatype": "FP32", "shape": [2, 2],
                              "data": rows(numbers)}], **others})


FILES: dict[str, Callable[[Numbers], bytes]] = {
    "one.npy": lambda n: npy(vector(n)),
    "two.npy": lambda n: npy(vector(n)) + npy(vector(n)),
    "dict.npy": lambda n: npy({"w": vector(n), "loss": next(n)}),
    "records.npy": lambda n: npy(np.array([(next(n), next(n))], "f4,f8")),
    "named.npz": lambda n: npz(a=vector(n), b=vector(n)),
    "plain.json": lambda n: text({"a.b": rows(n), "a": {"b": rows(n)}, "c": next(n)}),
    "records.json": lambda n: text([{"a": next(n)}, {"a": next(n), "b": [next(n)]}]),
    "mixed.json": lambda n: text([["a", next(n)], ["b", next(n)]]),
    "siblings.json": lambda n: text({"predictions": rows(n), "scores": rows(n),
                                     "more": {"deep": [[next(n)], [next(n), next(n)]]}}),
    "columns.json": lambda n: text({"inputs": {"x": rows(n)}, "labels": [next(n)]}),
    "oip.json": lambda n: oip(n, latency=next(n), parameters={"t": next(n)}),
    "parameters.json": lambda n: text({"instances": [next(n)], "parameters": {
        "t": [[next(n)], [None, next(n)]]}}),
    "results.json": lambda n: text({"results": [next(n), next(n)]}),
    "classes.json": lambda n: text({"results": [[["a", next(n)], ["b", next(n)]]]}),
    "examples.json": lambda n: text({"examples": [{"x": next(n)}], "context": {"c": next(n)}}),
    "split.json": lambda n: text({"columns": ["a", "b"], "data": rows(n)}),
    "lines.jsonl": lambda n: b"\n".join(text({"x": row}) for row in rows(n)),
    "calls.jsonl": lambda n: b"\n".join(text({"instances": row, "w": next(n)}) for row in rows(n)),
    "table.csv": lambda n: "a,b\n{},{}\n{},{}\n".format(*np.ravel(rows(n))).encode(),
    "state.pt": lambda n: torch_file({"w": Tensor(vector(n)), "loss": next(n),
                                      "history": [next(n), None, next(n)]}),
    "module.pt": lambda n: torch_file(module(
        {"w": Tensor(vector(n))}, {"cache": Tensor(vector(n))}, scale=Tensor(vector(n)),
        masks=[Tensor(vector(n))], eps=next(n))),
    "graph.onnx": onnx_model,
    "weights.safetensors": written("safetensors", "a", "b"),
    "rows.tfrecord": written("tf-example:tfrecord", "a", "b"),
    "tf_serving_warmup_requests": written("tf-warmup", "a", "b"),
    "steps.json": written("perf-analyzer", "a", "b"),
    "frame.json": written("mlflow", "a"),
    **{f"{schema}.{encoding}": written(f"{schema}:{encoding}", "a", "b")
       for schema in ["vertex", "vertex-request", "tf-request", "oip-request", "onnx-sequence"]
       for encoding in ["json", "pb", "txtpb"]},
    **{f"{schema}.pb": written(f"{schema}:pb", "a")
       for schema in ["tf", "onnx", "tf-classify-request", "tf-response", "oip-response"]},
}

FOLDERS: dict[str, dict[str, str]] = {
    "dump": {"x.npy": "one.npy", "deep/reply.json": "siblings.json", "t.pt": "state.pt"},
    "model": {"model.safetensors": "weights.safetensors", "optimizer.pt": "state.pt",
              "2_Dense/model.safetensors": "weights.safetensors", "golden.json": "oip.json"},
    "pipeline": {"unet/diffusion_pytorch_model.safetensors": "weights.safetensors",
                 "unet/ema.npz": "named.npz", "text/pytorch_model.bin": "module.pt"},
}


def make(kind: str, values: list[float]) -> tuple[Files, int]:
    """The files of an input, by their paths below its name, and how many values it took."""
    numbers = iter(values)
    if kind in FOLDERS:
        files = {f"{kind}/{name}": FILES[part](numbers) for name, part in FOLDERS[kind].items()}
    else:
        files = {kind: FILES[kind](numbers)}
    return files, len(values) - len(list(numbers))


def some_values(seed: str) -> list[float]:
    """Distinct, and exact in float32."""
    return [number + 0.5 for number in random.Random(seed).sample(range(1000), 64)]
