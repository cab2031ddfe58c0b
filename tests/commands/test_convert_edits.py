"""The edits of convert, held against NumPy."""

import json
import os
import random

import numpy as np
import pytest
from arrays import NUMPY_DTYPES, SHAPES, load, npy, npz, random_array, same
from payloads import field, jsonl
from program import convert, report, run


def listed(numbers):
    return ",".join(map(str, numbers))


def random_chain(rng, parts):
    """The options, and what NumPy makes of the parts."""
    options = []

    def step(option, edit):
        options.append(option)
        parts[:] = [np.asarray(edit(part)) for part in parts]

    if parts[0].ndim and rng.random() < 0.5:
        text = rng.choice(["::-1", "None", "...,None", "1:", "...,::2", "None,...,::-1"])
        step(f"--slice={text}", lambda part: eval(f"part[{text}]"))
    if parts[0].dtype.kind != "c" and rng.random() < 0.5:
        count = parts[0].shape[-1] if parts[0].ndim and rng.random() < 0.7 else 1
        count = count if count < 100 else 1
        means, spreads = ([rng.uniform(1, 9) for _ in range(max(count, 1))] for _ in range(2))
        options += ["--lossy", f"--subtract={listed(means)}"]
        dtype = parts[0].dtype if parts[0].dtype.kind == "f" else np.float32
        step(f"--divide={listed(spreads)}", lambda part: (
            (part.astype(np.float64) - np.squeeze(means)) / np.squeeze(spreads)).astype(dtype))
    if parts[0].ndim and rng.random() < 0.6:
        rank = parts[0].ndim
        axes = [axis - rng.choice([0, rank]) for axis in rng.sample(range(rank), rank)]
        step(f"--transpose={listed(axes)}", lambda part: part.transpose(axes))
    if rng.random() < 0.3:
        step("--squeeze", np.squeeze)
    stacks = parts[0].ndim == 0 or rng.random() < 0.5
    rank = parts[0].ndim + stacks
    axis = rng.randrange(-rank, rank)
    options.append(f"--{'stack' if stacks else 'concat'}={axis}")
    return options, (np.stack if stacks else np.concatenate)(parts, axis)


@pytest.mark.parametrize("dtype", NUMPY_DTYPES)
def test_random_chains_give_what_numpy_gives(dtype):
    rng = random.Random(dtype)
    for seed, shape in enumerate([*SHAPES, *SHAPES, (70, 33, 3), (3, 50_000)]):
        parts = [random_array(dtype, shape, 9 * seed + i) for i in range(rng.randint(1, 3))]
        data = npz(**{f"z{9 - i}": part for i, part in enumerate(parts)})
        with np.errstate(all="ignore"):
            options, expected = random_chain(rng, parts)
        assert same(load(convert(data, "--to", "npy", *options)), expected), (shape, options)


@pytest.mark.parametrize("first", NUMPY_DTYPES)
def test_dtypes_are_promoted_as_numpy_does(first):
    for second in NUMPY_DTYPES:
        a, b = np.array([1, 0], first), np.array([0, 1], second)
        assert same(load(convert(npz(a=a, b=b), "--concat", "0", "--to", "npy")), np.r_[a, b])


def test_text_is_joined_and_transposed():
    body = b'{"inputs": {"a": [["p", "q"]], "b": [["r", ""]]}}'
    result = convert(body, "--transpose", "1,0", "--concat", "1", "--to", "plain")
    assert json.loads(result) == [["p", "r"], ["q", ""]]


def test_files_of_one_name_are_joined_in_their_order(tmp_path):
    for folder, value in ("b", 1), ("a", 2):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "x.npz").write_bytes(npz(x=[value], y=[0]))
    result = run("convert", "b/x.npz", "a/x.npz", "--select", "x", "--concat", "0", "--to", "npz",
                 cwd=tmp_path)
    assert load(result.stdout)["x"].tolist() == [1, 2]


PAIR = npz(a=np.zeros((2, 3), np.float16), b=np.full((2, 4), 2**53 + 1))


