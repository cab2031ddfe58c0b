"""Pickles that Python makes here, and those of other libraries (testdata/make_pickles.py)."""

import bz2
import datetime
import decimal
import enum
import gzip
import io
import lzma
import pickle
import types
import zlib

import numpy as np
import pytest
from pickles import stand_in
from program import TESTDATA, convert, report, run

FOLDER = TESTDATA / "pickles"
GRID = np.arange(6, dtype="f").reshape(2, 3)


def described(arrays):
    return {name: (array.dtype.kind, array.shape, array.tolist()) for name, array in arrays.items()}


def read(data):
    return described(np.load(io.BytesIO(convert(data, "--to=npz"))))


def rules(data, status=1):
    file = report("validate", "-", stdin=data, status=status)
    return [finding["rule"] for finding in file["findings"]]


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize("protocol", range(6))
def test_arrays_in_any_protocol(protocol):
    arrays = {"c": GRID, "f": GRID.T, "big": GRID.astype(">i4"), "text": np.array(["é", "ab"])}
    data = pickle.dumps(arrays | {"model": types.SimpleNamespace(coef_=[GRID])}, protocol)
    assert read(data) == described(arrays | {"model.coef_[0]": GRID})
    assert report("inspect", "-", stdin=pickle.dumps((GRID, 1), protocol))["format"] == "pickle"


@pytest.mark.parametrize("name, expected", [
    ("tensors.pkl", "tensors"), ("arrays.joblib", "arrays"), ("zlib.joblib", "arrays"),
    ("frame.pkl", "frame")])
def test_files_of_other_libraries(name, expected):
    assert read((FOLDER / name).read_bytes()) == described(np.load(FOLDER / f"{expected}.npz"))


@pytest.mark.parametrize("compress", [
    zlib.compress, gzip.compress, bz2.compress, lzma.compress,
    lambda data: lzma.compress(data, lzma.FORMAT_ALONE)])
def test_joblibs_compressions(compress):
    data = compress((FOLDER / "arrays.joblib").read_bytes())
    assert read(data) == described(np.load(FOLDER / "arrays.npz"))


def test_records_give_their_fields_and_dates_their_counts():
    dtype = np.dtype([("id", "u1"), ("box", [("xy", ">f4", (2,))]), ("at", "M8[s]")], align=True)
    records = np.array([(1, ([2, 3],), 4), (5, ([6, 7],), 8)], dtype)
    assert read(pickle.dumps(records)) == described(
        {"id": records["id"], "box.xy": records["box"]["xy"], "at": np.array([4, 8])})
    assert rules(pickle.dumps(records), status=0) == ["reinterpreted"]


@pytest.mark.parametrize("protocol", [0, 2, 4])
def test_several_pickles_are_a_list(protocol):
    data = pickle.dumps(GRID, protocol) + pickle.dumps({"t": GRID.T}, protocol)
    assert read(data) == described({"[0]": GRID, "[1].t": GRID.T})
    assert rules(data[:-3]) == ["truncated"]
    assert rules(data + b"\0\0", status=0) == ["trailing-data"]


@pytest.mark.parametrize("items, dtype", [
    ([["é", ""], ["abc", "d"]], "U"), ([b"a", b"\xff"], "S"), ([1, -2], "i8"), ([1, 2.5], "f8"),
    ([True, False], "?"), ([1, 2**63], "u8"), ([1, 2j], "c16"), ([np.float32(1.5)] * 2, "f4"),
    ([np.str_("a"), "b"], "U")])
def test_objects_of_one_kind_are_a_tensor(items, dtype):
    objects = np.asfortranarray(np.array(items, object))
    for data in (saved(objects), pickle.dumps(objects, 2)):
        assert convert(data, "--to=npy") == saved(np.array(items, dtype))


@pytest.mark.parametrize("items", [["a", 1], ["a", b"a"], ["a", None], [2**53 + 1, 0.5], [2**64]])
def test_objects_that_no_dtype_holds(items):
    assert rules(saved(np.array(items, object))) == ["unsupported-dtype"]


