"""--decode, on the replies that servers give."""

import base64
import io
import json

import numpy as np
import pytest
from arrays import BASIC_DTYPES, random_array, same
from program import convert, run

VECTORS = np.random.default_rng(1).normal(size=(12, 48)).astype(np.float32)
TEXTS = [base64.b64encode(row.tobytes()).decode() for row in VECTORS]


def decoded(body, options):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    return np.load(io.BytesIO(convert(data, "--to=npy", *options.split())))


def oip_reply(texts):
    return {"outputs": [{"name": "e", "datatype": "BYTES", "shape": [len(texts)], "data": texts}]}


@pytest.mark.parametrize("body, options", [
    ({"object": "list", "model": "m", "usage": {"total_tokens": 9},
      "data": [{"object": "embedding", "index": i, "embedding": t} for i, t in enumerate(TEXTS)]},
     "--select *embedding --decode float32 --stack 0"),
    ({"embeddings": {"base64": TEXTS}, "id": "a"}, "--select *base64 --decode float32"),
    ({"predictions": [{"b64": text} for text in TEXTS]}, "--decode float32"),
    ({"predictions": [{"e": {"b64": text}, "n": 1} for text in TEXTS]},
     "--select e --decode float32"),
    ([text.replace("+", "-").replace("/", "_") for text in TEXTS], "--decode float32"),
    (oip_reply(TEXTS), "--cast string --decode float32")])
def test_replies(body, options):
    assert same(decoded(body, options), VECTORS)


def test_binary_bytes_of_oip():
    body = json.dumps({"e": [{"b64": text} for text in TEXTS]}).encode()
    reply = convert(body, "--to=oip-response:pb")
    assert same(decoded(reply, "--from oip-response:pb --decode float32"), VECTORS)


@pytest.mark.parametrize("dtype", [*BASIC_DTYPES, "float16", "complex64"])
def test_each_dtype_becomes_a_last_axis(dtype):
    values = random_array(dtype, (2, 3, 5))
    body = [[base64.b64encode(row.tobytes()).decode() for row in rows] for rows in values]
    assert same(decoded(body, f"--decode {dtype}"), values)


def test_small_values_start_at_the_lowest_bits():
    assert decoded(["Ifg="], "--decode int4 --cast int8").tolist() == [[1, 2, -8, -1]]


def test_bytes_that_spell_base64_can_be_taken_as_they_are():
    assert decoded(oip_reply(TEXTS[:1]), "--cast bytes --decode uint8").tobytes() == \
        TEXTS[0].encode()


@pytest.mark.parametrize("body, dtype, words", [
    ({"e": ["AACAPw==", "AACAPwAAgD8="]}, "float32", ["[ragged]", "e[1]", "8 bytes"]),
    ({"e": ["AACAPw==", "not base64!"]}, "float32", ["[value-type]", "e[1]"]),
    ({"e": [["AACAPw==", "AACA"]]}, "float32", ["[element-count]", "e[0, 1]", "3 bytes"]),
    ({"e": "AAI="}, "bool", ["[value-range]"]),
    ({"e": "AACAPw==", "n": 1}, "float32", ["[unsupported-dtype]", "--select"]),
    (oip_reply(TEXTS), "float32", ["[ambiguous-format]", "--cast e=string", "--cast e=bytes"])])
def test_refusals(body, dtype, words):
    result = run("convert", "-", "--decode", dtype, stdin=json.dumps(body).encode(), status=1)
    assert not result.stdout and all(word.encode() in result.stderr for word in words)


def test_a_signature_does_not_round_the_decoded_dtype():
    said = run("convert", "-", "--decode=float64", "--divide=2", "--expect=e:float32[1]",
               stdin=b'{"e": "AACAPwAAAEA="}', status=1).stderr
    assert b"[dtype-mismatch]" in said
