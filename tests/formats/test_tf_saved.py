"""TensorFlow's checkpoints, graphs and SavedModels. TensorFlow itself read what each .npz has."""

import shutil
import struct
import tarfile

import numpy as np
import pytest
from program import TESTDATA, report, run
from row_messages import masked_crc32c

SAVED = TESTDATA / "tf-saved"
W = "w/.ATTRIBUTES/VARIABLE_VALUE"
DATA = "ckpt-2.data-00000-of-00001"


def paths(*arguments, status=0):
    return [tensor["path"] for tensor in report("inspect", *arguments, status=status)["tensors"]]


def refusal(*arguments):
    result = run(*arguments, status=1)
    return (result.stdout + result.stderr).decode()


@pytest.fixture
def training(tmp_path):
    return shutil.copytree(SAVED / "run", tmp_path / "run")


def flip(file, at):
    content = bytearray(file.read_bytes())
    content[at] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize("name, wanted", [
    ("run/ckpt-2.index", "run"), ("run/ckpt-2", "run"), ("run", "run"),
    ("sliced", "sliced"), ("bundle.tar", "sliced"), ("old.ckpt", "old"),
    ("graph.pb", "graph"), ("graph.pbtxt", "graph"), ("graph.meta", "graph")])
def test_values_are_those_that_tensorflow_reads(name, wanted, tmp_path):
    run("convert", SAVED / name, "-o", tmp_path / "out.npz")
    found, expected = np.load(tmp_path / "out.npz"), np.load(SAVED / f"{wanted}.npz")
    assert sorted(found) == sorted(expected)
    for key, array in expected.items():
        assert (found[key].dtype, found[key].shape) == (array.dtype, array.shape), key
        assert found[key].tobytes() == array.tobytes(), key
    run("validate", SAVED / name, "--strict")


def test_any_part_of_a_sliced_variable_can_be_read(tmp_path):
    run("convert", SAVED / "sliced", "--select=cube", "--slice=1,60:68", "-o", tmp_path / "o.npy")
    cube = np.load(SAVED / "sliced.npz")["cube"]
    assert np.array_equal(np.load(tmp_path / "o.npy"), cube[1, 60:68])


def test_the_object_graph_is_a_field():
    shown = run("inspect", SAVED / "run/ckpt-1").stdout.decode()
    assert "tf-checkpoint" in shown and "_CHECKPOINTABLE_OBJECT_GRAPH" in shown
    assert "_CHECKPOINTABLE_OBJECT_GRAPH" not in paths(SAVED / "run/ckpt-1")


def test_a_folder_stands_for_the_checkpoint_that_its_state_names(training):
    assert b"leaves out 'ckpt-1.index'" in run("inspect", training).stderr
    (training / "checkpoint").write_text('model_checkpoint_path: "/gone/run/ckpt-1"\n')
    run("diff", training, SAVED / "run/ckpt-1")
    (training / "checkpoint").unlink()
    assert {f"ckpt-1.{W}", f"ckpt-2.{W}"} < set(paths(training))


def test_an_earlier_checkpoint_is_validated_too(training):
    flip(training / "ckpt-1.data-00000-of-00001", 0)
    assert "error[corrupt]" in refusal("validate", training)


@pytest.mark.parametrize("text, name", [(np.float32(1.25).tobytes(), W), (b"cat", "words/*")])
def test_a_wrong_checksum_spoils_only_its_variable(training, text, name):
    flip(training / DATA, (training / DATA).read_bytes().index(text))
    assert "error[corrupt]" in refusal("inspect", training / "ckpt-2")
    run("inspect", training / "ckpt-2", "--exclude", name)
    run("inspect", training / "ckpt-2", "--no-stats")


def test_a_cut_or_missing_data_file_still_gives_the_table_without_statistics(training):
    whole = paths(training / "ckpt-2")
    (training / DATA).write_bytes((training / DATA).read_bytes()[:10])
    assert "error[truncated]" in refusal("validate", training / "ckpt-2")
    assert set(whole) <= set(paths(training / "ckpt-2", "--no-stats", status=1))
    (training / DATA).unlink()
    said = refusal("validate", training)
    assert "error[missing-field]" in said and DATA in said
    assert set(whole) <= set(paths(training / "ckpt-2", "--no-stats", status=1))


def test_a_damaged_index_is_named_as_such(training):
    index = training / "ckpt-2.index"
    flip(index, 40)
    assert "error[corrupt]" in refusal("validate", index)
    index.write_bytes(index.read_bytes()[:100])
    assert "error[truncated]" in refusal("validate", index)
    index.unlink()
    assert "the index 'ckpt-2.index' is missing" in refusal("validate", training)


