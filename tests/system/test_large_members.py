"""Large .npz members and long arrays of strings, which take routes of their own."""

import io
import json
import os
import zipfile

import numpy as np
import pytest
from program import capped, convert, report, run

VALUES = np.random.default_rng(0).standard_normal((1000, 600), dtype=np.float32)
WORDS = 3_000_000


def damaged(save, path):
    save(path, a=VALUES, b=VALUES[:2])
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 0x10
    path.write_bytes(data)
    return path


def test_even_a_small_slice_tests_the_checksum(tmp_path):
    path = damaged(np.savez, tmp_path / "in.npz")
    for most in [[], ["--slice=3"]]:
        assert b"checksum" in run("convert", path, "--select=a", "--to=npy", *most,
                                  rule="corrupt").stderr


@pytest.mark.parametrize("tmpdir", [".", "missing"])
def test_deflated_members_are_read_with_or_without_room_in_tmpdir(tmpdir, tmp_path):
    environment = {**os.environ, "TMPDIR": str(tmp_path / tmpdir)}
    np.savez_compressed(tmp_path / "in.npz", a=VALUES, zeros=np.zeros(999_999), b=VALUES.T[1:])
    output = run("convert", tmp_path / "in.npz", "--to=npz", env=environment).stdout
    found, wanted = np.load(io.BytesIO(output)), np.load(tmp_path / "in.npz")
    assert list(found) == list(wanted) and all(np.array_equal(found[k], wanted[k]) for k in wanted)
    assert os.listdir(tmp_path) == ["in.npz"]


def test_a_damaged_deflated_member_spoils_only_itself(tmp_path):
    path = damaged(np.savez_compressed, tmp_path / "in.npz")
    assert [each["path"] for each in report("validate", path, rule="corrupt")["findings"]] == ["a"]
    rows = run("convert", path, "--select=b", "--to=npy").stdout
    assert np.array_equal(np.load(io.BytesIO(rows)), VALUES[:2])


@pytest.mark.parametrize("flags", [[], ["--compress"]])
def test_an_archive_is_the_same_in_a_file_and_in_a_pipe(flags, tmp_path):
    np.savez(tmp_path / "in.npz", a=VALUES[:200], é=np.arange(3), empty=np.zeros(0))
    run("convert", tmp_path / "in.npz", "-o", tmp_path / "out.npz", *flags)
    piped = run("convert", tmp_path / "in.npz", "--to=npz", *flags).stdout
    assert piped == (tmp_path / "out.npz").read_bytes()
    assert zipfile.ZipFile(io.BytesIO(piped)).testzip() is None


FRAMES = {
    "plain": "%s",
    "named": '{"text": %s}',
    "columns": '{"inputs": {"text": %s}}',
    "oip": '{"inputs": [{"name": "text", "datatype": "BYTES", "shape": [COUNT], "data": %s}]}',
    "vertex": '{"dtype": "STRING", "shape": [COUNT], "stringVal": %s}',
    "row": '{"instances": [%s]}',
    "named row": '{"instances": [{"text": %s}]}',
    "request": '{"inputs": [{"dtype": "STRING", "shape": [COUNT], "stringVal": %s}]}',
}


def framed(frame, words):
    return (FRAMES[frame].replace("COUNT", str(len(words))) % json.dumps(words)).encode()


@pytest.mark.parametrize("frame, word", [*((frame, "w%d") for frame in FRAMES), ("oip", "%d")])
def test_many_strings_in_64_mib(frame, word, tmp_path):
    words = [word % i for i in range(1000)] * (WORDS // 1000)
    (tmp_path / "in.json").write_bytes(framed(frame, words))
    summary = json.loads(run("inspect", tmp_path / "in.json", "--json", **capped()).stdout)
    assert summary["tensors"][0]["shape"] == ([1, WORDS] if "row" in frame else [WORDS])
    assert summary["tensors"][0]["bytes"] == sum(map(len, words))


@pytest.mark.parametrize("frame, server", [
    ("oip", "triton"), ("oip", "kserve"), ("columns", "tf-serving"), ("row", "tf-serving"),
    ("named row", "tf-serving")])
def test_a_server_reads_many_strings_in_64_mib(frame, server, tmp_path):
    (tmp_path / "in.json").write_bytes(framed(frame, ["word"] * WORDS))
    expected = f"text:string[{'1,' * ('row' in frame)}{WORDS}]"
    run("validate", tmp_path / "in.json", "--server", server, "--expect", expected, **capped())


def test_long_rows_of_strings_stay_in_order_beside_short_ones():
    rows = [{"text": [f"w{row}-{i}" for i in range(size)]}
            for row, size in enumerate([150_000, 2, 150_000, 150_000, 1])]
    for some in [rows, [rows[0], rows[2]]]:
        body = json.dumps({"instances": some}).encode()
        records = convert(body, "--to=tf-example:tfrecord")
        lines = convert(records, "--to=instances:jsonl").splitlines()
        assert list(map(json.loads, lines)) == some


@pytest.mark.parametrize("frame", ["named", "oip", "vertex"])
def test_a_long_array_holds_its_strings_and_places_its_faults(frame):
    words = [['a"]', "é\n", "", "[1,"][i % 4] + str(i) for i in range(150_000)]
    data = framed(frame, words)
    found = json.loads(convert(data, "--to=plain", "--cast=string"))
    assert found in (words, {"text": words})
    for new, rule in [(b'"140002" "x"', "syntax"), (b'["x", "y"]', "ragged")]:
        broken = data.replace(b'"140002"', new)
        finding = report("validate", "-", "--from=plain" if frame == "named" else "--from=json",
                         stdin=broken, status=1)["findings"][0]
        assert finding["rule"] == rule
        assert 0 <= finding["column"] - 1 - data.index(b'"140002"') <= len(new)


def test_long_nested_strings_keep_their_shape():
    rows = [[f"a{i}", {"b64": "/w=="}] for i in range(60_000)]
    body = json.dumps({"inputs": {"x": rows}}).encode()
    tensor = report("inspect", "-", stdin=body)["tensors"][0]
    assert (tensor["dtype"], tensor["shape"]) == ("bytes", [60_000, 2])
