"""inspect --per and --labels, and the statistics l2, absmax and zeros, against NumPy."""

import io
import math
import os
import statistics

import numpy as np
import pytest
from pickles import Tensor, torch_file
from program import TESTDATA, convert, report, run


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def text(array, *arguments, columns=None, **options):
    environment = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "COLUMNS": str(columns or "")}
    result = run("inspect", "-", *arguments, stdin=npy(array), env=environment, **options)
    return (result.stdout + result.stderr).decode()


def per(array, *arguments):
    return report("inspect", "-", "--per", *arguments, stdin=npy(array))["tensors"][0]["per"]


def assert_describes(found, values):
    values = np.abs(values.astype(np.complex128)) if values.dtype.kind == "c" else values
    values = values.astype(np.float64).ravel()
    finite = values[np.isfinite(values)]
    wanted = {"count": values.size, "nan": np.isnan(values).sum(), "inf": np.isinf(values).sum(),
              "zeros": (values == 0).sum()}
    for key, take in [("min", np.min), ("max", np.max), ("mean", np.mean), ("std", np.std),
                      ("l2", np.linalg.norm), ("absmax", lambda x: np.abs(x).max())]:
        wanted[key] = take(finite) if finite.size else None
    assert {key: found[key] for key in wanted} == pytest.approx(wanted, rel=1e-10, abs=1e-12)


def sample(shape, dtype):
    random = np.random.default_rng(1)
    array = (random.normal(50, 15, shape).clip(0, 120) * (random.random(shape) > 0.1)).astype(dtype)
    if array.dtype.kind in "ifc":
        array[random.random(shape) < 0.3] *= -1
    if array.dtype.kind in "fc":
        array.flat[random.integers(0, array.size, 6)] = [np.nan, np.inf, -np.inf] * 2
    return array


def assert_agrees(array, axis):
    whole = report("inspect", "-", "--per", axis, stdin=npy(array))["tensors"][0]
    assert_describes(whole, array)
    assert [row["index"] for row in whole["per"]] == list(range(array.shape[axis]))
    for row in whole["per"][::-1 - array.shape[axis] // 200]:
        assert_describes(row, np.moveaxis(array, axis, 0)[row["index"], ...])


@pytest.mark.parametrize("dtype", "? u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 >f4 f8 c8 c16".split())
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_every_dtype(dtype, axis):
    assert_agrees(sample((9, 5, 31), dtype), axis)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape, axis", [
    ((7,), 0), ((2, 70_001), 0), ((70_001, 2), -2), ((9, 33_001), 1), ((200_003, 3), 1),
    ((1100, 601), 1), ((70, 3, 401), 1), ((3, 5, 7001), 1), ((300, 1, 300), 1), ((9, 700, 50), 1)])
def test_every_layout(shape, axis, order):
    assert_agrees(np.asarray(sample(shape, "f4"), order=order), axis)


def test_small_floats_and_an_index_without_finite_values():
    array = np.float32([[1, 2, -4], [np.nan] * 3, [0, 0, 0]])
    for dtype in ["bfloat16", "float8_e5m2"]:
        file = convert(npy(array), "--cast", dtype, "--to", "safetensors")
        rows = report("inspect", "-", "--per", 0, stdin=file)["tensors"][0]["per"]
        for row, values in zip(rows, array, strict=True):
            assert_describes(row, values)
    assert "all NaN" in text(array, "--per", 0) and "all zero" in text(array, "--per", 0)


@pytest.mark.parametrize("values", [
    [-2**63, 5, 2**63 - 1], [2**62 + 1, 2**62 + 2, 2**62 + 6], [1e300, -3e300, 0.0],
    [1e-300, 3e-300, 0.0], [1e9, 1e9 + 1e-6, 1e9 + 3e-6]])
def test_extreme_values(values):
    row = per(np.array([values * 8] * 2), 0)[1]
    assert [row["min"], row["max"]] == [min(values), max(values)]
    assert row["absmax"] == max(map(abs, values))
    assert math.isclose(row["std"], statistics.pstdev(values), rel_tol=1e-9)
    assert math.isclose(row["l2"], math.hypot(*values * 8), rel_tol=1e-9)


@pytest.mark.parametrize("axis", [0, 1])
def test_threads_change_nothing(axis):
    array = sample((1700, 600), "f4")
    assert per(array, axis, "--threads", 1) == per(array, axis, "--threads", 5)


@pytest.mark.parametrize("key, rank", [
    ("min", lambda x: x.min(0)), ("max", lambda x: -x.max(0)), ("absmax", lambda x: -abs(x).max(0)),
    ("l2", lambda x: -np.linalg.norm(x, axis=0)), ("zeros", lambda x: -(x == 0).sum(0))])
