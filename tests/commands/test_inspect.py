"""inspect on files that are cut after their header."""

import pytest
from program import TESTDATA, report


@pytest.mark.parametrize("name, lost", [
    ("safetensors/layers.safetensors", 4000), ("gguf/blocks.gguf", 1000), ("numpy/matrix.npy", 4)])
def test_a_cut_file_gives_its_table_and_one_finding(name, lost):
    whole = (TESTDATA / name).read_bytes()
    cut = report("inspect", "-", "--no-stats", stdin=whole[:-lost], status=1)
    assert [finding["rule"] for finding in cut["findings"]] == ["truncated"]
    sound = report("inspect", "-", "--no-stats", stdin=whole)
    for key in ["path", "shape", "dtype"]:
        assert [row[key] for row in cut["tensors"]] == [row[key] for row in sound["tensors"]]
    assert not report("inspect", "-", stdin=whole[:-lost], status=1)["tensors"]