@pytest.mark.parametrize("options, status, words", [
    ("--stack 0", 1, "'b' of shape [2, 4]"),
    ("--concat 0", 1, "only in axis 0"),
    ("--concat 1", 1, "9007199254740993"),
    ("--concat 2", 2, "'a' of shape [2, 3]"),
    ("--transpose 0,0", 2, "'a' of shape [2, 3]"),
    ("--subtract 1,2,3", 2, "'b' of shape [2, 4]"),
    ("--subtract 1e9", 1, "outside the range of float16"),
    ("--divide 0", 2, "cannot be 0"),
    ("--slice [1,0]", 2, "list of indices"),
    ("--cast c*=int8", 2, "matches no tensor"),
    ("--rename [ab]=x", 1, "duplicate-field"),
    ("--rename (a=x", 2, "RE2"),
    ("--rename a=\\1", 2, "RE2"),
    ("--cast bfloat16 --lossy --strict", 1, "floats=bfloat16"),
])
def test_an_edit_that_does_not_suit_says_why(options, status, words):
    result = run("convert", "-", "--to", "safetensors", *options.split(), stdin=PAIR, status=status)
    assert words in result.stderr.decode() and not result.stdout


@pytest.mark.parametrize("value, option", [
    (np.float32(3e38), "--divide=0.5"),
    (np.float32(-3e38), "--subtract=1e38"),
    (np.uint8(255), "--divide=-1e-37"),
    (np.uint64(2**64 - 1), "--divide=1e-20"),
    (np.int8(1), "--subtract=0,1e39"),
])
def test_scaling_past_float32_is_refused(value, option):
    result = run("convert", "-", "--to=npy", option, "--lossy", stdin=npy(np.full(2, value)),
                 rule="value-range")
    assert b"outside the range of float32" in result.stderr and not result.stdout


def test_the_last_cast_that_matches_wins():
    data = npz(**{"m.w": np.ones(1), "m.b": np.ones(1), "ids": np.ones(1, int), "on": [True]})
    result = load(convert(data, "--rename", r"^m\.(.)=\1\1", "--cast", "floats=float16", "--cast",
                          "integers=int8", "--cast", "b*=float32", "--to", "npz"))
    assert {name: result[name].dtype.name for name in result} == {
        "ww": "float16", "bb": "float32", "ids": "int8", "on": "bool"}


@pytest.mark.parametrize("rename, expected", [
    ("b$=c", {"a": {"c": [1]}, "d": [2]}), (r"^a\.=", {"b": [1], "d": [2]})])
def test_a_tree_keeps_its_form_where_it_can(rename, expected):
    tree = b'{"a": {"b": [1]}, "d": [2]}'
    assert json.loads(convert(tree, "--rename", rename, "--to", "plain")) == expected


def test_the_help_names_the_edit_that_fits_the_model():
    image = npy(np.zeros((8, 6, 3), np.uint8))
    expect = ["--expect", "uint8[-1,3,8,6]"]
    [finding] = report("validate", "-", *expect, stdin=image, rule="shape-mismatch")["findings"]
    assert "--transpose 2,0,1 --stack 0" in finding["help"]
    convert(image, "--transpose", "2,0,1", "--stack", "0", *expect, "--to", "npy")


def test_a_folder_has_a_file_for_each_tensor_and_none_outside(tmp_path):
    names = ["a/b", "../up", "/root", "a/../../c", ".hidden", "%2Ehidden", "é"]
    body = json.dumps({"inputs": {name: [i] for i, name in enumerate(names)}}).encode()
    run("convert", "-", "--to", "npy", "-o", "out/parts/", stdin=body, cwd=tmp_path)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert all(tmp_path / "out/parts" in path.parents for path in files)
    assert sorted(int(np.load(path)[0]) for path in files) == list(range(len(names)))
    assert tmp_path / "out/parts/a/b.npy" in files


def test_a_folder_takes_no_twins_and_follows_no_link(tmp_path):
    split = ["convert", "-", "--to", "npy", "-o", "parts/"]
    run(*split, stdin=npz(w=[1], W=[2]), cwd=tmp_path, rule="duplicate-field")
    assert os.listdir(tmp_path) == []
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/w.npy").symlink_to("../outside")
    run(*split, stdin=npz(a=[1], w=[1]), cwd=tmp_path, status=2)
    assert os.listdir(tmp_path) == ["parts"] and os.listdir(tmp_path / "parts") == ["w.npy"]


def test_metadata_is_set_and_cleared():
    def header(data):
        return json.loads(data[8:8 + int.from_bytes(data[:8], "little")])["__metadata__"]
    tagged = convert(PAIR, "--set=metadata.a=1", "--set=metadata.b=x=y", "--to", "safetensors")
    assert header(tagged) == {"a": "1", "b": "x=y"}
    assert header(convert(tagged, "--set", "metadata.a=", "--to", "safetensors")) == {"b": "x=y"}


