"""Seeded documents under random edits, written in every format and held against NumPy."""

import json
import random
import re
import subprocess
from collections import namedtuple

import numpy as np
import pytest
from arrays import load
from program import convert, report, run

MESSAGES = ["vertex", "vertex-request", "vertex-response", "tf", "onnx", "onnx-sequence",
            "onnx-optional", "tf-request", "tf-response", "oip-request", "oip-response"]
ROW_FORMATS = [f"{schema}:{encoding}" for schema in ["instances", "predictions"]
               for encoding in ["json", "jsonl"]]
FORMATS = [
    *(f"{schema}:{encoding}" for schema in MESSAGES for encoding in ["json", "pb", "txtpb"]),
    *ROW_FORMATS, "plain:json", "npy", "npz", "safetensors", "tf-warmup", "raw",
]
UNTYPED = {*ROW_FORMATS, "plain:json", "tf-request:json", "tf-response:json"}
SLICES = {"0": 0, "-1": -1, ":": np.s_[:], "1:": np.s_[1:], "::-1": np.s_[::-1], "5": 5,
          ":,0": np.s_[:, 0], "...,::2": np.s_[..., ::2], "0:0": np.s_[0:0]}
SHAPES = [(-1,), (-1, 1), (1, -1), (2, -1), (2, 3)]

# `columns` maps each path to its array, in the order of the paths.
Case = namedtuple("Case", "kind schema body columns")


def random_column(rng, shape, kind=None):
    values = {"i": [-3, 0, 1, 7, 100], "f": [-1.5, 0.25, 2.0, 96.0], "b": [True, False],
              "U": ["a", "", "é,]"]}[kind or rng.choice("iiffbU")]
    if 0 in shape:
        return np.zeros(shape)
    return np.array(rng.choices(values, k=int(np.prod(shape)))).reshape(shape)


def random_case(rng):
    kind = rng.choice(["lone", "named", "named", "rows", "rows", "mixed", "mixed", "ragged"])
    count, names = rng.choice([1, 2, 3, 6]), ["a", "b", "c"][:rng.randint(1, 3)]

    def cell_shape():
        return rng.choice([(), (), (1,), (2,), (3,), (2, 3), (0,)])

    if kind == "lone":
        array = random_column(rng, (count, *cell_shape()))
        return Case(kind, "instances", {"instances": array.tolist()}, {"": array})
    if kind == "named":
        columns = {name: random_column(rng, cell_shape()) for name in names}
        return Case(kind, "plain", {name: a.tolist() for name, a in columns.items()}, columns)
    if kind == "rows":
        columns = {name: random_column(rng, (count, *cell_shape())) for name in names}
        rows = [{name: a[i].tolist() for name, a in columns.items()} for i in range(count)]
        return Case(kind, "instances", {"instances": rows}, columns)
    if kind == "mixed":
        kinds = rng.sample(["U", "b", rng.choice("if")], rng.randint(2, 3))
        columns = {f"[{i}]": random_column(rng, (count,), k) for i, k in enumerate(kinds)}
        rows = [[a[i].tolist() for a in columns.values()] for i in range(count)]
        if rng.random() < 0.5:
            return Case(kind, "plain", rows, columns)
        return Case(kind, "instances", {"instances": rows}, columns)
    sizes = rng.sample([0, 1, 2, 3], 3)
    columns = {f"[{i}]": random_column(rng, (size,), "f") for i, size in enumerate(sizes)}
    return Case(kind, "plain", [a.tolist() for a in columns.values()], columns)


def cast(array, dtype):
    if array.dtype.kind == "U" or not np.array_equal(array.astype(dtype), array):
        raise ValueError("a value would change")
    return array.astype(dtype)


