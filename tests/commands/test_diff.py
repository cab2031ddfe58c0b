"""What `diff` counts as a difference, beyond the values of two tensors."""

import io
import json
import pickle

import numpy as np
import pytest
from arrays import npy, npz
from pickles import Tensor, module, torch_file
from PIL import Image
from program import report, run


@pytest.fixture
def diff(tmp_path):
    def compare(a, b, *options, status):
        for name, content in (("a", a), ("b", b)):
            is_bytes = isinstance(content, bytes)
            (tmp_path / name).write_bytes(content if is_bytes else json.dumps(content).encode())
        result = run("diff", tmp_path / "a", tmp_path / "b", *options, status=status)
        return (result.stdout + result.stderr).decode()

    return compare


def test_every_criterion_must_hold(diff):
    diff([1.0, 2.0], [2.0, 4.0], "--min-cosine=0.99", status=0)
    diff([1.0, 2.0], [2.0, 4.0], "--min-cosine=0.99", "--atol=0.5", status=1)


def test_a_lone_name_counts_between_two_replies(diff):
    diff({"outputs": {"logits": [1]}}, {"outputs": {"probs": [1]}}, status=1)
    diff({"outputs": {"logits": [1]}}, npz(probs=[1]), status=0)


def test_units_of_time(diff):
    days, seconds = (npy(np.array([1], f"datetime64[{unit}]")) for unit in "Ds")
    assert "datetime64[D] against datetime64[s]" in diff(days, seconds, "--ignore-dtype", status=1)


def test_the_lengths_of_ragged_rows_take_no_tolerance(diff):
    a, b = ({"examples": [{"x": [1] * n}, {"x": [1] * (4 - n)}]} for n in (1, 3))
    diff(a, b, "--atol=5", status=1)


def test_parameters_are_numbers_or_metadata(diff):
    def body(**parameters):
        return {"instances": [1], "parameters": parameters}

    diff(body(top_k=1), body(top_k=2), status=1)
    assert "parameters.mode differs" in diff(body(mode="a"), body(mode="b"), status=0)


def test_a_module_against_its_state_dict(diff):
    whole = torch_file(module({"w": Tensor([1])}, {"cache": Tensor([2])}))
    assert "cache: float32[1] only in" in diff(whole, torch_file({"w": Tensor([1])}), status=0)
    diff(whole, torch_file(module({"w": Tensor([1])}, {})), status=1)


def test_a_number_counts_where_both_sides_have_it(diff):
    diff(torch_file({"w": Tensor([1]), "loss": 0.5}), torch_file({"w": Tensor([1])}), status=0)


@pytest.mark.parametrize("other", [[1, 7.0], [1.0, None], "none"])
def test_numbers_in_another_arrangement_differ(diff, other):
    diff(*(torch_file({"w": Tensor([1]), "loss": loss}) for loss in ([1.0, 2.0], other)), status=1)


def test_bytes_that_are_not_read_must_be_equal(diff):
    array = npy(np.arange(2))
    diff(array + b"one", array + b"one", status=0)
    assert "error[unread]" in diff(array + b"one", array + b"two", status=1)


def test_an_undecodable_tensor_is_compared_by_its_bytes(diff):
    def six_bits(data):
        header = json.dumps({"w": {"dtype": "F6_E2M3", "shape": [4], "data_offsets": [0, 3]}})
        return len(header).to_bytes(8, "little") + header.encode() + data

    diff(six_bits(b"abc"), six_bits(b"abc"), status=0)
    diff(six_bits(b"abc"), six_bits(b"abd"), "--atol=9", status=1)


def test_two_archives_in_one_file(diff):
    appended = io.BytesIO()
    for value in (1, 2):
        np.savez(appended, x=[value])
    for file in (appended.getvalue(), npz(x=[1]) + npz(x=[2]), npz(x=[1]) + npy([2])):
        assert "error[unread]" in diff(file, file, status=1)


@pytest.mark.parametrize("kind", ["PNG", "MPO"])
def test_later_frames(diff, kind):
    file = io.BytesIO()
    first, second = (Image.new("RGB", (8, 8), (shade, 0, 0)) for shade in (0, 200))
    first.save(file, kind, save_all=True, append_images=[second])
    assert "error[unread]" in diff(file.getvalue(), file.getvalue(), status=1)


def test_comparing_nothing_is_no_verdict(tmp_path):
    (tmp_path / "empty.npz").write_bytes(npz())
    assert not report("diff", *[tmp_path / "empty.npz"] * 2, status=1)["equal"]


@pytest.mark.parametrize("key, a, b", [("scale", 2.0, 3.0), ("classes", ["x", "y"], ["y", "x"])])
def test_a_rename_reaches_the_data_beside_the_tensors(diff, key, a, b):
    weight = np.ones(2)
    nested = pickle.dumps({"model": {"w": weight, key: a}})
    diff(nested, pickle.dumps({"w": weight, key: a}), "--rename", r"^model\.=", status=0)
    diff(nested, pickle.dumps({"w": weight, key: b}), "--rename", r"^model\.=", status=1)
    # A name that only the tensors change in B is still compared.
    flat = pickle.dumps({"w": weight, key: a})
    diff(flat, pickle.dumps({"model": {"w": weight}, key: b}), "--rename", "^=model.", status=1)


def test_parameters_follow_their_renamed_tensor(diff):
    def request(name, scale):
        return {"inputs": [{"name": name, "datatype": "FP32", "shape": [1], "data": [1],
                            "parameters": {"scale": scale}}]}

    diff(request("x", 2), request("y", 2), "--rename", "^x$=y", status=0)
    diff(request("x", 2), request("y", 3), "--rename", "^x$=y", status=1)
    diff(request("x", 2), request("y", 2), "--pair-by", "values", status=0)
    diff(request("x", 2), request("y", 3), "--pair-by", "values", status=1)


def test_a_rename_reaches_a_key_called_parameters(diff):
    def saved(key, rate):
        return pickle.dumps({"m": {"w": np.ones(2), key: {"rate": rate}}})

    diff(saved("parameters", 1.0), saved("hp", 1.0), "--rename", "parameters=hp", status=0)
    diff(saved("parameters", 1.0), saved("hp", 2.0), "--rename", "parameters=hp", status=1)
