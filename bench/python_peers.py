"""The scripts that people write today. Usage: python_peers.py JOB ARGUMENT...

Each job imports only what it needs, since the whole process is timed unless it prints its seconds.
"""

import sys
import time
from pathlib import Path


def json_format_read(source: str, target: str) -> None:
    from google.protobuf import json_format
    from vertex_messages import Tensor

    message = json_format.Parse(Path(source).read_bytes(), Tensor())
    Path(target).write_bytes(message.SerializeToString())


def json_format_validate(folder: str) -> None:
    from google.protobuf import json_format
    from vertex_messages import Request

    paths = sorted(Path(folder).iterdir())
    for path in paths:
        json_format.Parse(path.read_bytes(), Request())
    print(f"{len(paths):,} valid")


def json_format_predict_read(source: str, target: str) -> None:
    from google.protobuf import json_format
    from row_messages import PredictRequest

    start = time.perf_counter()
    message = json_format.Parse(Path(source).read_bytes(), PredictRequest())
    Path(target).write_bytes(message.SerializeToString())
    print(time.perf_counter() - start)


def json_format_predict_write(source: str, target: str) -> None:
    from google.protobuf import json_format
    from row_messages import PredictRequest

    start = time.perf_counter()
    message = PredictRequest.FromString(Path(source).read_bytes())
    Path(target).write_text(json_format.MessageToJson(message, indent=None))
    print(time.perf_counter() - start)


def orjson_read(source: str, target: str, key: str, dtype: str) -> None:
    import numpy as np
    import orjson

    np.array(orjson.loads(Path(source).read_bytes())[key], dtype=dtype).tofile(target)


def orjson_write(source: str, target: str, key: str) -> None:
    import numpy as np
    import orjson

    options = orjson.OPT_SERIALIZE_NUMPY
    Path(target).write_bytes(orjson.dumps({key: np.load(source)}, option=options))


def orjson_rows(source: str, target: str) -> None:
    import numpy as np
    import orjson

    with open(source, "rb") as lines:
        rows = [orjson.loads(line) for line in lines]
    np.savez(target, **{key: np.array([row[key] for row in rows]) for key in rows[0]})


def pandas_read(source: str, target: str) -> None:
    import numpy as np
    import pandas as pd

    start = time.perf_counter()
    np.save(target, pd.read_csv(source, header=None).to_numpy())
    print(time.perf_counter() - start)


def tf_data_read(source: str, target: str) -> None:
    import numpy as np
    import tensorflow as tf

    first = tf.train.Example.FromString(next(iter(tf.data.TFRecordDataset(source))).numpy())
    features = {
        name: tf.io.FixedLenFeature([1], tf.int64 if kind.HasField("int64_list") else tf.float32)
        for name, kind in first.features.feature.items()
    }
    start = time.perf_counter()
    batches = list(tf.data.TFRecordDataset(source).batch(4096).map(
        lambda records: tf.io.parse_example(records, features), tf.data.AUTOTUNE
    ).as_numpy_iterator())
    np.savez(target, **{name: np.concatenate([b[name] for b in batches]) for name in features})
    print(time.perf_counter() - start)


def numpy_statistics(source: str) -> None:
    import numpy as np

    array = np.load(source, mmap_mode="r")
    print(array.min(), array.max(), array.mean(), array.std(), np.isnan(array).sum())


def numpy_archive_statistics(source: str, target: str) -> None:
    import numpy as np

    start = time.perf_counter()
    rows = [(array.min(), array.max(), array.mean(), array.std(), np.isnan(array).sum())
            for array in np.load(source).values()]
    Path(target).write_text(str(np.array(rows).tolist()))
    print(time.perf_counter() - start)


def torch_cast(source: str, target: str) -> None:
    from safetensors.torch import load_file, save_file

    start = time.perf_counter()
    save_file({name: tensor.bfloat16() for name, tensor in load_file(source).items()}, target)
    print(time.perf_counter() - start)


