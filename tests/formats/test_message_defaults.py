"""Fields that proto3 leaves out of a message, held against what Python's protobuf reads."""

import json
import subprocess

import pytest
from google.protobuf import json_format
from program import run
from random_messages import Schema

PROTO = """
syntax = "proto3";
import "google/protobuf/any.proto";
import "google/protobuf/struct.proto";
enum Kind { CAT = 0; DOG = 1; }
message Quantized { repeated int64 shape = 1; repeated int32 values = 2; int32 zero_point = 3; }
message Box {
  int32 label = 1;
  float score = 2;
  bool ok = 3;
  Kind kind = 4;
  string text = 5;
  repeated float embedding = 6;
  optional int32 rank = 7;
  Quantized mask = 8;
}
message Reply { repeated Box boxes = 1; }
message Vector { repeated float values = 1; }
message Word { string text = 1; optional int32 id = 2; }
message Text { repeated Word words = 1; google.protobuf.Struct extra = 2; }
message Blob { bytes data = 1; }
message Packed { int32 id = 1; google.protobuf.Any any = 2; }
"""
CONFIG = """name: "m" platform: "onnxruntime_onnx"
input [{name: "embedding" data_type: TYPE_FP32 dims: [1]}]
output [{name: "y" data_type: TYPE_FP32 dims: [1]}]"""
BOXES = [
    {"label": 3, "score": 0.5, "ok": True, "kind": "DOG", "text": "a", "embedding": [1, 2],
     "rank": 1, "mask": {"shape": [1], "values": [9], "zeroPoint": 4}},
    {"mask": {"shape": [1], "values": [9]}},
    {"label": 7, "text": "c", "mask": {"shape": [1], "values": [9], "zeroPoint": 5}}]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "box.proto").write_text(PROTO)
    subprocess.run(["protoc", "--include_imports", "-o", "box.binpb", "box.proto"], cwd=tmp_path,
                   check=True)
    (tmp_path / "reply.pb").write_bytes(parsed(tmp_path).SerializeToString())
    return tmp_path


def parsed(folder):
    reply = Schema((folder / "box.binpb").read_bytes()).new("Reply")
    return json_format.ParseDict({"boxes": BOXES}, reply)


def said(folder, kind, *arguments, **expected):
    options = ["--proto", "box.proto", "--type", kind]
    return run(*arguments, *options, cwd=folder, **expected).stdout


@pytest.mark.parametrize("field, value", [
    ("label", lambda box: box.label), ("score", lambda box: box.score), ("ok", lambda box: box.ok),
    ("kind", lambda box: ["CAT", "DOG"][box.kind]), ("text", lambda box: box.text),
    ("mask.zero_point", lambda box: box.mask.zero_point)])
def test_a_stacked_field_has_a_value_for_each_item(folder, field, value):
    stacked = said(folder, "Reply", "convert", "reply.pb", "--select", f"boxes[*].{field}",
                   "--stack", 0, "--to", "plain")
    assert json.loads(stacked) == list(map(value, parsed(folder).boxes))


def test_an_empty_list_is_not_passed_over_by_a_stack(folder):
    said(folder, "Reply", "convert", "reply.pb", "--select", "*embedding", "--stack", 0, "--to",
         "plain", rule="shape-mismatch")


def test_edits_and_rules_reach_a_zero_but_not_an_absent_optional_field(folder):
    wanted = parsed(folder)
    for box in wanted.boxes:
        box.label -= 1
    wanted.boxes[0].rank -= 1
    assert wanted.SerializeToString() == said(
        folder, "Reply", "convert", "reply.pb", "--subtract", "*label=1", "--subtract", "*rank=1",
        "--to", "pb")
    assert wanted.SerializeToString() != said(folder, "Reply", "convert", "reply.pb", "--to", "pb")
    said(folder, "Reply", "validate", "reply.pb", "--range", "*label:1..80", rule="out-of-bounds")
    said(folder, "Reply", "validate", "reply.pb", "--range", "*rank:1..80")


