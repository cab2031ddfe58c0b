"""The metrics, criteria, causes and suggestions of diff, against NumPy."""

import shlex

import numpy as np
import pytest
from program import report, run

BASE = np.random.default_rng(0).standard_normal((6, 6, 5)).astype(np.float32)


@pytest.fixture
def saved(tmp_path):
    def save(a, b):
        if isinstance(a, dict):
            np.savez(tmp_path / "a.npz", **a)
            np.savez(tmp_path / "b.npz", **b)
            return tmp_path / "a.npz", tmp_path / "b.npz"
        np.save(tmp_path / "a.npy", a)
        np.save(tmp_path / "b.npy", b)
        return tmp_path / "a.npy", tmp_path / "b.npy"
    return save


def differing(files, *options):
    return report("diff", *files, *options, status=1)["tensors"][0]


def noisy(array, size=0.01):
    noise = np.random.default_rng(1).standard_normal(array.shape) * size
    return (array + noise).astype(array.dtype)


@pytest.mark.parametrize("dtype, offset, scale", [
    ("float16", 0, 1), ("float32", 1e5, 1), ("float64", 1e12, 1), ("float64", 0, 1e200),
    ("float64", 0, 1e-200), ("int16", 0, 1000), ("int64", 1e12, 1000),
    ("complex64", 2j, 1 + 1j)])
def test_metrics(dtype, offset, scale, saved):
    values = np.random.default_rng(2).standard_normal(140_003)
    a, b = ((side * scale + offset).astype(dtype) for side in (noisy(values), values))
    a[:70_000] = b[:70_000]
    files = saved(a, b)
    found = differing(files, "--threads", 1)
    assert found == differing(files, "--threads", 3)
    x, y = (side.astype(np.result_type(side, np.longdouble)) for side in (a, b))
    error, norm = abs(x - y), np.linalg.norm
    wanted = {"cosine": np.vdot(x, y).real / norm(x) / norm(y), "rel_l2": norm(error) / norm(y),
              "mean_abs": error.mean(), "max_abs": error.max()}
    for key, value in wanted.items():
        assert found[key] == pytest.approx(float(value), rel=1e-12, abs=0), key
    assert found["mismatched"] == np.count_nonzero(error)
    assert found["worst_index"] == [error.argmax()]
    assert "cause" not in found


def test_large_integers_keep_their_differences(saved):
    found = differing(saved(np.array([2**62 + 1, 2**62]), np.array([2**62, 2**62])))
    assert found["mean_abs"] == 0.5
    assert found["rel_l2"] ** 2 == pytest.approx(2.0**-125, abs=0, rel=1e-12)


def test_bfloat16_against_its_original(saved, tmp_path):
    original, _ = saved(BASE, BASE)
    half, wide = tmp_path / "half.safetensors", tmp_path / "wide.npy"
    run("convert", original, "--cast", "bfloat16", "--lossy", "-o", half)
    run("convert", half, "--cast", "float32", "-o", wide)
    found = differing([half, original])
    assert found["status"] == "dtype"
    assert found["mean_abs"] == pytest.approx(abs(np.load(wide) - BASE).mean())
    run("diff", half, original, "--ignore-dtype", "--max-rel-l2", 0.01)


def test_the_first_mismatches_are_listed(saved):
    a = np.ones(200_000, np.float32)
    a[[3, 5, 1030, 66_000, 66_001, 70_000, 199_999]] = [2, 2, 2, 2, 2, 2, 9]
    text = run("diff", *saved(a, np.ones_like(a)), status=1).stdout.decode()
    assert [line.split()[0] for line in text.splitlines() if line.startswith("  [")] == [
        "[3]", "[5]", "[1030]", "[66000]", "[66001]", "[199999]"]


def test_criteria(saved):
    files = saved(noisy(BASE), BASE)
    run("diff", *files, "--min-cosine", 0.999, "--max-rel-l2", 0.02)
    run("diff", *files, "--min-cosine", 0.999, "--max-rel-l2", 0.005, status=1)
    run("diff", *files, "--min-cosine", 0.99999, status=1)
    run("diff", *files, "--min-cosine", 99, status=2)
    run("diff", *saved(BASE * 0, BASE * 0), "--min-cosine", 1, "--max-rel-l2", 0)
    run("diff", *saved(BASE * 0, BASE), "--min-cosine", 0, status=1)
    run("diff", *saved(BASE, BASE * 0), "--max-rel-l2", 1e9, status=1)


@pytest.mark.parametrize("criterion", ["--min-cosine=0", "--max-rel-l2=inf", "--atol=inf"])
def test_a_nan_on_one_side_fails(criterion, saved):
    a, b = [np.nan, np.inf, np.nan, -np.inf, 1, 2], [np.nan, np.inf, 5, np.inf, 1, 3]
    found = differing(saved(a, b), criterion)
    assert (found["nonfinite_mismatched"], found["mean_abs"]) == (2, 0.5)


CHANGES = [
    ("transposed", lambda x: x.transpose(2, 0, 1)),
    ("transposed", lambda x: x.transpose(1, 0, 2)),
    ("reversed", lambda x: x[..., ::-1]),
    ("reversed", lambda x: x[::-1, ::-1]),
    ("scaled", lambda x: x * np.float32(255)),
    ("scaled", lambda x: x / np.float32(-255)),
    ("permuted-rows", lambda x: x[[1, 0, 2, 3, 5, 4]]),
    ("reshaped", lambda x: x.reshape(36, -1)),
]


