"""Edits run in the order typed, may be repeated and limited, and give NumPy's result."""

import fnmatch
import io
import json
import pickle
import random
import subprocess

import numpy as np
import pytest
from arrays import load, npy, npz, same
from program import convert, run

NAMES = ["a1", "a2", "b"]


def random_edit(choose, array):
    """An option, its value, and the function of an array or, for arithmetic, of its float64."""
    kind = choose.choice(["slice", "transpose", "reshape", "squeeze", "subtract", "divide", "cast"])
    if kind == "slice":
        index = choose.choice(["::-1", "1:", "None", "...,None", "...,::2", "0", ":2"])
        return kind, index, lambda a: np.asarray(eval(f"a[{index}]"))
    if kind == "transpose" and array.ndim > 1:
        axes = choose.sample(range(array.ndim), array.ndim)
        return kind, ",".join(map(str, axes)), lambda a: a.transpose(axes)
    if kind in ("reshape", "transpose"):
        shape = choose.choice([(-1,), (1, -1), (2, -1)])
        return "reshape", ",".join(map(str, shape)), lambda a: a.reshape(shape)
    if kind == "squeeze":
        return kind, None, np.squeeze
    if kind == "cast":
        dtype = choose.choice(["float16", "float32", "float64"])
        return kind, dtype, dtype
    count = choose.choice([1, array.shape[-1] if array.ndim and array.size else 1])
    numbers = [choose.choice([0.485, 3, -2.5, 7]) for _ in range(count)]
    by = np.array(numbers if count > 1 else numbers[0], np.float64)

    def compute(a):
        if count > 1 and a.shape[-1:] != (count,):
            raise ValueError("NumPy would broadcast the array")
        return np.asarray(a - by if kind == "subtract" else a / by)

    return kind, ",".join(map(str, numbers)), compute


class Reference:
    """NumPy's result. Arithmetic stays float64 until its run, and the casts after it, end."""

    def __init__(self, arrays):
        self.arrays, self.targets, self.has_cast = dict(arrays), {}, False

    def settle(self):
        for name, dtype in self.targets.items():
            self.arrays[name] = self.arrays[name].astype(dtype)
        self.targets, self.has_cast = {}, False

    def edit(self, kind, function, glob):
        is_arithmetic = kind in ("subtract", "divide")
        if kind != "cast" and (self.has_cast or not is_arithmetic):
            self.settle()
        self.has_cast = kind == "cast"
        names = fnmatch.filter(self.arrays, glob)
        if not names:
            raise ValueError("the glob matches nothing")
        for name in names:
            array = self.arrays[name]
            if kind == "cast":
                self.targets[name] = function
            elif is_arithmetic:
                self.targets.setdefault(name, array.dtype if array.dtype.kind == "f" else "float32")
                self.arrays[name] = function(array.astype(np.float64))
            else:
                self.arrays[name] = function(array)

    def join(self, kind, axis, glob):
        self.settle()
        names = fnmatch.filter(self.arrays, glob)
        joined = (np.stack if kind == "stack" else np.concatenate)(
            [self.arrays[name] for name in names], axis)
        others = [name for name in self.arrays if name not in names]
        self.arrays[names[0] if others or len(names) == 1 else "tensor"] = joined
        self.arrays = {name: array for name, array in self.arrays.items()
                       if name in others or array is joined}


def random_case(seed):
    choose = random.Random(seed)
    numbers = np.random.default_rng(seed)
    shape = choose.choice([(4,), (2, 3), (2, 3, 4), (3, 1, 2)])
    arrays = {name: numbers.integers(0, 100, shape).astype(
        choose.choice(["uint8", "int32", "float16", "float32", "float64"])) for name in NAMES}
    reference, options = Reference(arrays), []
    for _ in range(choose.randint(1, 6)):
        glob = choose.choice(["*", "*", "a*", "b"])
        if choose.random() < 0.12:
            kind, value = choose.choice(["stack", "concat"]), choose.choice([0, -1])
            reference.join(kind, value, glob)
        else:
            kind, value, function = random_edit(choose, next(iter(reference.arrays.values())))
            glob = "*" if value is None else glob
            reference.edit(kind, function, glob)
        limit = "" if glob == "*" else glob + "="
        options.append(f"--{kind}" if value is None else f"--{kind}={limit}{value}")
    reference.settle()
    return arrays, options, reference.arrays


@pytest.mark.parametrize("block", range(4))
def test_any_order_with_repeats_and_limits(block):
    compared = 0
    for seed in range(150 * block, 150 * (block + 1)):
        try:
            arrays, options, wanted = random_case(seed)
        except (ValueError, IndexError):
            continue
        found = np.load(io.BytesIO(convert(npz(**arrays), *options, "--lossy", "--to=npz")))
        assert list(found) == list(wanted), options
        assert all(same(found[name], wanted[name]) for name in wanted), (seed, options)
        compared += 1
    assert compared > 60


