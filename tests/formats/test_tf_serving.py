"""TF Serving's signature names, logs and warm-up files."""

import json
import struct

import pytest
from payloads import field, jsonl
from program import convert, run
from reports import assert_reported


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


TF_TENSOR = bytes.fromhex("08 01 12 04 12 02 08 02 22 08 00 00 80 3f 00 00 00 40")
TF_ENTRY = field(1, b"x") + field(2, TF_TENSOR)
TF_REQUEST = field(1, field(1, b"m")) + field(2, TF_ENTRY)


@pytest.mark.parametrize("target", ["tf-request:pb", "tf-request:json", "npz", "oip-request"])
def test_a_logged_response_is_a_loss(target):
    request = field(1, field(2, TF_ENTRY))
    convert(tfrecord(field(6, request)), "--to", target, "--strict")
    log = tfrecord(field(6, request + field(2, field(1, TF_ENTRY))))
    assert_reported(log, "response", "--to", target)


@pytest.mark.parametrize("target", ["tf-request:json", "instances:json"])
def test_a_signature_name_reaches_the_rest_body(target):
    request = field(1, field(3, b"rank")) + field(2, TF_ENTRY)
    assert json.loads(convert(request, "--to", target, "--strict"))["signature_name"] == "rank"


@pytest.mark.parametrize("target", ["tf-request:json", "tf-request:pb", "instances:json"])
def test_a_signature_name_within_model_spec_is_kept_or_reported(target):
    data = jsonl({"model_spec": {"signature_name": "rank"}, "inputs": {"x": [1]}})
    if b"rank" not in convert(data, "--to", target):
        assert_reported(data, "signature_name", "--to", target)


@pytest.mark.parametrize("target", ["oip-response:json", "vertex-response:json", "plain"])
def test_the_signature_name_of_a_response_is_a_loss(target):
    response = field(1, TF_ENTRY) + field(2, field(3, b"rank"))
    assert_reported(response, "(signature_name|model_spec)", "--from=tf-response", "--to", target)


@pytest.mark.parametrize("bare", [TF_REQUEST, field(6, field(1, TF_REQUEST)), b'{"inputs":[1]}'])
def test_a_warm_up_file_without_framing(bare, tmp_path):
    path = tmp_path / "tf_serving_warmup_requests"
    path.write_bytes(tfrecord(field(6, field(1, TF_REQUEST))))
    run("validate", path, "--strict")
    path.write_bytes(bare)
    for arguments in [[path], [tmp_path], [path, "--from=tf-warmup"]]:
        run("validate", *arguments, rule="corrupt")
