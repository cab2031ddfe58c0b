"""Writes testdata/tflite with TensorFlow, and beside each model the constants that it has."""

from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
import tensorflow as tf
from tensorflow.lite.python import schema_py_generated as schema

FOLDER = Path(__file__).parent / "tflite"
RANDOM = np.random.default_rng(0)
WEIGHTS = RANDOM.normal(size=(4, 3)).astype(np.float32)
TYPES = schema.TensorType


def save(name: str, content: bytes) -> None:
    """The interpreter says what each constant is."""
    (FOLDER / f"{name}.tflite").write_bytes(content)
    model = schema.ModelT.InitFromPackedBuf(content)
    interpreter = tf.lite.Interpreter(model_content=content)
    arrays = {}
    for number, subgraph in enumerate(model.subgraphs):
        for index, tensor in enumerate(subgraph.tensors):
            if model.buffers[tensor.buffer].data is not None:
                arrays[tensor.name.decode()] = interpreter.get_tensor(index, number)
    np.savez_compressed(FOLDER / f"{name}.npz", **arrays)


def write_converted() -> None:
    def function(body: Any, *shape: Any) -> Any:
        return tf.function(body).get_concrete_function(tf.TensorSpec(shape, name="x"))

    root = tf.Module()
    dense = function(lambda x: {"y": tf.matmul(x, WEIGHTS)}, None, 4)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([dense], root)
    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    converter.representative_dataset = lambda: ([row[None]] for row in WEIGHTS.T)
    save("quantized", converter.convert())

    signatures = {"project": dense, "shift": function(lambda x: {"z": x + WEIGHTS[0]}, 3)}
    tf.saved_model.save(root, "ram://two", signatures)
    save("signatures", tf.lite.TFLiteConverter.from_saved_model("ram://two").convert())


def made(kind: str, **fields: Any) -> Any:
    table = getattr(schema, kind + "T")()
    vars(table).update(fields)
    return table


def pack(model: Any) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def write_rare() -> None:
    """What the converter writes only for large or unusual models."""
    buffers = [made("Buffer")]

    def tensor(name: str, kind: int, shape: list[int], data: bytes, **fields: Any) -> Any:
        buffers.append(made("Buffer", data=list(data)))
        return made("Tensor", name=name, type=kind, shape=shape, buffer=len(buffers) - 1, **fields)

    def dense(size: int) -> Any:
        return made("DimensionMetadata", denseSize=size)

    listed = made("DimensionMetadata", format=1,
                  arraySegmentsType=3, arraySegments=made("Uint8Vector", values=[0, 2, 3]),
                  arrayIndicesType=2, arrayIndices=made("Uint16Vector", values=[0, 2, 1]))
    sparsity = made("SparsityParameters", traversalOrder=[0, 1, 2, 3], blockMap=[0, 1],
                    dimMetadata=[dense(2), listed, dense(2), dense(2)])
    shared = tensor("w", TYPES.INT8, [1], b"\1")
    tensors = [
        tensor("sparse", TYPES.FLOAT32, [4, 6], np.arange(1, 13, dtype="<f4").tobytes(),
               sparsity=sparsity),
        made("Tensor", name="dense", shape=[4, 6], shapeSignature=[-1, 6]),
        shared,
        tensor("w", TYPES.INT8, [1], b"\2"),
        tensor("w_2", TYPES.INT8, [1], b"\3"),
        tensor("", TYPES.BOOL, [2], b"\1\0"),
        tensor("nibbles", TYPES.INT4, [3], b"\x8f\7"),
        tensor("words", TYPES.STRING, [2], np.array([2, 16, 18, 19], "<i4").tobytes() + b"abc"),
        tensor("outside", TYPES.INT16, [2], b"")]
    densify = made("Operator", inputs=[0], outputs=[1])
    model = made("Model", version=3, buffers=buffers, description="rare",
                 operatorCodes=[made("OperatorCode", deprecatedBuiltinCode=124, builtinCode=124)],
                 subgraphs=[made("SubGraph", tensors=tensors, inputs=[], outputs=[1],
                                 operators=[densify]),
                            made("SubGraph", tensors=[shared], inputs=[], outputs=[0])])
    buffers[-1] = made("Buffer", offset=2, size=4)
    buffers[-1].offset = len(pack(model))
    content = pack(model) + np.array([-5, 300], "<i2").tobytes()
    (FOLDER / "rare.tflite").write_bytes(content)
    plain = tf.lite.experimental.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = tf.lite.Interpreter(model_content=content, experimental_op_resolver_type=plain)
    interpreter.allocate_tensors()
    interpreter.invoke()
    np.savez_compressed(FOLDER / "rare.npz", sparse=interpreter.get_tensor(1),
                        outside=interpreter.get_tensor(8))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    write_converted()
    write_rare()
