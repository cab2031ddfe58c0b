"""Files and folders of kinds that tenvert names but does not read."""

import io
import sqlite3
import wave

import pytest
from PIL import Image
from program import ROOT, report, run

FILLER = bytes(range(256))


def sound():
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, 16000, 0, "NONE", ""))
        writer.writeframes(FILLER)
    return file.getvalue()


def bitmap():
    file = io.BytesIO()
    Image.new("RGB", (2, 2)).save(file, "BMP")
    return file.getvalue()


def database():
    connection = sqlite3.connect(":memory:")
    connection.execute("create table t (x)")
    return connection.serialize()


def message(path):
    [finding] = report("inspect", path, status=1)["findings"]
    assert finding["rule"] == "unknown-format" and finding["help"]
    return finding["message"]


@pytest.mark.parametrize("name, content, word", [
    ("a", sound(), "WAV"), ("a", bitmap(), "BMP"), ("a", database(), "SQLite"),
    ("a", b"PAR1\x15" + FILLER, "Parquet"), ("a", b"ARROW1\0\0" + FILLER, "Arrow"),
    ("a", b"MATLAB 5.0 MAT-file" + FILLER, "MATLAB"), ("a", b"ftrt" + FILLER, "TensorRT"),
    ("a", (0xCED7230A).to_bytes(4, "little") + FILLER, "RecordIO"),
    ("a.xml", b'<?xml version="1.0"?>\n<net name="m" version="11">', "OpenVINO"),
    ("a.mlmodel", b"\x08\x04\x12\x02\x0a\x00\xa2\x1f\x00", "Core ML"),
    ("a.plan", b"\0\0\0\1\1" + FILLER, "TensorRT"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_file_is_named(name, content, word, tmp_path):
    (tmp_path / name).write_bytes(content)
    assert word in message(tmp_path / name)
    assert word in message(tmp_path) and f"'{name}'" in message(tmp_path)
    assert word in (ROOT / "docs" / "saved.md").read_text()


def test_weights_are_named_by_their_neighbour(tmp_path):
    (tmp_path / "m.bin").write_bytes(FILLER)
    (tmp_path / "m.xml").write_text("<net />")
    assert "OpenVINO" in message(tmp_path / "m.bin")


@pytest.mark.parametrize("marker, word", [
    ("zarr.json", "Zarr"), (".zarray", "Zarr"), ("_CHECKPOINT_METADATA", "Orbax"),
    ("Data/com.apple.CoreML/model.mlmodel", "Core ML")])
def test_a_folder_is_named(marker, word, tmp_path):
    path = tmp_path / "100" / marker
    path.parent.mkdir(parents=True)
    path.write_text('{"shape": [2]}')
    (tmp_path / "100" / "0").write_bytes(FILLER)
    assert word in message(tmp_path / "100") and word in message(tmp_path)
    assert word.encode() in run("validate", tmp_path / "100", status=1).stdout


def test_a_tensor_keeps_its_format_under_a_foreign_name(tmp_path):
    run("convert", "-", "--to=pb", "-o", tmp_path / "a.weights", stdin=b"[1.5, 2]")
    assert report("inspect", tmp_path / "a.weights")["format"] == "vertex:pb"
