"""Any message of the user's, in binary, JSON and text, against Python's protobuf and protoc."""

import json
import subprocess

import pytest
from google.protobuf import json_format
from google.protobuf.internal import api_implementation
from program import TESTDATA, convert, report, run
from random_messages import Maker, Schema, check_both_ways

FOLDER = TESTDATA / "messages"
FILES = {"every": "every_field.proto", "every2": "every_field2.proto"}
WELL_KNOWN = [f"google.protobuf.{name}" for name in (
    "Any", "Timestamp", "Duration", "FieldMask", "Struct", "Value", "ListValue", "Empty",
    "Int64Value", "BytesValue")]
URL = "type.googleapis.com/"


@pytest.fixture(scope="module")
def schema(tmp_path_factory):
    path = tmp_path_factory.mktemp("schema") / "all.binpb"
    subprocess.run(["protoc", "-I", FOLDER, "--include_imports", "-o", path, *FILES.values()],
                   check=True)
    return Schema(path.read_bytes())


def options(name, encoding):
    file = FILES.get(name.split(".")[0], FILES["every"])
    return ["--proto", FOLDER / file, "--type", name, "--from", f"message:{encoding}"]


def transcode(data, name, source, target):
    data = data.encode() if isinstance(data, str) else data
    return convert(data, *options(name, source), "--to", f"message:{target}")


def said(data, encoding="json", name="every.Every", status=1):
    """Each finding of `validate`, as its rule and its path."""
    data = data.encode() if isinstance(data, str) else data
    result = report("validate", "-", *options(name, encoding), stdin=data, status=status)
    return [(found["rule"], found["path"]) for found in result["findings"]]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("name", ["every.Every", "every2.Every"])
def test_random_messages(schema, name, seed):
    message = Maker(schema, seed, [name, *WELL_KNOWN], without=["every.Dense"]).make(name)
    ours = check_both_ways(schema, message, lambda data, *way: transcode(data, name, *way))
    if api_implementation.Type() == "cpp":
        assert set(ours) == {message.SerializeToString(deterministic=True)}


@pytest.mark.parametrize("name, value", [
    ("Timestamp", "1969-12-31T23:59:59.999Z"), ("Duration", "-0.000001s"), ("FieldMask", "a.bC,d"),
    ("Struct", {"z": [1, None, {}], "a": []}), ("Value", "x"), ("Value", 1.5), ("Value", None),
    ("ListValue", [[1, 2], ["3"], [True]]), ("Int64Value", "-5"), ("BytesValue", "/w=="),
    ("Any", {"@type": URL + "google.protobuf.Any",
             "value": {"@type": URL + "every.Item", "sku": "a"}})])
def test_a_well_known_type_at_the_top(schema, name, value):
    name = "google.protobuf." + name
    theirs = json_format.ParseDict(value, schema.new(name), descriptor_pool=schema.pool)
    wire = transcode(json.dumps(value), name, "json", "pb")
    assert type(theirs).FromString(wire) == theirs
    assert json.loads(transcode(wire, name, "pb", "json")) == value


@pytest.mark.parametrize("body", [
    {"free": None}, {"free": []}, {"free": {}}, {"free": ""}, {"frees": [None, [], [[1]], {}]},
    {"frees": ["1", "2"]}, {"namedFrees": {"a": None}}, {"chosenNull": None}, {"chosenValue": None},
    {"chosenItem": None, "chosenNumber": 0}, {"chosenText": ""},
    {"list": []}, {"lists": [[], [1, 2]]}, {"extra": {}}, {"nothing": {}}, {"mask": ""},
    {"wrappedString": ""}, {"wrappedBool": False}, {"wrappedInt32": None}, {"wrappedList": [0, 1]},
    {"maybeInt": 0}, {"maybeText": ""}, {"oneDouble": -0.0}, {"oneFloat": -0.0}, {"free": -0.0},
    {"madeAt": "2026-01-02T03:04:05.5+05:30"}, {"colours": ["RED", -2, 99]}, {"renamed": "a"},
    {"oneInt32": "7", "oneInt64": 1e3}, {"manyInt32": None}, {"oneBytes": "-_8"}, {"any": {}},
    {"any": {"@type": "example.com/types/every.Item", "sku": "a"}},
], ids=json.dumps)
def test_json_that_python_reads(schema, body):
    theirs = json_format.ParseDict(body, schema.new("every.Every"), descriptor_pool=schema.pool)
    body = json.dumps({"oneSint32": 1, **body})
    theirs.one_sint32 = 1
    assert said(body, status=0) == []
    assert transcode(body, "every.Every", "json", "pb") == theirs.SerializeToString()