def test_strings_of_any_length():
    data = (FOLDER / "strings.npy").read_bytes()
    assert convert(data, "--to=npy") == saved(np.array([["é", ""], ["abc", "d"]]))


@pytest.mark.parametrize("a, b", [
    ([1.5, 2], [1.5, 3]), (["cat", "dog"], ["cat", "cow"]), (["a", 1], ["b", 1]),
    ({"cat": 1}, {"dog": 1}), (b"\0\1", b"\0\2"), ("tree " * 99 + "1", "tree " * 99 + "2"),
    (np.ma.array([1, 2], mask=[0, 1]), np.ma.array([1, 2], mask=[1, 0]))])
def test_data_beside_the_arrays_is_never_equal_unseen(tmp_path, a, b):
    for name, value in {"a": a, "b": b}.items():
        (tmp_path / name).write_bytes(pickle.dumps({"w": GRID, "other": value}))
    run("diff", tmp_path / "a", tmp_path / "b", status=1)


class Split(enum.Enum):
    TRAIN = 1
    TEST = 2


class Rows(types.SimpleNamespace):
    pass


class Columns(types.SimpleNamespace):
    pass


def diff(folder, a, b, status, protocol=4):
    for name, value in {"a": a, "b": b}.items():
        (folder / name).write_bytes(pickle.dumps(value, protocol))
    return run("diff", folder / "a", folder / "b", status=status).stdout.decode()


@pytest.mark.parametrize("protocol", [0, 4])
@pytest.mark.parametrize("one, two", [
    (Split.TRAIN, Split.TEST), (datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)),
    (b"\xff\1", b"\xff\2"), ((1, (2,)), (1, (3,)))])
def test_keys_that_are_objects_pair_by_their_values(tmp_path, one, two, protocol):
    diff(tmp_path, {one: GRID, two: GRID + 1}, {two: GRID, one: GRID + 1}, 1, protocol)
    diff(tmp_path, {one: GRID, two: GRID + 1}, {two: GRID + 1, one: GRID}, 0, protocol)


def test_the_names_of_such_keys():
    keys = [decimal.Decimal("2"), b"\xff\1", ("a", (1,)), object()]
    assert list(read(pickle.dumps(dict.fromkeys(keys, GRID)))) == [
        "Decimal('2')", "0xff01", "('a', (1))", "3"]


ONE, TWO = Rows(v=1.0), Rows(v=2.0)
LARGE = [Rows(v=[number] * 99) for number in range(2)]


@pytest.mark.parametrize("a, b", [
    ([ONE, TWO, ONE], [ONE, TWO, TWO]), (LARGE + LARGE[:1], LARGE + LARGE[1:]),
    (LARGE + LARGE[:1], LARGE + [Rows(v=[5] * 99)]), (Rows(data=GRID), Columns(data=GRID)),
    ([{"loss": 1.0}], [{"loss": 1.0}, {"loss": 2.0}]), ([], [{"loss": 1.0}]), ([ONE], [ONE, TWO]),
    ([[[1, 2]]], [[[1, 2]], [[3, 4]]]), ([[1], None], [[1], [2]]), ([{"t": None}], [{"t": 1}]),
    ([(GRID, "cat")], [(GRID, "dog")]), ([{"w": GRID, "t": "cat"}], [{"w": GRID}]),
    ([decimal.Decimal("1.5")], [decimal.Decimal("9.5")]),
    (np.array([[1, "a"], [2, "b"]], object), np.array([1, "a", 2, "b"], object))])
def test_structure_counts_between_pickles(tmp_path, a, b):
    diff(tmp_path, {"w": GRID, "x": a}, {"w": GRID, "x": b}, 1)
    diff(tmp_path, {"w": GRID, "x": a}, {"w": GRID, "x": a}, 0)