def edited(array, *options):
    return load(convert(npy(array), *options, "--to=npy"))


def refusal(data, *options, status=1):
    return run("convert", "-", *options, "--to=npz", stdin=data, status=status).stderr


def test_arithmetic_is_rounded_once_to_the_cast_after_it():
    ids = np.array([1700000050])
    assert same(edited(ids, "--subtract=1", "--cast=int64", "--strict"), ids - 1)
    assert same(edited(ids, "--divide=1000", "--cast=float64"), ids / 1000)
    assert b"error[lossy]" in refusal(npy(ids), "--divide=1000")
    assert b"error[lossy]" in refusal(npy(ids), "--divide=3", "--cast=int64")
    assert b"error[lossy]" in refusal(npy(np.array([2**53 + 1])), "--divide=1", "--cast=float64")
    assert b"error[lossy]" in refusal(npy(np.array([2**53])), "--subtract=-1", "--cast=int64")


def test_a_narrow_float_is_computed_as_float32():
    small = convert(b"[1.5]", "--dtype=float8_e4m3fn", "--to=safetensors")
    assert same(load(convert(small, "--divide=1e7", "--to=npy")), np.float32([1.5e-7]))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_an_overflow_is_refused_in_every_dtype(dtype):
    largest = np.array([np.finfo(dtype).max])
    assert b"error[value-range]" in refusal(npy(largest), "--divide=0.1", "--lossy")
    assert same(edited(np.array([np.inf], dtype), "--divide=0.1"), np.array([np.inf], dtype))


def test_a_transpose_of_many_computed_values():
    pixels = np.arange(300 * 301 * 3).reshape(300, 301, 3).astype(np.uint8)
    wanted = ((pixels / 255 - [0.4, 0.5, 0.6]) / 0.25).astype(np.float32).transpose(2, 0, 1)
    assert same(edited(pixels, "--divide=255", "--subtract=0.4,0.5,0.6", "--divide=0.25",
                       "--transpose=2,0,1"), wanted)


def test_a_limit_that_matches_nothing_is_a_usage_error():
    assert b"--slice 'c*' matches no tensor" in refusal(npz(a=[1]), "--slice=c*=0", status=2)


def joined(data, *options):
    return json.loads(convert(data, *options, "--concat=0", "--to=plain"))


def test_a_join_goes_by_the_selects_or_else_by_the_file():
    arrays = npz(q=[1], k=[2], v=[3])
    assert joined(arrays) == [1, 2, 3]
    assert joined(arrays, "--select=v", "--select=q") == [3, 1]


@pytest.mark.parametrize("target", ["safetensors", "tf-request:pb", "vertex:pb"])
def test_a_file_without_an_order(target):
    unordered = convert(npz(q=[1], k=[2], v=[3]), "--to", target)
    assert b"keeps no order" in refusal(unordered, "--concat=0", status=2)
    assert joined(unordered, "--select=q", "--select=k", "--select=v") == [1, 2, 3]
    assert joined(convert(npz(b10=[10], b2=[2], b1=[1]), "--to", target)) == [1, 2, 10]


@pytest.mark.parametrize("names, is_ordered", [
    (["t_0.25", "t_0.5"], False), (["t_0.05", "t_0.1"], False), (["t_0.25", "t_0.75"], True),
    (["t_0.5", "t_1.25"], True), (["layer3.9.w", "layer3.10.w"], True),
    (["h.0.4", "h.0.12"], True)])
def test_decimals_are_not_joined_as_indices(names, is_ordered):
    unordered = convert(npz(**{names[1]: [2], names[0]: [1]}), "--to", "safetensors")
    if is_ordered:
        assert joined(unordered) == [1, 2]
    else:
        hint = f"--select '{names[0]}' --select '{names[1]}'"
        assert hint.encode() in refusal(unordered, "--concat=0", status=2)


def test_dates_in_different_units_are_not_joined():
    seconds, millis = (np.array([1], f"datetime64[{unit}]") for unit in ["s", "ms"])
    assert joined(npz(a=seconds, b=seconds)) == [1, 1]
    run("convert", "-", "--concat=0", "--to=plain", stdin=npz(a=seconds, b=millis),
        rule="dtype-mismatch")


@pytest.mark.parametrize("inputs", [
    "1.npz 2.npz 3.npz --select=x --concat=0", ". --select=*.x --concat=0",
    "a=1.npz b=2.npz c=3.npz --select=*.x --concat=0",
    "1.npz 2.npz 3.npz --select=x --rename=x=q --concat=q=0"])