def random_edits(rng, columns):
    """The options, and the columns that NumPy makes of them, or None where it cannot."""
    options, steps = [], []
    if rng.random() < 0.4 and "" not in columns:
        path = rng.choice(list(columns))
        options, columns = [f"--select={path}"], {path: columns[path]}
    if rng.random() < 0.5:
        index = rng.choice(list(SLICES))
        options.append(f"--slice={index}")
        steps.append(lambda a: np.asarray(a[SLICES[index]]))
    if rng.random() < 0.25:
        shape = rng.choice(SHAPES)
        options.append("--reshape=" + ",".join(map(str, shape)))
        steps.append(lambda a: a.reshape(shape))
    if rng.random() < 0.25:
        dtype = rng.choice(["float32", "float64", "int32", "uint8"])
        options.append(f"--cast={dtype}")
        steps.append(lambda a: cast(a, dtype))
    try:
        for step in steps:
            columns = {path: step(array) for path, array in columns.items()}
    except (IndexError, ValueError):
        return options, None
    return options, columns


def attempt(data, *arguments):
    result = subprocess.run(["tenvert", "convert", "-", *map(str, arguments)], input=data,
                            capture_output=True, timeout=60)
    assert result.returncode in (0, 1, 2), (data, arguments, result.stderr)
    return result


def leaves(value):
    items = list(value.values()) if isinstance(value, dict) else value
    return [leaf for item in items for leaf in leaves(item)] if isinstance(items, list) else [value]


def rows_of(arrays):
    if arrays[0].ndim == 0:
        return [array.tolist() for array in arrays]
    return [list(row) for row in zip(*(array.tolist() for array in arrays))]


def assert_holds(data, target, case, columns, said):
    arrays = list(columns.values())
    is_list = case.kind in ("mixed", "ragged") and len(arrays) > 1
    if target == "raw":
        [array] = arrays
        strings = (str(item).encode() for item in array.flat)
        assert data == (array.tobytes() if array.dtype.kind != "U" else
                        b"".join(len(s).to_bytes(4, "little") + s for s in strings))
        return
    if case.kind != "ragged" or not is_list or target not in UNTYPED:
        run("validate", "-", "--from", target, stdin=data)
    if is_list and target in {*ROW_FORMATS, "plain:json"}:
        value = ([json.loads(line) for line in data.splitlines()] if target.endswith("jsonl")
                 else json.loads(data))
        value = value[target.split(":")[0]] if isinstance(value, dict) else value
        stays_rows = case.kind == "mixed" and b"list of columns" not in said
        assert value == (rows_of(arrays) if stays_rows else [array.tolist() for array in arrays])
    elif is_list and case.kind == "mixed" and case.schema == "plain" and "vertex" in target:
        # Vertex's lists hold such rows cell by cell, or else their columns.
        value = json.loads(convert(data, "--from", target, "--to=plain"))
        assert leaves(value) in (leaves(rows_of(arrays)), leaves([a.tolist() for a in arrays]))
    else:
        archive = load(convert(data, "--from", target, "--to=npz"))
        assert len(archive.files) == len(arrays)
        for name, array in zip(sorted(archive.files), arrays):
            found = archive[name]
            if found.dtype.kind == "S":
                found = np.char.decode(found, "utf-8") if found.size else found
            assert found.tolist() == array.tolist()
            if target not in UNTYPED and array.dtype.kind != "U":
                assert (found.dtype, found.shape) == (array.dtype, array.shape)


@pytest.mark.parametrize("target", FORMATS)
def test_edits_give_what_numpy_gives(target, tmp_path):
    rng, written = random.Random(target), 0
    for number in range(24):
        case, output = random_case(rng), tmp_path / str(number)
        options, columns = random_edits(rng, case.columns)
        data = json.dumps(case.body).encode()
        result = attempt(data, f"--from={case.schema}:json", *options, "--to", target, "-o", output)
        try:
            if result.returncode:
                assert b"error" in result.stderr and not output.exists()
                if target in ("npz", "vertex:pb") and case.kind != "ragged":
                    assert columns is None
            else:
                assert columns is not None
                assert_holds(output.read_bytes(), target, case, columns, result.stderr)
                written += 1
        except AssertionError as error:
            raise AssertionError(f"{data.decode()} {options} --to {target}: {error}") from error
    assert written >= 2


