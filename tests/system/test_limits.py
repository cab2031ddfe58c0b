"""Each row of docs/limits.md: just past the limit, and just within it where that is cheap.

A case writes an input of a given size into the working folder, and returns the command to run.
"""

import gzip
import io
import json
import os
import pickle
import random
import re
import resource
import struct
import zipfile
import zlib
from pathlib import Path

import pytest
from payloads import npy_header
from PIL import Image
from program import ROOT, run

MIB, GIB = 1 << 20, 1 << 30
CASES = []


def limit(row, past, within=None, says=""):
    def register(write):
        CASES.append((row, write, past, within, says))
        return write
    return register


def cap():
    for kind, most in [(resource.RLIMIT_DATA, 256 * MIB), (resource.RLIMIT_FSIZE, 16 * MIB),
                       (resource.RLIMIT_CPU, 20)]:
        resource.setrlimit(kind, (most, most))


def file(content, name="x", hole=0):
    """`hole` adds zeros that take no room on disk."""
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    os.truncate(name, os.path.getsize(name) + hole)
    return name


def validate(content, name="x", hole=0):
    return ["validate", file(content, name, hole)]


def headers(content, hole=0):
    return ["inspect", "--no-stats", file(content, hole=hole)]


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, content):
    return varint(number << 3 | 2) + varint(len(content)) + content


def zipped(members, declared=None):
    """With `declared`, the first member lies about its size."""
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    size = struct.pack("<I", len(next(iter(members.values()))))
    return output.getvalue().replace(size, struct.pack("<I", declared) if declared else size)


def checkpoint(opcodes, declared=None):
    return zipped({"a/data.pkl": opcodes + b".", "a/data/0": bytes(4)}, declared)


def stretched(count):
    """The opcodes of a float32 tensor that shows one stored value `count` times."""
    return ("ctorch._utils\n_rebuild_tensor_v2\n((Vstorage\nctorch\nFloatStorage\nV0\nVcpu\nI1\ntQ"
            f"I0\n(I{count}\nt(I0\ntI00\n}}tR").encode()


def gguf(tensors, keys, body):
    return b"GGUF" + struct.pack("<IQQ", 3, tensors, keys) + body


def gguf_text(text):
    return struct.pack("<Q", len(text)) + text.encode()


def png(width, height):
    def chunk(name, content):
        return (struct.pack(">I", len(content)) + name + content
                + struct.pack(">I", zlib.crc32(name + content)))

    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">IIB4x", width, height, 8))
            + chunk(b"IDAT", zlib.compress(b"\0")) + chunk(b"IEND", b""))


@limit("rank", 65, 64)
def rank_of_json(rank):
    return validate("[" * rank + "1" + "]" * rank)


@limit("rank", 65, 64)
def rank_of_npy(rank):
    return validate(npy_header((1,) * rank) + b"x")


@limit("an axis after `--concat`", 2**63, 2**63 - 1)
def joined_axis(size):
    return ["convert", file(npy_header((0, 2**62)), "a"), file(npy_header((0, size - 2**62)), "b"),
            "--concat=1", "--to=npy"]


@limit("what `--rename` adds to a name", 4097, 4096)
def longer_name(size):
    return ["convert", file('{"x": [1]}'), "--rename=$=" + "y" * size]


@limit("what `--rename` adds to a name", 40, 11)
def doubled_name(times):
    return ["convert", file('{"x": [1]}'), *["--rename=.=xx"] * times]


@limit("nesting of JSON", 257, 256)
def json_depth(depth):
    return validate('{"a":' * depth + "1" + "}" * depth) + ["--from=plain"]


@limit("nesting of YAML", 257, 256)
def yaml_depth(depth):
    return validate("{a: " * depth + "1" + "}" * depth, "x.yaml") + ["--from=plain"]


@limit("what YAML's aliases repeat", 69, says="aliases")
def yaml_aliases(mebibytes):
    return validate(f"- &a {'x' * MIB}\n" + "- *a\n" * (mebibytes - 1), "x.yaml")


@limit("nesting of messages", 101, 100)
def binary_depth(depth):
    message = field(7, b"\x01")
    for _ in range(depth):
        message = field(11, message)
    return validate(message) + ["--from=vertex:pb"]


