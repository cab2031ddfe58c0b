"""How the many tensors and fields of a checkpoint are listed."""

import io

import numpy as np
import pytest
from arrays import npz
from program import convert, report, run


def layers(count=12):
    return {f"model.layers.{i}.{name}": np.full(shape, i + 1, np.float16)
            for i in reversed(range(count))
            for name, shape in [("attn.weight", (4, 4)), ("attn.bias", 4), ("norm", 4)]}


def save(folder, tensors, name="model.npz"):
    np.savez(folder / name, **tensors)
    return folder / name


def paths(*arguments, status=0):
    return [tensor["path"] for tensor in report(*arguments, status=status)["tensors"]]


def test_the_tree_folds_layers_and_keeps_their_faults(tmp_path):
    tensors = layers()
    tensors["model.layers.7.attn.weight"][1, 1] = np.nan
    tensors["model.layers.9.norm"][:] = 0
    tensors["model.layers.3.norm"] = np.ones(5, np.float32)
    file = save(tmp_path, tensors)
    groups = {group["path"]: group for group in report("inspect", file, "--tree=2")["groups"]}
    assert list(groups) == ["model.layers", "model.layers.{0..2,4..11}", "model.layers.3"]
    assert groups["model.layers.{0..2,4..11}"] == {
        "path": "model.layers.{0..2,4..11}", "depth": 2, "repeats": 11, "tensors": 33,
        "count": 264, "bytes": 528, "with_nan": 1, "with_inf": 0, "all_zero": 1}
    lines = [line.split() for line in run("inspect", "--tree", file).stdout.decode().splitlines()]
    assert ["model.layers.7.attn.weight", "1", "NaN"] in lines
    assert ["model.layers.9.norm", "all", "zero"] in lines
    assert ["float32", "1", "5", "20", "B"] in lines


def test_sort_and_limit(tmp_path):
    file = save(tmp_path, layers())
    assert paths("inspect", file) == list(layers())
    norms = [f"model.layers.{i}.norm" for i in range(12)]
    assert paths("inspect", file, "--select", "*norm", "--sort", "name") == norms
    assert paths("inspect", file, "--exclude", "*attn*", "--sort", "max", "--limit", 2) == [
        norms[11], norms[10]]
    assert b"and 34 more" in run("inspect", file, "--limit", 2).stdout


@pytest.mark.parametrize("words, message", [
    ("--sort maxx", "did you mean 'max'"), ("--sort std --no-stats", "excludes"),
    ("--limit 0", "from 1"), ("--tree=x", "from 1"), ("--tree --limit 3", "excludes"),
    ("--exclude nothing", "matches no tensor"), ("--exclude model", "leaves no tensor"),
])
def test_wrong_usage(tmp_path, words, message):
    result = run("inspect", save(tmp_path, layers()), *words.split(), status=2)
    assert message in result.stderr.decode()


def test_an_excluded_tensor_need_not_be_readable(tmp_path):
    file = save(tmp_path, {"a": [1], "b": [2], "wide": np.zeros(2, np.longdouble)})
    assert paths("inspect", file, status=1) == ["a", "b"]
    assert paths("inspect", file, "--exclude", "wide") == ["a", "b"]
    run("diff", file, file, "--exclude", "wide")
    run("convert", file, "--exclude", "w*", "-o", tmp_path / "out.npz")
    assert list(np.load(tmp_path / "out.npz")) == ["a", "b"]


def test_diff_lists_the_worst_first_and_counts_all(tmp_path):
    a = save(tmp_path, {"same": [1.0], "small": [1.5], "large": [9.0], "nan": [np.nan]}, "a.npz")
    b = save(tmp_path, {name: [1.0] for name in ["same", "small", "large", "nan"]}, "b.npz")
    assert paths("diff", a, b, "--sort", "max_abs", status=1) == ["nan", "large", "small", "same"]
    assert report("diff", a, b, "--limit", 1, status=1)["equal"] is False
    text = run("diff", a, b, "--sort", "max_abs", "--limit", 2, status=1).stdout
    assert b"large:" in text and b"small:" not in text and b"3 different" in text


def test_min_and_max_outlast_the_name(tmp_path, monkeypatch):
    name = "model.language_model.layers.0.post_attention_layernorm.weight"
    values = np.zeros((2, 1000, 100), np.float32)
    values[0, 0, :3] = -1.5e-5, 2.5e-5, np.nan
    monkeypatch.setenv("COLUMNS", "80")
    lines = run("inspect", save(tmp_path, {name: values, "b": [1]})).stdout.decode().splitlines()
    row = next(line for line in lines if "layernorm.weight" in line)
    assert len(row) <= 80 and "-1.50e-05" in row and "2.50e-05" in row


