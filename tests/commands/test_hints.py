"""The first mistakes of a new user, and what the message says of each."""

import io
import shlex
import subprocess

import numpy as np
import pytest
from arrays import npy
from PIL import Image
from program import TESTDATA, convert, report, run


@pytest.mark.parametrize("shape, dtype, hint", [
    ((1, 3, 30, 40), "float32", "--resize 8,8"),
    ((1, 4, 8, 8), "float32", "--channels 3"),
    ((1, 3, 8, 8), "uint8", "--divide 255"),
    ((8, 8), "float32", "--channels 3"),
    ((1, 8, 8), "float32", "--channels 3"),
    ((1, 1, 8, 8), "float32", "--channels 3"),
])
def test_a_picture_that_does_not_fit(shape, dtype, hint):
    found = report("validate", "-", "--expect=x:float32[n,3,8,8]",
                   stdin=npy(np.zeros(shape, dtype)), status=1)
    assert hint in found["findings"][0]["help"]


@pytest.mark.parametrize("shape, wanted, tried, hint, mended", [
    ((8, 6), "uint8[n,1,8,6]", "", "--slice None,None", "--slice None,None"),
    ((8, 6), "uint8[n,8,6,1]", "", "--slice None,...,None", "--slice None,...,None"),
    ((8, 6), "uint8[1,8,6]", "--transpose 2,0,1", "--slice ...,None",
     "--slice ...,None --transpose 2,0,1"),
    ((8, 6), "float32[8,6]", "--subtract 1,2,3", "gray picture takes one", "--subtract 1"),
    ((8, 6, 3), "uint8[n,3,8,6]", "--transpose 0,3,1,2 --stack 0", "put it after --stack",
     "--stack 0 --transpose 0,3,1,2"),
    ((8, 6, 3), "uint8[8,6,3]", "--divide 255", "leave out --subtract and --divide", ""),
    ((8, 6, 4), "float32[8,6,3]", "--subtract 1,2,3", "--slice ...,:3",
     "--slice ...,:3 --subtract 1,2,3"),
])
def test_the_advice_for_a_picture_works(shape, wanted, tried, hint, mended):
    command = ["convert", "-", "--to=npy", f"--expect={wanted}"]
    pixels = npy(np.zeros(shape, "uint8"))
    said = subprocess.run(["tenvert", *command, *tried.split()], input=pixels, capture_output=True)
    assert said.returncode in (1, 2) and hint in said.stderr.decode()
    run(*command, *mended.split(), stdin=pixels)


@pytest.mark.parametrize("schema", ["tf-request:pb", "oip-request", "npz", "vertex-request"])
def test_the_advised_cast_spares_the_other_tensors(schema):
    request = convert(b'{"x": [0.5], "ids": [7]}', f"--to={schema}")
    command = ["convert", "-", "--to=plain", "--expect=x:float64[1]", "--expect=ids:float32[1]"]
    said = run(*command, stdin=request, rule="dtype-mismatch").stderr.decode()
    run(*command, "--cast", shlex.split(said.split("--cast ")[1])[0], stdin=request)


def test_the_advised_cast_names_a_nested_tensor():
    request = convert(b'{"m": {"a": [1], "b": [2]}}', "--to=vertex:pb")
    command = ["convert", "-", "--to=plain", "--expect=m.a:float64[1]", "--expect=m.b:int64[1]"]
    assert b"--cast m.a=float64" in run(*command, stdin=request, rule="dtype-mismatch").stderr
    run(*command, "--cast=m.a=float64", stdin=request)


@pytest.mark.parametrize("shape, options, status, advice", [
    ((2, 7), "--expect=uint8[n,t,3]", 1, "gray"),
    ((6, 8, 6), "--expect=uint8[n,3,8,6]", 1, "gray"),
    ((8, 6), "--expect=uint8[n,h,w,c]", 1, "--slice"),
    ((8, 6, 3), "--transpose=0,3,1,2", 2, "--stack"),
    ((8, 6), "--transpose=0,0,0 --stack=0", 2, "--stack"),
])
def test_advice_that_would_mislead_is_not_given(shape, options, status, advice):
    said = run("convert", "-", "--to=npy", *options.split(), stdin=npy(np.zeros(shape, "uint8")),
               status=status)
    assert advice not in said.stderr.decode()


def test_pictures_that_were_not_stacked():
    picture = TESTDATA / "pictures/ramp.png"
    command = ["convert", f"a={picture}", f"b={picture}", "--to=oip-request",
               "--expect=x:uint8[n,4,5,3]"]
    assert b"with --stack 0" in run(*command, rule="unexpected-input").stderr
    run(*command, "--stack=0")
    assert b"--stack" not in run(*command, "--slice=None", rule="unexpected-input").stderr


