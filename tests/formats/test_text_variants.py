"""Text files as Windows, spreadsheets and hands save them.

Each gives the clean file's result, or a message that names the cause.
"""

import re
import shutil
import subprocess

import pytest
from program import TESTDATA

DATA = [["validate"], ["convert", "--to=plain"]]
MODEL = [["signature", "--json"]]
JSON = {
    "body.json": ('{"instances": [\n  {"name": "Füße", "x": [0.5, 1.5]},\n'
                  '  {"name": "nut", "x": [2.5, 3.5]}\n]}\n', DATA),
    "rows.jsonl": ('{"name": "Füße", "x": [0.5, 1.5]}\n{"name": "nut", "x": [2.5, 3.5]}\n', DATA),
    "tensor.json": ('{"structVal": {"Füße":\n  {"shape": [2], "floatVal": [0.5, 1.5]}}}\n', DATA),
    "report.json": ('{"signatures": [{"name": "Füße", "outputs": [],\n'
                    '  "inputs": [{"name": "x", "dtype": "float32", "shape": [3]}]}]}\n', MODEL),
    "m.index.json": ('{"metadata": {"by": "Füße", "sizes": [40]}, "weight_map":\n'
                     '  {"ids": "pair.safetensors", "x": "pair.safetensors"}}\n', DATA),
}
PROTO = {
    "tensor.txtpb": ('struct_val {\n  key: "Füße"\n  value { float_val: [0.5, 1.5] }\n}\n', DATA),
    "config.pbtxt": ('name: "Füße"\ninput [\n  { name: "x" data_type: TYPE_FP32 dims: [3] }\n]\n'
                     'output { name: "y" data_type: TYPE_FP32 dims: 1 }\n', MODEL),
}
YAML = {
    "body.yaml": ('instances:\n  - name: "Füße"\n    x: [0.5, 1.5]\n', DATA),
    "tenvert.yaml": ('# Füße\nchecks:\n  - files: ["pair.safetensors"]\n    finite: true\n',
                     [["check"]]),
}
TABLE = {"table.csv": ("name,x,y\nFüße,0.5,1.5\nnut,2.5,3.5\n", DATA)}
TABLES = {**TABLE, "table.tsv": ("name\tx\ty\nFüße\t0.5\t1.5\nnut\t2.5\t3.5\n", DATA)}
SAMPLES = {**JSON, **PROTO, **YAML, **TABLES}
SAME = None


def swap(old, new):
    return lambda text: re.sub(old, new, text)


def in_german(text):
    return text.replace(",", ";").replace(".", ",")


