"""The first mistakes of a new user, and what the message says of each."""

import io

import numpy as np
import pytest
from arrays import npy
from program import TESTDATA, convert, report, run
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


@pytest.mark.parametrize("text", [
    b"instances:\n  - x: 1\n", b"inputs:\n  x: [1, 2]\n", b'inputs:\n  "x": [1]\n'])
def test_yaml_on_standard_input(text):
    [finding] = report("validate", "-", stdin=text, status=1)["findings"][-1:]
    assert "--from yaml" in finding["help"]


def test_a_forgotten_value_is_no_yaml():
    config = b'name: "m"\nmax_batch_size:\nbackend: "python"\n'
    [finding] = report("signature", "-", stdin=config, status=1)["findings"]
    assert finding["rule"] == "value-type"


def test_a_rounded_value_is_shown_in_full():
    said = run("convert", "-", "--to=npy", "--cast=float32", stdin=b"[0.1]", status=1).stderr
    assert f"would become {float(np.float32(0.1))} as float32" in said.decode()


def test_a_faulty_message_is_explained_as_the_schema_that_fits_most_of_it():
    sound = convert(b'{"x": [1], "y": [1, 2, 3]}', "--to=oip-request:pb")
    faulty = sound.replace(b"\x1a\x01\x03", b"\x1a\x01\x04")
    found = report("validate", "-", stdin=faulty, status=1)
    assert [finding["rule"] for finding in found["findings"]] == ["element-count"]


def test_a_message_with_the_name_of_a_model(tmp_path):
    (tmp_path / "w.onnx").write_bytes((TESTDATA / "oip/request.pb").read_bytes())
    assert report("inspect", tmp_path / "w.onnx")["format"] == "oip-request:pb"
