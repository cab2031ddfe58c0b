"""Writes the valid files of this folder, each with its format's own library.

Run it with the Python that `./dev peers` installs, and tests/support on the PYTHONPATH.
"""

import collections
import json
import pickle
import shutil
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pandas as pd
import safetensors.numpy
import tensorflow as tf
import vertex_messages
from google.protobuf import json_format, text_format
from onnx import helper, numpy_helper
from PIL import Image
from tritonclient.grpc import service_pb2

HERE = Path(__file__).parent
MATRIX = np.array([[0.5, -1.25, 3], [4, 0.1, 6]], dtype=np.float32)
IDS = np.array([7, 2**40], dtype=np.int64)


def path(name: str) -> Path:
    (HERE / name).parent.mkdir(parents=True, exist_ok=True)
    return HERE / name


def write_message(stem: str, message: Any) -> None:
    path(f"{stem}.pb").write_bytes(message.SerializeToString(deterministic=True))
    path(f"{stem}.txtpb").write_text(text_format.MessageToString(message))
    write_json(f"{stem}.json", json_format.MessageToDict(message))


def write_json(name: str, *values: Any) -> None:
    path(name).write_text("".join(json.dumps(value) + "\n" for value in values))


def write_numpy() -> None:
    random = np.random.default_rng(0)
    logits = (random.standard_normal((1, 1000)) * 3).astype(np.float16)
    logits[0, 5:8] = np.nan
    np.save(path("numpy/matrix.npy"), MATRIX)
    np.save(path("numpy/fortran.npy"), np.asfortranarray(MATRIX).astype(">f4"))
    np.save(path("numpy/words.npy"), np.array(["cat", "Füchse"]))
    np.save(path("numpy/records.npy"), np.array([(1, 2.5)], dtype=[("id", "i4"), ("score", "f8")]))
    np.savez_compressed(path("numpy/deflated.npz"), x=MATRIX, ids=IDS)
    np.savez(
        path("numpy/batch.npz"), image=random.standard_normal((1, 3, 8, 8), dtype=np.float32),
        tokens=random.zipf(1.3, (1, 128)).clip(0, 29871), mask=random.random((1, 128)) < 0.3,
        logits=logits)
    safetensors.numpy.save_file(
        {"x": MATRIX, "ids": IDS}, path("safetensors/pair.safetensors"), {"format": "np"})


def write_layers() -> None:
    random = np.random.default_rng(1)
    parts = {"attn.weight": (8, 8), "attn.bias": (8,), "mlp.weight": (16, 8)}
    shapes = {f"layers.{i}.{name}": shape for i in range(12) for name, shape in parts.items()}
    model = {name: random.standard_normal(shape).astype(np.float16)
             for name, shape in shapes.items()}
    model["embed.weight"] = random.standard_normal((32, 8), np.float32)
    model["layers.7.mlp.weight"][0, 3] = np.nan
    model["layers.10.attn.bias"][:] = 0
    safetensors.numpy.save_file(model, path("safetensors/layers.safetensors"))


def write_vertex() -> None:
    x = vertex_messages.Tensor(dtype="FLOAT", shape=MATRIX.shape, float_val=MATRIX.ravel())
    write_message("vertex/matrix", x)
    ids = vertex_messages.Tensor(dtype="INT64", shape=IDS.shape, int64_val=IDS)
    request = vertex_messages.Request(endpoint="endpoints/1", inputs=[ids, x])
    request.parameters.struct_val["mode"].string_val.append("fast")
    write_message("vertex/request", request)


def write_tensorflow() -> None:
    write_message("tensorflow/matrix", tf.make_tensor_proto(MATRIX))
    write_message("tensorflow/words", tf.make_tensor_proto([b"cat", b"\xff"]))
    model = tf.Module()
    model.score = tf.function(
        lambda x, ids: {"y": tf.reduce_sum(x, 1) + tf.cast(ids, tf.float32)},
        input_signature=[tf.TensorSpec([None, 3], tf.float32, "x"),
                         tf.TensorSpec([None], tf.int64, "ids")])
    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(model, folder, signatures=model.score)
        shutil.copytree(folder, path("models/ranker/1"), dirs_exist_ok=True,
                        ignore=shutil.ignore_patterns("assets", "fingerprint.pb"))


def write_onnx() -> None:
    write_message("onnx/matrix", numpy_helper.from_array(MATRIX, "x"))
    write_message("onnx/sequence", numpy_helper.from_list([MATRIX, MATRIX[0]]))
    graph = helper.make_graph(
        [helper.make_node("Mul", ["tokens", "mask"], ["masked"])], "masker",
        [helper.make_tensor_value_info(name, onnx.TensorProto.INT64, ["batch", "seq"])
         for name in ["tokens", "mask"]],
        [helper.make_tensor_value_info("masked", onnx.TensorProto.INT64, ["batch", "seq"])])
    onnx.save(helper.make_model(graph), path("models/masker.onnx"))


