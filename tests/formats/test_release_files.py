"""Files that earlier releases wrote or read still open whole.

In release-0.1, all but the signature report hold MATRIX, from `tenvert convert x.npy --to FORMAT`.
Those of a schema with several encodings are named SCHEMA.ENCODING.

In release-0.2, the signature reports are `tenvert signature --json` of triton/ranker and of
testdata/models/viewer, and check.jsonl is `tenvert check --json` of tenvert.yaml.
"""

import io
import json

import numpy as np
import pytest
from arrays import load, npy, same
from PIL import Image
from program import TESTDATA, convert, report, run

FOLDER = TESTDATA / "release-0.1"
PROJECT = TESTDATA / "release-0.2"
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
    for batch, rule in [(4, ""), (5, "shape-mismatch")]:
        body = json.dumps({"instances": [{"x": [1, 2, 3]}] * batch}).encode()
        run("validate", "-", "--signature", path, stdin=body, rule=rule)


@pytest.mark.parametrize("name, model", [("signature.json", "triton/ranker"),
                                         ("saved-model-signature.json", "../models/viewer")])
def test_a_signature_report_of_0_2_opens_whole_and_matches_its_model(name, model):
    assert report("signature", PROJECT / name) == json.loads((PROJECT / name).read_text())
    assert report("signature", PROJECT / model, "--against", PROJECT / name)["changes"] == []


def test_a_project_file_of_0_2_checks_the_same_files_alike():
    before = (PROJECT / "check.jsonl").read_text().splitlines()
    now = run("check", "--json", cwd=PROJECT).stdout.splitlines()
    assert len(now) == len(before) == 12
    for old, new in zip(before, now):
        # A report may gain keys.
        assert json.loads(old).items() <= json.loads(new).items()
