"""The first mistakes of a new user, and what the message says of each."""

import io

import numpy as np
import pytest
from arrays import npy
from program import TESTDATA, convert, report
from test_shell import on_terminal


@pytest.mark.parametrize("shape, dtype, hint", [
    ((1, 3, 30, 40), "float32", "resize it first"),
    ((1, 4, 8, 8), "float32", "drop its alpha"),
    ((1, 3, 8, 8), "uint8", "--divide 255"),
])
def test_a_picture_that_does_not_fit(shape, dtype, hint):
    found = report("validate", "-", "--expect=x:float32[n,3,8,8]",
                   stdin=npy(np.zeros(shape, dtype)), status=1)
    assert hint in found["findings"][0]["help"]


def test_a_mean_that_was_meant_for_divided_pixels():
    def shown(mean):
        return on_terminal("convert", TESTDATA / "pictures/ramp.jpg", "--divide=255",
                           f"--subtract={mean}", "--slice=0,0", "--to=plain")

    assert b"--subtract comes before --divide" in shown("0.485,0.456,0.406")
    assert b"--subtract" not in shown("123.675")


@pytest.mark.parametrize("key, hint", [
    ("instances", b"for a call, add --to vertex-predict-request"),
    ("predictions", b"for a reply, add --to vertex-predict-response")])
def test_rows_that_became_a_bare_tensor(key, hint, tmp_path):
    (tmp_path / "body.json").write_text(f'{{"{key}": [1]}}')
    command = ["convert", tmp_path / "body.json", "-o", tmp_path / "body.pb"]
    assert b"wrote a bare Vertex Tensor; " + hint in on_terminal(*command)


@pytest.mark.parametrize("text, message", [
    (b'["a\xc3', "ends inside a string"),
    (b'["a\\"', "ends inside a string"),
    (b'["a\xe9"]', "not UTF-8"),
    (b'["a\tb"]', "control character"),
    (b'["C:\\data"]', "bad escape"),
    (b'["\\ud83d"]', "bad escape"),
    (b'["a\n"]', "not closed on its line"),
])
def test_a_broken_string(text, message):
    found = report("validate", "-", "--from=plain", stdin=text, status=1)
    assert message in found["findings"][0]["message"]


def test_labels_with_line_breaks_do_not_hide_their_schema():
    file = io.BytesIO()
    np.savez(file, classes=np.array([["a\n", "\tb", "c\n"]]), scores=np.full((1, 3), 0.5, "f"))
    response = convert(file.getvalue(), "--to=tf-classify-response:pb")
    assert report("inspect", "-", stdin=response)["format"] == "tf-classify-response:pb"