def test_a_list_of_nulls():
    wire = transcode('{"nulls": [null, "NULL_VALUE"]}', "every.Every", "json", "pb")
    assert wire == b"\x8a\7\2\0\0"
    assert json.loads(transcode(wire, "every.Every", "pb", "json")) == {"nulls": [None, None]}


@pytest.mark.parametrize("body, rule, path", [
    ({"chosenNumber": ""}, "value-type", "chosen_number"),
    ({"oneString": {}}, "value-type", "one_string"),
    ({"oneString": []}, "value-type", "one_string"),
    ({"oneString": 1}, "value-type", "one_string"),
    ({"oneBool": "true"}, "value-type", "one_bool"),
    ({"oneBool": 1}, "value-type", "one_bool"),
    ({"oneInt32": True}, "value-type", "one_int32"),
    ({"oneInt32": " 1"}, "value-type", "one_int32"),
    ({"oneFloat": "nan"}, "value-type", "one_float"),
    ({"oneFloat": 1e39}, "value-range", "one_float"),
    ({"colour": ""}, "value-type", "colour"),
    ({"colours": [None]}, "value-type", "colours[0]"),
    ({"manyString": ["a", None]}, "value-type", "many_string[1]"),
    ({"child": ""}, "value-type", "child"),
    ({"byInt32": []}, "value-type", "by_int32"),
    ({"byInt32": {"1": None}}, "value-type", "by_int32.1"),
    ({"byInt32": {"1": 1, "1.0": 2}}, "duplicate-field", "by_int32.1.0"),
    ({"byBool": {"1": 1}}, "value-type", "by_bool.1"),
    ({"chosenNull": None, "chosenText": ""}, "duplicate-field", "chosen_text"),
    ({"lineItems": [{}, {"unitVector": [1, "x"]}]}, "value-type", "line_items[1].unit_vector[1]"),
    ({"lists": [1]}, "value-type", "lists[0]"),
    ({"list": {}}, "value-type", "list"),
    ({"extra": []}, "value-type", "extra"),
    ({"extra": {"id": [2**53 + 1]}}, "lossy", "extra.id[0]"),
    ({"wrappedList": [None]}, "value-type", "wrapped_list[0]"),
    ({"madeAt": "2026-02-30T00:00:00Z"}, "value-type", "made_at"),
    ({"madeAt": "2026-01-02T03:04:05.1234567891Z"}, "value-type", "made_at"),
    ({"madeAt": "0001-01-01T00:00:00+01:00"}, "value-type", "made_at"),
    ({"madeAt": {"seconds": 1}}, "value-type", "made_at"),
    ({"waits": ["1s", "1"]}, "value-type", "waits[1]"),
    ({"waits": ["315576000001s"]}, "value-type", "waits[0]"),
    ({"mask": "user_id"}, "value-type", "mask"),
    ({"any": {"sku": "a"}}, "missing-field", "any"),
    ({"any": {"@type": URL + "every.Absent"}}, "unknown-field", "any"),
    ({"any": {"@type": URL + "every.Item", "skew": "a"}}, "unknown-field", "any.value.skew"),
    ({"any": {"@type": URL + "google.protobuf.Duration"}}, "missing-field", "any"),
], ids=str)
def test_json_that_is_refused(body, rule, path):
    assert said(json.dumps(body)) == [(rule, path)]


@pytest.mark.parametrize("body", [
    {"manyInt32": 1}, {"manyInt32": [[1], [2]]}, {"lineItems": {}}, {"lineItems": [[{}]]},
    {"manyString": ""}, {"wrappedInt32": {"value": 1}}, {"frees": 1}], ids=json.dumps)
def test_json_that_only_we_read_is_a_warning(body):
    assert [rule for rule, _ in said(json.dumps(body), status=0)] == ["nonstandard-json"]


@pytest.mark.parametrize("encoding, data, rule, path", [
    ("json", '{"lineItems": [{"sku": ""}, {}]}', "missing-field", "line_items[1].sku"),
    ("json", '{"[every2.extra_item]": {}}', "missing-field", "[every2.extra_item].sku"),
    ("json", '{"[every2.absent]": 1}', "unknown-field", "[every2.absent]"),
    ("json", '{"colour": 1}', "value-type", "colour"),
    ("txtpb", "by_number { key: -1 value {} }", "missing-field", "by_number.-1.sku"),
    ("txtpb", "by_number { value { sku: 1 } key: 4 }", "syntax", "by_number.4.sku"),
    ("txtpb", f"any {{ [{URL}every2.Item] {{ sku: 'a' 5 }} }}", "syntax", "any.value"),
    ("txtpb", "Line {} Line { amount: 1 }", "unknown-field", "line[1].amount"),
    ("txtpb", "child { colour: 1 one_bool: true }", "value-type", "child.colour"),
    ("txtpb", "child { colours: [RED, PINK] }", "value-type", "child.colours[1]"),
    ("txtpb", "chosen_number: 1 chosen_item { sku: '' }", "duplicate-field", "chosen_item"),
    ("txtpb", f"any {{ [{URL}every2.Item] {{ }} }}", "missing-field", "any.value.sku"),
    ("txtpb", f"any {{ [{URL}every2.Every] {{ one_float: 1e39 }} }}", "value-range",
     "any.value.one_float"),
    ("txtpb", f"any {{ [{URL}every2.Absent] {{ }} }}", "unknown-field", "any"),
    ("pb", b"\xc2\x0c\0", "missing-field", "line_items[0].sku"),
    ("pb", b"\x82\4\7\x08\1\x12\3\n\1\xff", "corrupt", "by_number.-1.sku"),
    ("pb", b"\xb2\4\x11\n\x0c/every2.Item\x12\1\xff", "corrupt", "any.value"),
])
def test_a_finding_has_the_path_of_the_proto(encoding, data, rule, path):
    assert said(data, encoding, "every2.Every") == [(rule, path)]