@limit("nesting of messages", 101, 100)
def text_depth(depth):
    return validate("list_val {" * depth + "int_val: 1" + "}" * depth)


@limit("nesting of messages", 101, 100)
def protojson_depth(depth):
    return validate('{"listVal": [' * depth + '{"intVal": [1]}' + "]}" * depth)


@limit("nesting of messages", 51, 50)
def written_structs(depth):
    return ["convert", file('{"a":' * depth + "1" + "}" * depth), "--to=vertex:pb"]


@limit("nesting of messages", 50, 49)
def written_values(depth):
    return ["convert", file('{"instances": [' + "[" * depth + "1" + "]" * depth + "]}"),
            "--to=vertex-predict-request:pb"]


@limit("a proto, binary or text", 2 * GIB)
def read_proto(size):
    head = b"\x08\x04" + field(2, field(2, b"\x08" + varint(size - 18))) + b"\x22"
    head += varint(size - 18) + b"\xff"
    return validate(head, hole=size - len(head))


@limit("a proto, binary or text", 2 * GIB)
def read_text_proto(size):
    head = "int_val: 1\n" * 1000
    return validate(head, hole=size - len(head))


@limit("a proto, binary or text", 2 * GIB)
def written_proto(size):
    return ["convert", file(npy_header((size,)), hole=size), "--to=onnx:pb"]


@limit("values that a file implies but does not hold", 2**29 + 1, 2**29)
def filled_tensor(count):
    return headers(f"dtype: DT_FLOAT tensor_shape {{ dim {{ size: {count} }} }} float_val: 1")


@limit("values that a file implies but does not hold", 2**29 + 1, 2**29)
def stride_of_zero(count):
    return headers(checkpoint(stretched(count)))


def filled(count):
    return {"dtype": "DT_FLOAT", "tensorShape": {"dim": [{"size": count}]}, "floatVal": [1]}


@limit("values that a file implies but does not hold", 2**28 + 1, 2**28)
def filled_tensors(count):
    return headers(json.dumps({"inputs": {"a": filled(count), "b": filled(count)}}))


@limit("values that a file implies but does not hold", 2**27 + 1)
def filled_requests(count):
    lines = (json.dumps({"inputs": {"a": filled(count)}}) + "\n") * 4
    return ["convert", file(lines, "x.jsonl"), "-o", "o.jsonl"]


@limit("values that a file implies but does not hold", 2**28 + 1, 2**28)
def filled_files(count):
    file(json.dumps(filled(count)), "d/a.json")
    file(checkpoint(stretched(count)), "d/b.pt")
    return ["inspect", "--no-stats", "d"]


@limit("empty rows, in a format that writes each", 10**12)
def empty_rows_of_a_parameter(count):
    body = {"inputs": [{"dtype": "FLOAT", "floatVal": [1]}],
            "parameters": {"dtype": "FLOAT", "shape": [count, 0]}}
    return ["convert", file(json.dumps(body)), "--to=instances"]


def empty_rows(target):
    def write(count):
        return ["convert", "x=" + file(npy_header((count, 0), "'<f4'")), f"--to={target}"]
    write.__name__ = f"empty_rows_as_{target}"
    return write


for target in ["plain", "instances:jsonl", "tf-request", "tf-example:tfrecord", "csv", "mlflow",
               "tf-classify-request:pb", "vertex-predict-request:pb", "perf-analyzer"]:
    limit("empty rows, in a format that writes each", 2 * GIB // 129 + 1)(empty_rows(target))


@limit("an input that `sample` makes", 2**29 + 1)
def sample_input(count):
    model = {"signatures": [{"name": "m", "outputs": [],
                             "inputs": [{"name": "x", "dtype": "float32", "shape": [count]}]}]}
    return ["sample", file(json.dumps(model)), "--to=npy"]


@limit("a string behind a 4-byte length, in `raw` and OIP", 4 * GIB)
def long_string(size):
    return ["convert", "x=@" + file(b"", hole=size), "--to=raw"]


def gzip_of_zeros(mebibytes):
    """One member, whose checksum is wrong: a reader must stop before it gets there."""
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH)
    return (gzip.compress(b"")[:10] + block * mebibytes + packer.flush()
            + struct.pack("<II", 0, mebibytes * MIB))


