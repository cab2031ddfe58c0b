"""The tensors of an ONNX model, wherever they lie in it."""

import numpy as np
import onnx
import pytest
from checkpoints import ARRAYS, as_download_cache, bits, read
from onnx import helper, numpy_helper
from program import report, run
from reports import faults

OUTPUT = helper.make_tensor_value_info("y", onnx.TensorProto.FLOAT, None)


def tensor(value, name=""):
    return numpy_helper.from_array(np.array([1, value], np.float32), name)


def sparse(value, indices=(1, 5)):
    return helper.make_sparse_tensor(
        tensor(value, "s"), numpy_helper.from_array(np.array(indices, np.int64)), [2, 3])


def graph(*nodes, **parts):
    return helper.make_graph(nodes, "g", [], [OUTPUT], **parts)


def constant(**attribute):
    return helper.make_node("Constant", [], ["c"], **attribute)


def model_of(*nodes, functions=(), **parts):
    return helper.make_model(graph(*nodes, initializer=[tensor(0, "w")], **parts),
                             functions=functions)


def branch(**parts):
    return helper.make_node("If", ["b"], ["y"], else_branch=graph(), **parts)


def training(value):
    model = model_of()
    model.training_info.add().algorithm.CopyFrom(graph(initializer=[tensor(value, "rate")]))
    return model


PLACES = {
    "value": ("c", lambda x: model_of(constant(value=tensor(x))), [1, 2]),
    "value_float": ("c", lambda x: model_of(constant(value_float=x)), 2),
    "value_floats": ("c", lambda x: model_of(constant(value_floats=[1.0, x])), [1, 2]),
    "sparse_value": ("c", lambda x: model_of(constant(sparse_value=sparse(x))),
                     [[0, 1, 0], [0, 0, 2]]),
    "coordinates": ("s", lambda x: model_of(sparse_initializer=[sparse(x, [[0, 1], [1, 2]])]),
                    [[0, 1, 0], [0, 0, 2]]),
    "attribute": ("y.value", lambda x: model_of(
        helper.make_node("ConstantOfShape", ["n"], ["y"], value=tensor(x))), [1, 2]),
    "subgraph": ("y.then_branch.w", lambda x: model_of(
        branch(then_branch=graph(initializer=[tensor(x, "w")]))), [1, 2]),
    "nested": ("y.then_branch.y.then_branch.c", lambda x: model_of(
        branch(then_branch=graph(branch(then_branch=graph(constant(value=tensor(x))))))), [1, 2]),
    "function": ("local.f.c", lambda x: model_of(functions=[
        helper.make_function("local", "f", [], ["c"], [constant(value=tensor(x))], [])]), [1, 2]),
    "training": ("training_info.0.algorithm.rate", training, [1, 2]),
    "taken name": ("w_2", lambda x: model_of(
        helper.make_node("Constant", [], ["w"], value=tensor(x))), [1, 2]),
}


def save(folder, **models):
    for name, model in models.items():
        (folder / f"{name}.onnx").write_bytes(model.SerializeToString())


@pytest.mark.parametrize("place", PLACES)
def test_a_tensor_is_read_compared_and_checked(place, tmp_path):
    name, make, values = PLACES[place]
    save(tmp_path, a=make(2.0), b=make(3.0), nan=make(float("nan")))
    run("convert", "a.onnx", "-o", "a.npz", "--strict", cwd=tmp_path)
    assert np.load(tmp_path / "a.npz")[name].tolist() == values
    run("diff", "a.onnx", "a.onnx", cwd=tmp_path)
    run("diff", "a.onnx", "b.onnx", cwd=tmp_path, status=1)
    [finding] = report("validate", tmp_path / "nan.onnx", "--finite", status=1)["findings"]
    assert finding["rule"] == "not-finite"


@pytest.mark.parametrize("attribute, dtype, shape", [
    ({"value_int": 7}, "int64", []), ({"value_ints": [7, 8]}, "int64", [2]),
    ({"value_string": "a"}, "string", []), ({"value_strings": ["a", "b"]}, "string", [2])])
def test_a_constant_has_the_type_of_its_attribute(attribute, dtype, shape, tmp_path):
    save(tmp_path, a=model_of(constant(**attribute)))
    shown = report("inspect", tmp_path / "a.onnx", "--select", "c")["tensors"]
    assert [(one["dtype"], one["shape"]) for one in shown] == [(dtype, shape)]


def test_a_constant_is_no_difference_against_another_kind_of_file(tmp_path):
    save(tmp_path, a=model_of(constant(value_int=7)), b=model_of())
    np.savez(tmp_path / "w.npz", w=np.array([1, 0], np.float32))
    run("diff", "a.onnx", "w.npz", cwd=tmp_path)
    run("diff", "a.onnx", "b.onnx", cwd=tmp_path, status=1)


