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
                 rule="corrupt")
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
                 "--to=instances", rule="dtype-mismatch")
    assert b"NAME=@FILE" in result.stderr


def test_plain_rows_are_no_examples():
    assert ("missing-input", "") in said(json.dumps({"instances": [ROW]}).encode())


def test_rows_are_checked_as_they_will_be_written():
    arguments = ["convert", "-", "--to=tf-example:tfrecord", "--signature", PARSER]
    run(*arguments, stdin=json.dumps({"instances": [ROW]}).encode())
    run(*arguments, stdin=json.dumps({"instances": [{"age": 1.5}]}).encode(), rule="missing-input")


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


def test_a_sample_of_too_many_images():
    result = run("sample", MODELS / "viewer", "--shape=image_bytes=1000000", status=1)
    assert b"error[limit]: image_bytes: 1,000,000 images would take over 2 GiB" in result.stderr


def test_floats_are_no_integer_feature():
    [found] = report("validate", "-", "--signature", PARSER, status=1,
                     stdin=classify_body({**ROW, "box": [1.5] * 4}))["findings"]
    assert (found["rule"], found["path"]) == ("dtype-mismatch", "[0].box")
    assert found["help"].endswith("give it an int64_list")


def test_no_example_fills_a_feature_of_2_to_the_64_values(tmp_path):
    saved = report("signature", PARSER, "--signature-name=serving_default")
    saved["signatures"][0]["inputs"][0]["features"][1]["shape"] = [2**62 + 1, 4]
    (tmp_path / "signature.json").write_text(json.dumps(saved))
    # The product wraps around to the four values that the row has.
    assert said(classify_body(ROW), tmp_path / "signature.json") == [("shape-mismatch", "[0].box")]


def test_keys_that_a_graph_optimizer_packed(tmp_path):
    keys = [b"age", b"box", b"steps", b"town"]
    string_val = b"".join(b"\x42%c%s" % (len(key), key) for key in keys)
    content = bytes(map(len, keys)) + b"".join(keys)
    # A version_number of 0 keeps the lengths of the messages around it.
    tensor_content = b"\x18\0\x22%c%s" % (len(content), content)
    model = (PARSER / "saved_model.pb").read_bytes()
    assert string_val in model and len(string_val) == len(tensor_content)
    (tmp_path / "saved_model.pb").write_bytes(model.replace(string_val, tensor_content))
    assert input_of(tmp_path) == input_of("parser")


def test_packed_keys_in_text(tmp_path):
    text = (MODELS / "old_parser/saved_model.pbtxt").read_text()
    assert 'string_val: "age"' in text
    packed = text.replace('string_val: "age"', 'tensor_content: "\\003age"')
    (tmp_path / "saved_model.pbtxt").write_text(packed)
    assert input_of(tmp_path) == input_of("old_parser")


def input_of_graph(folder, graph):
    text = """meta_graphs {
        graph_def { node { name: "x" op: "Placeholder" } %s }
        signature_def { key: "serving_default" value {
            inputs { key: "x" value { name: "x:0" dtype: DT_STRING tensor_shape {} } } } } }"""
    (folder / "saved_model.pbtxt").write_text(text % graph)
    return input_of(folder)


def attributes(**values):
    return " ".join(f'attr {{ key: "{key}" value {{ {text} }} }}' for key, text in values.items())


def parser_of(name, demand):
    """A ParseSingleExample of the float feature "a"."""
    if demand == "sparse":
        listed = attributes(sparse_keys='list { s: "a" }', sparse_types="list { type: DT_FLOAT }")
        return f'node {{ name: "{name}" op: "ParseSingleExample" input: "x" {listed} }}'
    size = 0 if demand == "required" else 2
    default = attributes(value=f"tensor {{ tensor_shape {{ dim {{ size: {size} }} }} }}")
    listed = attributes(dense_keys='list { s: "a" }', Tdense="list { type: DT_FLOAT }",
                        dense_shapes="list { shape { dim { size: 2 } } }")
    return f"""node {{ name: "{name}_default" op: "Const" {default} }}
        node {{ name: "{name}" op: "ParseSingleExample" input: ["x", "{name}_default"]
                {listed} }}"""


@pytest.mark.parametrize("lax, strict, more", [
    ("sparse", "required", {}), ("default", "required", {}),
    ("sparse", "default", {"optional": True})])
def test_of_two_parsers_the_stricter_counts(lax, strict, more, tmp_path):
    for first, second in [(lax, strict), (strict, lax)]:
        found = input_of_graph(tmp_path, parser_of("p", first) + parser_of("q", second))
        assert found["features"] == [{"name": "a", "dtype": "float32", "shape": [2], **more}]


@pytest.mark.parametrize("branch", ["then_branch", "else_branch"])
def test_an_image_inside_a_branch(branch, tmp_path):
    branches = dict.fromkeys(["then_branch", "else_branch"], 'func { name: "skip" }')
    called = attributes(**branches | {branch: 'func { name: "decode" }'})
    assert input_of_graph(tmp_path, """
        node { name: "flag" op: "Const" }
        node { name: "cond" op: "If" input: ["flag", "x"] %s }
        library {
            function { signature { name: "skip" input_arg { name: "file" } } }
            function { signature { name: "decode" input_arg { name: "file" } }
                       node_def { name: "pixels" op: "DecodePng" input: "file" } } }
        """ % called)["image"]