# The change, the files that get it, and the words that name the cause.
VARIANTS = {
    "byte order mark": (swap("^", "\ufeff"), SAMPLES, SAME),
    "CRLF": (swap("\n", "\r\n"), SAMPLES, SAME),
    "no last newline": (str.rstrip, SAMPLES, SAME),
    "UTF-16": (lambda text: text.encode("utf-16"), SAMPLES, "UTF-16"),
    "code page": (lambda text: text.encode("cp1252"), SAMPLES, "UTF-8"),
    "code fence": (lambda text: f"```\n{text}```\n", SAMPLES, "code fence"),
    "curly quotes": (swap('"Füße"', "“Füße”"), {**JSON, **PROTO}, "curly quotes"),
    "no-break space": (swap(": ", ":\xa0"), {**JSON, **PROTO, **YAML}, "no-break space"),
    "no-break indent": (swap("\n  ", "\n\xa0\xa0"), {**PROTO, **YAML}, "no-break space"),
    "no-break cell": (swap(r"1\.5", "1.5\xa0"), TABLES, "no-break space"),
    "minus sign": (swap(r"1\.5", "−1.5"), ["body.json", "tensor.txtpb", "body.yaml"], "minus sign"),
    "trailing comma": (swap(r"(\d)\]", r"\1,]"), {**JSON, **PROTO}, "trailing comma"),
    "comma in one row": (swap(r"3\.5", "3.5,"), ["body.json", "rows.jsonl"], "trailing comma"),
    "comment on top": (swap("^", "// note\n"), {**JSON, **PROTO}, "comments"),
    "comment in a line": (swap("\n ", " // note\n "), PROTO, "comments"),
    "hash comment": (swap("^", "# note\n"), {**PROTO, **YAML}, SAME),
    "printed dict": (swap('"', "'"), JSON, "single quotes"),
    "printed bytes": (lambda text: repr(text.encode()), JSON, "printed form of bytes"),
    "printed scalar": (swap(r"1\.5", "np.float32(1.5)"), ["body.json", "rows.jsonl"], "NumPy"),
    "size in quotes": (swap("3]", '"3"]'), ["report.json"], "in quotes"),
    "tab indent": (swap("\n  ", "\n\t"), YAML, "not tabs"),
    "decimal commas": (in_german, TABLES, SAME),
    "sep line": (lambda text: "sep=;\r\n" + in_german(text), TABLE, SAME),
    "all in quotes": (swap("([^,\t\n]+)", r'"\1"'), TABLES, SAME),
    "empty columns": (swap("\n", ",,\n"), TABLE, SAME),
    "empty rows": (swap("\nnut", "\n,,\n\nnut"), TABLE, SAME),
    "title": (swap("^", "Parts of May\n"), TABLES, "title"),
    "units": (swap("y\n", "y\n,cm,kg\n"), TABLE, "without units"),
    "totals": (lambda text: text + "Total,3,5\n", TABLE, "row of totals"),
}


def outcome(folder, name, content, command):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    result = subprocess.run(["tenvert", *command, name], cwd=folder, capture_output=True)
    return result.returncode, (result.stdout + result.stderr).decode()


@pytest.mark.parametrize("variant", VARIANTS)
def test_variant(variant, tmp_path):
    shutil.copy(TESTDATA / "safetensors/pair.safetensors", tmp_path)
    change, names, cause = VARIANTS[variant]
    for name in names:
        text, commands = SAMPLES[name]
        assert change(text) != text
        for command in commands:
            status, said = outcome(tmp_path, name, change(text), command)
            if cause is SAME:
                assert status == 0 and (status, said) == outcome(tmp_path, name, text, command)
            else:
                assert cause in said and "[ragged]" not in said, name
                assert status != 0 or "warning[" in said, name


@pytest.mark.parametrize("values", [
    "[[1, 2,], [3, 4]]", "[[1, 2], [3, 4,]]", "[[1 2], [3, 4]]", "[[1, 2], [3 -4]]",
    "[[1,, 2], [3, 4]]", "[[, 1, 2], [3, 4]]", "[1, 2, 3, 4,]", "[1, 2, 3 4]",
])
@pytest.mark.parametrize("frame", [
    "%s",
    '{"instances": %s}',
    '{"inputs": [{"name": "x", "datatype": "FP32", "shape": [2, 2], "data": %s}]}',
    '{"dtype": "FLOAT", "shape": [2, 2], "floatVal": %s}',
])
def test_a_misplaced_comma_is_one_finding(frame, values, tmp_path):
    _, said = outcome(tmp_path, "x.json", frame % values, ["validate"])
    assert re.findall(r"error\[(.*?)\]", said) == ["syntax"]


def test_yaml_is_not_offered_for_curly_quotes(tmp_path):
    assert "YAML" in outcome(tmp_path, "x.json", "{'instances': [1]}", ["validate"])[1]
    assert "YAML" not in outcome(tmp_path, "x.json", "{“instances”: [1]}", ["validate"])[1]


def test_yaml_in_quotes_may_hold_a_no_break_space(tmp_path):
    assert outcome(tmp_path, "x.yaml", '- "a:\xa0b"', DATA[1]) == (0, '["a:\xa0b"]\n')
