"""Compressed files and tar archives, as Python's libraries and zstd's own program write them."""

import bz2
import gzip
import io
import json
import lzma
import pickle
import subprocess
import tarfile
import zipfile

import numpy as np
import pytest
from program import TESTDATA, report, run

MATRIX = np.arange(6, dtype=np.float32).reshape(2, 3)


def by_program(*command):
    return lambda data: subprocess.run(command, input=data, capture_output=True, check=True).stdout


COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress,
               "zst": by_program("zstd"), "lz4": by_program("lz4")}


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def tar(members, kind=tarfile.PAX_FORMAT):
    """A member is its bytes, or a link's type and target."""
    file = io.BytesIO()
    with tarfile.open(fileobj=file, mode="w", format=kind) as archive:
        for name, content in members.items():
            info = tarfile.TarInfo(name)
            if isinstance(content, tuple):
                info.type, info.linkname = content
                content = b""
            info.size = len(content)
            archive.addfile(info, io.BytesIO(content))
    return file.getvalue()


def values(data):
    return json.loads(run("convert", "-", "--to=plain", stdin=data).stdout)


def rules(data):
    return [found["rule"] for found in report("validate", "-", stdin=data, status=1)["findings"]]


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_compression_is_undone(ending, tmp_path):
    compress, data = COMPRESSORS[ending], npy(MATRIX)
    assert values(compress(data[:70]) + compress(data[70:])) == MATRIX.tolist()
    (tmp_path / f"a.npy.{ending}").write_bytes(compress(data))
    assert [tensor["path"] for tensor in report("inspect", tmp_path)["tensors"]] == ["a"]
    assert rules(compress(b"")) in (["empty-input"], ["unknown-format"])


@pytest.mark.parametrize("ending", COMPRESSORS)
def test_a_damaged_stream_is_refused(ending):
    whole = COMPRESSORS[ending](npy(MATRIX))
    for length in range(10, len(whole), 7):
        assert rules(whole[:length]) == ["truncated"], length
    assert rules(whole[:-1]) == ["truncated"]
    assert rules(whole[:40] + bytes([whole[40] ^ 16]) + whole[41:]) == ["corrupt"]
    assert rules(whole + b"and some more bytes") == ["corrupt"]


def test_a_zstd_bomb_is_refused():
    assert rules(COMPRESSORS["zst"](bytes(2**24)) * 200) == ["limit"]


def test_only_gzip_is_written(tmp_path):
    result = run("convert", "-", "-o", tmp_path / "a.npy.zst", stdin=b"[1]", status=2)
    assert b"gzip" in result.stderr and not list(tmp_path.iterdir())


@pytest.mark.parametrize("kind", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT])
@pytest.mark.parametrize("compress", [bytes, gzip.compress, COMPRESSORS["zst"]])
def test_an_archive_is_a_folder(kind, compress):
    long = "größe" * 30
    data = tar({"./a.npy": npy(MATRIX), f"{long}/b.json": b"[1]", "._a.npy": b"\0\5",
                "hard.npy": (tarfile.LNKTYPE, "./a.npy"),
                "d/soft.npy": (tarfile.SYMTYPE, "../a.npy"), "e": (tarfile.SYMTYPE, long)}, kind)
    assert values(compress(data)) == {
        "a": MATRIX.tolist(), "hard": MATRIX.tolist(), "d/soft": MATRIX.tolist(), f"{long}/b": [1],
        "e/b": [1]}


def test_archives_in_a_row_are_all_read():
    assert values(tar({"a.json": b"[1]"}) + tar({"b.json": b"[2]"})) == {"a": [1], "b": [2]}


def test_an_archive_equals_its_folder_until_any_file_differs(tmp_path):
    (tmp_path / "f").mkdir()
    members = {"a.npy": npy(MATRIX), "notes.txt": b"one"}
    (tmp_path / "f.tar").write_bytes(tar(members))
    for name, content in members.items():
        (tmp_path / "f" / name).write_bytes(content)
    run("diff", "f.tar", "f", cwd=tmp_path)
    (tmp_path / "f" / "notes.txt").write_bytes(b"two")
    assert b"error[unread]" in run("diff", "f.tar", "f", cwd=tmp_path, status=1).stderr


def test_validate_checks_each_member(tmp_path):
    (tmp_path / "r.tgz").write_bytes(gzip.compress(tar({
        "good.json": b'{"instances": [1]}', "bad.json": b'{"instances": [NaN]}', "a.txt": b"x"})))
    text = run("validate", "r.tgz", "--finite", cwd=tmp_path, rule="not-finite").stdout.decode()
    assert "r.tgz/bad.json:1:" in text and "2 files checked: 1 valid, 1 invalid; 1 skipped" in text
    run("validate", "r.tgz", "--finite", "--exclude=bad.json", cwd=tmp_path)


