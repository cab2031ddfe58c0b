"""How inspect lists the tensors and fields of a checkpoint."""

import io

import numpy as np
from program import convert, report, run
from test_edits import npz


def test_sorting_by_dtype_keeps_equals_in_the_order_of_their_names():
    file = npz(a=np.ones(1, "i8"), d=np.ones(1, "i1"), c=np.ones(1, "i1"), b=np.ones(1, "f2"))
    listed = report("inspect", "-", "--sort=dtype", stdin=file)["tensors"]
    assert [tensor["path"] for tensor in listed] == ["b", "c", "d", "a"]


def test_a_tree_rounds_large_counts():
    counts = {"a": (99_999, "99,999"), "b": (123_456, "123K"), "c": (999_600, "1M")}
    file = npz(**{name: np.ones(count, "B") for name, (count, _) in counts.items()})
    rows = [line.split() for line in run("inspect", "-", "--tree", stdin=file).stdout.splitlines()]
    assert [row[4].decode() for row in rows[3:6]] == [shown for _, shown in counts.values()]


def test_tensors_that_are_summarized_side_by_side():
    arrays = {name: np.arange(100_000) * scale for scale, name in enumerate("abcd")}
    listed = report("inspect", "-", "--threads=2", stdin=npz(**arrays))["tensors"]
    assert [(tensor["path"], tensor["max"]) for tensor in listed] == [
        (name, array.max()) for name, array in arrays.items()]


def test_damage_that_only_a_checksum_comes_upon():
    file = io.BytesIO()
    np.savez_compressed(file, a=np.random.default_rng(0).integers(0, 9, 300_000, "i2"))
    data = bytearray(file.getvalue())
    data[-5000:-4950] = b"\xff" * 50
    run("inspect", "-", "--no-stats", stdin=bytes(data))
    found = report("inspect", "-", "--no-stats", "--checksum", stdin=bytes(data), status=1)
    # Whether the stream then breaks or overruns its size depends on the version of zlib.
    assert [finding["rule"] for finding in found["findings"]] in (["corrupt"], ["limit"])


def test_fields_past_twenty_are_counted():
    metadata = [f"--set=metadata.k{i}=v" for i in range(23)]
    file = convert(npz(a=np.ones(1)), "--to=safetensors", *metadata)
    shown = run("inspect", "-", stdin=file).stdout
    assert shown.count(b"metadata.k") == 20 and b"and 3 fields more, which --json lists" in shown
    assert len(report("inspect", "-", stdin=file)["fields"]) == 23
