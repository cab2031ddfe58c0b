"""Models that parse tf.Examples or decode images, as testdata/make_parsers.py saves them."""

import base64
import io
import json

import pytest
from PIL import Image
from program import TESTDATA, convert, report, run

MODELS = TESTDATA / "models"
PARSER = MODELS / "parser"
ROW = {"age": 1.5, "box": [1, 2, 3, 4]}


def input_of(model, name="serving_default"):
    signatures = report("signature", MODELS / model, "--signature-name", name)["signatures"]
    return signatures[0]["inputs"][0]


def said(data, model=PARSER, status=1):
    findings = report("validate", "-", "--signature", model, stdin=data, status=status)["findings"]
    return [(finding["rule"], finding["path"]) for finding in findings]


def classify_body(*rows):
    return json.dumps({"examples": rows}).encode()


def test_features_inside_functions():
    assert input_of("parser")["features"] == [
        {"name": "age", "dtype": "float32", "shape": []},
        {"name": "box", "dtype": "int64", "shape": [2, 2]},
        {"name": "clicks", "dtype": "int64", "shape": [-1], "optional": True, "kind": "ragged"},
        {"name": "steps", "dtype": "float32", "shape": [-1, 2], "optional": True},
        {"name": "tags", "dtype": "bytes", "shape": [-1], "optional": True, "kind": "sparse"},
        {"name": "town", "dtype": "bytes", "shape": [], "optional": True}]


@pytest.mark.parametrize("name", ["serving_default", "single"])
def test_features_of_older_operations_in_text(name):
    assert input_of("old_parser", name)["features"] == [
        {"name": "age", "dtype": "float32", "shape": [1]},
        {"name": "rank", "dtype": "int64", "shape": [], "optional": True},
        {"name": "tags", "dtype": "bytes", "shape": [-1], "optional": True, "kind": "sparse"}]


def test_images_inside_loops():
    assert input_of("viewer")["image"]
    features = input_of("viewer", "photos")["features"]
    assert [feature["name"] for feature in features if feature.get("image")] == ["photo"]


@pytest.mark.parametrize("model", ["parser", "viewer"])
def test_a_report_stands_for_the_model(model, tmp_path):
    saved = tmp_path / "signature.json"
    saved.write_bytes(run("signature", MODELS / model, "--json").stdout)
    assert run("signature", saved, "--json").stdout == saved.read_bytes()
    assert run("sample", saved).stdout == run("sample", MODELS / model).stdout


def test_text_is_no_example():
    result = run("validate", "-", "--signature", PARSER, stdin=b'{"instances": ["some words"]}',
                 status=1)
    assert b"Example" in result.stdout + result.stderr


@pytest.mark.parametrize("second, rule, feature", [
    ({"box": ROW["box"]}, "missing-input", "age"),
    ({**ROW, "box": [1, 2]}, "shape-mismatch", "box"),
    ({**ROW, "steps": [0.5, 1.5, 2.5]}, "shape-mismatch", "steps"),
    ({**ROW, "town": 7}, "dtype-mismatch", "town"),
])
def test_a_faulty_example_is_named_wherever_it_lies(second, rule, feature):
    body = classify_body(ROW, second)
    assert said(body) == [(rule, f"[1].{feature}")]
    assert said(convert(body, "--to=tf-example:tfrecord")) == [(rule, f"[1].{feature}")]
    request = convert(body, "--examples=examples", "--to=tf-request:pb")
    assert said(request) == [(rule, f"examples[1].{feature}")]


def test_examples_may_lack_optional_features_and_have_others():
    body = classify_body(ROW, {**ROW, "tags": ["a", "b"], "steps": [0.5] * 4, "other": 1})
    assert said(body, status=0) == []


def test_pixels_are_no_image_file():
    result = run("convert", TESTDATA / "pictures/ramp.png", "--signature", MODELS / "viewer",
                 "--to=instances", status=1)
    assert b"NAME=@FILE" in result.stderr


def test_plain_rows_are_no_examples():
    assert ("missing-input", "") in said(json.dumps({"instances": [ROW]}).encode())


def test_rows_are_checked_as_they_will_be_written():
    arguments = ["convert", "-", "--to=tf-example:tfrecord", "--signature", PARSER]
    run(*arguments, stdin=json.dumps({"instances": [ROW]}).encode())
    run(*arguments, stdin=json.dumps({"instances": [{"age": 1.5}]}).encode(), status=1)


@pytest.mark.parametrize("model", ["parser", "old_parser"])
@pytest.mark.parametrize("to", ["tf-request:pb", "instances", "tf-example:tfrecord",
                                "tf-classify-request:pb"])
def test_a_sample_fits(model, to, tmp_path):
    sample = run("sample", MODELS / model, "--dim=batch=3", "--to", to).stdout
    schema = to.split(":")[0]
    run("validate", "-", "--from", schema, "--signature", MODELS / model, "--strict", stdin=sample)


def test_a_lone_sample_example_loses_nothing():
    result = run("sample", PARSER, "--to=tf-example:pb")
    assert (result.stderr, said(result.stdout, status=0)) == (b"", [])
    run("sample", PARSER, "--to=tf-example:pb", "--dim=batch=2", status=2)


def test_a_sample_image_is_a_png():
    body = json.loads(run("sample", MODELS / "viewer", "--shape=image_bytes=2").stdout)
    files = [base64.b64decode(item["b64"]) for item in body["inputs"]["image_bytes"]]
    image = Image.open(io.BytesIO(files[1])).copy()
    assert (len(files), image.size, image.mode) == (2, (32, 32), "RGB")
