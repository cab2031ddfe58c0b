"""Small files and bodies, put together byte by byte so that a test can make them faulty."""

import json
import struct
from typing import Any


def jsonl(*documents: Any) -> bytes:
    return "".join(json.dumps(document) + "\n" for document in documents).encode()


def field(number: int, payload: bytes) -> bytes:
    """A length-delimited field of a binary proto."""
    assert len(payload) < 128
    return bytes([number << 3 | 2, len(payload)]) + payload


def safetensors(header: str, data: bytes) -> bytes:
    return struct.pack("<Q", len(header)) + header.encode() + data


def npy_header(shape: object, descr: object = "'|u1'", length: int = 0) -> bytes:
    text = f"{{'descr': {descr}, 'fortran_order': False, 'shape': {shape}}}".ljust(length - 1)
    return b"\x93NUMPY\x02\x00" + struct.pack("<I", len(text) + 1) + text.encode() + b"\n"


def request_of(outputs: object = (), **tensor: object) -> dict[str, object]:
    """An Open Inference request of one input. A member that is given as None is left out."""
    usual = {"name": "x", "shape": [1, 2], "datatype": "FP32", "data": [1, 2]}
    inputs = [{key: value for key, value in (usual | tensor).items() if value is not None}]
    return {"inputs": inputs, "outputs": outputs}


def flipped(data: bytes, index: int) -> bytes:
    changed = bytearray(data)
    changed[index] ^= 1
    return bytes(changed)