def test_a_join_does_not_pass_over_an_input(tmp_path, inputs):
    for name, content in [(1, npz(x=[1], y=[2])), (2, npz(y=[3], z=[3])), (3, npz(x=[4], y=[5]))]:
        (tmp_path / f"{name}.npz").write_bytes(content)
    command = ["convert", *inputs.split(), "--to=plain"]
    assert b"'2' has no 'x'" in run(*command, cwd=tmp_path, rule="lossy").stderr
    assert json.loads(run(*command, "--lossy", cwd=tmp_path).stdout) == [1, 4]


@pytest.mark.parametrize("other", ["2.npy", "2.jsonl"])
def test_a_join_does_not_pass_over_an_input_without_names(tmp_path, other):
    np.savez(tmp_path / "1.npz", x=[1], y=[2])
    np.save(tmp_path / "2.npy", [3])
    (tmp_path / "2.jsonl").write_text('{"inputs": {"z": [3]}}\n' * 2)
    np.savez(tmp_path / "3.npz", x=[4], y=[5])
    command = ["convert", "1.npz", other, "3.npz", "--select=x", "--concat=0", "--to=plain"]
    assert b"'2' has no 'x'" in run(*command, cwd=tmp_path, rule="lossy").stderr
    assert json.loads(run(*command, "--exclude=2", cwd=tmp_path).stdout) == [1, 4]
    assert 3 in json.loads(run(*command, "--select=2", cwd=tmp_path).stdout)


def test_a_limited_join_leaves_a_whole_input_alone(tmp_path):
    (tmp_path / "x.npz").write_bytes(npz(x=[1]))
    written = convert(npz(z=[3]), *[tmp_path / "x.npz"] * 2, "--concat=x=0", "--to=plain")
    assert json.loads(written) == {"z": [3], "x": [1, 1]}


def test_a_join_takes_inner_lists_of_any_length_but_no_missing_index():
    rows = pickle.dumps([{"h": [np.ones(1), np.ones(1)]}, {"h": []}, {"h": [np.zeros(1)]}])
    assert joined(rows, "--select=*.h[*]") == [1, 1, 0]
    run("convert", "-", "--select=*.h[0]", "--concat=0", "--to=plain", stdin=rows, rule="lossy")


def test_a_join_does_not_pass_over_an_item():
    body = b'{"items": [{"x": [1], "y": 2}, {"y": 3}, {"x": [4], "y": 5}]}'
    run("convert", "-", "--select=*x", "--concat=0", "--to=plain", stdin=body, rule="lossy")
    run("convert", "-", "--concat=*x=0", "--to=plain", stdin=body, rule="lossy")
    assert joined(body, "--select=items[0].x", "--select=items[2].x") == [1, 4]


def test_the_only_input_of_joined_requests_keeps_its_name():
    lines = b'{"inputs": {"ids": [1]}}\n{"inputs": {"ids": [3]}}'
    request = json.loads(convert(lines, "--concat=0", "--to", "oip-request:json"))
    assert [(one["name"], one["data"]) for one in request["inputs"]] == [("ids", [1, 3])]


def test_operands_with_the_same_names_are_joined_name_by_name(tmp_path):
    first, second = npz(ids=[1], mask=[2]), npz(mask=[4], ids=[3])
    (tmp_path / "second.npz").write_bytes(second)
    assert joined(first, tmp_path / "second.npz") == {"ids": [1, 3], "mask": [2, 4]}
    assert joined(first, tmp_path / "second.npz", "--rename=^ids$=x") == {
        "x": [1, 3], "mask": [2, 4]}
    lines = b'{"inputs": {"ids": [1], "mask": [2]}}\n{"inputs": {"ids": [3], "mask": [4]}}'
    assert joined(lines) == {"ids": [1, 3], "mask": [2, 4]}
    assert b"only some of them have 'extra'" in refusal(
        npz(ids=[1], mask=[2], extra=[0]), tmp_path / "second.npz", "--concat=0", status=2)


@pytest.mark.parametrize("target", ["plain", "instances", "instances:jsonl", "tf-request:json"])
def test_keys_keep_their_order(target):
    text = convert(npz(width=[1], age=[2]), "--to", target)
    assert text.index(b"width") < text.index(b"age")


@pytest.mark.parametrize("number, is_kept", [
    ("0.1", True), ("0.10000000149011612", True), ("1700000001.5", False), ("0.123456789", False)])
