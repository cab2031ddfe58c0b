"""A checkpoint that two ranks wrote (testdata/make_pickles.py), and changed copies of it."""

import io
import itertools
import json
import pickle
import shutil
import tarfile
from types import SimpleNamespace

import numpy as np
import pytest
from pickles import Tensor, torch_file
from program import TESTDATA, report, run

FOLDER = TESTDATA / "dcp"


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(FOLDER / "ranks", tmp_path / "step")


def faults(path):
    lines = run("validate", path, "--json", status=1).stdout.splitlines()
    return [finding for line in lines for finding in json.loads(line)["findings"]]


def write(folder, whole, boxes, **place):
    """A piece for each box, which has a slice for each axis."""
    data, chunks, places = b"", [], {}
    for box in boxes:
        start, values = tuple(part.start for part in box), whole[box]
        piece = torch_file(Tensor(np.ascontiguousarray(values)))
        chunks.append(SimpleNamespace(offsets=start, sizes=values.shape))
        places[Index(start)] = SimpleNamespace(
            **{"relative_path": "a.distcp", "offset": len(data), "length": len(piece)} | place)
        data += piece
    entry = SimpleNamespace(properties=SimpleNamespace(dtype=np.float32), size=whole.shape,
                            chunks=chunks)
    state = pickle.dumps({"state_dict_metadata": {"w": entry}, "storage_data": places}, 2)
    (folder / ".metadata").write_bytes(
        b"\x80\x02ctorch.distributed.checkpoint.metadata\nMetadata\n)\x81" + state[2:-1] + b"b.")
    (folder / "a.distcp").write_bytes(data)


class Index:
    def __init__(self, offset):
        self.fqn, self.offset = "w", offset


def test_the_pieces_are_put_together():
    found = report("inspect", FOLDER / "ranks")
    assert found["format"] == "dcp" and "step" in str(found["fields"])
    read = np.load(io.BytesIO(run("convert", FOLDER / "ranks", "--to=npz").stdout))
    expected = np.load(FOLDER / "ranks.npz")
    assert {name: (read[name].dtype, read[name].tolist()) for name in read} == {
        name: (expected[name].dtype, expected[name].tolist()) for name in expected}


CUBE = np.arange(60 * 70 * 50, dtype="f").reshape(60, 70, 50)
GRID = np.arange(9, dtype="f").reshape(3, 3)
S = np.s_


@pytest.mark.parametrize("whole, boxes", [
    (CUBE, list(itertools.product(S[0:7, 7:60], S[0:69, 69:70], S[0:20, 20:50]))),
    (CUBE, [S[0:60, 30:70, 0:50], S[0:60, 0:30, 0:50]]),
    (GRID, [S[0:1, 0:2], S[0:2, 2:3], S[2:3, 1:3], S[1:3, 0:1], S[1:2, 1:2]])])
def test_pieces_of_any_arrangement(tmp_path, whole, boxes):
    write(tmp_path, whole, boxes)
    assert run("convert", tmp_path, "--to=raw").stdout == whole.tobytes()


@pytest.mark.parametrize("boxes, place, rule, words", [
    ([S[0:3, 0:1], S[0:3, 2:3]], {}, "corrupt", "no piece holds the index [0, 1]"),
    ([S[0:2, 0:3]], {}, "corrupt", "no piece holds the index [2, 0]"),
    ([S[0:2, 0:3], S[1:3, 0:3]], {}, "corrupt", "several pieces hold the index [1, 0]"),
    ([S[0:3, 0:3]], {"offset": 2**40}, "truncated", "lies outside"),
    ([S[0:3, 0:3]], {"relative_path": "../a.distcp"}, "corrupt", "outside the checkpoint's"),
    ([S[0:3, 0:3]], {"transform_descriptors": ["stream.rot13/1"]}, "unread", "rot13")])
def test_bad_pieces(tmp_path, boxes, place, rule, words):
    write(tmp_path, GRID, boxes, **place)
    [fault] = faults(tmp_path)
    assert (fault["rule"], fault["path"]) == (rule, "w") and words in fault["message"]


def test_pieces_too_far_from_a_grid(tmp_path):
    stairs = [S[top:bottom, i - 1:i] for i in range(1, 301) for top, bottom in ((0, i), (i, 301))]
    write(tmp_path, np.zeros((301, 300), "f"), stairs)
    assert [fault["rule"] for fault in faults(tmp_path)] == ["limit"]


@pytest.mark.parametrize("name", ["__1_0.distcp", ".metadata"])
def test_a_missing_file(copy, name):
    (copy / name).unlink()
    assert any(one["rule"] == "missing-field" and name in one["message"] for one in faults(copy))
    run("diff", copy, FOLDER / "ranks", rule="missing-field")


def test_as_a_subfolder_and_in_an_archive(copy):
    paths = {one["path"] for one in report("inspect", copy.parent)["tensors"]}
    assert paths == {"step.model.rows", "step.model.columns", "step.bias"}
    assert report("validate", copy.parent)["format"] == "dcp"
    with tarfile.open(copy.parent / "step.tar", "w") as archive:
        archive.add(copy, ".")
    run("diff", copy.parent / "step.tar", copy)


def test_another_programs_metadata_is_left_alone(tmp_path):
    (tmp_path / ".metadata").write_text("version: 1\n")
    np.save(tmp_path / "x.npy", GRID)
    assert report("inspect", tmp_path)["format"] == "folder"


def test_a_ranks_parts_are_named():
    found = {one["path"]: one for one in faults(FOLDER / "rank-0.pt")}
    assert {one["rule"] for one in found.values()} == {"unsupported-dtype"}
    assert "a DTensor" in found["d"]["message"] and "a ShardedTensor" in found["s"]["message"]
    run("convert", FOLDER / "rank-0.pt", "--select=plain", "--to=npy")


def test_a_file_of_an_earlier_save_does_not_pass_unread(copy):
    shutil.copy(copy / "__0_0.distcp", copy / "__2_0.distcp")
    assert "__2_0.distcp" in str(report("inspect", copy).get("skipped"))
    assert b"__2_0.distcp" in run("diff", copy, FOLDER / "ranks", rule="unread").stderr
    (copy / "__2_0.distcp").write_bytes(b"")
    run("diff", copy, FOLDER / "ranks")
