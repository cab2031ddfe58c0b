"""How .proto files, imports and descriptor sets are found, and how their mistakes are told."""

import json
import subprocess

import pytest
from program import run

HEAD = 'syntax = "proto3";\n'


def convert(folder, files, *arguments, status=0, value='{"x": 1}'):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    result = run("convert", "-", *arguments, "--to", "pb", stdin=value.encode(), cwd=folder,
                 status=status)
    return result.stdout if status == 0 else result.stderr.decode()


@pytest.mark.parametrize("text", [
    HEAD + "message A { int32 x = 1; }",
    "\ufeff" + HEAD.replace("\n", "\r\n") + "message A {\r\n\tint32 x = 1; // é\r\n}\r\n",
    "message A { optional int32 x = 1; }",
    HEAD + "message A { int32 x = 1; map<string, A> others = 2; }",
    HEAD + 'import "validate/validate.proto"; message A { int32 x = 1 [(validate.rules).a = 1]; }',
    HEAD + 'import "google/api/annotations.proto"; message A { int32 x = 1; }',
    HEAD + "message A { int32 x = 1 [debug_redact = true]; }",
])
def test_a_lone_message_needs_no_type(tmp_path, text):
    assert convert(tmp_path, {"a.proto": text}, "--proto", "a.proto") == b"\x08\x01"


TREE = {"api/shop/v1/a.proto": HEAD + 'package shop; import "shop/v1/b.proto";\n'
        "message A { B b = 1; } service S { rpc Call(A) returns (B); }",
        "api/shop/v1/b.proto": HEAD + "package shop; message B { int32 x = 1; }"}
TOP = ["--proto", "api/shop/v1/a.proto"]


def test_a_missing_import_gives_the_folder_that_has_it(tmp_path):
    said = convert(tmp_path, TREE, *TOP, status=2)
    assert "a.proto:2:15: cannot find the import 'shop/v1/b.proto'" in said
    assert "--proto-path api" in said


@pytest.mark.parametrize("arguments", [
    ["--type", "shop.B"], ["--type", ".shop.B"], ["--type", "/shop.S/Call", "--side", "output"],
    ["--type", "shop.S.Call", "--side", "output"],
    ["--proto", "api/shop/v1/b.proto", "--type", "shop.B"],
])
def test_a_type_is_a_message_or_a_method(tmp_path, arguments):
    assert convert(tmp_path, TREE, *TOP, "-I", "api", *arguments) == b"\x08\x01"


@pytest.mark.parametrize("name, meant", [("B", "'shop.B'"), ("shop.S/Cal", "'shop.S/Call'")])
def test_a_wrong_type_gets_the_nearest_names(tmp_path, name, meant):
    assert f"did you mean {meant}" in convert(tmp_path, TREE, *TOP, "-I", "api", "--type", name,
                                              status=2)


def test_a_descriptor_set_stands_for_its_files(tmp_path):
    value = '{"b": {"x": 1}}'
    assert convert(tmp_path, TREE, *TOP, "-I", "api", value=value) == b"\x0a\x02\x08\x01"
    subprocess.run(["protoc", "-I", "api", "--include_imports", "-o", "api.binpb",
                    "shop/v1/a.proto"], cwd=tmp_path, check=True)
    assert convert(tmp_path, {}, "--proto", "api.binpb", value=value) == b"\x0a\x02\x08\x01"


@pytest.mark.parametrize("text, said", [
    (HEAD + "message A {\n  flaot x = 1;\n}", ["a.proto:3:3: ", "did you mean 'float'"]),
    (HEAD + "message A {\n  int32 x = 1\n}", ["a.proto:4:1: ", '";"']),
    (HEAD + "message A {\n  int32 x = 1;\n  int32 y = 1;\n}", ["a.proto:4:13: ", "already"]),
    ('// note\nedition = "2023";\nmessage A {}', ["a.proto:2:1: ", 'edition "2023"']),
    (HEAD + 'import "gone.proto";\nmessage A { int32 x = 1; }', ["a.proto:2:1: ", "'gone.proto'"]),
    (HEAD + 'import "gone.proto";\nmessage A { Gone x = 1 [(y) = 1]; }',
     ["'gone.proto'", "a.proto:3:13: "]),
    (HEAD + 'import "../a.proto";', ["a.proto:2:1: ", "relative path"]),
    (HEAD + 'import "b.proto";', ["b.proto:2:1: ", "circular: a.proto -> b.proto -> a.proto"]),
    (HEAD + "message A { " * 5000, ["nested more than 100 deep"]),
    (HEAD + "message A {} message B {}", ["several messages", "--type A"]),
])
def test_a_mistake_has_its_file_and_line(tmp_path, text, said):
    files = {"a.proto": text, "b.proto": HEAD + 'import "a.proto";'}
    message = convert(tmp_path, files, "--proto", "a.proto", status=2)
    assert all(part in message for part in said), message


@pytest.mark.parametrize("arguments", [["--type", "A"], ["--from", "message"], ["-I", "."]])
def test_the_schema_needs_a_proto_file(tmp_path, arguments):
    assert "--proto FILE" in convert(tmp_path, {}, *arguments, status=2)


def test_a_project_file_names_its_protos_from_its_own_folder(tmp_path):
    check = {"files": "b.json", "proto": TOP[1], "proto-path": ["api"], "type": "shop.B"}
    convert(tmp_path, {**TREE, "tenvert.yaml": json.dumps({"checks": [check]})}, *TOP, status=2)
    (tmp_path / "b.json").write_text('{"x": 1}')
    run("check", tmp_path / "tenvert.yaml")
    (tmp_path / "b.json").write_text('{"y": 1}')
    assert b"unknown-field" in run("check", tmp_path / "tenvert.yaml", status=1).stdout