def test_sort_and_limit(key, rank, tmp_path):
    array = sample((20, 12), "i4")
    wanted = np.argsort(rank(array), kind="stable")[:4].tolist()
    assert [row["index"] for row in per(array, -1, "--sort", key, "--limit", 4)] == wanted
    np.savez(tmp_path / "w.npz", **{str(i): column for i, column in enumerate(array.T)})
    listing = ["inspect", tmp_path / "w.npz", "--sort", key, "--limit", 4]
    assert [int(row["path"]) for row in report(*listing)["tensors"]] == wanted
    assert key.upper() in run(*listing).stdout.decode()


def test_the_listing_applies_to_each_tensor_that_has_the_axis():
    file = TESTDATA / "safetensors/layers.safetensors"
    tensors = report("inspect", file, "--per", 1, "--limit", 2)["tensors"]
    assert len(tensors) == 37
    assert all(len(row.get("per", [])) == 2 * (len(row["shape"]) - 1) for row in tensors)


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_top_of_a_slice(axis):
    array = np.random.default_rng(2).permutation(120).reshape(2, 3, 4, 5)
    for row in per(array, axis, "--slice", 1, "--top", 2):
        best = np.sort(array[1].take(row["index"], axis), None)[:-3:-1]
        assert row["top"] == [
            {"index": np.argwhere(array[1] == value)[0].tolist(), "value": value} for value in best]


@pytest.mark.parametrize("factor, bar", [(50, "█"), (0, "▁")])
def test_one_outlier_shows_in_the_line(factor, bar):
    array = np.random.default_rng(3).normal(size=(4000, 64)).astype("f4")
    array[1234] *= factor
    line = text(array, "--per", 0, "--sort", "l2", "--limit", 1, columns=80).splitlines()[-1]
    assert len(line) == 80 and line.count(bar) == 1 and line.index(bar) == 1234 // 50
    assert "along axis" not in text(array, "--per", 0, "--limit", 1)


@pytest.mark.parametrize("content", [
    "ant\nbig bee\ncaté", "ant\nbig bee\ncaté\n\n", "\ufeffant\r\nbig bee\r\ncaté\r\n"])
def test_labels(content, tmp_path):
    (tmp_path / "labels").write_bytes(content.encode())
    array, labels = np.float32([[1, 3, 2], [9, 0, 1]]), ["--labels", tmp_path / "labels"]
    assert [[top["label"] for top in row["top"]] for row in per(array, 0, "--top", 2, *labels)] == [
        ["big bee", "caté"], ["ant", "caté"]]
    assert [row["label"] for row in per(array, 1, *labels)] == ["ant", "big bee", "caté"]
    assert text(array, "--top", 1, *labels).endswith("ant\n")


@pytest.mark.parametrize("arguments, cause", [
    ("--per 2", "its axes are -2 to 1"), ("--per x", "the number of one axis"),
    ("--per 0 --no-stats", "excludes --per"), ("--per 0 --tree", "excludes --per"),
    ("--per 0 --sort size", "choose from"), ("--labels two", "needs --top or --per"),
    ("--top 1 --labels two", "has 2 lines, but the tensor is float64[2, 3]"),
    ("--top 1 --labels wide", "not UTF-8"), ("--top 1 --labels empty", "is empty")])
def test_wrong_usage(arguments, cause, tmp_path):
    for name, content in [("two", b"a\nb\n"), ("wide", "a\nb\nc".encode("utf-16")), ("empty", b"")]:
        (tmp_path / name).write_bytes(content)
    assert cause in text(np.ones((2, 3)), *arguments.split(), status=2, cwd=tmp_path)


@pytest.mark.parametrize("axis", range(4))
def test_channels_last_weights_whose_axes_are_stored_as_one(axis):
    layout = sample((6, 31, 29, 20), "f4").transpose(0, 3, 1, 2)
    array = np.lib.stride_tricks.as_strided(layout.flatten(), layout.shape, layout.strides)
    file = torch_file({"w": Tensor(layout)})
    [whole] = report("inspect", "-", "--per", axis, stdin=file)["tensors"]
    assert_describes(whole, array)
    for row, values in zip(whole["per"], np.moveaxis(array, axis, 0), strict=True):
        assert_describes(row, values)


@pytest.mark.parametrize("index, status", [("1", 0), ("::-1", 0), (":,::-1", 2), (":,0", 2)])
def test_labels_need_the_whole_last_axis(index, status, tmp_path):
    (tmp_path / "labels.txt").write_text("cat\ndog\n")
    result = run("inspect", "-", "--top=1", f"--labels={tmp_path}/labels.txt", f"--slice={index}",
                 stdin=b"[[1, 5], [9, 0]]", status=status)
    assert b"whole last axis" in result.stderr if status else b"cat" in result.stdout