@pytest.mark.parametrize("text, rule", [
    ("made_at { seconds: 253402300800 }", "value-range"),
    ("waits { seconds: 1 nanos: -1 }", "value-range"),
    ("mask { paths: 'userId' }", "value-range"),
    ("free { number_value: nan }", "value-range"),
    ("free { }", "lossy"),
    ("any { type_url: 'a/b' }", "unknown-field")])
def test_what_json_cannot_hold_is_refused(text, rule):
    wire = transcode(text, "every.Every", "txtpb", "pb")
    assert transcode(transcode(wire, "every.Every", "pb", "txtpb"), "every.Every", "txtpb",
                     "pb") == wire
    result = run("convert", "-", *options("every.Every", "pb"), "--to=message:json", stdin=wire,
                 status=1)
    assert f"[{rule}]" in result.stderr.decode() and not result.stdout


@pytest.mark.parametrize("unknown", [
    b"\xf8\x7f\1",  # a field
    b"\x80\1\3",  # a number that a closed enum lacks
    b"\xc2\3\1\3",  # the same in a packed run
    b"\xfa\3\5\n\1a\x10\3",  # and in a map
    b"\xb2\4\x14\n\x0d/every2.Every\x12\3\xf8\x7f\1",  # a field within an Any
])
def test_unknown_fields_are_kept_or_reported(schema, unknown):
    wire = b"\x18\1" + unknown
    assert [rule for rule, _ in said(wire, "pb", "every2.Every", status=0)] == ["unknown-field"]
    kept = transcode(wire, "every2.Every", "pb", "pb")
    assert kept in (wire, b"\x18\1\xc0\3\3")
    result = run("convert", "-", *options("every2.Every", "pb"), "--to=message:json", stdin=wire)
    assert b"[lossy]" in result.stderr


def record(tag, payload):
    size = len(payload)
    return tag + (bytes([size]) if size < 128 else bytes([size & 127 | 128, size >> 7])) + payload


def nested(encoding, levels, innermost):
    data = innermost
    for _ in range(levels):
        data = {"json": b'{"child": %s}' % data, "txtpb": b"child { %s }" % data,
                "pb": record(b"\xaa\4", data)}[encoding]
    return data


@pytest.mark.parametrize("encoding, innermost, its_levels", [
    ("json", b'{"oneBool": true}', 0),
    ("json", b'{"levels": {"a": "LOW"}}', 1),
    ("json", b'{"any": {"@type": "/every2.Item", "sku": ""}}', 2),
    ("txtpb", b"one_bool: true", 0),
    ("txtpb", b"any { [a/every2.Item] { sku: '' } }", 2),
    ("pb", b"\x18\1", 0),
    ("pb", b"\x8b\4\x08\1\x8c\4", 1),
    ("pb", record(b"\xb2\4", record(b"\n", URL.encode() + b"every2.Item") + b"\x12\2\n\0"), 2),
])
def test_nesting_is_limited_to_100(encoding, innermost, its_levels):
    deepest = nested(encoding, 100 - its_levels, innermost)
    for target in ("pb", "json", "txtpb"):
        written = transcode(deepest, "every2.Every", encoding, target)
        assert said(written, target, "every2.Every", status=0) == []
    found = said(nested(encoding, 1, deepest), encoding, "every2.Every")
    assert [rule for rule, _ in found] == ["limit"]


@pytest.mark.parametrize("encoding, data", [
    ("txtpb", b"any { [a/every2.Every] { " * 5000), ("txtpb", b"absent { " * 5000),
    ("pb", b"\x93\4" * 5000), ("json", b'{"child":' * 5000)], ids=range(4))
def test_endless_nesting_is_refused(encoding, data):
    assert [rule for rule, _ in said(data, encoding, "every2.Every")] == ["limit"]