def test_a_packed_model_has_its_signature(tmp_path):
    model = TESTDATA / "models" / "ranker"
    with tarfile.open(tmp_path / "model.tar.gz", "w:gz") as archive:
        archive.add(model, ".")
    assert report("signature", tmp_path / "model.tar.gz")["signatures"] == report(
        "signature", model)["signatures"]


@pytest.mark.parametrize("members, rule", [
    ({"../a.npy": npy(MATRIX)}, "corrupt"),
    ({"/a.npy": npy(MATRIX)}, "corrupt"),
    ({"a.npy": (tarfile.SYMTYPE, "../b.npy")}, "corrupt"),
    ({"a.npy": (tarfile.SYMTYPE, "/b.npy")}, "corrupt"),
    ({"a.npy": (tarfile.LNKTYPE, "../b.npy")}, "corrupt"),
    ({"a.npy": (tarfile.SYMTYPE, "b.npy")}, "missing-field"),
    ({"a.npy": (tarfile.SYMTYPE, "b.npy"), "b.npy": (tarfile.SYMTYPE, "a.npy")}, "missing-field"),
    ({"a.npy": tar({"b.npy": npy(MATRIX)})}, "unknown-format"),
])
def test_a_member_that_leads_elsewhere_is_refused(members, rule):
    assert rules(tar(members)) == [rule]


@pytest.mark.parametrize("length", [300, 512, 600, 1000, 1024, 1100, 1536, 2048, 2100])
def test_a_cut_archive_is_refused(length):
    data = tar({"a.npy": npy(MATRIX), "b.npy": npy(MATRIX)}, tarfile.GNU_FORMAT)
    assert rules(data[:length]) == ["truncated"]


def test_links_do_not_multiply_long_paths():
    members = {f"real/{i}": b"" for i in range(3000)} | {"n" * 10**5: (tarfile.SYMTYPE, "real")}
    assert b"error[limit]" in run("validate", "-", stdin=tar(members), status=1).stdout


def test_archives_are_checked_one_after_the_other(tmp_path):
    np.save(tmp_path / "b.npy", MATRIX)
    (tmp_path / "a.tar").write_bytes(tar({"x.npy": npy(MATRIX)}))
    lines = run("validate", "a.tar", "b.npy", "--json", cwd=tmp_path).stdout.splitlines()
    assert [json.loads(line)["file"] for line in lines] == ["a.tar/x.npy", "b.npy"]


@pytest.mark.parametrize("option", ["--format=v7", "--label=backup"])
def test_tar_without_its_magic(tmp_path, option):
    np.save(tmp_path / "x.npy", MATRIX)
    subprocess.run(["tar", option, "-cf", "x.tar", "x.npy"], cwd=tmp_path, check=True)
    assert [one["path"] for one in report("inspect", tmp_path / "x.tar")["tensors"]] == ["x"]


def test_the_legacy_frame_of_lz4():
    data = by_program("lz4", "-l")(npy(MATRIX))
    assert run("convert", "-", "--to=npy", stdin=data).stdout == npy(MATRIX)


@pytest.mark.parametrize("member, says", [
    ("xl/workbook.xml", "Excel"), ("MAR-INF/MANIFEST.json", "TorchServe"),
    ("schema.json", "skops"), ("a.txt", "no .npy arrays")])
def test_a_foreign_zip_is_named_in_one_finding(tmp_path, member, says):
    with zipfile.ZipFile(tmp_path / "x.zip", "w") as file:
        file.writestr(member, '{"_skops_version": 1}')
        file.writestr("other.txt", "text")
    [finding] = report("validate", tmp_path / "x.zip", status=1)["findings"]
    assert finding["rule"] == "unknown-format" and says in finding["message"]


def test_a_folder_names_the_file_that_can_be_read(tmp_path):
    (tmp_path / "xgboost-model").write_bytes(pickle.dumps(MATRIX))
    assert b"'xgboost-model' can be read" in run("inspect", tmp_path, status=2).stderr


def test_an_n5_store_is_named(tmp_path):
    (tmp_path / "attributes.json").write_text('{"n5": "2.0.0"}')
    result = run("inspect", tmp_path, status=1)
    assert b"N5 store" in result.stdout + result.stderr


def test_the_hidden_files_of_zarr_are_compared(tmp_path):
    for name, dtype in {"a": "<f4", "b": "<i4"}.items():
        (tmp_path / name / "z").mkdir(parents=True)
        np.save(tmp_path / name / "x.npy", MATRIX)
        MATRIX.tofile(tmp_path / name / "z/0")
        (tmp_path / name / "z/.zarray").write_text(json.dumps({"dtype": dtype}))
    assert b"z/.zarray" in run("diff", tmp_path / "a", tmp_path / "b", status=1).stderr
