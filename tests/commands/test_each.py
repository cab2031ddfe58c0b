"""convert --each: every operand by itself, and all of the outputs or none."""

import gzip
import json
import os
from pathlib import Path

import numpy as np
import pytest
from program import run
from tensor_messages import OipRequest


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, value):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(json.dumps(value))
    return name


def files_in(folder="."):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes()
            for path in Path(folder).rglob("*")}


def refused(*arguments, status=2):
    before = files_in()
    said = run("convert", *arguments, "--each", status=status).stderr.decode()
    assert files_in() == before
    return said


def test_each_request_becomes_a_message():
    names = [write(f"in/r{i}.json", {"instances": [{"x": i}]}) for i in range(300)]
    run("convert", *names, "--each", "--to=oip-request:pb", "--set=model_name=m", "--values=typed",
        "--strict", "-o", "out/deep/")
    found = files_in("out/deep")
    assert len(found) == 300
    for i in range(300):
        message = OipRequest.FromString(found[f"r{i}.pb"])
        assert (message.model_name, message.inputs[0].contents.int64_contents) == ("m", [i])


def test_every_kind_of_operand_has_a_stem():
    Path("a.v2.json.gz").write_bytes(gzip.compress(b'{"x": [1], "y": [0]}'))
    os.mkdir("b.v1")
    np.save("b.v1/x.npy", [2])
    np.save("c.npy", [3])
    run("convert", "a.v2.json.gz", "b.v1/", "x=c.npy", "-", "--each", "--select=x", "--divide=2",
        "--to=npz", "-o", "out/", stdin=b'{"x": [4]}')
    found = {name: dict(np.load(f"out/{name}")) for name in files_in("out")}
    assert found == {"a.v2.npz": {"x": 0.5}, "b.v1.npz": {"x": 1}, "c.npz": {"x": 1.5},
                     "tensor.npz": {"x": 2}}


def test_bytes_of_one_name_stay_apart():
    Path("a.jpg").write_bytes(b"\xffa")
    Path("b.jpg").write_bytes(b"\xffb")
    run("convert", "image=@a.jpg", "image=@b.jpg", "--each", "--server=tf-serving", "-o", "out/")
    assert {name: json.loads(text) for name, text in files_in("out").items()} == {
        "a.json": {"instances": [{"image": {"b64": "/2E="}}]},
        "b.json": {"instances": [{"image": {"b64": "/2I="}}]}}


@pytest.mark.parametrize("to, name", [
    ("oip-request", "a.json"), ("tf-request:protojson", "a.json"), ("tf-request:grpc", "a.bin"),
    ("oip-request:delimited", "a.bin"), ("tf-warmup", "a.tfrecord"), ("csv", "a.csv")])
def test_the_extension_is_the_targets(to, name):
    run("convert", write("a.txt", {"x": [1, 2]}), "--each", "--to", to, "-o", "out/")
    assert list(files_in("out")) == [name]


def test_each_binary_body_gets_its_header():
    names = [write("a.json", {"x": [1]}), write("b.json", {"longer": [1]})]
    lines = run("convert", *names, "--each", "--to=binary", "-o", "out/").stdout.splitlines()
    assert lines == [b"out/%s: Inference-Header-Content-Length: %d" % (name.encode(), len(body) - 8)
                     for name, body in sorted(files_in("out").items())]


@pytest.mark.parametrize("other", ["d/a.json", "a.txt", "A.json", "a.json.gz", "a.json"])
def test_two_operands_with_one_stem_are_refused(other):
    said = refused(write("a.json", [1]), write(other, [2]), "-o", "out/")
    assert f"same stem would share an output: 'a.json' and '{other}'" in said


def test_an_input_is_never_overwritten():
    write("d/a.json", [1])
    os.symlink("d", "link")
    assert "would overwrite the input 'd/a.json'" in refused("d/a.json", "-o", "link/")
    np.save("d/d.npy", [1])
    os.remove("d/a.json")
    assert "would overwrite a file of the input 'd'" in refused("d", "--to=npy", "-o", "d/")


def test_outputs_may_lie_beside_their_inputs():
    np.save("a.npy", [1])
    run("convert", "a.npy", "--each", "--to=npz", "--strict", "-o", "./")
    assert np.load("a.npz")["a"] == [1]


def test_every_faulty_operand_is_reported_and_nothing_is_written():
    write("out/good.json", "old")
    Path("cut.json").write_text('{"x": [1')
    names = [write("good.json", {"x": [1]}), "cut.json", write("wide.json", {"x": [[1]]}),
             write("last.json", {"x": [2]})]
    said = refused(*names, "--expect=x:int64[1]", "-o", "out/", status=1)
    assert "cut.json" in said and "wide.json" in said and "[shape-mismatch]" in said
    assert "good.json" not in said and "last.json" not in said
    said = refused("missing.json", *names, "-o", "new/deep/")
    assert "missing.json" in said and "cut.json" in said


@pytest.mark.parametrize("option", ["--select=x", "--cast=x=int8", "--range=x:0..9"])
def test_an_option_must_match_in_each_operand(option):
    names = [write("a.json", {"x": [1]}), write("b.json", {"y": [1]}), write("c.json", {"y": [1]})]
    said = refused(*names, option, "-o", "out/")
    assert said.count("error:") == 1 and "for 'b.json', 'c.json':" in said


def test_files_from_before_are_named():
    os.mkdir("out")
    np.save("out/old.npy", [1])
    said = refused(write("a.json", [1]), "--to=npy", "--strict", "-o", "out/", status=1)
    assert "[stale-files]" in said and "'old.npy'" in said


def test_it_needs_a_folder():
    assert "needs a folder" in refused(write("a.json", [1]), "-o", "out.json")


def test_batches_of_each_operand():
    names = [write("a.json", {"instances": [1, 2, 3]}), write("b.json", {"instances": [4]})]
    run("convert", *names, "--each", "--batch-size=2", "-o", "files/")
    assert {name: text and json.loads(text)["instances"]
            for name, text in files_in("files").items()} == {
        "a": False, "a/00000.json": [1, 2], "a/00001.json": [3], "b": False, "b/00000.json": [4]}
    run("convert", *names, "--each", "--batch-size=2", "--to=jsonl", "-o", "lines/")
    assert files_in("lines") == {"a.jsonl": b'{"instances":[1,2]}\n{"instances":[3]}\n',
                                 "b.jsonl": b'{"instances":[4]}\n'}
