"""Whatever happens while writing, the old output stays whole."""

import os
import resource
import signal
import stat
import subprocess
import time

import numpy as np
import pytest
from arrays import npy
from program import TESTDATA, run

MATRIX = TESTDATA / "numpy/matrix.npy"


@pytest.fixture
def old(tmp_path):
    (tmp_path / "out").mkdir()
    path = tmp_path / "out/old.json"
    path.write_text("old")
    path.chmod(0o640)
    return path


@pytest.fixture
def large(tmp_path):
    """Sparse, and slow to write as JSON."""
    np.lib.format.open_memmap(tmp_path / "large.npy", "w+", "float32", (500_000_000,))
    return tmp_path / "large.npy"


def assert_untouched(old):
    assert old.read_text() == "old" and stat.S_IMODE(old.stat().st_mode) == 0o640
    assert os.listdir(old.parent) == [old.name]


def start_writing(source, old):
    process = subprocess.Popen(["tenvert", "convert", source, "-o", old], stderr=subprocess.PIPE,
                               preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while len(os.listdir(old.parent)) == 1:
        assert process.poll() is None
        time.sleep(0.001)
    return process


def test_invalid_input(old):
    run("convert", TESTDATA / "invalid/short.json", "-o", old, rule="element-count")
    assert_untouched(old)


def test_no_room(old, large):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    assert b"old.json" in run("convert", large, "-o", old, status=2, preexec_fn=limit).stderr
    assert_untouched(old)
    assert b"No space" in run("convert", MATRIX, "--to=json", "-o", "/dev/full", status=2).stderr


def test_no_room_for_a_large_pipe(old, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    said = run("convert", "-", "-o", old, stdin=npy(np.zeros(9 << 20, "B")), status=2,
               preexec_fn=limit, env={**os.environ, "TMPDIR": str(tmp_path)}).stderr.decode()
    assert f"{tmp_path}': File too large" in said and "set TMPDIR to a roomier folder" in said
    assert_untouched(old)


def test_read_only_folder(old):
    old.parent.chmod(0o555)
    # Root would write there all the same.
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*as_user, "tenvert", "convert", MATRIX, "-o", old]
    result = subprocess.run(command, capture_output=True)
    old.parent.chmod(0o755)
    assert result.returncode == 2 and b"Permission denied" in result.stderr
    assert_untouched(old)


def test_output_onto_the_mapped_input(tmp_path):
    array, path = np.arange(500_000), tmp_path / "a.npy"
    path.write_bytes(npy(array))
    run("convert", path, "--slice=::-1", "-o", path)
    assert path.read_bytes() == npy(array[::-1])


def test_a_link_is_followed_and_permissions_are_kept(old, tmp_path):
    link = tmp_path / "link.json"
    link.symlink_to(old)
    run("convert", MATRIX, "-o", link)
    assert link.is_symlink() and "floatVal" in old.read_text()
    assert stat.S_IMODE(old.stat().st_mode) == 0o640


def test_a_fifo_is_written_directly(tmp_path):
    os.mkfifo(tmp_path / "pipe.npy")
    with subprocess.Popen(["tenvert", "convert", MATRIX, "-o", tmp_path / "pipe.npy"]) as process:
        assert (tmp_path / "pipe.npy").read_bytes() == MATRIX.read_bytes()
    assert process.returncode == 0 and (tmp_path / "pipe.npy").is_fifo()


@pytest.mark.parametrize("arguments, status", [
    (["convert", MATRIX], 0),
    (["inspect", MATRIX, TESTDATA / "invalid/short.json"], 1),
    (["validate", TESTDATA / "invalid"], 1),
    (["diff", MATRIX, TESTDATA / "numpy/words.npy"], 1),
])
def test_a_closed_pipe_keeps_the_status(arguments, status):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(["tenvert", *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert result.returncode == status and b"pipe" not in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_signal_while_writing(number, old, large):
    process = start_writing(large, old)
    process.send_signal(number)
    assert process.wait() == -number
    if number == signal.SIGKILL:
        next(path for path in old.parent.iterdir() if path != old).unlink()
    assert_untouched(old)


def test_an_input_that_shrinks(old, large):
    process = start_writing(large, old)
    os.truncate(large, 128)
    assert b"shrank" in process.communicate()[1] and process.returncode == 2
    assert_untouched(old)