@limit("unpacked gzip or zlib", 1025)
def gzip_that_states_its_size(mebibytes):
    # Damage that only a reader which goes on inflating would meet.
    data = gzip_of_zeros(mebibytes)
    return validate(data[:100_000] + b"\xff" * 2000 + data[102_000:])


@limit("unpacked gzip or zlib", 1025)
def gzip_of_many_members(mebibytes):
    return validate(gzip.compress(bytes(MIB)) * mebibytes)


@limit("a zip member", 100_001, 100_000)
def zip_member(size):
    header = npy_header((100_000,))
    return validate(zipped({"x.npy": header + bytes(size)}, len(header) + 100_000))


@limit("a `.npy` header", MIB + 1, MIB)
def npy_header_length(length):
    return validate(npy_header((0,), length=length))


@limit("nesting of a `.npy` header", 101, 100)
def npy_header_depth(depth):
    return validate(npy_header((0,), "(" * (depth - 1) + "'|u1'" + ")" * (depth - 1)))


@limit("a record of a structured `.npy`", 2 * GIB, 2 * GIB - 1)
def npy_record(size):
    return validate(npy_header((0,), f"[('a', '|u1', ({size},))]"))


@limit("what padding adds to strings in a written `.npy`", 2049)
def npy_padding(empty_strings):
    return ["convert", file(json.dumps(["x" * (MIB // 4)] + [""] * empty_strings)), "--to=npy"]


@limit("a safetensors header", 100_000_001)
def safetensors_header(length):
    return validate(struct.pack("<Q", length) + b'{"', "x.safetensors", hole=length - 2)


@limit("tensors, or metadata keys, of a GGUF file", 100_001, 100_000)
def gguf_keys(count):
    keys = b"".join(gguf_text(str(i)) + struct.pack("<IB", 0, 1) for i in range(count))
    return validate(gguf(0, count, keys))


@limit("tensors, or metadata keys, of a GGUF file", 100_001)
def gguf_tensors(count):
    return validate(gguf(count, 0, b""), hole=count * 32)


@limit("nesting of GGUF arrays", 17, 16)
def gguf_depth(depth):
    return validate(gguf(0, 1, gguf_text("k") + struct.pack("<I", 9)
                         + struct.pack("<IQ", 9, 1) * (depth - 1) + struct.pack("<IQB", 0, 1, 7)))


@limit("an unpacked pickle", GIB + 1, says="inflates to 1")
def unpacked_pickle(size):
    return validate(checkpoint(random.Random(0).randbytes(2 * MIB), size))


@limit("opcodes of a pickle", 2**22 + 1, 2**22)
def pickle_opcodes(count):
    return validate(checkpoint(b"\x80\x02" * (count - 2) + b"}"))


@limit("nesting of a pickle", 257, 256)
def pickle_depth(depth):
    return validate(checkpoint(stretched(1) + b"\x85" * depth))


@limit("what a pickle's shared values repeat", 18, says="same values")
def shared_values(doublings):
    value = [None, {}]
    for _ in range(doublings):
        value = [value, value]
    return validate(checkpoint(pickle.dumps(value)[:-1]))


@limit("what a pickle's shared values repeat", 69, says="same values")
def shared_text(mebibytes):
    return validate(checkpoint(pickle.dumps(dict.fromkeys(range(mebibytes), "x" * MIB))[:-1]))


@limit("names and bytes that a pickle builds from its strings", 19, 18, says="its text")
def built_bytes(mebibytes):
    text = b"X" + struct.pack("<I", MIB) + b"x" * MIB
    start = b"c_codecs\nencode\np0\n(" + text + b"Vlatin1\ntp1\n00"
    return validate(checkpoint(start + b"g0\ng1\nR0" * mebibytes + b"}"))


@limit("a pickle's tensors together", 2**28 + 2**13, 2**28)
def tied_tensors(count):
    return headers(checkpoint(b"(" + stretched(count) + b"2l"))


@limit("pixels of a picture", 2**14 + 1)
def png_pixels(height):
    return validate(png(2**14, height))


@limit("pixels of a picture", 2**14 + 1)
def written_pixels(height):
    return ["convert", file(npy_header((height, 2**14)), hole=height << 14), "--to=png"]


@limit("a side of a written PNG", 1_000_001, 1_000_000)
def png_side(width):
    return ["convert", file(npy_header((2, width)), hole=2 * width), "--to=png"]


@limit("scans of a progressive JPEG", 101, 100)
def jpeg_scans(count):
    output = io.BytesIO()
    Image.new("L", (8, 8)).save(output, "JPEG", progressive=True)
    head, first, *_ = output.getvalue().split(b"\xff\xda")
    # The first scan once more is valid if it leaves no bits for a later one.
    scan = b"\xff\xda" + first[:7] + b"\0" + first[8:].split(b"\xff\xc4")[0]
    return validate(head + scan * count + b"\xff\xd9")


@limit("values that `dataframe_records` leaves out", 2**12 + 1)
def record_gaps(count):
    return validate(json.dumps({"dataframe_records": [{f"c{i}": 1} for i in range(count)]}))


@limit("nesting of ONNX subgraphs", 33, 32)
def onnx_depth(depth):
    node = field(4, b"If")
    for _ in range(depth):
        node = field(5, field(6, field(1, node)))
    weight = b"\x10\x01" + field(8, b"w") + field(9, bytes(4))
    graph = field(1, node) + field(2, b"g") + field(5, weight)
    return ["convert", file(b"\x08\x08" + field(7, graph) + field(8, b"\x10\x11")), "--to=npz"]


@limit("steps to follow a SavedModel's inputs through its graph", "a", "x")
def graph_cycle(source):
    return ["signature", file(f"""saved_model_schema_version: 1 meta_graphs {{
      graph_def {{ node {{ name: "x" op: "Placeholder" }}
                   node {{ name: "a" op: "Identity" input: "{source}" }}
                   node {{ name: "b" op: "DecodePng" input: "a" }} }}
      signature_def {{ key: "serving_default"
        value {{ inputs {{ key: "x" value {{ name: "x:0" dtype: DT_STRING }} }} }} }}
    }}""", "saved_model.pbtxt")]


def tflite(subgraphs, tensors, size):
    """Each vector lists one table many times. The one tensor is uint8[size]."""
    def vector(count):
        return struct.pack(f"<{count + 1}I", count, *range(4 * count, 0, -4))

    layouts = (struct.pack("<8H", 16, 12, 0, 0, 4, 0, 8, 0)  # the model's, at 8
               + struct.pack("<4H", 8, 8, 4, 0)  # the subgraph's and the buffer's, at 24
               + struct.pack("<6H", 12, 16, 4, 8, 12, 0))  # the tensor's, at 32
    graph = vector(subgraphs)
    graph += struct.pack("<iI", 56 + len(graph) - 24, 4) + vector(tensors)
    graph += struct.pack("<i5I", 56 + len(graph) - 32, 12, 3, 1, 1, size)
    buffers = vector(2) + struct.pack("<iII", 56 + len(graph) + 12 - 24, 4, size)
    model = struct.pack("<iII", 44 - 8, 8, 4 + len(graph))
    return headers(struct.pack("<I4s", 44, b"TFL3") + layouts + model + graph + buffers, size)


@limit("what a TFLite model's shared parts repeat", 1000, 50, "own parts")
def shared_tflite_tables(count):
    return tflite(count, count, 1)


@limit("a TFLite model's tensors together", 2200, 2100, "its buffers")
def shared_tflite_buffer(count):
    return tflite(1, count, MIB)


FLAX_ARRAY = b"\xc7\x0a\1\x93\x90\xa4int8\xc4\1\7"


@limit("nesting of Flax's msgpack", 257, 256)
def nested_msgpack(depth):
    return validate(b"\x81\xa1a" * depth + FLAX_ARRAY, "x.msgpack")


@limit("values of Flax's msgpack, where an array counts as one", 2**22 + 1)
def msgpack_values(count):
    return validate(b"\xdd" + struct.pack(">I", count) + FLAX_ARRAY + bytes(count - 1))


@limit("the paths of Flax's msgpack together", 70, 60)
def msgpack_paths(count):
    key = b"\xdb" + struct.pack(">I", MIB) + b"k" * MIB
    return validate(b"\x81" + key + b"\xdc" + struct.pack(">H", count) + FLAX_ARRAY * count)


def hdf5_case(name):
    return validate(gzip.decompress((ROOT / f"testdata/hdf5/limits/{name}.gz").read_bytes()))


@limit("a path in an HDF5 file", 4097, 4096)
def hdf5_path(length):
    return hdf5_case(f"path-{length}")


@limit("nesting of an HDF5 type", 33, 32)
def hdf5_type(depth):
    return hdf5_case(f"type-{depth}")


@limit("unwritten chunks in the partly written datasets of an HDF5 file", "gaps", says="chunks")
@limit("an HDF5 file's datasets together", "unwritten", says="2 GiB")
@limit("what libhdf5 itself unpacks, such as strings of varying length", "strings", says="1 GiB")
def hdf5_size(name):
    return hdf5_case(name)


@limit("nesting of Triton ensembles", 101, 100)
def ensembles(depth):
    tensors = "".join(f'{side} {{ name: "{name}" data_type: TYPE_FP32 dims: 1 }}\n'
                      for side, name in [("input", "x"), ("output", "y")])
    for level in range(depth + 1):
        kind = 'backend: "python"' if level == depth else f"""platform: "ensemble"
          ensemble_scheduling {{ step {{ model_name: "m{level + 1:03}" model_version: -1
            input_map {{ key: "x" value: "x" }} output_map {{ key: "y" value: "y" }} }} }}"""
        file(tensors + kind, f"models/m{level:03}/config.pbtxt")
        file("", f"models/m{level:03}/1/model.py")
    return ["validate", "--model-repository=models"]


def own_message(body):
    return ["--proto", file(f'syntax = "proto3"; {body}', "m.proto"), "--type=M"]


@limit("nesting of `Any`, in a message of your own", 17, 16)
def any_depth(depth):
    message = {"x": 1}
    for _ in range(depth):
        message = {"inner": {"@type": "type.googleapis.com/M"} | message}
    return validate(json.dumps(message), "x.json") + own_message(
        'import "google/protobuf/any.proto";'
        'message M { google.protobuf.Any inner = 1; int32 x = 2; }')


@limit("empty items that a path such as `items[9].x` leaves before it", 2**20 + 1, 1000)
def empty_items(index):
    return ["convert", f"items[{index}].x=" + file("[1]"), "-o", "out.pb",
            *own_message("message I { repeated int32 x = 1; } message M { repeated I items = 1; }")]


@limit("what `--resize` and `--crop` take and make", 1_000_001, 1_000_000)
def resized_side(width):
    return ["convert", file("[[1, 2]]"), "--dtype=uint8", f"--resize=1,{width}", "--to=npy"]


@limit("`sample --count`", 10_000_001, 100)
def sample_count(count):
    config = 'input { name: "x" data_type: TYPE_FP32 dims: 1 }'
    return ["sample", file(config, "config.pbtxt"), f"--count={count}", "--to=jsonl"]


@limit("a file's name under `-o DIR/`", 231, 230)
def file_name(length):
    return ["convert", "n" * (length - len(".npy")) + "=" + file("[1]"), "--to=npy", "-o", "out/"]


@pytest.mark.parametrize("write, size, says", [
    pytest.param(write, past, says, id=write.__name__) for _, write, past, _, says in CASES])
def test_past(write, size, says, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = write(size)
    before = set(tmp_path.rglob("*"))
    result = run(*command, status=1, preexec_fn=cap)
    assert re.search(rf"error\[limit\].*{says}", (result.stdout + result.stderr).decode())
    assert set(tmp_path.rglob("*")) == before
    assert command[0] == "validate" or not result.stdout


@pytest.mark.parametrize("write, size", [
    pytest.param(write, within, id=write.__name__) for _, write, _, within, _ in CASES if within])
def test_within(write, size, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(*write(size), preexec_fn=cap)


def test_every_limit_of_the_manual_has_a_case():
    rows = re.findall(r"^\| (.*?) \|", (ROOT / "docs/limits.md").read_text("utf-8"), re.MULTILINE)
    assert set(rows[1:]) == {row for row, *_ in CASES}
