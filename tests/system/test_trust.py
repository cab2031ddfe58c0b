"""Inputs on which a wrong result could pass with exit 0, each held to the right one."""

import io
import json
import math
import re
import struct
import zipfile
from fractions import Fraction

import numpy as np
import onnx
import pytest
from arrays import load, npy, same
from program import convert, report, run


def text(*documents):
    return "".join(json.dumps(document) + "\n" for document in documents).encode()


def rules(result):
    return [finding["rule"] for finding in result["findings"]]


def assert_reported(data, word, *arguments):
    """A warning names what is dropped, and fails under --strict."""
    said = run("convert", "-", *arguments, stdin=data).stderr.decode()
    assert re.search(rf"warning\[lossy\].*{word}", said), said
    assert not run("convert", "-", *arguments, "--strict", stdin=data, status=1).stdout


def field(number, payload):
    assert len(payload) < 128
    return bytes([number << 3 | 2, len(payload)]) + payload


def tfrecord(payload):
    def with_crc(data):
        crc = 0xFFFFFFFF
        for byte in data:
            crc ^= byte
            for _ in range(8):
                crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
        crc ^= 0xFFFFFFFF
        return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)

    return with_crc(struct.pack("<Q", len(payload))) + with_crc(payload)


def safetensors(header, data):
    return struct.pack("<Q", len(header)) + header.encode() + data


TF_TENSOR = bytes.fromhex("08 01 12 04 12 02 08 02 22 08 00 00 80 3f 00 00 00 40")
TF_ENTRY = field(1, b"x") + field(2, TF_TENSOR)
TF_REQUEST = field(1, field(1, b"m")) + field(2, TF_ENTRY)
MIXED_ROWS = [
    [["a", 1], ["b", 2]],
    [[1, "a"], [2, "b"], [3, "c"]],
    [[True, [1, 2, 3]], [False, [4, 5, 6]]],
    [[0.5, "a", True], [1.5, "b", False], [2.5, "c", True]],
]


@pytest.mark.parametrize("rows", MIXED_ROWS)
@pytest.mark.parametrize("spelled, index", [
    ("0", 0), ("-1", -1), (":", np.s_[:]), ("1:", np.s_[1:]), ("::-1", np.s_[::-1]),
])
def test_a_slice_of_mixed_rows_takes_rows(rows, spelled, index):
    cases = [({"instances": rows}, rows[index]),
             ({"instances": [{"t": row} for row in rows]}, {"t": rows[index]})]
    # Without a schema, only rows of scalars are read as columns.
    if not any(isinstance(cell, list) for cell in rows[0]):
        cases += [(rows, rows[index]), ({"t": rows}, {"t": rows[index]})]
    for given, expected in cases:
        result = convert(text(given), f"--slice={spelled}", "--to=plain", "--strict")
        assert json.loads(result) == expected


@pytest.mark.parametrize("rows", [MIXED_ROWS[0], MIXED_ROWS[3]])
def test_an_empty_slice_of_mixed_rows_has_no_rows(rows):
    assert json.loads(convert(text(rows), "--slice=0:0", "--to=plain")) == []


@pytest.mark.parametrize("target", ["plain", "npy", "vertex", "vertex-request:pb"])
def test_a_path_into_mixed_rows_is_a_column_for_every_target(target):
    written = convert(text(MIXED_ROWS[1]), "--select=[1]", "--to", target)
    assert load(convert(written, "--to=npy")).tolist() == ["a", "b", "c"]


def test_mixed_rows_that_a_reshape_pulls_apart():
    data = text({"instances": [{"t": row} for row in MIXED_ROWS[2]]})
    assert_reported(data, "columns", "--reshape=-1", "--to=plain")
    result = convert(data, "--reshape=-1", "--to=plain")
    assert json.loads(result) == {"t": [[True, False], [1, 2, 3, 4, 5, 6]]}


@pytest.mark.parametrize("row, column", [(2, 0), (0, 1), (1, 2)])
@pytest.mark.parametrize("key", ["", "t", "instances"])
def test_a_null_cell_is_placed_by_row_and_then_column(row, column, key):
    rows = [list(cells) for cells in MIXED_ROWS[3]]
    rows[row][column] = None
    data = text({key: rows} if key else rows)
    [finding] = report("inspect", "-", stdin=data, status=1)["findings"]
    assert finding["path"] == f"{key}[{row}][{column}]"
    assert finding["column"] == data.index(b"null") + 1


