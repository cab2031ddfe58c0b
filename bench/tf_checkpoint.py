"""Writes the benchmark's TensorFlow checkpoint, and checks outputs against it."""

import json
from pathlib import Path

import model_files
import numpy as np
from safetensors import safe_open

INDEX = "ckpt.index"
DATA = "ckpt.data-00000-of-00001"


def write(folder: Path, scale: float) -> None:
    """With half the layers of the other checkpoints, this is 1 GB of float32."""
    import tensorflow as tf

    random = np.random.default_rng(0)
    state = {name: random.standard_normal(shape, np.float32)
             for name, shape in model_files.shapes(int(model_files.LAYERS / 2 * scale)).items()}
    tf.raw_ops.SaveV2(prefix=str(folder / "ckpt"), tensor_names=list(state),
                      shape_and_slices=[""] * len(state), tensors=list(state.values()))
    wanted = {name: model_files.measure(array) for name, array in state.items()}
    (folder / f"{INDEX}.json").write_text(json.dumps(wanted))


def holds_variables(folder: Path, _: str) -> bool:
    import tensorflow as tf

    reader = tf.train.load_checkpoint(str(folder / "ckpt"))
    names = set(reader.get_variable_to_shape_map())
    with safe_open(folder / "out.safetensors", "np") as found:
        return set(found.keys()) == names and all(
            found.get_tensor(name).tobytes() == reader.get_tensor(name).tobytes() for name in names)
