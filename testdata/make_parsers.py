"""Writes the SavedModels of this folder that parse tf.Examples or decode images.

Run it with the Python that `./dev peers` installs.
"""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import tensorflow as tf

MODELS = Path(__file__).parent / "models"
STRINGS = tf.TensorSpec([None], tf.string, "examples")
FEATURES = {
    "age": tf.io.FixedLenFeature([], tf.float32),
    "box": tf.io.FixedLenFeature([2, 2], tf.int64),
    "town": tf.io.FixedLenFeature([], tf.string, default_value="none"),
    "tags": tf.io.VarLenFeature(tf.string),
    "clicks": tf.io.RaggedFeature(tf.int64),
    "steps": tf.io.FixedLenSequenceFeature([2], tf.float32, allow_missing=True),
}


def score(examples: Any) -> Any:
    rows = tf.function(lambda x: tf.io.parse_example(x, FEATURES))(tf.identity(examples))
    return {"y": rows["age"] + tf.cast(tf.reduce_sum(rows["box"], [1, 2]), tf.float32)}


def brightness(files: Any) -> Any:
    def of_one(file: Any) -> Any:
        return tf.reduce_mean(tf.cast(tf.io.decode_jpeg(file, channels=3), tf.float32))

    return {"y": tf.map_fn(of_one, files, fn_output_signature=tf.float32)}


def photos(examples: Any) -> Any:
    features = {"id": tf.io.FixedLenFeature([], tf.int64),
                "photo": tf.io.FixedLenFeature([], tf.string)}
    return brightness(tf.io.parse_example(examples, features)["photo"])


def save_functions(folder: str) -> None:
    model = tf.Module()
    model.score = tf.function(score, input_signature=[STRINGS])
    tf.saved_model.save(model, folder, signatures=model.score)


def save_images(folder: str) -> None:
    files = tf.TensorSpec([None], tf.string, "image_bytes")
    tf.saved_model.save(tf.Module(), folder, signatures={
        "serving_default": tf.function(brightness, input_signature=[files]),
        "photos": tf.function(photos, input_signature=[STRINGS])})


def save_graph(folder: str) -> None:
    """As TensorFlow 1 wrote models: the older operations, no functions, and as text."""
    v1 = tf.compat.v1
    with tf.Graph().as_default(), v1.Session() as session:
        batch, one = v1.placeholder(tf.string, [None]), v1.placeholder(tf.string, [])
        common = {"sparse_keys": ["tags"], "sparse_types": [tf.string],
                  "dense_keys": ["age", "rank"], "dense_shapes": [[1], []],
                  "dense_defaults": [tf.constant([], tf.float32), tf.constant(3, tf.int64)]}
        parsed = {
            "serving_default": (batch, tf.raw_ops.ParseExample(
                serialized=batch, names=tf.constant([], tf.string), **common)),
            "single": (one, tf.raw_ops.ParseSingleExample(serialized=one, num_sparse=1, **common)),
        }
        builder = v1.saved_model.Builder(folder)
        builder.add_meta_graph_and_variables(session, ["serve"], {
            name: v1.saved_model.predict_signature_def({"examples": x}, {"y": y.dense_values[0]})
            for name, (x, y) in parsed.items()})
        builder.save(as_text=True)


SAVERS = {"parser": save_functions, "viewer": save_images, "old_parser": save_graph}

if __name__ == "__main__":
    for name, save in SAVERS.items():
        with tempfile.TemporaryDirectory() as scratch:
            save(f"{scratch}/model")
            shutil.copytree(f"{scratch}/model", MODELS / name, dirs_exist_ok=True,
                            ignore=shutil.ignore_patterns("assets", "fingerprint.pb"))
