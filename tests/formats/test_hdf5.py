"""HDF5 and Keras files, against what h5py and Keras read from them (testdata/make_hdf5.py)."""

import base64
import gzip
import io
import json
import shutil
import struct
import zipfile

import numpy as np
import pytest
from arrays import load, same
from program import ROOT, TESTDATA, convert, report, run

FILES = TESTDATA / "hdf5"
BANDS = gzip.decompress((ROOT / "tests/support/bands.h5.gz").read_bytes())


def content(name):
    return (FILES / name).read_bytes()


def arrays(data, *options):
    return dict(load(convert(data, "--to=npz", *options)))


def refusal(data, *options):
    return run("validate", "-", *options, stdin=data, status=1).stdout.decode()


def repacked(members, compression=zipfile.ZIP_DEFLATED):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", compression) as file:
        for name, data in members.items():
            file.writestr(name, data)
    return archive.getvalue()


@pytest.mark.parametrize("name, expected", [
    ("layouts.h5", "layouts"), ("layouts-earliest.h5", "layouts"), ("user-block.h5", "layouts"),
    ("types.h5", "types"), ("types-earliest.h5", "types")])
def test_reads_what_h5py_reads(name, expected):
    found, wanted = arrays(content(name)), np.load(FILES / f"{expected}.npz")
    assert sorted(found) == sorted(wanted)
    for path, values in wanted.items():
        is_text = values.dtype.kind == "U"
        assert found[path].tolist() == values.tolist() if is_text else same(found[path], values)


