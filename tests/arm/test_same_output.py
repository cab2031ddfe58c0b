"""The aarch64 binary in TENVERT_ARM prints the same bytes as the native one, with the same status.

The other tests say what is right; these only hold one processor to the other.
"""

import os
import re
import subprocess
import tempfile
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from pathlib import Path

import pytest
from program import TESTDATA, run
from samples import BITS, FLOATS, write_samples

Outcome = namedtuple("Outcome", ["status", "output", "errors"])
ARM = ["qemu-aarch64", os.environ["TENVERT_ARM"]]
FILES = sorted(str(path.relative_to(TESTDATA)) for path in TESTDATA.glob("*/**/*")
               if path.is_file())
TABLE = re.findall(r"^([a-z-]+)  (.*)\n    (.*\n    .*)", run("formats").stdout.decode(), re.M)
FORMATS = [f"{schema}:{encoding}" if encodings.startswith("json") else schema
           for schema, encodings, about in TABLE if not re.search(r"read\s+only", about)
           for encoding in encodings.split()]


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    folder = tmp_path_factory.mktemp("samples")
    write_samples(folder)
    return folder


def names(folder, pattern="*.pb"):
    return sorted(path.name for path in folder.glob(pattern))


def outcome(command, folder):
    """The status, the output and the errors. The files of a folder OUT/ count as output."""
    with tempfile.TemporaryDirectory() as out:
        done = subprocess.run([word.replace("OUT/", out + "/") for word in command], cwd=folder,
                              capture_output=True, timeout=300, stdin=subprocess.DEVNULL,
                              env={**os.environ, "LANG": "C.UTF-8"})
        files = {str(path.relative_to(out)): path.read_bytes()
                 for path in sorted(Path(out).rglob("*")) if path.is_file()}
    return Outcome(done.returncode, {"stdout": done.stdout, **files},
                   done.stderr.replace(out.encode(), b"OUT"))


def conversions(files, options, folder):
    """QEMU is slow to start, so one command has all the files that convert, and one the rest."""
    groups = {}
    for file in files:
        operand = f"{re.sub('[^a-z0-9]', '_', file)}={file}"
        status = outcome(["tenvert", "convert", operand, "-o", "OUT/", *options.split()], folder)[0]
        groups.setdefault(status, []).append(operand)
    return [f"convert {' '.join(group)} -o OUT/ {options}" for group in groups.values()]


def first_difference(native, arm):
    for name, ours in [*native.output.items(), ("stderr", native.errors)]:
        theirs = arm.output.get(name, arm.errors)
        if ours != theirs:
            at = len(os.path.commonprefix([ours, theirs]))
            around = slice(max(0, at - 30), at + 20)
            return f"{name} at byte {at}:\n  {ours[around]}\n  {theirs[around]}"
    return f"status {native.status} and {arm.status}"


def assert_same(commands, folder):
    def both(command):
        return [outcome([*program, *command.split()], folder) for program in [["tenvert"], ARM]]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(both, commands))
    differences = [f"{command[:40]} ... {command[-50:]}\n  {first_difference(native, arm)}"
                   for command, (native, arm) in zip(commands, results) if native != arm]
    if differences:
        pytest.fail("\n".join([f"{len(differences)} of {len(commands)} differ", *differences[:20]]),
                    pytrace=False)
    assert all(native.status in (0, 1, 2) for native, _ in results)
    # Two refusals of a mistyped command would be alike too.
    assert sum(any(native.output.values()) for native, _ in results) > len(commands) / 3


def test_reading_the_test_data():
    everything = " ".join(FILES)
    assert_same([f"{command} {everything}" for command in [
        "inspect", "inspect --json --checksum", "inspect --all", "validate",
        "validate --finite --range=0..1 --report=sarif", "validate --server=triton --json"]
    ] + conversions(FILES, "--select=* --to=onnx:pb", TESTDATA), TESTDATA)


def test_models():
    models = [f"models/{name}" for name in names(TESTDATA / "models", "*")]
    assert_same([command.format(model) for model in models for command in [
        "signature {} --json", "sample {} --seed=7 --to=npz", "sample {} --to=oip-request:json"]],
        TESTDATA)


def test_writing_every_format(samples):
    inputs = ["fringe-float32.pb", "any_bits-int8.pb", "text.npz"]
    assert_same([f"convert {name} --to={to}" for to, name in zip(FORMATS, cycle(inputs))], samples)


@pytest.mark.parametrize("to", ["onnx:json", "tf:txtpb", "plain:json", "csv"])
def test_text_of_every_dtype(to, samples, tmp_path):
    options = f"--to={to} --values=typed" if to.startswith(("onnx", "tf")) else f"--to={to}"
    commands = conversions(names(samples), options, samples)
    assert_same(commands, samples)
    for command in commands:
        for name, text in outcome(["tenvert", *command.split()], samples).output.items():
            if text:
                (tmp_path / name).write_bytes(text)
    assert_same(conversions(names(tmp_path, "*"), "--to=raw", tmp_path), tmp_path)


@pytest.mark.parametrize("lossy", ["", "--lossy"])
def test_casts(lossy, samples):
    assert_same([command for dtype in ["bool", *BITS] for command in
                 conversions(names(samples), f"--cast={dtype} {lossy} --to=raw", samples)], samples)


def test_edits(samples):
    edits = ["--subtract=0.1 --divide=3 --to=raw", "--divide=1e-30 --to=raw", "--to=png",
             "--transpose=1,0 --slice=::-3 --to=raw"]
    assert_same([command for edit in edits
                 for command in conversions(names(samples), edit, samples)], samples)


def test_statistics_and_value_rules(samples):
    everything = " ".join([*names(samples), "a.npz", "text.npz"])
    assert_same([f"{command} {everything}" for command in [
        "inspect", "inspect --json --checksum", "inspect --histogram", "inspect --top=3",
        "inspect --sort=std", "validate --finite", "validate --range=0.1..9007199254740993",
        "validate --range=-1e-40..1e300"]] + [f"inspect --image {' '.join(names(samples))}"],
        samples)


def test_diffs(samples):
    options = ["", "--json", "--table --sort=cosine", "--json --atol=1e-3 --rtol=0.1",
               "--json --min-cosine=0.999"]
    pairs = [(f"any_bits-{dtype}.pb", "usual-float32.pb") for dtype in BITS]
    pairs += [(f"usual-{dtype}.pb", "any_bits-int64.pb") for dtype in BITS]
    pairs += [(f"any_bits-{dtype}.pb", "fringe-float64.pb") for dtype in FLOATS]
    assert_same([f"diff a.npz b.npz {option}" for option in options] +
                [f"diff {a} {b} --ignore-dtype --json" for a, b in pairs], samples)