@pytest.mark.parametrize("metadata", [{"metadata": {"total_size": 1}}, {}])
def test_equal_indexes_of_other_weights_are_not_equal(metadata, tmp_path):
    header = '{"w":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}'
    indexes = [tmp_path / name / "model.safetensors.index.json" for name in "ab"]
    for value, index in enumerate(indexes):
        index.parent.mkdir()
        index.write_bytes(text({**metadata, "weight_map": {"w": "1.safetensors"}}))
        (index.parent / "1.safetensors").write_bytes(safetensors(header, bytes([value])))
    assert not report("diff", *indexes, status=1).get("equal")


@pytest.mark.parametrize("target", ["tf-request:pb", "tf-request:json", "npz", "oip-request"])
def test_a_logged_response_is_a_loss(target):
    request = field(1, field(2, TF_ENTRY))
    convert(tfrecord(field(6, request)), "--to", target, "--strict")
    log = tfrecord(field(6, request + field(2, field(1, TF_ENTRY))))
    assert_reported(log, "response", "--to", target)


@pytest.mark.parametrize("target", ["npz", "instances", "oip-request", "vertex-request"])
@pytest.mark.parametrize("second", [
    {"instances": [{"b": 1}], "parameters": {"top_k": 2}},
    {"inputs": [{"structVal": {"b": {"shape": [1], "intVal": [1]}}}],
     "parameters": {"structVal": {"top_k": {"intVal": [2]}}}},
])
def test_merged_inputs_whose_parameters_differ(second, target, tmp_path):
    (tmp_path / "a.json").write_bytes(text({"instances": [{"a": 1}], "parameters": {"top_k": 1}}))
    (tmp_path / "b.json").write_bytes(text(second))
    arguments = ["convert", tmp_path / "a.json", tmp_path / "b.json", "--to", target]
    assert re.search(rb"warning\[lossy\].*parameters", run(*arguments).stderr)
    run(*arguments, "--strict", status=1)


@pytest.mark.parametrize("target", ["tf-request:json", "instances:json"])
def test_a_signature_name_reaches_the_rest_body(target):
    request = field(1, field(3, b"rank")) + field(2, TF_ENTRY)
    assert json.loads(convert(request, "--to", target, "--strict"))["signature_name"] == "rank"


@pytest.mark.parametrize("target", ["tf-request:json", "tf-request:pb", "instances:json"])
def test_a_signature_name_within_model_spec_is_kept_or_reported(target):
    data = text({"model_spec": {"signature_name": "rank"}, "inputs": {"x": [1]}})
    if b"rank" not in convert(data, "--to", target):
        assert_reported(data, "signature_name", "--to", target)


@pytest.mark.parametrize("target", ["oip-response:json", "vertex-response:json", "plain"])
def test_the_signature_name_of_a_response_is_a_loss(target):
    response = field(1, TF_ENTRY) + field(2, field(3, b"rank"))
    assert_reported(response, "(signature_name|model_spec)", "--from=tf-response", "--to", target)


@pytest.mark.parametrize("body, target", [
    ({"instances": [{"x": 1, "y": 2}], "parameters": {"deep": {"k": [1]}}}, "oip-request:pb"),
    ({"instances": [{"x": 1, "y": 2}], "parameters": {"deep": 1}}, "npy"),
    ({"instances": [{"x": 1, "y": 2}], "parameters": {"deep": 1}}, "tf-request:pb"),
])
def test_select_does_not_silence_a_dropped_parameter(body, target):
    assert_reported(text(body), "(parameters|deep)", "--select=x", "--to", target)


@pytest.mark.parametrize("parameters", [5, "a", [1, 2], True])
@pytest.mark.parametrize("target", ["oip-request:json", "oip-request:pb", "oip-response:json"])
def test_parameters_that_the_protocol_cannot_hold(parameters, target):
    data = text({"instances": [[1]], "parameters": parameters})
    assert_reported(data, "parameters", "--to", target)
    run("validate", "-", "--from", target, "--strict", stdin=convert(data, "--to", target))


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("echo", [{"instance": [1, 2]}, {"instance": {"a": 1}}, {"key": "k"}])
def test_a_batch_result_keeps_its_row_axis(count, echo):
    data = text(*[{**echo, "prediction": [0.5, 0.25]}] * count)
    result = load(convert(data, "--select=prediction", "--to=npy"))
    assert same(result, np.array([[0.5, 0.25]] * count))