def write_bert() -> None:
    """BERT's inputs, for the recipes."""
    tokens = [helper.make_tensor_value_info(name, onnx.TensorProto.INT64, ["batch", "sequence"])
              for name in ["input_ids", "attention_mask", "token_type_ids", "sums"]]
    nodes = [helper.make_node("Mul", ["input_ids", "attention_mask"], ["masked"]),
             helper.make_node("Add", ["masked", "token_type_ids"], ["sums"])]
    graph = helper.make_graph(nodes, "bert", tokens[:3], tokens[3:])
    onnx.save(helper.make_model(graph), path("models/bert.onnx"))


def write_serving() -> None:
    request = service_pb2.ModelInferRequest(model_name="ranker", id="1")
    request.inputs.add(name="x", datatype="FP32", shape=MATRIX.shape)
    request.inputs.add(name="ids", datatype="INT64", shape=IDS.shape)
    request.raw_input_contents.extend([MATRIX.tobytes(), IDS.tobytes()])
    write_message("oip/request", request)
    rows = [{"x": x, "ids": int(i)} for x, i in zip(MATRIX.astype(float).round(2).tolist(), IDS)]
    write_json("rest/instances.json", {"instances": rows})
    write_json("rest/rows.jsonl", *rows)
    write_json("rest/predictions.json", {"predictions": [{"y": 9.25, "label": "cat"},
                                                         {"y": 0.5, "label": "dog"}]})


def write_tables() -> None:
    parts = pd.DataFrame({"id": [1, 2], "width": [0.5, 1.25], "note": ["bolt, long", "nut"]})
    parts.to_csv(path("tables/parts.csv"), index=False)
    write_json("tables/split.json", {"dataframe_split": parts.to_dict("split")})
    write_json("tables/steps.json", {"data": [{"x": {"content": [0.5, 1.0], "shape": [2]}}]})
    picture = Image.fromarray(np.arange(0, 240, 4, dtype=np.uint8).reshape(4, 5, 3))
    picture.save(path("pictures/ramp.png"))
    picture.save(path("pictures/ramp.jpg"))


def write_seeds() -> None:
    """What only the fuzz targets start from."""
    value = collections.OrderedDict(
        x=np.asfortranarray(MATRIX), words=np.array(["a", "bc"]), one=np.float16(1),
        others=[(1, 2**70, 0.5), {"a": None, 2: True}, b"ab", "é", {3}])
    for protocol in range(6):
        path(f"seeds/protocol-{protocol}.pickle").write_bytes(pickle.dumps(value, protocol))
    np.save(path("seeds/nested.npy"),
            np.zeros(2, [("at", "M8[s]"), ("box", [("xy", ">f4", (2,)), ("tag", "U2")])]))
    ramp = Image.fromarray(np.arange(0, 240, 12, dtype=np.uint8).reshape(4, 5))
    turned = Image.Exif()
    turned[0x112] = 6
    ramp.convert("P").save(path("seeds/palette.png"), exif=turned, transparency=0)
    # Unless it is refused first, a chunk that claims 2 GB trips ASan's limit on allocations.
    start = path("seeds/palette.png").read_bytes().partition(b"eXIf")[0][:-4]
    path("seeds/long-chunk.png").write_bytes(start + b"\x7f\0\0\0eXIfMM")
    ramp.convert("CMYK").save(path("seeds/turned.jpg"), exif=turned, progressive=True)


def write_weights_seed() -> None:
    ids = helper.make_tensor("ids", onnx.TensorProto.INT64, IDS.shape, IDS)
    output = helper.make_tensor_value_info("ids", onnx.TensorProto.INT64, IDS.shape)
    branch = helper.make_graph([], "branch", [], [output], [ids])
    graph = helper.make_graph(
        [helper.make_node("If", ["on"], ["ids"], then_branch=branch, else_branch=branch)],
        "weights", [], [output],
        [numpy_helper.from_array(MATRIX, "raw"),
         helper.make_tensor("typed", onnx.TensorProto.FLOAT, MATRIX.shape, MATRIX.ravel()),
         helper.make_tensor("on", onnx.TensorProto.BOOL, [], [True])])
    onnx.save(helper.make_model(graph), path("seeds/weights.onnx"))


if __name__ == "__main__":
    for write in [write_numpy, write_layers, write_vertex, write_tensorflow, write_onnx,
                  write_bert, write_serving, write_tables, write_seeds, write_weights_seed]:
        write()
