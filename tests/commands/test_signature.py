"""Every kind of model gives its signature, and every dtype has its format's own number or name."""

import json
import struct

import numpy as np
import onnx
import pytest
from onnx import helper
from program import convert, report, run

# TensorFlow's number and name, ONNX's number, the OIP name and the safetensors name.
DTYPES = {
    "bool": (10, "BOOL", 9, "BOOL", "BOOL"),
    "int8": (6, "INT8", 3, "INT8", "I8"),
    "int16": (5, "INT16", 5, "INT16", "I16"),
    "int32": (3, "INT32", 6, "INT32", "I32"),
    "int64": (9, "INT64", 7, "INT64", "I64"),
    "uint8": (4, "UINT8", 2, "UINT8", "U8"),
    "uint16": (17, "UINT16", 4, "UINT16", "U16"),
    "uint32": (22, "UINT32", 12, "UINT32", "U32"),
    "uint64": (23, "UINT64", 13, "UINT64", "U64"),
    "float16": (19, "HALF", 10, "FP16", "F16"),
    "bfloat16": (14, "BFLOAT16", 16, "BF16", "BF16"),
    "float32": (1, "FLOAT", 1, "FP32", "F32"),
    "float64": (2, "DOUBLE", 11, "FP64", "F64"),
    "complex64": (8, "COMPLEX64", 14, None, "C64"),
    "complex128": (18, "COMPLEX128", 15, None, None),
    "float8_e4m3fn": (25, "FLOAT8_E4M3FN", 17, None, "F8_E4M3"),
    "float8_e4m3fnuz": (26, "FLOAT8_E4M3FNUZ", 18, None, "F8_E4M3FNUZ"),
    "float8_e5m2": (24, "FLOAT8_E5M2", 19, None, "F8_E5M2"),
    "float8_e5m2fnuz": (28, "FLOAT8_E5M2FNUZ", 20, None, "F8_E5M2FNUZ"),
    "float8_e8m0fnu": (None, None, 24, None, "F8_E8M0"),
    "float4_e2m1fn": (33, "FLOAT4_E2M1FN", 23, None, "F4"),
    "int4": (29, "INT4", 22, None, None),
    "uint4": (30, "UINT4", 21, None, None),
    "int2": (31, "INT2", 26, None, None),
    "uint2": (32, "UINT2", 25, None, None),
    "string": (7, "STRING", 8, "BYTES", None),
}
TF_NUMBER, TF_NAME, ONNX, OIP, SAFETENSORS = (
    {dtype: row[i] for dtype, row in DTYPES.items() if row[i]} for i in range(5))

# Each input is its name, dtype and shape, sorted by name.
SIGNATURES = {
    "embed": [("text", "string", [])],
    "serving_default": [("any", "int64", None), ("x", "float32", [-1, 3])],
}
OUTPUTS = [("y", "float64", [-1])]


def varint(value):
    value %= 2**64
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def saved_model_pb(signatures):
    def side(number, specs):
        return b"".join(
            field(number, field(1, name) + field(2, field(1, "node:0") + field(2, TF_NUMBER[dtype])
                  + field(3, field(3, 1) if shape is None else
                          b"".join(field(2, field(1, size)) for size in shape))))
            for name, dtype, shape in reversed(specs))

    def graph(tag, signatures):
        entries = (field(5, field(1, name) + field(2, side(1, inputs) + side(2, OUTPUTS)))
                   for name, inputs in signatures.items())
        return field(2, field(1, field(4, tag)) + field(2, field(1, b"")) + b"".join(entries))

    marked = {**signatures, "__saved_model_init_op": []}
    return field(1, 1) + graph("train", {"fit": []}) + graph("serve", marked)


def saved_model_text(signatures):
    def side(key, specs):
        return " ".join(
            '%s { key: "%s" value { name: "node:0" dtype: DT_%s tensor_shape { %s } } }' % (
                key, name, TF_NAME[dtype], "unknown_rank: true" if shape is None else
                " ".join("dim { size: %d }" % size for size in shape))
            for name, dtype, shape in specs)

    entries = "\n".join('signature_def { key: "%s" value { %s %s } }' % (
        name, side("inputs", inputs), side("outputs", OUTPUTS))
        for name, inputs in signatures.items())
    return ('saved_model_schema_version: 1 meta_graphs { meta_info_def { tags: "serve" } '
            'graph_def { node { name: "}" attr { key: "T" value { list { i: [1, 2] } } } } } %s }'
            % entries).encode()


