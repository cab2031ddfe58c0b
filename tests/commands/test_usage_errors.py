"""Commands that cannot be carried out end with status 2, and say what to type instead."""

import shlex

import pytest
from program import TESTDATA, run


@pytest.mark.parametrize("command, words", [
    ("", "convert"),
    ("{npy}", "tenvert inspect"),
    ("formats npy vertex", "no use for"),
    ("validate", "takes a file"),
    ("check", "no tenvert.yaml here"),
    ("completion tcsh", "no completions for 'tcsh'"),
    ("inspect {npy} --all --json", "no JSON form"),
    ("inspect {npy} --from raw", "--dtype float32"),
    ("inspect {npy} --from raw --dtype uint8 --shape=2,-1", "--reshape"),
    ("inspect {npy} --from folder", "is not a folder"),
    ("diff {npy} {npy} --atol nan", "cannot be 'nan'"),
    ("convert {npy} --to npy:json", "write just 'npy'"),
    ("convert {npy} --to plain:pb", "its encodings are json, jsonl"),
    ("convert {npy} --to tf -o out.npz", "does not go with the extension"),
    ("convert {npy} --to jpeg", "only read"),
    ("convert {npy} -o out.yaml", "only read"),
    ("convert {npy} -o out.npy --compress", "for npz only"),
    ("convert {npy} -o out.pb --call predict", "warm-up file only"),
    ("convert {npy} -o out/", "--to npy"),
    ("convert x={npy} -o {npy}/out/ --to npy", "matrix.npy/out': Not a directory"),
    ("convert {npy} -o out/ --to tf", "--to tf:json"),
    ("convert {npy} -o out/ --to npy --max-size 1MB", "tensors, not requests"),
    ("convert x={npy} --to tf-request:pb --set model_spec.version=latest", "for a label, set"),
    ("convert x={npy} --to tf-request:pb --set model_spec.version=1 "
     "--set model_spec.version_label=a", "not both"),
    ("convert {npy} --to npy --slice :,[1,0]", "holds a list of indices"),
    ("sample {model} -o out/ --to npy --server triton", "tensors, not requests"),
    ("sample {model} --dim 4", "NAME=N"),
    ("sample {model} --shape image=1,3,-1,8", "state every size"),
    ("signature .", "no model in it"),
    ("validate --model-repository missing", "cannot list"),
    ("convert {npy} out.pb", "give -o out.pb"),
])
def test_a_wrong_command(command, words, tmp_path):
    paths = {"npy": TESTDATA / "numpy/matrix.npy", "model": TESTDATA / "models/classifier"}
    result = run(*(word.format(**paths) for word in shlex.split(command)), status=2, cwd=tmp_path)
    assert words in result.stderr.decode()
    assert not result.stdout and not list(tmp_path.iterdir())


def test_common_options_may_precede_the_command():
    listing = run("formats").stdout
    assert run("--threads", "1", "--color=never", "formats").stdout == listing