@pytest.mark.parametrize("errors", [[1, 2], [0.5, 0.25], ["no", "yes"], [[1], [2]], [True, False]])
def test_a_column_named_error(errors):
    data = text(*[{"error": error, "x": i} for i, error in enumerate(errors)])
    assert json.loads(convert(data, "--to=plain")) == {"error": errors, "x": [0, 1]}


def test_an_error_reply_is_still_quoted():
    assert b"no model" in run("convert", "-", stdin=text({"error": "no model"}), status=1).stderr


@pytest.mark.parametrize("rows", [[[1], [2, 3]], {"t": [[], [0.5]]}, [[[1]], [[2], [3]]]])
@pytest.mark.parametrize("encoding", ["pb", "txtpb"])
def test_ragged_rows_fare_alike_however_the_target_is_named(rows, encoding, tmp_path):
    output = tmp_path / f"r.{encoding}"
    assert b"warning[ragged]" in run("convert", "-", "-o", output, stdin=text(rows)).stderr
    assert output.read_bytes() == convert(text(rows), f"--to=vertex:{encoding}")


@pytest.mark.parametrize("spec, expected", [
    ("int64[-1,-1]", []), ("string[-1,-1]", ["dtype-mismatch"]), ("int64[-1]", ["shape-mismatch"]),
    ("int64[-1,-1,-1]", ["shape-mismatch"]), ("int64[3,-1]", ["shape-mismatch"]),
    ("uint8[-1,-1]", ["value-range"]),
])
@pytest.mark.parametrize("body", [
    {"instances": [{"x": [1]}, {"x": [2, 300]}]}, {"inputs": {"x": [[1], [2, 300]]}},
    {"instances": [[1], [2, 300]]},
])
def test_ignoring_ragged_ignores_nothing_else(body, spec, expected):
    result = report("validate", "-", "--ignore=ragged", f"--expect=x:{spec}", stdin=text(body),
                    status=len(expected))
    assert rules(result) == expected


def test_a_repeated_field_is_set_again_and_again():
    data, names = text({"inputs": {"x": [1]}}), [b"b", b"a", b"c"]
    sets = [f"--set=output_filter={name.decode()}" for name in names]
    assert convert(data, "--to=tf-request:pb", *sets).endswith(b"".join(field(3, n) for n in names))


NOISE = np.random.default_rng(0).integers(0, 1000, 3000)


@pytest.mark.parametrize("array", [
    1e12 + NOISE / 1000, -1e15 + NOISE / 8, np.full(3000, 0.1 + 1e15), 1e300 + NOISE * 1e290,
    2**62 + NOISE, -2**63 + NOISE, np.uint64(2**64 - 1) - NOISE.astype("u8"),
    np.array([2**63 - 1, 1 - 2**63, 3]), np.repeat(1e12 + NOISE[:10] / 1000, 30_000),
], ids=range(9))
def test_statistics_far_from_zero(array):
    values, counts = (part.tolist() for part in np.unique(array, return_counts=True))
    mean = sum(Fraction(v) * n for v, n in zip(values, counts)) / array.size
    variance = sum((Fraction(v) - mean) ** 2 * n for v, n in zip(values, counts)) / array.size
    std = math.isqrt(int(variance * 4**60)) / 2**60
    [found] = report("inspect", "-", stdin=npy(array))["tensors"]
    assert (found["min"], found["max"]) == (values[0], values[-1])
    assert float(values[0]) <= found["mean"] <= float(values[-1])
    assert found["mean"] == pytest.approx(float(mean), rel=1e-15)
    assert found["std"] == pytest.approx(std, rel=1e-9)