def tf_metadata(signatures):
    def side(specs):
        return {name: {"dtype": "DT_" + TF_NAME[dtype], "name": "node:0", "tensor_shape": {
            "dim": [{"size": str(size), "name": ""} for size in shape or []],
            "unknown_rank": shape is None}} for name, dtype, shape in specs}

    entries = {name: {"inputs": side(inputs), "outputs": side(OUTPUTS), "method_name": "predict"}
               for name, inputs in signatures.items()}
    return json.dumps({"model_spec": {"name": "m", "signature_name": "", "version": "1"},
                       "metadata": {"signature_def": {"signature_def": entries}}}).encode()


def described(specs):
    return [{"name": name, "dtype": dtype, "shape": shape} for name, dtype, shape in specs]


def own_report(signatures):
    return json.dumps({"signatures": [
        {"name": name, "inputs": described(inputs), "outputs": described(OUTPUTS)}
        for name, inputs in signatures.items()]}).encode()


def onnx_model(inputs, initializers=()):
    sides = ([helper.make_tensor_value_info(name, ONNX[dtype], shape and [
        None if size == -1 else size for size in shape]) for name, dtype, shape in specs]
        for specs in (inputs, OUTPUTS))
    return helper.make_model(helper.make_graph([], "m", *sides, initializers)).SerializeToString()


def triton_sides(inputs):
    return {key: [{"name": name, "data_type": "TYPE_" + OIP[dtype].replace("BYTES", "STRING"),
                   "dims": shape} for name, dtype, shape in specs]
            for key, specs in [("input", inputs), ("output", OUTPUTS)]}


def triton_json(inputs, batch=0):
    return json.dumps({"name": "m", "max_batch_size": batch, **triton_sides(inputs)}).encode()


def triton_text(inputs, batch=0):
    sides = (f"{key} [%s]" % ", ".join(
        '{ name: "%(name)s" data_type: %(data_type)s dims: %(dims)s }' % spec for spec in specs)
        for key, specs in triton_sides(inputs).items())
    return "\n".join([f'name: "m"  # a comment\nmax_batch_size: {batch}', *sides,
                      "instance_group [{ count: 2 kind: KIND_CPU }]"]).encode()


def oip_metadata(inputs):
    sides = {key: [{"name": name, "datatype": OIP[dtype], "shape": shape}
                   for name, dtype, shape in specs]
             for key, specs in [("inputs", inputs), ("outputs", OUTPUTS)]}
    return json.dumps({"name": "m", "versions": ["1"], "platform": "p", **sides}).encode()


def signatures_of(model):
    return report("signature", "-", stdin=model)["signatures"]


TF_MODELS = [saved_model_pb, saved_model_text, tf_metadata, own_report]


@pytest.mark.parametrize("make", TF_MODELS)
def test_a_model_of_several_signatures(make):
    found = sorted(signatures_of(make(SIGNATURES)), key=lambda signature: signature["name"])
    assert found == json.loads(own_report(SIGNATURES))["signatures"]


@pytest.mark.parametrize("make", TF_MODELS)
def test_signature_name_picks_one(make, tmp_path):
    def check(body, *options, status):
        return run("validate", "-", "--signature", tmp_path / "model", *options,
                   stdin=json.dumps(body).encode(), status=status)

    (tmp_path / "model").write_bytes(make(SIGNATURES))
    default, embed = {"inputs": {"any": 1, "x": [[1, 2, 3]]}}, {"inputs": {"text": "a"}}
    check(default, status=0)
    assert b"missing-input" in check(embed, status=1).stdout
    check(embed, "--signature-name=embed", status=0)
    assert b"unexpected-input" in check(default, "--signature-name=embed", status=1).stdout
    check({**embed, "signature_name": "embed"}, status=0)
    check({**default, "signature_name": "embed"}, "--signature-name=serving_default", status=0)
    assert b"embed" in check(embed, "--signature-name=embde", status=2).stderr
    (tmp_path / "model").write_bytes(make({"only": SIGNATURES["embed"]}))
    check(embed, status=0)


@pytest.mark.parametrize("name, make", [
    ("saved_model.pb", saved_model_pb), ("saved_model.pbtxt", saved_model_text)])
def test_the_newest_version_in_a_folder(name, make, tmp_path):
    for version in ["9", "10"]:
        (tmp_path / version).mkdir()
        (tmp_path / version / name).write_bytes(make({f"v{version}": SIGNATURES["embed"]}))
    assert [found["name"] for found in report("signature", tmp_path)["signatures"]] == ["v10"]


