"""MLflow's scoring server and its enforcement of a signature agree with our verdicts."""

import json

import numpy as np
import pandas as pd
import pytest
from mlflow.models import Model, ModelSignature
from mlflow.models.utils import _enforce_params_schema, _enforce_schema
from mlflow.pyfunc.scoring_server import _parse_json_data
from mlflow.types import ColSpec, DataType, ParamSchema, ParamSpec, Schema, TensorSpec
from mlflow.types.schema import AnyType, Array, Map, Object, Property
from program import convert, run

pytestmark = pytest.mark.filterwarnings("ignore")

PERSON = Object([Property("id", DataType.long), Property("note", DataType.string, required=False)])
SCALARS = [1, 0, 7, 2.5, 3.0, "3", "x", True, None]
# Each type of column, with cells to try. The first fits.
CELLS = [
    ("boolean", [False, *SCALARS]),
    ("integer", SCALARS),
    ("long", [*SCALARS, 2**40, {"a": 1}]),
    ("float", SCALARS),
    ("double", [*SCALARS, "2.5", "", {"a": 1}]),
    ("string", ["", *SCALARS]),
    ("binary", ["YWJj", "YQ==", "YQ", "YW\nJj", 5, None, {"b64": "YWJj"}]),
    ("datetime", ["2024-01-31", "2024-01-31T12:00:00.5", "2024-01-31T12:00:00Z", "2024-02-30",
                  "01/02/2024", "Jan 5, 2024", "soon", 5, None]),
    (Array(DataType.double), [[0.5], [1, 2.5], [2], [0, 1], ["x"], [[0.5]], 0.5, None]),
    (Array(DataType.float), [[], [0.5]]),
    (Array(DataType.long), [[1, 2], [1.5], [1, None], ["1"]]),
    (Array(DataType.string), [["a"], ["a", None], [1], "a"]),
    (Array(Array(DataType.long)), [[[1], [2]], [1]]),
    (Array(PERSON), [[{"id": 1}], [{}], {"id": 1}]),
    (PERSON, [{"id": 1}, {"id": 1, "note": None}, {"id": "1"}, {"id": 1, "x": 2}, {}, 1]),
    (Map(DataType.double), [{"a": 0.5}, {"a": 2}, {"a": "x"}, 1]),
    (AnyType(), ["x", 1, None]),
]  # fmt: skip
PARAMS = ParamSchema(
    [
        ParamSpec("k", "long", 1),
        ParamSpec("t", "float", 0.5),
        ParamSpec("on", "boolean", True),
        ParamSpec("stop", "string", ["a"], (-1,)),
        ParamSpec("day", "datetime", np.datetime64("2024-01-01")),
        ParamSpec("who", PERSON, {"id": 1}),
    ]
)


def tensor(dtype, shape, name=None):
    return TensorSpec(np.dtype(dtype), shape, name)


def in_each_form(*rows):
    columns = {name: [row.get(name) for row in rows] for name in rows[0]}
    return [
        {"dataframe_records": rows},
        {"dataframe_split": {"columns": list(rows[0]), "data": [list(r.values()) for r in rows]}},
        {"inputs": rows},
        {"instances": rows},
        {"inputs": columns},
        {"inputs": rows[0]},
    ]


def without_names(*values):
    return [
        body
        for value in values
        for body in ({"inputs": value}, {"instances": value}, {"dataframe_split": {"data": value}})
    ]


def served(model, text):
    """What the model is called with."""
    signature = model.signature
    parsed = _parse_json_data(text, model, signature.inputs)
    _enforce_params_schema(parsed.params, signature.params)
    return _enforce_schema(parsed.data, signature.inputs)


def is_served(model, body):
    try:
        served(model, json.dumps(body))
    except Exception:
        return False
    return True


def saved(folder, inputs, params=None):
    model = Model(signature=ModelSignature(Schema(inputs), params=params))
    model.save(folder / "MLmodel")
    return model


def verdicts(folder, bodies, signature, *options):
    paths = [folder / f"{i}.json" for i in range(len(bodies) + 1)]
    for path, body in zip(paths, [*bodies, {"dataframe_records": []}]):
        path.write_text(json.dumps(body))
    output = run("validate", *paths, "--signature", signature, *options, "--json", status=1).stdout
    return [json.loads(line)["valid"] for line in output.splitlines()[: len(bodies)]]


def agree(folder, inputs, bodies, params=None, options=("--server", "mlserver")):
    model = saved(folder, inputs, params)
    ours = verdicts(folder, bodies, folder, *options)
    wrong = [(body, ok) for body, ok in zip(bodies, ours) if ok != is_served(model, body)]
    assert not wrong, str(wrong)
    (folder / "report").write_bytes(run("signature", folder, "--json").stdout)
    assert verdicts(folder, bodies, folder / "report", *options) == ours
    samples = run("sample", folder, "--dim=batch=3", "--count=2", "--to=jsonl").stdout
    for line in samples.splitlines():
        data = served(model, line)
        assert len(next(iter(data.values())) if isinstance(data, dict) else data) == 3