def test_a_picture_shows_infinities_and_takes_no_heads_for_channels():
    mask = np.array([[0, -np.inf], [0, -np.inf]])
    assert b"i is -Inf" in run("inspect", "-", "--image", stdin=npy(mask)).stdout
    heads = run("inspect", "-", "--image", stdin=npy(np.zeros((4, 8, 8))), rule="bad-shape")
    assert b"--slice 0" in heads.stderr


def test_a_rename_that_matches_nothing_is_a_warning(tmp_path):
    (tmp_path / "in.npz").write_bytes(PAIR)
    rules = ["--rename", "a=x", "--rename", "^c=y", "--rename", "x=a"]
    for command in [["convert", "in.npz", "-o", "out.npz"], ["diff", "in.npz", "in.npz"]]:
        said = run(*command, *rules, cwd=tmp_path).stderr
        assert said.count(b"warning") == 1 and b"--rename '^c' matches no path" in said
    run("convert", "in.npz", "-o", "out.npz", *rules, "--strict", cwd=tmp_path,
        rule="unknown-field")


def test_a_rename_need_match_in_only_one_document_of_a_list():
    lines = b'{"inputs": {"a": [1]}}\n{"inputs": {"b": [2]}}\n'
    convert(lines, "--rename", "a=x", "--rename", "b=y", "--to", "jsonl", "--strict")


def test_an_edit_that_does_not_suit_one_item_of_a_list_names_it():
    lines = b'{"floatVal": [1, 2, 3]}\n{"floatVal": [1, 2]}\n'
    said = run("convert", "-", "--slice", "2", "--to", "jsonl", stdin=lines, status=2).stderr
    assert b"in item [1], index 2 is outside" in said


def test_a_file_joined_with_itself_is_not_named_after_it(tmp_path):
    np.save(tmp_path / "a.npy", [1, 2])
    options = ["--stack", "0", "--to", "instances", "--strict"]
    for inputs, rows in [(["a.npy"] * 2, [[1, 2]] * 2), (["x=a.npy"] * 2, [{"x": [1, 2]}] * 2)]:
        result = run("convert", *inputs, *options, cwd=tmp_path)
        assert json.loads(result.stdout) == {"instances": rows}
    run("convert", "a.npy", "a.npy", "--stack", "0", "-o", "out.npy", "--strict", cwd=tmp_path)


def random_index(generator):
    def bound():
        return generator.choice(["", str(generator.randint(-6, 6))])

    step = generator.choice(["", ":", ":2", ":-1", ":-3"])
    ranged = f"{bound()}:{bound()}{step}"
    return generator.choice([ranged, ranged, ranged, str(generator.randint(-4, 4)), "...", "None"])


def test_slices_equal_numpy():
    generator = random.Random(0)
    array = np.arange(60, dtype=np.int16).reshape(3, 4, 5)
    for _ in range(400):
        text = ",".join(random_index(generator) for _ in range(generator.randint(1, 4)))
        source = npy(array.copy(order=generator.choice("CF")))
        try:
            expected = np.array(eval(f"array[{text}]"), order="C")
        except IndexError:
            run("convert", "-", f"--slice={text}", stdin=source, status=2)
            continue
        assert convert(source, f"--slice={text}", "--to", "npy") == npy(expected), text
        flat = convert(source, f"--slice={text}", "--reshape=-1,1", "--to", "npy")
        assert flat == npy(expected.reshape(-1, 1)), text


@pytest.mark.parametrize("source", ["float64", "float32", "int64", "uint64"])
@pytest.mark.parametrize("target", ["float16", "float32", "float64", "int32", "uint8"])
def test_lossy_casts_equal_numpy(source, target):
    values = np.random.default_rng(1).random(20_000) * (255 if target == "uint8" else 60_000)
    wide = source.endswith("int64") and target in ("float32", "float64")
    array = random_array(source, (20_000,)) if wide else values.astype(source)
    cast = convert(npy(array), "--cast", target, "--lossy", "--to", "npy")
    assert cast == npy(array.astype(target))


def test_a_folder_of_json_files(tmp_path):
    convert(b'{"a": [1], "b": [2]}', "--to=plain:json", "-o", f"{tmp_path}/")
    assert {path.name: json.loads(path.read_text()) for path in tmp_path.iterdir()} == {
        "a.json": [1], "b.json": [2]}


def test_a_repeated_field_is_set_again_and_again():
    data, names = jsonl({"inputs": {"x": [1]}}), [b"b", b"a", b"c"]
    sets = [f"--set=output_filter={name.decode()}" for name in names]
    assert convert(data, "--to=tf-request:pb", *sets).endswith(b"".join(field(3, n) for n in names))