@pytest.mark.parametrize("kind", ["GIF", "TIFF", "WebP"])
def test_a_picture_of_another_kind_is_named(kind):
    file = io.BytesIO()
    Image.new("RGB", (2, 2)).save(file, kind)
    [finding] = report("validate", "-", stdin=file.getvalue(), rule="unknown-format")["findings"]
    assert finding["message"] == f"this is a {kind} picture"


def test_a_header_that_starts_as_parquet_does(tmp_path):
    (tmp_path / "t.csv").write_text("PAR1,PAR2\n1,2\n")
    assert report("inspect", tmp_path / "t.csv")["format"] == "csv"


@pytest.mark.parametrize("server", [[], ["--server=triton"]])
@pytest.mark.parametrize("data", ["[4, 5,]", "[4 5]", "[4,, 5]"])
def test_a_wrong_comma_is_no_wrong_count(data, server):
    body = f'{{"inputs": [{{"name": "x", "datatype": "FP32", "shape": [2], "data": {data}}}]}}'
    found = report("validate", "-", *server, stdin=body.encode(), status=1)
    assert [finding["rule"] for finding in found["findings"]] == ["syntax"]


def test_a_group_with_a_dollar():
    said = run("convert", "-", "--rename=(x)=$1.y", stdin=b'{"x": [1]}', status=2).stderr
    assert rb"write \1" in said


def test_unmatched_tensors_are_not_counted_as_different():
    pair = TESTDATA / "safetensors/pair.safetensors"
    said = run("diff", pair, pair, "--rename=ids=keys", status=1).stdout
    assert b"3 tensors compared: 1 equal, 0 different, 2 unmatched" in said


def test_a_request_is_no_project_file():
    said = run("check", TESTDATA / "rest/instances.json", status=2).stderr
    assert b"use `tenvert validate`" in said


def test_a_pattern_with_backslashes(tmp_path):
    (tmp_path / "tenvert.yaml").write_text("checks:\n  - files: [requests\\*.json]\n")
    assert b"separate folders with /" in run("check", tmp_path / "tenvert.yaml", status=2).stderr


def test_a_number_that_no_dtype_holds():
    [finding] = report("validate", "-", "--from=plain", stdin=b"[1e400]",
                       rule="value-range")["findings"]
    assert "no dtype is wider" in finding["help"]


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
    found = report("validate", "-", "--from=plain", stdin=text, rule="syntax")
    assert message in found["findings"][0]["message"]


def test_labels_with_line_breaks_do_not_hide_their_schema():
    file = io.BytesIO()
    np.savez(file, classes=np.array([["a\n", "\tb", "c\n"]]), scores=np.full((1, 3), 0.5, "f"))
    response = convert(file.getvalue(), "--to=tf-classify-response:pb")
    assert report("inspect", "-", stdin=response)["format"] == "tf-classify-response:pb"


@pytest.mark.parametrize("text", [
    b"instances:\n  - x: 1\n", b"inputs:\n  x: [1, 2]\n", b'inputs:\n  "x": [1]\n'])
def test_yaml_on_standard_input(text):
    [finding] = report("validate", "-", stdin=text, rule="syntax")["findings"][-1:]
    assert "--from yaml" in finding["help"]


def test_a_forgotten_value_is_no_yaml():
    config = b'name: "m"\nmax_batch_size:\nbackend: "python"\n'
    [finding] = report("signature", "-", stdin=config, status=1)["findings"]
    assert finding["rule"] == "value-type"


def test_a_rounded_value_is_shown_in_full():
    said = run("convert", "-", "--to=npy", "--cast=float32", stdin=b"[0.1]", rule="lossy").stderr
    assert f"would become {float(np.float32(0.1))} as float32" in said.decode()


def test_a_faulty_message_is_explained_as_the_schema_that_fits_most_of_it():
    sound = convert(b'{"x": [1], "y": [1, 2, 3]}', "--to=oip-request:pb")
    faulty = sound.replace(b"\x1a\x01\x03", b"\x1a\x01\x04")
    found = report("validate", "-", stdin=faulty, status=1)
    assert [finding["rule"] for finding in found["findings"]] == ["element-count"]


def test_a_message_with_the_name_of_a_model(tmp_path):
    (tmp_path / "w.onnx").write_bytes((TESTDATA / "oip/request.pb").read_bytes())
    assert report("inspect", tmp_path / "w.onnx")["format"] == "oip-request:pb"