@pytest.mark.parametrize("kind, cells", CELLS, ids=[str(kind) for kind, _ in CELLS])
def test_cells(tmp_path, kind, cells):
    bodies = [body for cell in cells for body in in_each_form({"a": cell, "b": "x"})]
    agree(tmp_path, [ColSpec(kind, "a"), ColSpec("string", "b")], bodies)


def test_names_order_and_optional_columns(tmp_path):
    inputs = [ColSpec("double", "a"), ColSpec("long", "name"), ColSpec("string", "c", False)]
    row = {"a": 1.5, "name": 2}
    bodies = [
        *in_each_form(row, row),
        *in_each_form({"name": 2, "extra": "x", "c": "y", "a": 3}),
        *in_each_form({"a": 1.5, "c": "y"}),
        *in_each_form(row, {**row, "c": "y"})[::2],
        *in_each_form(row, {"a": 1.5})[::2],
        *in_each_form(row, {"name": 2})[::2],
        *without_names([[1.5, 2]], [1.5], []),
        {"inputs": {"a": [1.5, 2.5], "name": 2}},
        {"inputs": {"a": [1.5, 2.5], "name": [2]}},
        {"inputs": row, "instances": [row]},
        {"inputs": row, "signature_name": "other"},
        {"dataframe_split": {"columns": list(row), "data": [[1, 2]] * 2, "index": [0]}},
        {"input_data": {"columns": list(row), "data": [[1, 2]]}},
    ]
    agree(tmp_path, inputs, bodies)


@pytest.mark.parametrize("kinds", [["double"], ["double", "double"], ["double", "long"]], ids=str)
def test_columns_without_names(tmp_path, kinds):
    bodies = without_names([[1.5, 2]], [[1.5]], [1.5, 2], [[1, 2, 3]], [["x", 2]], 1.5)
    bodies += in_each_form({"p": 1.5, "q": 2})
    agree(tmp_path, [ColSpec(kind) for kind in kinds], bodies)


@pytest.mark.parametrize("shape", [(-1,), (-1, 1), (-1, 2), (-1, 2, 2), (-1, -1)], ids=str)
@pytest.mark.parametrize("name", [None, "x"])
def test_one_tensor(tmp_path, shape, name):
    values = [[1, 2], [[1], [2]], [[1, 2.5]], [[1, 2, 3, 4]], [[[1, 2], [3, 4]]]]
    bodies = without_names(*values, [["x", 2]], [["1", None]])
    bodies += [body for value in values for body in in_each_form(*({"x": row} for row in value))]
    agree(tmp_path, [tensor("float32", shape, name)], bodies)


def test_named_tensors(tmp_path):
    row = {"ids": [1, 2], "text": "a"}
    bodies = in_each_form(row, row) + in_each_form({"ids": [1, 2]}) + without_names([[1, 2]])
    bodies += in_each_form({**row, "extra": 1}) + in_each_form({**row, "ids": [1, None]})
    agree(tmp_path, [tensor("int32", (-1, 2), "ids"), tensor("str", (-1,), "text")], bodies)


def test_params(tmp_path):
    values = [1, 0.5, True, "a", "2024-01-31", ["a"], [1], None, {"id": 1}, {}]
    given = [{name: value} for name in ("k", "t", "on", "stop", "who", "new") for value in values]
    given += [{"day": "2024-01-31"}, {"day": "soon"}, {"day": 1}, [1], None]
    bodies = [{"inputs": {"a": [1]}, "params": params} for params in given]
    agree(tmp_path, [ColSpec("long", "a")], bodies, PARAMS)


def test_a_chat_is_one_row(tmp_path):
    bodies = [{"messages": [{"id": 1}], "k": k} for k in (2, "two")] + [{"messages": "hello"}]
    agree(tmp_path, [ColSpec(Array(PERSON), "messages")], bodies, PARAMS, options=())


@pytest.mark.parametrize("kind", ["boolean", "integer", "long", "float", "double"])
def test_safe_upcasts_of_stated_dtypes(tmp_path, kind):
    schema = saved(tmp_path, [ColSpec(kind, "a")]).signature.inputs
    dtypes = {"BOOL": "?", "UINT8": "u1", "UINT32": "u4", "UINT64": "u8", "INT16": "i2",
              "INT32": "i4", "INT64": "i8", "FP32": "f4", "FP64": "f8"}  # fmt: skip
    bodies, theirs = [], []
    for datatype, dtype in dtypes.items():
        for values in (np.array([0, 1], dtype), np.array([0, 2], dtype)):
            column = {"name": "a", "shape": [2, 1], "datatype": datatype, "data": values.tolist()}
            bodies.append({"inputs": [column]})
            try:
                theirs.append(_enforce_schema(pd.DataFrame({"a": values}), schema) is not None)
            except Exception:
                theirs.append(False)
    assert verdicts(tmp_path, bodies, tmp_path, "--server=mlserver") == theirs


def test_mlflow_decodes_our_bytes(tmp_path):
    model = saved(tmp_path, [ColSpec("binary", "a")])
    body = convert(b'{"instances": [{"a": {"b64": "AP8="}}]}', "--to=mlflow")
    assert served(model, body)["a"].tolist() == [b"\x00\xff"]
