"""The header of a safetensors file."""

import pytest
from payloads import safetensors
from program import report
from reports import rules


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