def table_of(block, compressed):
    """Returns a table whose only block of data is `block`, with true checksums."""
    def stored(content, compression=b"\0"):
        return content + compression + masked_crc32c(content + compression)
    # Snappy's form of a short literal.
    data = stored(bytes([len(block), len(block) - 1 << 2]) + block, b"\1") if compressed \
        else stored(block)
    index = bytes([0, 1, 2]) + b"z" + bytes([0, len(data) - 5]) + struct.pack("<II", 0, 1)
    footer = bytes([0, 0, len(data), len(index)]).ljust(40, b"\0")
    return data + stored(index) + footer + bytes.fromhex("57fb808b247547db")


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("entry, restarts, rule", [
    (b"\0\1\1kv", [0], "unknown-format"),
    (b"\0\xff\xff\xff\xff\x0f\2kv", [0], "corrupt"),
    (b"\0\2\xff\xff\xff\xff\x0fkv", [0], "corrupt"),
    (b"\0\1\1kv", [5], "corrupt"),
    (b"\0\1\1kv", [], "corrupt")])
def test_the_lengths_in_a_block_of_the_index_must_fit_it(entry, restarts, rule, compressed):
    block = entry + struct.pack(f"<{len(restarts) + 1}I", *restarts, len(restarts))
    run("inspect", "-", "--from=tf-checkpoint", stdin=table_of(block, compressed), rule=rule)


def test_a_data_file_points_to_its_index():
    said = refusal("inspect", SAVED / "run" / DATA)
    assert "error[unknown-format]" in said and "name its index" in said


def test_an_index_of_another_kind_is_no_tensor_file(tmp_path):
    (tmp_path / "vectors.index").write_bytes(b"IxF2\0\1\2")
    np.save(tmp_path / "x.npy", [1])
    assert paths(tmp_path) == ["x"]


def test_a_variant_is_named_and_compared_by_its_bytes():
    said = refusal("inspect", SAVED / "variant")
    assert "error[unsupported-dtype]" in said and "DT_VARIANT" in said
    assert paths(SAVED / "variant", "--exclude=iterator*") == [W]
    run("diff", SAVED / "variant", SAVED / "variant")


def test_a_saved_model_shows_its_signature_and_then_its_weights():
    shown = run("inspect", SAVED / "model").stdout.decode()
    assert 0 < shown.index("serving_default") < shown.index(W)
    assert paths(SAVED / "model") == paths(SAVED / "model/saved_model.pb") == [W]
    run("diff", SAVED / "model", SAVED / "model/variables/variables")
    run("validate", SAVED / "model", "--finite", "--strict")


def test_a_saved_model_needs_no_signature_for_its_weights():
    assert paths(SAVED / "unsigned") == [W]
    assert "error[missing-field]" in refusal("signature", SAVED / "unsigned")


def test_the_small_constants_of_a_saved_model_are_judged():
    assert "score.factor" in refusal("diff", SAVED / "model", SAVED / "overflowed")
    assert "error[not-finite]" in refusal("validate", SAVED / "overflowed", "--finite")


def test_a_saved_model_in_an_archive(tmp_path):
    with tarfile.open(tmp_path / "model.tar.gz", "w:gz") as archive:
        archive.add(SAVED / "model", ".")
    assert paths(tmp_path / "model.tar.gz") == [W]


def test_a_saved_model_without_its_variables_does_not_pass(tmp_path):
    shutil.copy(SAVED / "model/saved_model.pb", tmp_path)
    assert "error[missing-field]" in refusal("validate", tmp_path)
    assert "error[missing-field]" in refusal("diff", tmp_path, tmp_path)
    run("signature", tmp_path)


def test_a_cut_graph_is_truncated(tmp_path):
    (tmp_path / "g.pb").write_bytes((SAVED / "graph.pb").read_bytes()[:150])
    assert "error[truncated]" in refusal("validate", tmp_path / "g.pb")


def test_misspelt_values_do_not_pass_for_zeros(tmp_path):
    (tmp_path / "g.pbtxt").write_text((SAVED / "graph.pbtxt").read_text().replace("int_val", "in"))
    assert "error[unknown-field]" in refusal("validate", tmp_path / "g.pbtxt")


def test_a_long_name_is_not_repeated_without_limit(tmp_path):
    tensors = "tensor { dtype: DT_INT32 }" * 100
    attribute = f'attr {{ key: "k" value {{ list {{ {tensors} }} }} }}'
    (tmp_path / "g.pbtxt").write_text(f'node {{ op: "A" name: "{"n" * 2**20}" {attribute} }}')
    assert "error[limit]" in refusal("validate", tmp_path / "g.pbtxt")


def test_no_room_is_made_for_the_size_that_a_block_states(training):
    index = bytearray((training / "ckpt-2.index").read_bytes())
    # The footer starts with the end of the first block, as a varint of two bytes.
    end = index[-48] - 128 + 128 * index[-47]
    index[:5], index[end - 5] = b"\xff\xff\xff\xff\x0f", 1
    (training / "ckpt-2.index").write_bytes(index)
    found = refusal("inspect", training / "ckpt-2.index", "--no-stats")
    assert "error[corrupt]" in found and "does not hold what it states" in found