@pytest.mark.parametrize("other, field", [
    (helper.make_node("LeakyRelu", ["w"], ["y"], alpha=0.25), b"y.alpha"),
    (helper.make_node("Elu", ["w"], ["y"], alpha=0.5), b"graph"),
    (helper.make_node("LeakyRelu", ["x"], ["y"], alpha=0.5), b"graph")])
def test_graphs_and_attributes_are_metadata(other, field, tmp_path):
    save(tmp_path, a=model_of(helper.make_node("LeakyRelu", ["w"], ["y"], alpha=0.5)),
         b=model_of(other))
    assert field + b" differs" in run("diff", "a.onnx", "b.onnx", cwd=tmp_path).stdout
    assert b"alpha" not in run("inspect", "a.onnx", cwd=tmp_path).stdout


@pytest.mark.parametrize("broken, rule", [
    (constant(value=onnx.TensorProto(data_type=99)), "unknown-dtype"),
    (constant(sparse_value=sparse(2, [5, 1])), "corrupt"),
    (constant(sparse_value=sparse(2, [1, 6])), "corrupt"),
    (constant(sparse_value=sparse(2, [1])), "element-count")])
def test_a_constant_that_cannot_be_read_is_an_error(broken, rule, tmp_path):
    save(tmp_path, a=model_of(broken))
    [finding] = report("validate", tmp_path / "a.onnx", status=1)["findings"]
    assert finding["rule"] == rule


def save_model(path, typed=False, **options):
    tensors = [numpy_helper.from_array(array, name) for name, array in ARRAYS.items()]
    if typed:
        tensors = [helper.make_tensor(t.name, t.data_type, t.dims, ARRAYS[t.name].ravel().tolist())
                   for t in tensors]
    output = helper.make_tensor_value_info("a", onnx.TensorProto.FLOAT, [2, 3])
    graph = helper.make_graph([], "g", [], [output], tensors)
    onnx.save(helper.make_model(graph), str(path), **options)
    return path


@pytest.mark.parametrize("typed", [False, True])
def test_onnx_initializers(typed, tmp_path):
    model = save_model(tmp_path / "model.onnx", typed)
    assert read(model) == bits(ARRAYS)
    shown = run("inspect", model).stdout
    assert b"1 signature" in shown and b"2 tensors" in shown
    assert report("inspect", tmp_path)["tensors"] == report(
        "inspect", tmp_path / "model.onnx")["tensors"]
    model.write_bytes(model.read_bytes()[:60])
    assert b"truncated" in run("validate", model, status=1).stdout


def test_onnx_external_data(tmp_path):
    folder = tmp_path / "snapshot"
    folder.mkdir()
    model = save_model(folder / "m.onnx", save_as_external_data=True, location="data",
                       size_threshold=0)
    assert read(model) == bits(ARRAYS)
    as_download_cache(folder)
    assert read(model) == bits(ARRAYS)
    (folder / "data").unlink()
    assert "'data' is missing" in dict(faults(model))["missing-field"]
    run("signature", model)


def onnx_weights(*dense, sparse=()):
    output = helper.make_tensor_value_info("w", onnx.TensorProto.FLOAT, None)
    graph = helper.make_graph([], "g", [], [output], dense, sparse_initializer=sparse)
    return helper.make_model(graph).SerializeToString()


def weight(name, **external):
    tensor = numpy_helper.from_array(np.ones(2, "f"), name)
    if external:
        tensor.ClearField("raw_data")
        tensor.data_location = onnx.TensorProto.EXTERNAL
        for key, value in external.items():
            tensor.external_data.add(key=key, value=value)
    return tensor


SPARSE = helper.make_sparse_tensor(weight("w"), numpy_helper.from_array(np.array([1, 0])), [4])


@pytest.mark.parametrize("model, words, rule", [
    (onnx_weights(sparse=[SPARSE]), "must ascend", "corrupt"),
    (onnx_weights(weight("")), "has no name", "missing-field"),
    (onnx_weights(weight("w"), weight("w")), "two initializers are named 'w'", "duplicate-field"),
    (onnx_weights(weight("w", location="data", offset="two")), "not a number of bytes", "corrupt"),
    (onnx_weights(weight("w", location="data", offset="4", length="8")), "too few for 8",
     "truncated"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_onnx_weights_that_cannot_be_read(model, words, rule, tmp_path):
    (tmp_path / "model.onnx").write_bytes(model)
    (tmp_path / "data").write_bytes(bytes(8))
    result = run("convert", tmp_path / "model.onnx", "--to=npz", rule=rule)
    assert words in result.stderr.decode()


def test_external_weights_cannot_be_piped():
    result = run("convert", "-", "--to=npz", stdin=onnx_weights(weight("w", location="data")),
                 rule="missing-field")
    assert b"standard input has no folder" in result.stderr
