"""Files that tenvert 0.1.0 wrote still open whole.

All but the signature report hold MATRIX, from `tenvert convert x.npy --to FORMAT`. Those of a
schema with several encodings are named SCHEMA.ENCODING.
"""

import io
import json

import numpy as np
import pytest
from arrays import load, npy, same
from PIL import Image
from program import TESTDATA, convert, report, run

FOLDER = TESTDATA / "release-0.1"
MATRIX = np.array([[0.5, -1.25, 3], [4, 1024, 0]], "float32")
WITHOUT_DTYPE = ("instances.", "predictions.", "plain.", "tf-request.json", "tf-response.json")
NOT_DETECTED = {"x.raw", "x.png", "signature.json"}


@pytest.mark.parametrize("name", sorted({path.name for path in FOLDER.iterdir()} - NOT_DETECTED))
def test_a_file_opens_whole(name):
    expected = MATRIX.astype("float64") if name.startswith(WITHOUT_DTYPE) else MATRIX
    result = run("convert", FOLDER / name, "--select=*", "--to=npy")
    # A line of a .jsonl file that fits no schema is a row.
    assert same(load(result.stdout), expected[None] if name == "plain.jsonl" else expected)
    assert report("inspect", FOLDER / name)["findings"] == []


def test_raw_bytes():
    result = run("convert", FOLDER / "x.raw", "--dtype=float32", "--shape=2,3", "--to=npy")
    assert same(load(result.stdout), MATRIX)


def test_the_picture_is_drawn_alike():
    drawn = Image.open(io.BytesIO(convert(npy(MATRIX), "--to=png")))
    assert same(np.asarray(drawn), np.asarray(Image.open(FOLDER / "x.png")))


def test_the_signature_report():
    path = FOLDER / "signature.json"
    assert report("signature", path) == json.loads(path.read_text())
    for batch, status in [(4, 0), (5, 1)]:
        body = json.dumps({"instances": [{"x": [1, 2, 3]}] * batch}).encode()
        run("validate", "-", "--signature", path, stdin=body, status=status)
