"""Records, frames, gzip and YAML: damaged, made to explode, and longer than the heap."""

import gzip
import json
import os
import struct

import pytest
from payloads import flipped
from program import capped, run
from row_messages import example, tfrecord, wire

ROW = example({"id": [1], "values": [0.5] * 200})
RECORD = tfrecord([ROW])
PACKED = gzip.compress(RECORD * 3)
FRAME = struct.pack(">BI", 0, len(wire(ROW))) + wire(ROW)
ALIASES = "a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"a{i + 1}: &a{i + 1} [{', '.join([f'*a{i}'] * 8)}]\n" for i in range(12))


def refusal(folder, name, data):
    (folder / name).write_bytes(data)
    result = run("convert", name, "-o", "out.jsonl", cwd=folder, status=1, **capped(256))
    assert os.listdir(folder) == [name]
    return result.stderr.decode()


DAMAGE = {
    "cut record": ("x", (RECORD * 3)[:-9], "truncated", "[2]"),
    "cut header": ("x", RECORD * 2 + RECORD[:5], "truncated", "[2]"),
    "changed value": ("x", RECORD + flipped(RECORD, 100) + RECORD, "corrupt", "[1]"),
    "changed length": ("x", RECORD + flipped(RECORD, 0), "corrupt", "[1]"),
    "changed first length": ("x.tfrecord", flipped(RECORD, 0), "corrupt", "checksum"),
    "cut frame": ("x", (FRAME * 2)[:-9], "truncated", "[1]"),
    "cut gzip": ("x.gz", PACKED[:-20], "truncated", f"{len(PACKED) - 20} bytes"),
    "gzip without its trailer": ("x.gz", PACKED[:-8], "truncated", f"{len(PACKED) - 8} bytes"),
    "gzip checksum": ("x.gz", flipped(PACKED, -6), "corrupt", "byte"),
    "open YAML": ("x.yaml", b"instances:\n- [1, 2\n- [3]\n", "syntax", "x.yaml:3:"),
    "alias bomb": ("x.yaml", ALIASES.encode(), "limit", "aliases"),
    "deep YAML": ("x.yaml", b"a: " + b"[" * 257 + b"]" * 257, "limit", "256"),
}


@pytest.mark.parametrize("case", DAMAGE)
def test_a_finding_and_no_output(case, tmp_path):
    name, data, rule, detail = DAMAGE[case]
    message = refusal(tmp_path, name, data)
    assert f"error[{rule}]" in message and detail in message


def test_json_in_a_yaml_file_is_read_as_json(tmp_path):
    # YAML would take NaN for a string.
    (tmp_path / "x.yaml").write_text('{"instances": [1.5, NaN]}')
    [tensor] = json.loads(run("inspect", tmp_path / "x.yaml", "--json").stdout)["tensors"]
    assert (tensor["max"], tensor["nan"]) == (1.5, 1)
