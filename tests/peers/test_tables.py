"""Pillow agrees on pixels and pandas on tables, and MLflow's own parser takes our bodies."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from mlflow.utils.proto_json_utils import dataframe_from_parsed_json
from PIL import Image
from program import convert

RANDOM = np.random.default_rng(0)
ROWS = 20_000
FRAME = pd.DataFrame({
    "id": RANDOM.integers(-2**63, 2**63, ROWS),
    "width": np.where(RANDOM.random(ROWS) < 0.1, np.nan, RANDOM.standard_normal(ROWS) * 1e3),
    "kept": RANDOM.random(ROWS) < 0.5,
    "note": RANDOM.choice(["plain", 'a, "b"', "c\nd", "é;\tü"], ROWS),
})
COLUMNS = {name: np.array(column.tolist()) for name, column in FRAME.items()}


def archive():
    file = io.BytesIO()
    np.savez(file, **COLUMNS)
    return file.getvalue()


def assert_holds_frame(data):
    found = np.load(io.BytesIO(convert(data, "--to=npz")))
    pd.testing.assert_frame_equal(pd.DataFrame(dict(found)), FRAME, check_exact=True,
                                  check_like=True)


@pytest.mark.parametrize("kind, options", [
    ("PNG", {}), ("JPEG", {"subsampling": 0}), ("JPEG", {"subsampling": 2, "progressive": True})])
def test_pillow(kind, options):
    file = io.BytesIO()
    Image.fromarray(RANDOM.integers(0, 256, (301, 403, 3), np.uint8)).save(file, kind, **options)
    ours = np.load(io.BytesIO(convert(file.getvalue(), "--to=npy")))
    assert np.array_equal(ours, np.array(Image.open(file)))


@pytest.mark.parametrize("options", [
    {}, {"sep": "\t"}, {"sep": ";", "decimal": ","}, {"quoting": 1, "na_rep": "NA"}], ids=str)
def test_we_read_what_pandas_writes(options):
    assert_holds_frame(FRAME.to_csv(index=False, **options).encode())


@pytest.mark.parametrize("name, separator", [("csv", ","), ("tsv", "\t")])
def test_pandas_reads_what_we_write(name, separator):
    theirs = pd.read_csv(io.BytesIO(convert(archive(), "--to", name)), sep=separator,
                         float_precision="round_trip")
    pd.testing.assert_frame_equal(theirs, FRAME, check_exact=True, check_like=True)


def test_mlflow_parses_our_split():
    body = json.loads(convert(archive(), "--to=mlflow"))
    theirs = dataframe_from_parsed_json(body["dataframe_split"], "split")
    pd.testing.assert_frame_equal(theirs, FRAME, check_exact=True, check_like=True)


@pytest.mark.parametrize("orient", ["split", "records"])
def test_we_read_both_orientations(orient):
    assert_holds_frame(json.dumps({f"dataframe_{orient}": FRAME.to_dict(orient)}).encode())
