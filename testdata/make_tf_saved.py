"""Writes the checkpoints, graphs and SavedModels of tf-saved/, and what TensorFlow reads from them.

Run it with the Python that `./dev peers` installs.
"""

import os
import shutil
import tarfile
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

FOLDER = Path(__file__).parent / "tf-saved"
MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3) / 4
CUBE = np.arange(2 * 70 * 3, dtype=np.int16).reshape(2, 70, 3)


def record(name: str, tensors: dict[str, Any]) -> None:
    tensors.pop("_CHECKPOINTABLE_OBJECT_GRAPH", None)
    arrays = {key: np.asarray(value) for key, value in tensors.items()}
    np.savez(f"{name}.npz", **{key: array.astype("S") if array.dtype == object else array
                               for key, array in arrays.items()})


def record_checkpoint(name: str, prefix: str) -> None:
    reader = tf.train.load_checkpoint(prefix)
    record(name, {key: reader.get_tensor(key) for key in reader.get_variable_to_shape_map()})


def write_training_run() -> None:
    weights = tf.Variable(MATRIX)
    state = tf.train.Checkpoint(
        w=weights, words=tf.Variable(["cat", "", "é" * 70]), on=tf.Variable([True, False]),
        z=tf.Variable(1 + 2j), none=tf.Variable(np.zeros((0, 2), np.float16)))
    manager = tf.train.CheckpointManager(state, "run", max_to_keep=2)
    manager.save()
    weights.assign(MATRIX + 1)
    record_checkpoint("run", manager.save())


def write_slices() -> None:
    """Two writers each save some blocks, so the bundle has two data files."""
    blocks = [{"2 70 3 -:0,65:0,1": CUBE[:, :65, :1], "2 70 3 -:65,5:-": CUBE[:, 65:]},
              {"2 70 3 -:0,65:1,2": CUBE[:, :65, 1:]}]
    for number, part in enumerate(blocks):
        tf.raw_ops.SaveV2(prefix=f"part{number}", tensor_names=["cube"] * len(part) + ["words"],
                          shape_and_slices=[*part, f"2 {number},1"],
                          tensors=[*part.values(), [["cat", "horse"][number]]])
    os.mkdir("sliced")
    tf.raw_ops.MergeV2Checkpoints(checkpoint_prefixes=["part0", "part1"],
                                  destination_prefix="sliced/model", delete_old_dirs=False)
    record("sliced", {"cube": CUBE, "words": np.array([b"cat", b"horse"])})
    with tarfile.open("bundle.tar", "w", format=tarfile.USTAR_FORMAT) as archive:
        for file in sorted(Path("sliced").iterdir()):
            member = tarfile.TarInfo(file.name)
            member.size = file.stat().st_size
            with file.open("rb") as content:
                archive.addfile(member, content)


def write_rare_checkpoints() -> None:
    tf.raw_ops.SaveSlices(filename="old.ckpt", tensor_names=["w", "w", "step"],
                          shapes_and_slices=["2 3 -:0,1", "2 3 -:1,2", ""],
                          data=[MATRIX[:, :1], MATRIX[:, 1:], np.int64(-7)])
    record("old", {name: tf.raw_ops.Restore(file_pattern="./old.ckpt", tensor_name=name, dt=dtype)
                   for name, dtype in [("w", tf.float32), ("step", tf.int64)]})
    iterator = iter(tf.data.Dataset.range(3))
    tf.train.Checkpoint(iterator=iterator, w=tf.Variable(MATRIX)).write("variant/state")


def write_graphs() -> None:
    with tf.Graph().as_default() as graph:
        x = tf.compat.v1.placeholder(tf.float32, [None, 2], "x")
        constants = [tf.constant(MATRIX, name="dense/kernel"), tf.constant(b"cat", name="label"),
                     tf.constant(7, tf.int32, [4], name="filled")]
        tf.function(lambda y: y * tf.constant([1., 2, 3], name="scale"))(x @ constants[0])
        tf.compat.v1.train.export_meta_graph("graph.meta")
    tf.io.write_graph(graph, ".", "graph.pb", as_text=False)
    tf.io.write_graph(graph, ".", "graph.pbtxt")
    record("graph", {"<lambda>.scale": np.float32([1, 2, 3]),
                     **{one.op.name: tf.get_static_value(one) for one in constants}})


def write_model(name: str, weights: Any, factor: float) -> None:
    model = tf.Module()
    model.w = tf.Variable(weights)

    def score(x: Any) -> Any:
        return x @ model.w * tf.constant(factor, name="factor")

    model.score = tf.function(score, input_signature=[tf.TensorSpec([None, 2], tf.float32, "x")])
    tf.saved_model.save(model, name)
    os.rmdir(f"{name}/assets")


def write_bare_model() -> None:
    model = tf.Module()
    model.w = tf.Variable(MATRIX)
    tf.saved_model.save(model, "unsigned")
    os.rmdir("unsigned/assets")


if __name__ == "__main__":
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    os.chdir(FOLDER)
    write_training_run()
    write_slices()
    write_rare_checkpoints()
    write_graphs()
    write_model("model", MATRIX, 2.5)
    write_model("overflowed", MATRIX, float("inf"))
    write_bare_model()