@pytest.mark.parametrize("cause, change", CHANGES)
def test_a_cause_and_the_option_that_undoes_it(cause, change, saved, tmp_path):
    a, b = saved(change(BASE), BASE)
    found = differing([a, b])
    assert found["cause"] == cause
    if cause != "permuted-rows":
        run("convert", a, *shlex.split(found["undo"]), "-o", tmp_path / "undone.npy")
        np.testing.assert_allclose(np.load(tmp_path / "undone.npy"), BASE, rtol=2e-7)


@pytest.mark.parametrize("cause, change", CHANGES)
def test_one_other_value_refutes_a_cause(cause, change, saved):
    b = np.random.default_rng(3).standard_normal((6, 6, 2000)).astype(np.float32)
    a = change(b).copy()
    a.flat[70_001] *= -1
    assert "cause" not in differing(saved(a, b))


@pytest.mark.parametrize("a, b, options, cause", [
    (noisy(BASE).T, BASE, ["--atol", 0.1], "transposed"),
    (noisy(BASE).transpose(1, 0, 2), BASE, ["--min-cosine", 0.999], "transposed"),
    (noisy(BASE) * 8, BASE, ["--max-rel-l2", 0.02], "scaled"),
    (BASE[None].transpose(0, 3, 1, 2), BASE[None], [], "transposed"),
    (BASE.astype("float16") * np.float16(0.3), BASE.astype("float16"), [], "scaled"),
    (np.nextafter(BASE, BASE * 2), BASE, [], None),
    (["b", "a", "c"], ["a", "b", "c"], [], "permuted-rows"),
    ([[2, 1], [3, 4]], [[1, 2], [3, 4]], [], None),
    (np.eye(3, 70_000)[[1, 0, 2]], np.eye(3, 70_000), [], "permuted-rows"),
    (2.0, 3.0, [], None),
], ids=range(10))
def test_awkward_causes(a, b, options, cause, saved):
    assert differing(saved(a, b), *options).get("cause") == cause


def test_many_differences_make_a_table(saved):
    b = {f"w{i}": BASE for i in range(8)}
    a = {f"w{i}": noisy(BASE, i / 100) for i in range(8)}
    files = saved({**a, "extra": BASE}, b)
    for key in ["rel_l2", "cosine", "mean_abs"]:
        lines = run("diff", *files, "--sort", key, "--limit", 3, status=1).stdout.splitlines()
        assert [line.split()[0] for line in lines[:4]] == [b"NAME", b"extra", b"w7", b"w6"]
        assert lines[-1] == b"9 tensors compared: 1 equal, 7 different, 1 unmatched"
    assert b"w0" in run("diff", *files, "--table", status=1).stdout


@pytest.mark.parametrize("old, new", [
    ("model.", ""), ("", "module."), ("model.layers.", "blk."), ("it's(1)=/", "x.")])
def test_the_suggested_rename_pairs_them(old, new, saved):
    files = saved(*({"head": BASE, **{f"{prefix}{i}.{kind}": BASE + i
                                      for i in range(12) for kind in "wb"}} if old else
                    {f"{prefix}{i}.w": BASE + i for i in range(12)} for prefix in (old, new)))
    hint = run("diff", *files, status=1).stdout.decode().splitlines()[-2]
    run("diff", *files, *shlex.split(hint)[1:3])


def test_renames_that_cannot_help(saved):
    files = saved({"a.x": BASE, "b.x": BASE, "c.y": BASE}, {"p": BASE, "q": BASE, "r.y": BASE})
    assert "suggested_rename" not in report("diff", *files, status=1)
    assert b"duplicate-field" in run("diff", *files, "--rename", r"^.\.=", status=1).stderr


def test_the_suggested_rename_is_in_the_report(saved):
    files = saved(*({f"{prefix}{name}": BASE for name in "abc"} for prefix in ["module.", ""]))
    run("diff", *files, "--rename", report("diff", *files, status=1)["suggested_rename"])


def test_a_nan_against_a_wide_integer(saved):
    files = saved(np.array([np.nan, 1, np.inf]), np.array([0, 1, 2**63 - 1]))
    assert differing(files, "--ignore-dtype")["mismatched"] == 2


def test_rows_in_another_order_and_dtype(tmp_path):
    rows = np.random.default_rng(0).standard_normal((9, 4), "f")
    np.savez(tmp_path / "a.npz", x=rows, y=rows)
    np.savez(tmp_path / "b.npz", x=rows[[3, 1, 8, 0, 2, 7, 5, 4, 6]].astype("d"), y=rows)
    table = run("diff", "a.npz", "b.npz", "--ignore-dtype", "--table", "--sort=mismatched",
                cwd=tmp_path, status=1).stdout.decode().splitlines()
    assert table[1].startswith("x ") and "permuted-rows" in table[1]


def test_complex_values_that_are_not_finite(tmp_path):
    np.save(tmp_path / "a.npy", np.array([complex("nan"), complex("inf"), 1j]))
    np.save(tmp_path / "b.npy", np.array([complex("nan"), complex("inf"), 2j]))
    assert b"1 of 3" in run("diff", "a.npy", "b.npy", cwd=tmp_path, status=1).stdout