def test_convert_takes_dtypes_from_the_named_signature(tmp_path):
    signatures = {dtype: [("x", dtype, [-1])] for dtype in ["uint8", "float32"]}
    (tmp_path / "model").write_bytes(saved_model_pb(signatures))
    for dtype in signatures:
        result = convert(b'{"inputs":{"x":[1,2]}}', "--signature", tmp_path / "model",
                         "--signature-name", dtype, "--to=raw")
        assert result == np.array([1, 2], dtype).tobytes()


def test_an_onnx_model():
    inputs = [("z", "int64", ["batch", -1, 0]), ("any", "bool", None), ("w", "float32", [])]
    weight = helper.make_tensor("w", onnx.TensorProto.FLOAT, [], [1.0])
    [found] = signatures_of(onnx_model(inputs, [weight]))
    expected = described(inputs)
    expected[2]["optional"] = True
    assert found == {"name": "m", "inputs": expected, "outputs": described(OUTPUTS)}


@pytest.mark.parametrize("make", [triton_text, triton_json])
def test_triton_puts_the_batch_in_front_and_its_report_checks_alike(make, tmp_path):
    model = make([("x", "int64", [2])], batch=2)
    assert signatures_of(model) == [{
        "name": "m", "inputs": described([("x", "int64", [-1, 2])]),
        "outputs": described([("y", "float64", [-1, -1])]), "max_batch": 2,
        "decoupled": False}]
    for data in [model, run("signature", "-", "--json", stdin=model).stdout]:
        (tmp_path / "model").write_bytes(data)
        for count, rules in [(2, []), (3, ["shape-mismatch"])]:
            body = json.dumps({"instances": [[1, 2]] * count}).encode()
            result = report("validate", "-", "--signature", tmp_path / "model", stdin=body,
                            status=len(rules))
            assert [finding["rule"] for finding in result["findings"]] == rules


@pytest.mark.parametrize("make, table", [
    *((lambda inputs, make=make: make({"m": inputs}), TF_NUMBER) for make in TF_MODELS),
    (onnx_model, ONNX), (triton_text, OIP), (triton_json, OIP), (oip_metadata, OIP),
], ids=[make.__name__ for make in TF_MODELS] + ["onnx", "triton", "triton_json", "oip"])
def test_every_dtype_of_a_model(make, table):
    inputs = [(dtype, dtype, [-1, 2]) for dtype in sorted(table)]
    scheduling = {"decoupled": False} if make in (triton_text, triton_json) else {}
    assert signatures_of(make(inputs)) == [
        {"name": "m", "inputs": described(inputs), "outputs": described(OUTPUTS), **scheduling}]


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_of_a_tensor(dtype):
    def write(target):
        data = convert(source, "--from=onnx:pb", "--to", target)
        [tensor] = report("inspect", "-", "--from", target, stdin=data)["tensors"]
        assert tensor["dtype"].replace("bytes", "string") == dtype
        return data

    source = field(1, 0) + field(2, ONNX[dtype])
    assert onnx.TensorProto.FromString(write("onnx:pb")).data_type == ONNX[dtype]
    if dtype in TF_NUMBER:
        assert write("tf:pb").startswith(field(1, TF_NUMBER[dtype]))
        assert json.loads(write("tf:json"))["dtype"] == "DT_" + TF_NAME[dtype]
    if dtype in OIP:
        assert json.loads(write("oip-request:json"))["inputs"][0]["datatype"] == OIP[dtype]
        assert field(2, OIP[dtype]) in write("oip-request:pb")
    if dtype in SAFETENSORS:
        data = write("safetensors")
        [entry] = json.loads(data[8:8 + struct.unpack_from("<Q", data)[0]]).values()
        assert entry["dtype"] == SAFETENSORS[dtype]


@pytest.mark.parametrize("body, words, rule", [
    ({"metadata": {"signature_def": {"signature_def": {}}}}, "the model has no signature",
     "missing-field"),
    ({"signatures": [{"name": "s", "inputs": [], "outputs": [], "sequences": "yes"}]},
     "expected 'named' or 'iterative'", "value-type"),
])
def test_a_faulty_description_of_a_model(body, words, rule):
    found = report("signature", "-", stdin=json.dumps(body).encode(), rule=rule)
    assert words in found["findings"][0]["message"]