def oip_tensor(name, datatype, **more):
    return {"name": name, "datatype": datatype, "shape": [2], "data": [1, 2], **more}


def vertex_tensor(dtype="INT32"):
    return {"dtype": dtype, "shape": [2], "intVal": [1, 2]}


# Each word that starts with "kept" is a name or a field's value, which a writer keeps or reports.
SOURCES = [
    ("onnx", {"name": "keptName", "dataType": 6, "dims": [2], "int32Data": [1, 2]}),
    *(("onnx", {"dataType": 6, "dims": [2], "int32Data": [1, 2], **field}) for field in [
        {"docString": "keptDoc"}, {"metadataProps": [{"key": "k", "value": "keptValue"}]}]),
    ("vertex", {"structVal": {"keptA": {"structVal": {"keptB": vertex_tensor()}},
                              "keptC": vertex_tensor()}}),
    ("vertex", {"listVal": [{"listVal": [vertex_tensor(), vertex_tensor("INT8")]}]}),
    ("vertex-request", {"endpoint": "keptEndpoint", "inputs": [vertex_tensor()]}),
    ("vertex-request", {"inputs": [vertex_tensor()],
                        "parameters": {"structVal": {"keptKey": {"stringVal": ["keptValue"]}}}}),
    *(("onnx", {"dataType": number, "dims": [2], "int32Data": [1, 2]}) for number in [10, 16, 17]),
    ("oip-request", {"inputs": [oip_tensor("keptA", "INT16"), oip_tensor("keptB", "UINT8")]}),
    ("oip-request", {"inputs": [oip_tensor("x", "INT32", parameters={"k": "keptValue"})]}),
    *(("oip-request", {"inputs": [oip_tensor("x", "INT32")], **field}) for field in [
        {"id": "keptId"}, {"outputs": [{"name": "keptOutput"}]}, {"parameters": {"keptKey": 1}},
        {"outputs": [{"name": "y", "parameters": {"keptKey": True}}]}]),
    ("oip-response", {"model_name": "keptModel", "outputs": [oip_tensor("x", "INT32")]}),
    ("instances", {"instances": [1, 2], "signature_name": "keptSignature"}),
    ("instances", {"instances": [1, 2], "parameters": {"keptKey": {"deep": ["keptValue"]}}}),
    ("predictions", {"predictions": [1, 2], "deployedModelId": "keptId"}),
]


def words(data):
    return {word for word in data.decode().split('"') if word.startswith("kept")}


def types(data, schema):
    tensors = report("inspect", "-", "--from", schema, stdin=data)["tensors"]
    return [(tensor["dtype"], tensor["shape"]) for tensor in tensors]


def paths(data):
    return [tensor["path"] for tensor in report("inspect", "-", stdin=data)["tensors"]]


@pytest.mark.parametrize("schema, body", SOURCES, ids=range(len(SOURCES)))
def test_whatever_a_round_trip_loses_was_reported(schema, body):
    data, silent, unreported = json.dumps(body).encode(), 0, {}
    schema += ":json"
    before = types(data, schema)
    for target in (name for name in FORMATS if name != "raw" and "txtpb" not in name):
        result = attempt(data, "--from", schema, "--to", target, "--strict")
        if result.returncode:
            assert re.search(rb"(warning|error)\[", result.stderr) and not result.stdout
            continue
        silent += 1
        lost = {word for word in words(data) if word.encode() not in result.stdout}
        back = attempt(result.stdout, "--from", target, "--to", schema)
        if target not in UNTYPED and not back.returncode:
            if types(back.stdout, schema) != before:
                lost.add("dtype or shape")
            if schema == "vertex:json" and paths(back.stdout) != paths(data):
                lost.add("nesting")
        if lost:
            unreported[target] = lost
    assert silent and not unreported
