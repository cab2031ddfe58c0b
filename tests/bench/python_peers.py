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


def json_format_write(source: str, target: str) -> None:
    import numpy as np
    from google.protobuf import json_format
    from vertex_messages import Tensor

    array = np.load(source)
    message = Tensor(dtype="FLOAT", shape=array.shape, float_val=array.ravel().tolist())
    Path(target).write_text(json_format.MessageToJson(message, indent=None))


def json_format_validate(folder: str) -> None:
    from google.protobuf import json_format
    from vertex_messages import Request

    paths = sorted(Path(folder).iterdir())
    for path in paths:
        json_format.Parse(path.read_bytes(), Request())
    print(f"{len(paths):,} valid")


def orjson_read(source: str, target: str, key: str, dtype: str) -> None:
    import numpy as np
    import orjson

    np.array(orjson.loads(Path(source).read_bytes())[key], dtype=dtype).tofile(target)


def orjson_write(source: str, target: str, key: str, style: str = "compact") -> None:
    import numpy as np
    import orjson

    options = orjson.OPT_SERIALIZE_NUMPY | (orjson.OPT_INDENT_2 if style == "pretty" else 0)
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


def numpy_statistics(source: str) -> None:
    import numpy as np

    array = np.load(source, mmap_mode="r")
    print(array.min(), array.max(), array.mean(), array.std(), np.isnan(array).sum())


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