def test_what_is_no_difference_between_pickles(tmp_path):
    diff(tmp_path, [GRID, ONE, ONE], [GRID, ONE, Rows(v=1.0)], 0)
    said = diff(tmp_path, {"w": [GRID], "note": "a", "loss": 1.0}, {"w": [GRID], "note": "b"}, 0)
    assert "note differs" in said and "loss differs" in said and "1 tensor compared" in said


def test_a_pickle_in_text_beside_a_model_is_compared(tmp_path):
    for number, name in enumerate("ab"):
        (tmp_path / name).mkdir()
        weights = convert(pickle.dumps({"w": GRID}), "--to=safetensors")
        (tmp_path / name / "model.safetensors").write_bytes(weights)
        (tmp_path / name / "limits.pkl").write_bytes(pickle.dumps([0.5, number], 0))
    assert b"error[unread]" in run("diff", tmp_path / "a", tmp_path / "b", status=1).stderr
    assert b"--exclude" not in run("diff", *tmp_path.glob("*/limits.pkl"), status=1).stderr


def test_a_pickle_without_arrays_is_compared_by_its_bytes(tmp_path):
    for name, value in {"a": {"x": "1"}, "b": {"y": "1"}}.items():
        (tmp_path / name).write_bytes(pickle.dumps(value))
    run("validate", tmp_path / "a")
    result = run("diff", tmp_path / "a", tmp_path / "b", rule="unread")
    assert b"without arrays" in result.stdout + result.stderr


def test_data_outside_the_file_is_unread():
    assert rules(pickle.dumps(GRID, 5, buffer_callback=lambda _: None)) == ["unread"]
    assert rules(b"\x80\x02K\x01Q.") == ["unread"]


def test_a_pickle_is_never_run(tmp_path):
    class Maker:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    assert read(pickle.dumps({"w": GRID, "call": Maker()})) == described({"w": GRID})
    assert not (tmp_path / "made").exists()


def test_a_folder_takes_only_the_pickles_with_arrays(tmp_path):
    np.save(tmp_path / "x.npy", GRID)
    (tmp_path / "x.pkl").write_bytes(pickle.dumps({"w": GRID}))
    (tmp_path / "words.pkl").write_bytes(pickle.dumps({"cat": 1}))
    (tmp_path / "other.pkl").write_bytes(b"\0no pickle")
    assert {one["path"] for one in report("inspect", tmp_path)["tensors"]} == {"x", "x.pkl.w"}
    run("validate", tmp_path, "--strict")
    (tmp_path / "x.pkl").write_bytes(pickle.dumps({"w": GRID})[:-9])
    assert b"truncated" in run("validate", tmp_path, "--json", status=1).stdout


class Call:
    def __init__(self, *parts):
        self.parts = parts

    def __reduce__(self):
        return self.parts


def frame(block, columns, **attributes):
    """A table as pandas pickles it."""
    classes = {name: stand_in("tables", name) for name in ("Index", "Block", "BlockManager")}

    def call(name, *arguments):
        return Call(classes[name], arguments)

    def count_to(stop):
        return call("Index", None, {"start": 0, "stop": stop, "step": 1})

    manager = call("BlockManager", (call("Block", block, slice(0, columns, 1)),),
                   [count_to(columns), count_to(3)])
    return pickle.dumps(Call(stand_in("tables", "Frame"), (), {"_mgr": manager} | attributes))


def test_what_a_subclass_keeps_beside_its_table_is_read():
    assert read(frame(GRID, 2, weights=GRID)) == described(
        {"0": GRID[0], "1": GRID[1], "weights": GRID})


def test_a_transposed_block_is_not_read_past_its_end():
    from_buffer, *_ = GRID.__reduce_ex__(5)
    block = Call(from_buffer, (GRID.tobytes(), GRID.dtype, (6, 1), "K", (1, 0)))
    assert b"[unsupported-dtype]" in run("validate", "-", stdin=frame(block, 6), status=1).stdout