def test_a_selection_writes_no_record_for_an_empty_field(folder):
    assert parsed(folder).SerializeToString() == said(
        folder, "Reply", "convert", "reply.pb", "--select", "boxes", "--to", "pb")


def test_zero_is_within_a_tolerance(folder):
    (folder / "a.json").write_text('{"label": 1}')
    (folder / "b.json").write_text('{"label": 1, "score": 1e-9}')
    said(folder, "Box", "diff", "a.json", "b.json", "--atol", 1e-6)
    said(folder, "Box", "diff", "a.json", "b.json", status=1)


def test_an_empty_message_counts_in_a_stream(folder):
    (folder / "a.jsonl").write_text('{"values": [1]}\n' * 2)
    (folder / "b.jsonl").write_text('{"values": [1]}\n' * 2 + "{}\n")
    assert b"only in b.jsonl" in said(folder, "Vector", "diff", "a.jsonl", "b.jsonl", status=1)
    said(folder, "Vector", "diff", "b.jsonl", "b.jsonl")


@pytest.mark.parametrize("operands", [["a.json", "b.json"], ["b.json", "a.json"]])
def test_another_input_fills_a_field_that_is_left_out(folder, operands):
    (folder / "a.json").write_text('{"label": 1}')
    (folder / "b.json").write_text('{"score": 2}')
    merged = said(folder, "Box", "convert", *operands, "--to", "json")
    assert json.loads(merged) == {"label": 1, "score": 2}
    said(folder, "Box", "convert", operands[0], operands[0], "--to", "json", status=2)


@pytest.mark.parametrize("body, rule", [({}, ""), ({"label": 1}, "unexpected-input")])
def test_a_field_that_is_left_out_is_no_input_of_a_model(folder, body, rule):
    (folder / "config.pbtxt").write_text(CONFIG)
    (folder / "a.json").write_text(json.dumps({"embedding": [1], **body}))
    said(folder, "Box", "validate", "a.json", "--signature", "config.pbtxt", rule=rule)


def test_the_rows_of_a_stream_are_regrouped_under_their_field(folder):
    (folder / "a.jsonl").write_text('{"embedding": [1, 2]}\n{"embedding": [3]}\n')
    joined = said(folder, "Box", "convert", "a.jsonl", "--select", "*embedding", "--concat", 0,
                  "--to", "json")
    assert json.loads(joined) == {"embedding": [1, 2, 3]}


def test_an_edit_reports_the_unknown_fields_that_it_drops(folder):
    unknown = bytes([0xf8, 0x07, 0x05])
    (folder / "new.pb").write_bytes(parsed(folder).SerializeToString() + unknown)
    command = ["convert", "new.pb", "--proto", "box.proto", "--type", "Reply", "--to", "pb"]
    kept = run(*command, cwd=folder)
    assert kept.stdout.endswith(unknown) and b"[lossy]" not in kept.stderr
    edited = run(*command, "--divide", "*score=2", cwd=folder)
    assert b"warning[lossy]: message:pb has no place for unknown fields" in edited.stderr


def test_set_fills_an_empty_list_after_a_selection(folder):
    (folder / "a.json").write_text('{"label": 1}')
    wanted = parsed(folder).boxes.add(label=1, embedding=[5, 6])
    assert wanted.SerializeToString() == said(
        folder, "Box", "convert", "a.json", "--select", "*", "--set", "embedding=5", "--set",
        "embedding=6", "--to", "pb")


@pytest.mark.parametrize("pattern, kept", [
    ("*id", [{"text": "a"}, {}, {}]), ("[0]", [{}, {"id": 2}]), ("[2]*", [{"text": "a"}, {}])])