@pytest.mark.parametrize("dtype", ["float16", "int16", "uint16", "int8", "uint8"])
def test_counted_statistics_are_those_of_the_wider_dtype(tmp_path, dtype):
    values = (np.random.default_rng(0).standard_normal(1_100_000) * 50).astype(int).astype(dtype)
    if dtype == "float16":
        values[[1_050_000, 1_090_000, 7, 8]] = np.nan, -np.nan, np.inf, -np.inf
    texts = []
    for each in [values, values.astype("float32" if dtype == "float16" else "int32")]:
        np.save(tmp_path / "x.npy", each)
        # From the extremes on, which have their positions.
        texts.append(run("inspect", tmp_path / "x.npy", "--histogram").stdout.split(b"\n\n")[2:])
    assert texts[0] == texts[1] and len(texts[0]) == 2
    found = report("inspect", save(tmp_path, {"x": values}))["tensors"][0]
    finite = values[np.isfinite(values)].astype(float)
    assert (found["min"], found["max"]) == (finite.min(), finite.max())
    assert [found["mean"], found["std"]] == pytest.approx([finite.mean(), finite.std()], rel=1e-12)
    assert (found["nan"], found["inf"]) == (np.isnan(values).sum(), np.isinf(values).sum())


def test_sorting_by_dtype_keeps_equals_in_the_order_of_their_names():
    file = npz(a=np.ones(1, "i8"), d=np.ones(1, "i1"), c=np.ones(1, "i1"), b=np.ones(1, "f2"))
    listed = report("inspect", "-", "--sort=dtype", stdin=file)["tensors"]
    assert [tensor["path"] for tensor in listed] == ["b", "c", "d", "a"]


def test_a_tree_rounds_large_counts():
    counts = {"a": (99_999, "99,999"), "b": (123_456, "123K"), "c": (999_600, "1M")}
    file = npz(**{name: np.ones(count, "B") for name, (count, _) in counts.items()})
    rows = [line.split() for line in run("inspect", "-", "--tree", stdin=file).stdout.splitlines()]
    assert [row[4].decode() for row in rows[3:6]] == [shown for _, shown in counts.values()]


def test_tensors_that_are_summarized_side_by_side():
    arrays = {name: np.arange(100_000) * scale for scale, name in enumerate("abcd")}
    listed = report("inspect", "-", "--threads=2", stdin=npz(**arrays))["tensors"]
    assert [(tensor["path"], tensor["max"]) for tensor in listed] == [
        (name, array.max()) for name, array in arrays.items()]


def test_damage_that_only_a_checksum_comes_upon():
    file = io.BytesIO()
    np.savez_compressed(file, a=np.random.default_rng(0).integers(0, 9, 300_000, "i2"))
    data = bytearray(file.getvalue())
    data[-5000:-4950] = b"\xff" * 50
    run("inspect", "-", "--no-stats", stdin=bytes(data))
    found = report("inspect", "-", "--no-stats", "--checksum", stdin=bytes(data), status=1)
    # Whether the stream then breaks or overruns its size depends on the version of zlib.
    assert [finding["rule"] for finding in found["findings"]] in (["corrupt"], ["limit"])


def test_fields_past_twenty_are_counted():
    metadata = [f"--set=metadata.k{i}=v" for i in range(23)]
    file = convert(npz(a=np.ones(1)), "--to=safetensors", *metadata)
    shown = run("inspect", "-", stdin=file).stdout
    assert shown.count(b"metadata.k") == 20 and b"and 3 fields more, which --json lists" in shown
    assert len(report("inspect", "-", stdin=file)["fields"]) == 23


def test_short_names_lose_the_words_that_most_names_have(tmp_path, monkeypatch):
    ends = [f"{layer}.{part}" for layer in (0, 11)
            for part in ("self_attn.q_proj.weight", "self_attn.k_proj.weight", "mlp.gate.weight")]
    names = [f"model.language_model.layers.{end}" for end in ends]
    names += ["model.language_model.norm.weight", "model.vision_tower.bias", "lm_head.weight"]
    monkeypatch.setenv("COLUMNS", "70")
    values = np.linspace(-1, 1, 1000, dtype=np.float32).reshape(100, 10)
    file = save(tmp_path, dict.fromkeys(names, values))
    lines = run("inspect", file).stdout.decode().splitlines()
    assert max(map(len, lines[1:])) <= 70
    assert all(sum(end in line for line in lines) == 1 for end in ends)


def test_short_names_keep_a_word_that_other_names_skip(tmp_path, monkeypatch):
    end = "first_projection_of_the_time_embedding_network.weight"
    names = [f"model.unet.{end}", "model.unet.a", "model.unet.b", f"model.{end}"]
    monkeypatch.setenv("COLUMNS", "80")
    file = save(tmp_path, dict.fromkeys(names, np.linspace(-1, 1, 1000).reshape(100, 10)))
    shown = [line.split()[0] for line in run("inspect", file).stdout.decode().splitlines()[3:]]
    assert len(set(shown)) == 4 and sum("unet" in name for name in shown) == 3