@pytest.mark.parametrize("offset", [np.int64(2**53), np.int64(-2**62), np.uint64(2**63)])
def test_a_histogram_does_not_depend_on_the_offset(offset):
    def bars(array):
        return re.findall("[▁-█]+", run("inspect", "-", stdin=npy(array)).stdout.decode())

    near = (NOISE**2 // 1000).astype(offset.dtype)
    assert bars(near + offset) == bars(near) != []


@pytest.mark.parametrize("count", [65_535, 65_536])
def test_an_npz_of_very_many_tensors(count):
    archive = convert(text({f"t{i}": i for i in range(count)}), "--to=npz")
    if count > 0xFFFF:
        zip64_end = archive.rindex(b"PK\6\6")
        assert struct.unpack_from("<Q", archive, zip64_end + 32) == (count,)
    members = load(archive)
    assert len(members.files) == count and members[f"t{count - 1}"] == count - 1
    assert load(convert(archive, "--select=t9999", "--to=npy")) == 9999


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_pickled_member_spoils_only_itself(save):
    file, counts = io.BytesIO(), np.arange(3)
    save(file, a=counts, pickled=np.array([{}], object), z=counts)
    for name in "az":
        assert convert(file.getvalue(), "--select", name, "--to=npy") == npy(counts)
    assert not run("convert", "-", "--to=npz", stdin=file.getvalue(), status=1).stdout
    [finding] = report("validate", "-", stdin=file.getvalue(), status=1)["findings"]
    assert "pickled" in finding["path"]


@pytest.mark.parametrize("descr", [*(f"<{code}" for code in "lLqQiIhHbBefdFD?"), ">l", "=l", "l"])
def test_a_descr_in_one_letter(descr):
    array = np.arange(3).astype(descr)
    data = npy(array).replace(f"'{array.dtype.str}'".encode(),
                              f"'{descr}'".ljust(len(array.dtype.str) + 2).encode())
    assert same(load(data), array)
    assert same(load(convert(data, "--to=npy")), array.astype(array.dtype.newbyteorder("<")))


@pytest.mark.parametrize("second, start", [("w", 0), ("w", 1), ("\\u0077", 1)])
def test_a_name_twice_in_a_safetensors_header(second, start):
    entry = '"%s":{"dtype":"U8","shape":[1],"data_offsets":[%d,%d]}'
    header = "{%s,%s}" % (entry % ("w", 0, 1), entry % (second, start, start + 1))
    result = report("validate", "-", stdin=safetensors(header, bytes(start + 1)), status=1)
    assert "duplicate-field" in rules(result)


@pytest.mark.parametrize("start", ['"__metadata__":{"a":"1","a":"2"},"w":{', '"w":{"dtype":"I8",'])
def test_an_inner_key_twice_in_a_safetensors_header(start):
    header = '{%s"dtype":"U8","shape":[1],"data_offsets":[0,1]}}' % start
    result = report("validate", "-", stdin=safetensors(header, b"1"), status=1)
    assert "duplicate-field" in rules(result)


def test_a_name_twice_in_an_npz():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive, pytest.warns(UserWarning):
        for value in range(2):
            archive.writestr("w.npy", npy(np.array(value)))
    assert rules(report("validate", "-", stdin=file.getvalue(), status=1)) == ["duplicate-field"]


@pytest.mark.parametrize("bare", [TF_REQUEST, field(6, field(1, TF_REQUEST)), b'{"inputs":[1]}'])
def test_a_warm_up_file_without_framing(bare, tmp_path):
    path = tmp_path / "tf_serving_warmup_requests"
    path.write_bytes(tfrecord(field(6, field(1, TF_REQUEST))))
    run("validate", path, "--strict")
    path.write_bytes(bare)
    for arguments in [[path], [tmp_path], [path, "--from=tf-warmup"]]:
        run("validate", *arguments, status=1)


@pytest.mark.parametrize("location, is_inside", [
    ("x/data", True), ("./x/data", True), ("x/../link", False), ("absent/../link", False),
    ("link", False), ("up/data", False), ("up/../data", False), ("x/../../outside/data", False),
])
def test_external_data_stays_in_the_folder(location, is_inside, tmp_path):
    for folder in ["model/x", "outside"]:
        (tmp_path / folder).mkdir(parents=True)
    for name in ["model/x/data", "outside/data", "data"]:
        (tmp_path / name).write_bytes(b"\1\2")
    (tmp_path / "model/link").symlink_to("../outside/data")
    (tmp_path / "model/up").symlink_to("../outside")
    tensor = onnx.TensorProto(dims=[2], data_type=onnx.TensorProto.UINT8, data_location=1)
    tensor.external_data.add(key="location", value=location)
    (tmp_path / "model/t.pb").write_bytes(tensor.SerializeToString())
    result = run("convert", tmp_path / "model/t.pb", "--to=raw", status=int(not is_inside))
    assert result.stdout == (b"\1\2" if is_inside else b"")
