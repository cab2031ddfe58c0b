"""Seeded properties of every verdict: no value escapes it, and no target changes a reading."""

import json
import math
import random
import subprocess

import numpy as np
import pytest
from arrays import npz
from inputs import FILES, FOLDERS, make, some_values
from program import run


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def attempt(*arguments):
    result = subprocess.run(["tenvert", *map(str, arguments)], capture_output=True, timeout=60)
    assert result.returncode in (0, 1, 2), (arguments, result.stderr)
    return result


@pytest.mark.parametrize("kind", [*FILES, *FOLDERS])
def test_no_value_escapes_diff_or_finite(kind, tmp_path):
    values = some_values(kind)
    files, count = make(kind, values)
    save(tmp_path / "a", files)
    original, changed = tmp_path / "a" / kind, tmp_path / "b" / kind
    reading = ["--from=plain"] if kind == "plain.json" else []
    run("diff", original, original)
    run("validate", original, "--finite", *reading)
    for position in range(count):
        def with_value(value):
            save(tmp_path / "b", make(kind, [*values[:position], value, *values[position + 1:]])[0])

        with_value(values[position] + 1)
        run("diff", changed, original, status=1)
        with_value(math.nan)
        assert b"[not-finite]" in run("validate", changed, "--finite", *reading, status=1).stdout


@pytest.mark.parametrize("kind", FILES)
def test_what_is_read_depends_on_no_target_and_no_idle_edit(kind, tmp_path):
    save(tmp_path, make(kind, some_values(kind))[0])
    file = tmp_path / kind
    for target in ["plain", "npz", "vertex:pb", "instances", "tf-example:tfrecord"]:
        direct = attempt("convert", file, "--to", target)
        idle = attempt("convert", file, "--to", target, "--rename", "^(.)=\\1")
        if direct.returncode == 0 and idle.returncode == 0:
            assert direct.stdout == idle.stdout, target
        if direct.returncode == 0 and not direct.stderr and target != "tf-example:tfrecord":
            (tmp_path / "out").write_bytes(direct.stdout)
            run("diff", tmp_path / "out", file, "--ignore-dtype")
    inferred = attempt("convert", file, "-o", tmp_path / "inferred.pb")
    if inferred.returncode == 0:
        named = json.loads(run("inspect", tmp_path / "inferred.pb", "--json").stdout)["format"]
        assert run("convert", file, "--to", named).stdout == (tmp_path / "inferred.pb").read_bytes()


NAMES = ["x", "inputs", "outputs", "instances", "predictions", "dtype", "shape", "dims", "data",
         "results", "examples", "error", "floatVal", "columns", "signatures", "name", "platform",
         "dataframe_split", "weight_map", "a b", "it's", "line\nbreak", "é"]
TEXTS = ["a", "", "Hi!\nOK", "DT_FLOAT", "{", '"', "1,2", " padded ", "NaN", "日本", "data: x"]


@pytest.mark.parametrize("target", [
    "plain", "instances", "instances:jsonl", "predictions", "tf-request:json", "tf-response:json",
    "oip-request:json", "vertex:json", "mlflow", "npz", "csv"])
def test_what_is_written_reads_back_or_the_writer_warns(target, tmp_path):
    choose = random.Random(target)
    extension = {"instances:jsonl": "jsonl", "npz": "npz", "csv": "csv"}.get(target, "json")
    source, output, quiet = tmp_path / "source.npz", tmp_path / f"out.{extension}", 0
    for _ in range(40):
        source.write_bytes(npz(**{
            name: np.array(choose.choice([[1, 2], [0.5, 3.0], choose.sample(TEXTS, 2)]))
            for name in choose.sample(NAMES, choose.randint(1, 3))}))
        written = attempt("convert", source, "--to", target, "-o", output)
        if written.returncode == 0 and not written.stderr:
            quiet += 1
            run("diff", output, source, "--ignore-dtype")
        elif b"read it with --from " in written.stderr:
            stated = written.stderr.split(b"read it with --from ")[1].split()[0].decode()
            run("convert", output, "--from", stated, "-o", tmp_path / "back.npz")
            run("diff", tmp_path / "back.npz", source, "--ignore-dtype")
    assert quiet >= 10