def torch_statistics(source: str, target: str) -> None:
    import json

    import torch

    start = time.perf_counter()
    rows = []
    for name, tensor in torch.load(source, mmap=True, weights_only=True).items():
        least, most = torch.aminmax(tensor)
        rows.append({
            "path": name, "min": least.item(), "max": most.item(),
            "mean": tensor.mean().item(), "std": tensor.std(correction=0).item(),
            "nan": tensor.isnan().count_nonzero().item(),
            "inf": tensor.isinf().count_nonzero().item(),
        })
    Path(target).write_text(json.dumps({"tensors": rows}))
    print(time.perf_counter() - start)


def tensorflow_statistics(source: str, target: str) -> None:
    import json

    import numpy as np
    import tensorflow as tf

    load_checkpoint = tf.train.load_checkpoint
    start = time.perf_counter()
    reader = load_checkpoint(source)
    rows = []
    for name in reader.get_variable_to_shape_map():
        values = reader.get_tensor(name)
        rows.append({
            "path": name, "min": float(values.min()), "max": float(values.max()),
            "mean": float(values.mean()), "std": float(values.std()),
            "nan": int(np.count_nonzero(np.isnan(values))),
            "inf": int(np.count_nonzero(np.isinf(values))),
        })
    Path(target).write_text(json.dumps({"tensors": rows}))
    print(time.perf_counter() - start)


def gguf_statistics(source: str, target: str) -> None:
    import json

    import gguf
    import numpy as np

    start = time.perf_counter()
    rows = []
    for tensor in gguf.GGUFReader(source).tensors:
        values = gguf.quants.dequantize(tensor.data, tensor.tensor_type)
        rows.append({
            "path": tensor.name, "min": float(values.min()), "max": float(values.max()),
            "mean": float(values.mean()), "std": float(values.std()),
            "nan": int(np.count_nonzero(np.isnan(values))),
            "inf": int(np.count_nonzero(np.isinf(values))),
        })
    Path(target).write_text(json.dumps({"tensors": rows}))
    print(time.perf_counter() - start)


def hdf5_statistics(source: str, target: str) -> None:
    import json

    import h5py
    import numpy as np

    start = time.perf_counter()
    rows = []
    with h5py.File(source) as file:
        for name, dataset in file.items():
            values = dataset[...]
            rows.append({
                "path": name, "min": float(values.min()), "max": float(values.max()),
                "mean": float(values.mean()), "std": float(values.std()),
                "nan": int(np.count_nonzero(np.isnan(values))),
                "inf": int(np.count_nonzero(np.isinf(values))),
            })
    Path(target).write_text(json.dumps({"tensors": rows}))
    print(time.perf_counter() - start)


def torch_diff(first: str, second: str, target: str) -> None:
    import json

    import torch
    from safetensors.torch import load_file

    start = time.perf_counter()
    rows = []
    reference = load_file(second)
    for name, tensor in load_file(first).items():
        a, b = tensor.float().flatten(), reference[name].float().flatten()
        error = (a - b).abs()
        rows.append({
            "path": name, "mismatched": error.count_nonzero().item(),
            "max_abs": error.max().item(), "mean_abs": error.mean().item(),
            "max_rel": (error / b.abs()).nan_to_num(0, 0).max().item(),
            "cosine": (torch.dot(a, b) / a.norm() / b.norm()).item(),
            "rel_l2": (error.norm() / b.norm()).item(),
            "nonfinite_mismatched": (a.isfinite() != b.isfinite()).count_nonzero().item(),
        })
    Path(target).write_text(json.dumps({"tensors": rows}))
    print(time.perf_counter() - start)


def numpy_transpose(source: str, target: str) -> None:
    import numpy as np

    start = time.perf_counter()
    np.save(target, np.ascontiguousarray(np.load(source).T))
    print(time.perf_counter() - start)


def pillow_request(source: str, target: str) -> None:
    import json

    import photos
    from PIL import Image

    Image.preinit()
    start = time.perf_counter()
    batch = photos.batch_of(Path(source))
    header = {"inputs": [{"name": "image", "shape": batch.shape, "datatype": "FP32",
                          "parameters": {"binary_data_size": batch.nbytes}}]}
    Path(target).write_bytes(json.dumps(header).encode() + batch.tobytes())
    print(time.perf_counter() - start)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
