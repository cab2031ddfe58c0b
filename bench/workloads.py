"""Writes the benchmark's inputs, with the peers' own libraries, and checks outputs against them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import orjson
import safetensors.numpy
from onnx import numpy_helper
from row_messages import PredictRequest, example, wire
from vertex_messages import Tensor

# The name of an array's files, its dtype in Vertex, and the key of its values in JSON.
ARRAYS = {
    "f32": ("FLOAT", "floatVal"),
    "python": ("FLOAT", "floatVal"),
    "tiny": ("FLOAT", "floatVal"),
    "f64": ("DOUBLE", "doubleVal"),
    "ids": ("INT64", "int64Val"),
    "flat": ("FLOAT", "floatVal"),
    "nested": ("FLOAT", "instances"),
}
FEATURES = [f"feature_{i}" for i in range(20)]


def dump(value: Any) -> bytes:
    return bytes(orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY))


def write_arrays(folder: Path, scale: float) -> None:
    random = np.random.default_rng(0)
    count = int(10_000_000 * scale)
    floats = random.standard_normal(count, dtype=np.float32)
    images = random.integers(0, 256, (max(1, int(66 * scale)), 224, 224, 3), dtype=np.uint8)
    pictures = (images / 255).astype(np.float32)
    arrays = {
        "f32": floats,
        "python": floats,
        "tiny": floats * np.float32(1e-7),
        "f64": random.standard_normal(count),
        "ids": random.integers(0, 50_000, count),
        "flat": pictures.ravel(),
        "nested": pictures,
    }
    for name, array in arrays.items():
        dtype, key = ARRAYS[name]
        body = {} if key == "instances" else {"dtype": dtype, "shape": [array.size]}
        np.save(folder / f"{name}.npy", array)
        text = (json.dumps({**body, key: array.tolist()}).encode() if name == "python"
                else dump({**body, key: array}))
        (folder / f"{name}.json").write_bytes(text)


def write_vertex_message(folder: Path) -> None:
    floats = np.load(folder / "f32.npy")
    vertex = Tensor(dtype="FLOAT", shape=floats.shape, float_val=floats.tolist())
    (folder / "f32.vertex.pb").write_bytes(vertex.SerializeToString())


def write_binary_forms(folder: Path, scale: float) -> None:
    import tensorflow as tf
    from tritonclient.grpc import service_pb2

    floats = np.random.default_rng(0).standard_normal(int(10_000_000 * scale), dtype=np.float32)
    np.save(folder / "f32.npy", floats)
    write_vertex_message(folder)
    (folder / "f32.tf.pb").write_bytes(tf.make_tensor_proto(floats).SerializeToString())
    onnx.save_tensor(numpy_helper.from_array(floats), folder / "f32.onnx.pb")
    request = service_pb2.ModelInferRequest(raw_input_contents=[floats.tobytes()])
    request.inputs.add(name="f32", datatype="FP32", shape=floats.shape)
    (folder / "f32.oip-request.pb").write_bytes(request.SerializeToString())
    safetensors.numpy.save_file({"f32": floats}, folder / "f32.safetensors")


def write_numpy_forms(folder: Path) -> None:
    floats = np.load(folder / "f32.npy")
    np.save(folder / "matrix.npy", floats.reshape(-1, 2000))
    np.save(folder / "fortran.npy", np.asfortranarray(floats.reshape(-1, 2000)))
    np.savez_compressed(folder / "two.npz", **dict(zip("ab", np.split(floats, 2))))


def write_small_things(folder: Path, scale: float) -> None:
    random = np.random.default_rng(1)
    (folder / "requests").mkdir()
    for i in range(int(5000 * scale)):
        inputs = [
            {"dtype": "FLOAT", "shape": [1, 32], "floatVal": random.random(32, np.float32)},
            {"dtype": "INT64", "shape": [1, 16], "int64Val": random.integers(0, 50_000, 16)},
        ]
        (folder / "requests" / f"{i:06}.json").write_bytes(dump({"inputs": inputs}))
    rows = int(200_000 * scale)
    columns = {
        name: random.integers(0, 1000, rows) if i % 4 == 0 else random.random(rows).round(4)
        for i, name in enumerate(FEATURES)
    }
    np.savez(folder / "rows.npz", **columns)
    with open(folder / "rows.jsonl", "wb") as lines:
        for row in zip(*columns.values()):
            lines.write(dump(dict(zip(FEATURES, row))) + b"\n")
    small = {"dtype": "FLOAT", "shape": [2, 3], "floatVal": [1, 2, 3, 4, 5, 6]}
    (folder / "small.json").write_bytes(dump(small))
    np.save(folder / "small.npy", np.arange(1, 7, dtype=np.float32))


def write_table(folder: Path, scale: float) -> None:
    table = np.random.default_rng(2).standard_normal((int(530_000 * scale), 20)).round(6)
    np.save(folder / "table.npy", table)
    np.savetxt(folder / "table.csv", table, fmt="%.6f", delimiter=",")


def write_predict_request(folder: Path, scale: float) -> None:
    rows = np.random.default_rng(3).standard_normal((int(1000 * scale), 1000), dtype=np.float32)
    body = dump({"instances": rows})
    (folder / "predict.json").write_bytes(body)
    request = PredictRequest()
    for row in orjson.loads(body)["instances"]:
        request.instances.add().list_value.extend(row)
    (folder / "predict.pb").write_bytes(wire(request))


def write_examples(folder: Path) -> None:
    import tensorflow as tf

    columns = {name: (column if column.dtype.kind == "i" else column.astype(np.float32))[:, None]
               for name, column in np.load(folder / "rows.npz").items()}
    np.savez(folder / "examples.npz", **columns)
    with tf.io.TFRecordWriter(str(folder / "examples.tfrecord")) as writer:
        for row in zip(*(column.tolist() for column in columns.values())):
            writer.write(wire(example(dict(zip(columns, row)))))


def holds_values(output: Path, name: str) -> bool:
    """Whether a contender's output holds the workload's values, by a peer's reading of it."""
    if output.suffix == ".npz":
        found, columns = np.load(output), np.load(output.parent / f"{name}.npz")
        return all(np.array_equal(found[key], columns[key]) for key in columns)
    wanted = np.load(output.parent / f"{name}.npy").ravel()
    if output.suffix == ".json":
        values = np.array(orjson.loads(output.read_bytes())[ARRAYS[name][1]]).astype(wanted.dtype)
    elif output.suffix == ".pb":
        fields = Tensor.FromString(output.read_bytes()).ListFields()
        values = np.array(fields[-1][1], dtype=wanted.dtype)
    elif output.suffix == ".npy":
        values = np.load(output)
    else:
        values = np.fromfile(output, dtype=wanted.dtype)
    return bool(np.array_equal(values.ravel(), wanted))
