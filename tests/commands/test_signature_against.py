"""signature --against: what changed between two models, and whether it breaks a caller."""

import json

import pytest
from program import TESTDATA, report, run
from triton_models import NET, write


def spec(name="x", shape=(-1, 2), dtype="float32", **more):
    return {"name": name, "dtype": dtype, "shape": shape, **more}


def examples(*features):
    return {"inputs": [spec(shape=[-1], dtype="string", features=[spec("a", [2]), *features])]}


def pair(first, second):
    return [spec("x", [first, 2]), spec("z", [second, 2])]


@pytest.mark.parametrize("old, new, breaks, breaks_backwards", [
    ({}, {}, False, False),
    ({}, {"inputs": [spec(shape=[-1, -1])]}, False, True),
    ({}, {"inputs": [spec(shape=None)]}, False, True),
    ({}, {"inputs": [spec(dtype="float64")]}, True, True),
    ({}, {"inputs": [spec("renamed")]}, True, True),
    ({}, {"inputs": [spec(optional=True)]}, False, True),
    ({}, {"inputs": [spec(), spec("z", optional=True)]}, False, True),
    ({}, {"inputs": [spec(shape=["n", 2])]}, False, False),
    ({"inputs": pair("n", "n")}, {"inputs": pair("m", "m")}, False, False),
    ({"inputs": pair("n", "m")}, {"inputs": pair("n", "n")}, True, False),
    ({"inputs": pair(3, 3)}, {"inputs": pair("n", "n")}, False, True),
    ({"max_batch": 4}, {"max_batch": 8}, False, True),
    ({}, {"max_batch": 8}, True, False),
    (examples(), examples(spec("b")), True, False),
    (examples(), examples(spec("b", optional=True)), False, False),
    (examples(spec("b", [])), examples(spec("b", [1])), False, False),
    (examples(spec("b", [2])), examples(spec("b", None, kind="sparse", optional=True)),
     False, True),
    ({}, {"outputs": [spec("y"), spec("extra")]}, False, True),
    ({}, {"outputs": [spec("y", [-1, -1])]}, True, False),
    ({}, {"outputs": [spec("y", dtype="float16")]}, True, True),
    ({"outputs": pair("n", "n")}, {"outputs": pair("n", "m")}, True, False),
    ({}, {"name": "score"}, True, True),
])
def test_against(old, new, breaks, breaks_backwards, tmp_path):
    usual = {"name": "serving_default", "inputs": [spec()], "outputs": [spec("y")]}
    write(tmp_path, {name: json.dumps({"signatures": [usual | change]})
                     for name, change in [("old", old), ("new", new)]})
    for after, before, status in [("new", "old", breaks), ("old", "new", breaks_backwards)]:
        found = report("signature", tmp_path / after, "--against", tmp_path / before, status=status)
        assert {finding["rule"] for finding in found["findings"]} == (
            {"breaking-change"} if status else set())
        assert bool(found["changes"]) == (old != new)


@pytest.mark.parametrize("model", sorted((TESTDATA / "models").iterdir()), ids=lambda p: p.name)
def test_a_model_has_not_changed_since_its_report(model):
    saved = run("signature", model, "--json").stdout
    assert report("signature", model, "--against", "-", stdin=saved)["changes"] == []


NAMED_SEQUENCES = "sequence_batching {}"
STREAMING = "model_transaction_policy { decoupled: true }"


@pytest.mark.parametrize("old, new, status, words", [
    ("", NAMED_SEQUENCES, 1, "must now name its sequence"),
    (NAMED_SEQUENCES, "", 0, "no longer needs to name a sequence"),
    ("", "sequence_batching { iterative_sequence: true }", 1, "is now a sequence"),
    ("", STREAMING, 1, "replies with a stream"),
    (STREAMING, "", 0, "one reply"),
    ('name: "a"', 'name: "b"', 1, "is now named 'b'"),
])
def test_a_change_of_a_config(old, new, status, words, tmp_path):
    write(tmp_path, {"old.pbtxt": NET + old, "new.pbtxt": NET + new})
    found = report("signature", tmp_path / "new.pbtxt", "--against", tmp_path / "old.pbtxt",
                   rule="breaking-change" if status else "")
    assert words in json.dumps(found["changes"])
    if "name" not in old:
        saved = run("signature", tmp_path / "old.pbtxt", "--json").stdout
        assert found == report("signature", tmp_path / "new.pbtxt", "--against", "-", stdin=saved,
                               status=status)


def test_a_report_of_the_first_release_says_nothing_of_scheduling(tmp_path):
    write(tmp_path, {"config.pbtxt": NET + NAMED_SEQUENCES + STREAMING})
    [signature] = report("signature", tmp_path)["signatures"]
    del signature["sequences"], signature["decoupled"]
    saved = json.dumps({"signatures": [signature]}).encode()
    assert report("signature", tmp_path, "--against", "-", stdin=saved)["changes"] == []


def test_a_named_signature_that_the_old_model_lacks():
    command = ["signature", TESTDATA / "models/old_parser", "--against", TESTDATA / "models/parser"]
    [change] = report(*command, "--signature-name=single")["changes"]
    assert change["message"] == "the signature 'single' is new"
    said = run(*command, "--signature-name=singl", status=2).stderr
    assert b"the model has no signature 'singl'" in said and b"did you mean 'single'?" in said


def test_an_old_model_that_is_none():
    said = run("signature", TESTDATA / "models/ranker", "--against", "matrix.npy",
               cwd=TESTDATA / "numpy", status=2).stderr
    assert b"error[unknown-format]: this is npy, not a model" in said
    assert b"there is no signature in 'matrix.npy' to compare with" in said
