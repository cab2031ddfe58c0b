"""sample --count and --range."""

import io
import json
import zipfile

import numpy as np
import pytest
from program import TESTDATA, report, run
from triton_models import one_input


@pytest.fixture
def model(tmp_path):
    def with_inputs(**inputs):
        specs = ", ".join(f'{{name: "{name}" data_type: TYPE_{dtype} dims: [{size}]}}'
                          for name, (dtype, size) in inputs.items())
        path = tmp_path / "config.pbtxt"
        path.write_text(f'name: "m" backend: "python" input [{specs}] '
                        'output [{name: "y" data_type: TYPE_FP32 dims: [1]}]')
        return path
    return with_inputs


def lines(path, *options):
    result = run("sample", path, "--to=oip-request:jsonl", *options)
    return result.stdout.splitlines(), result.stderr.decode()


def values(path, *options):
    return np.load(io.BytesIO(run("sample", path, "--to=npz", *options).stdout))


@pytest.mark.parametrize("inputs, count, options", [
    ({"a": ("BOOL", 3), "b": ("INT8", 4)}, 128, []),
    ({"a": ("INT32", 1), "b": ("INT32", 2)}, 250, ["--range=a:1..10", "--range=b:-2..2"]),
    ({"a": ("FP32", 1)}, 256, []),
    ({"a": ("FP32", 1)}, 3000, ["--range=-1..1"]),
    ({"a": ("STRING", 1)}, 1500, []),
    ({"a": ("UINT64", 1)}, 100, ["--range=0..1e30"])])
def test_requests_differ_up_to_the_last_combination(model, inputs, count, options):
    found, said = lines(model(**inputs), f"--count={count}", *options)
    assert len(set(found)) == len(found) == count and not said


def test_more_requests_than_combinations_get_a_warning(model):
    found, said = lines(model(a=("BOOL", 2)), "--count=9")
    assert len(found) == 9 and len(set(found)) == 4
    assert "[filled-values]" in said and "after the first 4" in said


def test_a_seed_gives_the_same_series_at_any_length(model):
    path = model(a=("INT64", 20), b=("FP32", 20))
    series = lines(path, "--count=9", "--seed=5")[0]
    assert series[:4] == lines(path, "--count=4", "--seed=5")[0]
    assert series[:1] == lines(path, "--seed=5")[0]
    assert not set(series) & set(lines(path, "--count=9", "--seed=6")[0])
    assert len({str(json.loads(line)["inputs"][1]) for line in series}) == 9


@pytest.mark.parametrize("dtype, bounds, least, most", [
    ("INT64", "100..200", 100, 200), ("INT8", "-1000..1000", -128, 127), ("BOOL", "1..9", 1, 1),
    ("UINT8", "0.5..3.5", 1, 3), ("INT32", "..50", 0, 50), ("INT32", "..-5", -10, -5),
    ("INT32", "7..", 7, 14), ("INT64", f"{2**63 - 2}..", 2**63 - 2, 2**63 - 1),
    ("INT64", f"{-2**63}..{-2**63 + 1}", -2**63, -2**63 + 1), ("FP16", "-1e9..1e9", -65504, 65504),
    ("FP32", "0.1..0.1", np.float32(0.1), np.float32(0.1)), ("FP64", "-3..5", -3, 5)])
def test_values_fill_the_range(model, dtype, bounds, least, most):
    found = values(model(a=(dtype, 200_000)), f"--range=a:{bounds}")["a"]
    assert (found.min(), found.max()) == (least, most)


@pytest.mark.parametrize("dtype", ["BF16", "FP16", "FP32", "FP64", "INT16"])
@pytest.mark.parametrize("bounds", ["-0.3..0.7", "1001..1033", "..-2.5"])
def test_a_sample_passes_validate_with_its_range(model, dtype, bounds):
    options = [f"--range={bounds}"]
    request = run("sample", model(a=(dtype, 5000)), "--to=oip-request:pb", *options).stdout
    run("validate", "-", *options, stdin=request)


def test_every_range_that_matches_holds(model):
    found = values(model(a=("INT32", 999), ab=("INT32", 999), c=("INT32", 999)),
                   "--range=a*:0..9", "--range=ab:5..20")
    assert [(array.min(), array.max()) for array in found.values()] == [(0, 9), (5, 9), (0, 1)]


def test_a_range_may_name_a_feature():
    file = run("sample", TESTDATA / "models/parser", "--count=5", "--range=age:18..65",
               "--to=tf-example:tfrecord").stdout
    tensors = report("inspect", "-", "--from=tf-example:tfrecord", stdin=file)["tensors"]
    age = next(tensor for tensor in tensors if tensor["path"] == "age")
    assert age["shape"][0] == 5 and 18 <= age["min"] < age["max"] <= 65


@pytest.mark.parametrize("options, status, words", [
    ("--range a:300..400", 2, "uint8, which has no value that is from 300 to 400"),
    ("--range a:0.2..0.8", 2, "no value"),
    ("--range half:1e6..", 2, "no value"),
    ("--range half:2049..2049", 2, "no value"),
    ("--range 0..1 --range a:5..6", 2, "from 0 to 1 and from 5 to 6"),
    ("--range halv:0..1", 2, "did you mean 'half'"),
    ("--range text:0..1", 2, "matches no input of numbers"),
    ("--range 5", 2, "LO..HI"),
    ("--count 0", 2, "1 or more"),
    ("--count 99999999999", 1, "[limit]"),
    ("--count 2 --to oip-request:pb", 2, "--to oip-request:delimited")])
def test_refusals(model, options, status, words):
    path = model(a=("UINT8", 4), half=("FP16", 4), text=("STRING", 1))
    result = run("sample", path, *options.split(), status=status)
    assert not result.stdout and words in result.stderr.decode()


def test_a_folder_gets_a_file_for_each_request(model, tmp_path):
    path = model(a=("FP32", 4), b=("INT64", 4))
    run("sample", path, "--count=3", "--server=triton", "--to=json", "-o", f"{tmp_path}/load/")
    files = sorted((tmp_path / "load").iterdir())
    assert [file.name for file in files] == ["00000.json", "00001.json", "00002.json"]
    assert [file.read_bytes().strip() for file in files] == lines(path, "--count=3")[0]


def test_a_sample_is_never_widened():
    result = run("sample", "-", "--to=npz", stdin=one_input(dtype="bfloat16"), status=1)
    assert b"error[dtype-mismatch]: the model would refuse the wider dtype" in result.stderr
    assert not result.stdout


def test_a_sample_as_a_file_for_each_input(tmp_path):
    model = TESTDATA / "models/ranker"
    run("sample", model, "--to=npy", "-o", f"{tmp_path}/inputs/")
    run("sample", model, "-o", tmp_path / "inputs.npz")
    with zipfile.ZipFile(tmp_path / "inputs.npz") as archive:
        wanted = {name: archive.read(name) for name in archive.namelist()}
    assert {file.name: file.read_bytes() for file in (tmp_path / "inputs").iterdir()} == wanted
    assert len(wanted) == 2
