"""Writes checkpoints as torch.save does, with Python's own pickler and without PyTorch."""

import collections
import io
import pickle
import sys
import types
import zipfile
from typing import Any

import numpy as np


def stand_in(module: str, name: str) -> Any:
    """A class that pickles under one of PyTorch's names."""
    made = type(name, (), {"__module__": module})
    parts = module.split(".")
    for depth in range(1, len(parts) + 1):
        sys.modules.setdefault(".".join(parts[:depth]), types.ModuleType(module))
    setattr(sys.modules[module], name, made)
    return made


FloatStorage = stand_in("torch", "FloatStorage")
Rebuild = stand_in("torch._utils", "_rebuild_tensor_v2")
Module = stand_in("torch.nn.modules.module", "Module")


class Storage:
    def __init__(self, values: Any) -> None:
        self.values = np.asarray(values, np.float32)


class Tensor(Storage):
    def __reduce__(self) -> Any:
        steps = tuple(step // 4 for step in self.values.strides)
        return Rebuild, (Storage(self.values), 0, self.values.shape, steps, False,
                         collections.OrderedDict())


def module(parameters: Any, transient: Any, **attributes: Any) -> Any:
    made = Module()
    made.__dict__.update(training=True, _parameters=parameters, _buffers=transient,
                         _non_persistent_buffers_set=set(transient), _modules={}, **attributes)
    return made


def torch_file(value: Any) -> bytes:
    storages: list[Any] = []

    class Pickler(pickle.Pickler):
        def persistent_id(self, part: Any) -> Any:
            if not isinstance(part, Storage) or isinstance(part, Tensor):
                return None
            storages.append(part.values)
            return "storage", FloatStorage, str(len(storages) - 1), "cpu", part.values.size

    pickled, file = io.BytesIO(), io.BytesIO()
    Pickler(pickled, 2).dump(value)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("archive/data.pkl", pickled.getvalue())
        for key, values in enumerate(storages):
            archive.writestr(f"archive/data/{key}", values.tobytes())
        archive.writestr("archive/version", "3\n")
    return file.getvalue()