def test_chunks_in_any_order():
    values = np.add.outer(np.arange(3000) // 100, np.arange(2000) // 100).astype("i4")
    data = BANDS
    assert same(arrays(data)["x"], values)
    assert same(arrays(data, "--slice=:,::100", "--transpose=1,0")["x"], values[:, ::100].T)


def test_links_and_attributes():
    output = convert(content("links.h5"), "--to=safetensors")
    header = json.loads(output[8:8 + struct.unpack("<Q", output[:8])[0]])
    assert header["__metadata__"] == {
        "title": "é", "a@names": "['p', 'q']", "a/x@scale": "0.5", "a/up": "link to /",
        "loop": "link to /loop"}
    assert {path: values.tolist() for path, values in arrays(content("links.h5")).items()} == {
        "a/x": [1, 2], "hard": [1, 2], "soft": [1, 2]}


def test_a_number_in_an_attribute_is_metadata():
    copy = convert(content("links.h5"), "--to=safetensors")
    run("diff", FILES / "links.h5", "-", stdin=copy)
    data = content("links.h5").replace(struct.pack("<f", 0.5), struct.pack("<f", 0.75))
    assert b"a/x@scale differs" in run("diff", FILES / "links.h5", "-", stdin=data).stdout
    run("validate", "-", "--finite", stdin=content("labelled.h5"))


def test_attributes_are_kept_and_compared_in_full():
    data = content("labelled.h5")
    output = convert(data, "--to=safetensors")
    metadata = json.loads(output[8:8 + struct.unpack("<Q", output[:8])[0]])["__metadata__"]
    assert metadata["names"] == str(["layer/" * 30 + "query", "b"])
    assert base64.b64decode(metadata["state"]) == b"\xff" * 200 + b"end"
    said = run("diff", FILES / "labelled.h5", "-", stdin=data.replace(b"query", b"value")).stdout
    assert b"query" in said and b"value" in said
    run("diff", FILES / "labelled.h5", "-", stdin=data.replace(b"\xffend", b"\xffEND"), status=1)


@pytest.mark.parametrize("renamed, options", [
    (b"kind", []), (b"kind", ["--select", "kind"]), (b"type", ["--rename", "kind=type"]),
    (b"type", ["--pair-by", "values"])])
def test_the_names_of_an_enum_are_compared(renamed, options):
    data = content("labelled.h5").replace(b"kind", renamed)
    run("diff", FILES / "labelled.h5", "-", *options, stdin=data)
    said = run("diff", FILES / "labelled.h5", "-", *options, stdin=data.replace(b"cat", b"c\x1bw"),
               status=1).stdout
    assert b"enum[cat = -1, dog = 1] against enum[c" in said and b"\x1b" not in said


def test_the_names_of_an_enum_are_not_lost_silently():
    written = run("convert", FILES / "labelled.h5", "--to", "npz")
    assert b"warning[lossy]" in written.stderr and b"kind.(labels)" in written.stderr
    run("convert", FILES / "labelled.h5", "-", "--concat", 0, "--to", "npy", rule="dtype-mismatch",
        stdin=content("labelled.h5").replace(b"cat", b"cow"))


@pytest.mark.parametrize("key, a, b, status", [
    ("mean", [1.0, 2.0], [1.0, 3.0], 1), ("vocabulary", ["a", "b"], ["b", "a"], 1),
    ("mean", None, [1.0], 1), ("activation", "relu", "tanh", 0),
    ("vocabulary", *({"class_name": "__numpy__", "config": {"value": [n]}} for n in (1, 2)), 1)])
def test_state_in_the_config_is_data(tmp_path, key, a, b, status):
    for name, value in {"a": a, "b": b}.items():
        config = json.dumps({"layers": [{"config": {key: value}}]})
        (tmp_path / name).write_bytes(
            repacked({"model.weights.h5": content("model.weights.h5"), "config.json": config}))
    said = run("diff", tmp_path / "a", tmp_path / "b", status=status).stdout.decode()
    assert f"layers[0].config.{key}" in said


def test_a_file_that_is_open_in_swmr_mode():
    assert arrays(content("swmr.h5"))["rows"].tolist() == list(range(6))


def test_a_model_without_its_last_bytes():
    assert "error[truncated]" in refusal(content("model.keras")[:-2])


@pytest.mark.parametrize("path, rule, says", [
    ("link", "unread", "external link"), ("stored", "unread", "external storage"),
    ("virtual", "unread", "virtual dataset"), ("zstd", "unread", "32015 (zstd)"),
    ("ragged", "unsupported-dtype", "varying length"),
    ("references", "unsupported-dtype", "references")])
def test_refuses_one_dataset(path, rule, says):
    result = run("convert", "refused.h5", "--select", path, "--to=plain", status=1, cwd=FILES)
    assert f"error[{rule}]" in result.stderr.decode() and says in result.stderr.decode()
    assert not result.stdout


def test_the_other_datasets_stay_readable():
    assert json.loads(convert(content("refused.h5"), "--select=sound", "--to=plain")) == [1, 2]
    listed = report("inspect", FILES / "refused.h5", rule="unread")["tensors"]
    assert "through" not in [tensor["path"] for tensor in listed]


def test_an_attribute_that_is_not_read():
    data = content("ragged-attribute.h5")
    assert "error[unsupported-dtype]: rows" in refusal(data)
    assert list(arrays(data, "--exclude=rows")) == ["x"]


def test_a_later_layout_is_not_called_damaged():
    assert "error[unread]" in refusal(content("later.h5"))


def test_a_damaged_chunk():
    data = bytearray(content("layouts.h5"))
    data[data.index(b"\x78\x5e") + 9] ^= 1
    assert "error[corrupt]: packed: a chunk fails its checksum" in refusal(bytes(data))
    data = bytearray(BANDS)
    data[-20] ^= 1
    assert "error[corrupt]: x: a compressed chunk is damaged" in refusal(bytes(data))


@pytest.mark.parametrize("length", [4, 40, 60, 120, 700, -1])
@pytest.mark.parametrize("name", ["layouts.h5", "model.weights.h5"])
def test_a_cut_file(name, length):
    assert "error[truncated]" in refusal(content(name)[:length])


@pytest.mark.parametrize("data, shape", [
    (BANDS[:-100], b"[3000, 2000]"), (content("layouts-earliest.h5")[:-100], b"[7, 5, 3]"),
    (content("legacy.h5")[:-20], b"[3, 2]")], ids=["values", "headers", "keras"])
def test_a_cut_file_gives_its_table(data, shape):
    result = run("inspect", "-", "--no-stats", stdin=data, status=1)
    assert shape in result.stdout
    assert (result.stdout + result.stderr).count(b"error[truncated]") == 1


def test_a_hang_in_the_library_is_corrupt_and_spares_other_files(tmp_path):
    # The free space of a global heap, if it has no size, is stepped over for ever.
    data = bytearray(content("links.h5"))
    at = data.index(b"GCOL") + 16
    data[at:at + 16] = bytes(16)
    (tmp_path / "hangs.h5").write_bytes(data)
    for i in range(20):
        shutil.copy(FILES / "types.h5", tmp_path / f"{i}.h5")
    said = run("validate", tmp_path, status=1).stdout.decode()
    assert said.count("error[") == 1 and "error[corrupt]: libhdf5 crashes or hangs" in said


def test_matlab_is_read_only_when_asked():
    data = b"MATLAB 7.3 MAT-file" + content("user-block.h5")[19:]
    assert "--from hdf5" in refusal(data)
    assert arrays(data, "--from=hdf5").keys() == arrays(content("layouts.h5")).keys()


@pytest.mark.parametrize("name", [
    "model.keras", "model.weights.h5", "legacy.h5", "sharded/model.weights.json", "sharded"])
def test_keras_weights(name):
    found = load(run("convert", FILES / name, "--to=npz").stdout)
    assert sorted(values.tobytes() for values in found.values()) == sorted(
        values.tobytes() for values in np.load(FILES / "model.npz").values())


@pytest.mark.parametrize("name", ["model.weights.h5", "sharded"])
def test_a_model_equals_its_weights(name):
    run("diff", FILES / "model.keras", FILES / name)


def test_keras_bfloat16():
    tensors = report("inspect", FILES / "bfloat16.weights.h5")["tensors"]
    assert [(tensor["dtype"], tensor["max"]) for tensor in tensors] == [
        ("bfloat16", 5), ("bfloat16", 1)]


def test_a_repacked_model_and_its_assets():
    members = {"model.weights.h5": content("model.weights.h5"), "config.json": "{}"}
    assert report("inspect", "-", stdin=repacked(members))["format"] == "keras"
    with_asset = repacked({**members, "assets/vocabulary.txt": "cat"})
    said = run("diff", FILES / "model.keras", "-", stdin=with_asset, status=1).stderr
    assert b"error[unread]: the member 'assets/vocabulary.txt'" in said
    assert "error[missing-field]" in refusal(repacked({"config.json": "{}"}), "--from=keras")
    assert "error[corrupt]" in refusal(content("model.keras").replace(b"Dense", b"Dunce"))


def test_a_missing_shard(tmp_path):
    shutil.copytree(FILES / "sharded", tmp_path / "model")
    (tmp_path / "model/model_00001.weights.h5").unlink()
    assert b"error[missing-field]" in run("validate", tmp_path / "model", status=1).stdout


def test_a_folder_stands_for_its_weights(tmp_path):
    with zipfile.ZipFile(FILES / "model.keras") as file:
        file.extractall(tmp_path)
    run("diff", tmp_path, FILES / "model.keras")
    (tmp_path / "model.weights.h5").rename(tmp_path / "tf_model.h5")
    run("diff", tmp_path, FILES / "model.keras")
    (tmp_path / "model.safetensors").write_bytes(convert(b'{"w": [1]}', "--to=safetensors"))
    assert [tensor["path"] for tensor in report("inspect", tmp_path)["tensors"]] == ["w"]


def test_a_second_file_behind_the_first_is_not_passed_over(tmp_path):
    sound = [path for path in sorted(FILES.glob("*.h5")) if path.stat().st_size < 20_000
             and path.stem not in ("later", "refused", "ragged-attribute")]
    assert sound
    for path in sound:
        assert b"trailing-data" not in run("validate", path).stdout
    (tmp_path / "two.h5").write_bytes(sound[0].read_bytes() * 2)
    assert b"warning[trailing-data]" in run("validate", tmp_path / "two.h5").stdout
    run("diff", tmp_path / "two.h5", sound[0], rule="unread")