def test_a_float32_that_nobody_asked_for(number, is_kept):
    rows = f'{{"instances": [{{"t": {number}, "k": 1}}]}}'.encode()
    command = ["tenvert", "convert", "-", "--to=tf-example:tfrecord"]
    result = subprocess.run(command, input=rows, capture_output=True)
    assert result.stderr == b"" if is_kept else b"error[lossy]" in result.stderr
    for asking in ["--lossy", "--dtype=float32", "--exclude=t"]:
        assert not run(*command[1:], asking, stdin=rows).stderr


@pytest.mark.parametrize("text, flags, expected", [
    ("ts\n1700000050\n", "--from csv --subtract 1700000000 --expect ts:float32[-1]",
     {"ts": [50.0]}),
    ("[[0, 255]]", "--subtract 128 --cast int8 --expect int8[1,2]", [[-128, 127]]),
    ("[1]", "--divide 3 --expect float64[1]", [1 / 3]),
    ('{"t": [3], "v": [0.5]}',
     "--subtract t=1 --cast t=float64 --expect t:float64[1] --expect v:float32[1]",
     {"t": [2.0], "v": [0.5]}),
    ('{"a": [0.5], "b": [0.1]}',
     "--rename ^b$=c --rename ^a$=b --expect b:float16[1] --expect c:float64[1]",
     {"b": [0.5], "c": [0.1]}),
    ("[1, 2]", "--subtract integers=1 --cast integers=int32", [0, 1]),
    ("[1, 2]", "--subtract 1 --divide floats=2", [0.0, 0.5]),
])
def test_an_edit_sees_the_result_of_the_one_before(text, flags, expected):
    done = convert(text.encode(), *flags.split(), "--to", "plain")
    assert repr(json.loads(done)) == repr(expected)


@pytest.mark.parametrize("text, flags, status, cause", [
    ("[0, 255]", "--divide floats=255", 2, b"matches no tensor"),
    ("[1]", "--subtract 1700000000000000001 --cast int64", 2, b"cannot hold"),
    ("[1]", "--subtract 1700000050", 1, b"error[lossy]"),
    ("[9007199254740991]", "--subtract=-2 --subtract 9007199254740000 --cast int64", 1, b"lossy"),
    ("[1]", "--divide 2 --cast bool --lossy", 1, b"error[lossy]"),
])
def test_arithmetic_that_would_not_do_what_was_typed(text, flags, status, cause):
    assert cause in refusal(text.encode(), *flags.split(), status=status)


def test_a_limited_join_leaves_no_name_twice(tmp_path):
    (tmp_path / "b.npz").write_bytes(npz(q=[3], k=[4]))
    assert b"duplicate-field" in refusal(
        npz(q=[1], k=[2]), tmp_path / "b.npz", "--concat=q=0", status=1)


def test_columns_keep_their_order_through_a_vertex_tensor():
    table = b"z,a,f\n1,2,3\n"
    assert convert(convert(table, "--to=vertex:json"), "--to=csv") == table


def test_joins_keep_new_names_and_know_their_order(tmp_path):
    (tmp_path / "b.npz").write_bytes(npz(q=[3], k=[4]))
    assert joined(npz(q=[1], k=[2]), tmp_path / "b.npz", "--rename=^=model.") == {
        "model.q": [1, 3], "model.k": [2, 4]}
    convert(npz(q=[1], k=[2]), "--to=safetensors", "-o", tmp_path / "a.safetensors")
    assert b"keeps no order" in refusal(
        (tmp_path / "a.safetensors").read_bytes(), tmp_path / "a.safetensors", "--concat=0",
        "--concat=0", status=2)
    lines = b'{"instances": [1]}\n{"instances": [2]}'
    assert joined(lines, "--select=[1]", "--select=[0]") == [2, 1]


@pytest.mark.parametrize("flags", ["--squeeze --slice=::-1", "--slice=integers=::-1"])
def test_a_key_beside_the_rows_never_falls_out_of_step(flags):
    body = b'{"predictions": [[1, 2], [3, 4]], "ids": [10, 20]}'
    assert b"a value for each row" in refusal(body, *flags.split())


def test_a_table_beside_an_array_still_becomes_features(tmp_path):
    np.save(tmp_path / "k.npy", np.array([1, 2]))
    records = convert(b"x,y\n0.1,1\n0.2,2\n", f"label={tmp_path / 'k.npy'}",
                      "--to=tf-example:tfrecord")
    assert np.float32(0.2).tobytes() in records


def test_an_ellipsis_that_stands_for_no_axis_takes_rows():
    body = b'{"predictions": [1, 2], "ids": [10, 20]}'
    assert json.loads(convert(body, "--slice=...,::-1")) == {"predictions": [2, 1], "ids": [20, 10]}
