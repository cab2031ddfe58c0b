"""Random shapes, chunks and filters, against h5py."""

import h5py
import numpy as np
import pytest
from arrays import NUMPY_DTYPES, load, random_array, same
from program import run


@pytest.mark.parametrize("libver", ["earliest", ("v110", "v110")])
def test_random_datasets(libver, tmp_path):
    random = np.random.default_rng(0)
    with h5py.File(tmp_path / "x.h5", "w", libver=libver) as file:
        for i in range(300):
            shape = tuple(random.integers(1, 24, random.integers(1, 4)))
            values = random_array(random.choice(NUMPY_DTYPES), shape, i)
            dataset = file.create_dataset(
                f"x{i}", shape, values.dtype.newbyteorder(random.choice(["<", ">"])),
                chunks=tuple(random.integers(1, size + 1) for size in shape),
                maxshape=tuple(size if random.random() < 0.7 else None for size in shape),
                compression=[None, "gzip", "lzf"][i % 3], shuffle=i % 2 == 0,
                fletcher32=i % 5 == 0, fillvalue=values.flat[0])
            part = tuple(slice(random.integers(size) * (i % 4 == 0), None) for size in shape)
            dataset[part] = values[part]
    found = load(run("convert", tmp_path / "x.h5", "--to=npz").stdout)
    with h5py.File(tmp_path / "x.h5") as file:
        for name, dataset in file.items():
            assert same(found[name], dataset[...].astype(dataset.dtype.newbyteorder("<"))), name