def test_a_message_that_exclude_empties_keeps_its_place(folder, pattern, kept):
    words = [{"text": "a"}, {}, {"id": 2}]
    (folder / "a.jsonl").write_text("".join(json.dumps(word) + "\n" for word in words))
    lines = said(folder, "Word", "convert", "a.jsonl", "--exclude", pattern, "--to", "jsonl")
    assert list(map(json.loads, lines.splitlines())) == kept
    (folder / "a.json").write_text(json.dumps({"words": words}))
    whole = said(folder, "Text", "convert", "a.json", "--exclude", "words" + pattern, "--to=json")
    assert json.loads(whole) == {"words": kept}
    assert whole == said(folder, "Text", "convert", "a.json", "--select", "words", "--exclude",
                         "words" + pattern, "--to=json")


def test_a_stack_does_not_pass_over_an_absent_field(folder):
    command = ["convert", "reply.pb", "--select", "boxes[*].rank", "--stack", 0, "--to", "plain"]
    said(folder, "Reply", *command, rule="lossy")
    assert json.loads(said(folder, "Reply", *command, "--lossy")) == [1]


@pytest.mark.parametrize("options", [["--to=plain"], ["--to=json", "--cast", "string"]])
def test_an_empty_message_stays_empty(folder, options):
    body = {"words": [{"text": "a"}, {}, {"text": "c"}]}
    (folder / "a.json").write_text(json.dumps(body))
    assert json.loads(said(folder, "Text", "convert", "a.json", "--strict", *options)) == body


def test_a_null_does_not_become_bytes(folder):
    (folder / "a.json").write_text('{"extra": {"a": null, "b": "x"}}')
    plain = said(folder, "Text", "convert", "a.json", "--to=plain")
    assert json.loads(plain) == {"extra": {"b": "x"}}
    said(folder, "Text", "convert", "a.json", "--to=plain", "--strict", rule="lossy")
    (folder / "a.json").write_text('{"extra": {"a": ["x", null]}}')
    said(folder, "Text", "convert", "a.json", "--to=plain", rule="lossy")


def test_an_operand_fills_an_inner_field_beside_an_edit(folder):
    (folder / "five.json").write_text("5")
    wanted = parsed(folder)
    wanted.boxes[1].label = wanted.boxes[1].mask.zero_point = 5
    wanted.boxes[0].score /= 2
    assert wanted.SerializeToString() == said(
        folder, "Reply", "convert", "reply.pb", "boxes[1].label=five.json",
        "boxes[1].mask.zero_point=five.json", "--divide", "*score=2", "--to", "pb")


def test_fields_that_no_message_sets_do_not_block_a_concatenation(folder):
    (folder / "a.jsonl").write_text('{"embedding": [1, 2]}\n{"embedding": [3]}\n')
    lines = said(folder, "Box", "convert", "a.jsonl", "--concat", 0, "--batch-size", 3,
                 "--to=jsonl")
    assert json.loads(lines) == {"embedding": [1, 2, 3]}


def test_a_signature_hides_no_zero_from_a_rule_or_an_edit(folder):
    (folder / "config.pbtxt").write_text(CONFIG)
    (folder / "a.json").write_text('{"embedding": [1]}')
    checked = ["a.json", "--signature", "config.pbtxt"]
    said(folder, "Box", "validate", *checked, "--range", "label:1..9", rule="out-of-bounds")
    said(folder, "Box", "convert", *checked, "--subtract", "label=1", rule="unexpected-input")
    selected = said(folder, "Box", "convert", *checked, "--select", "*")
    assert json.loads(selected) == {"embedding": [1]}


def test_an_empty_payload_stays_empty(folder):
    packed = {"@type": "type.googleapis.com/Blob"}
    (folder / "a.json").write_text(json.dumps({"id": 4, "any": packed}))
    edited = said(folder, "Packed", "convert", "a.json", "--divide", "id=2", "--to=json")
    assert json.loads(edited) == {"id": 2, "any": packed}


def test_a_concatenation_keeps_a_column_of_zeros(folder):
    (folder / "a.jsonl").write_text('{"score": 2}\n{"score": 3}\n')
    picks = ["convert", "a.jsonl", "--select", "*label", "--select", "*score"]
    joined = said(folder, "Box", *picks, "--reshape", 1, "--concat", 0, "--to=plain")
    assert json.loads(joined) == {"label": [0, 0], "score": [2, 3]}
