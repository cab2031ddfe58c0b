"""Times tenvert beside its peers with hyperfine, checks every output, and prints a table."""

import argparse
import filecmp
import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import checkpoints
import numpy as np
import porting
import workloads

PYTHON = shlex.join([sys.executable, str(Path(__file__).with_name("python_peers.py").resolve())])
# Takes the folder and the contender's standard output.
Check = Callable[[Path, str], bool]


@dataclass(frozen=True)
class Contender:
    name: str
    command: str
    check: Check
    target: float = 1  # the least speed of tenvert, as a multiple of this one's
    times_itself: bool = False  # it prints its seconds, which leave out its imports


@dataclass(frozen=True)
class Job:
    title: str
    ours: Contender
    peers: list[Contender]


def holds(output: str, name: str) -> Check:
    return lambda folder, _: workloads.holds_values(folder / output, name)


def equals(output: str, reference: str) -> Check:
    return lambda folder, _: filecmp.cmp(folder / output, folder / reference, shallow=False)


def convert(source: str, output: str, check: Check, flags: str = "") -> Contender:
    return Contender("tenvert", f"tenvert convert {source} -o {output} {flags}", check)


def orjson_reader(name: str, dtype: str, target: float) -> Contender:
    command = f"{PYTHON} orjson_read {name}.json out.raw {workloads.ARRAYS[name][1]} {dtype}"
    return Contender("orjson + NumPy", command, holds("out.raw", name), target)


def orjson_writer(name: str, target: float) -> Contender:
    key = workloads.ARRAYS[name][1]
    command = f"{PYTHON} orjson_write {name}.npy out.json {key} {name}"
    return Contender("orjson + NumPy", command, holds("out.json", name), target)


def json_jobs() -> Iterator[Job]:
    read, written = holds("out.pb", "f32"), holds("out.json", "f32")
    yield Job("JSON to pb", convert("f32.json", "out.pb", read), [
        Contender("`json_format`", f"{PYTHON} json_format_read f32.json out.pb", read, 60),
        orjson_reader("f32", "float32", 8),
        Contender("simdjson", "simdjson_peer f32.json out.raw", holds("out.raw", "f32"), 2),
    ])
    yield Job(".npy to JSON", convert("f32.npy", "out.json", written), [
        Contender("`json_format`", f"{PYTHON} json_format_write f32.npy out.json", written, 60),
        orjson_writer("f32", 2),
    ])
    for name, dtype, title, reading, writing in [
        ("f64", "float64", "float64 at 17 digits", "", ""),
        ("ids", "int64", "int64 token ids", "", ""),
        ("pretty", "float32", "pretty-printed", "", "--pretty"),
        ("images", "uint8", "nested uint8 images", "--dtype uint8 --to vertex", "--to instances"),
    ]:
        ours = convert(f"{name}.json", "out.pb", holds("out.pb", name), reading)
        yield Job(f"{title}: JSON to pb", ours, [orjson_reader(name, dtype, 5)])
        ours = convert(f"{name}.npy", "out.json", holds("out.json", name), writing)
        yield Job(f"{title}: .npy to JSON", ours, [orjson_writer(name, 1.5)])
    read = holds("out.pb", "flat")
    ours = convert("nested.json", "out.pb", read, "--dtype float32 --to vertex")
    flat = Contender("flat `floatVal`", "tenvert convert flat.json -o out.pb", read, 1 / 1.5)
    yield Job("float32 images under `instances` to pb", ours, [flat])


def binary_jobs() -> Iterator[Job]:
    copy = Contender("`cp`", "cp f32.npy out.npy", equals("out.npy", "f32.npy"), 1 / 3)
    for schema in ["vertex", "tf", "onnx", "safetensors"]:
        ending = schema if schema == "safetensors" else f"{schema}.pb"
        check = equals(f"out.{ending}", f"f32.{ending}")
        yield Job(f".npy to {schema}",
                  convert("f32.npy", f"out.{ending}", check, f"--to {schema}"), [copy])
        yield Job(f"{schema} to .npy", convert(f"f32.{ending}", "out.npy", copy.check), [copy])


def request_jobs() -> Iterator[Job]:
    def is_the_body(folder: Path, _: str) -> bool:
        found, wanted = (json.loads((folder / f"{n}.json").read_text()) for n in ["out", "predict"])
        return bool(found == wanted)

    def peer(name: str, arguments: str, check: Check, target: float) -> Contender:
        return Contender(name, f"{PYTHON} {arguments}", check, target, times_itself=True)

    check = equals("out.pb", "predict.pb")
    yield Job("Predict body of a million floats to pb",
              convert("predict.json", "out.pb", check, "--to vertex-predict-request"),
              [peer("`json_format`", "json_format_predict_read predict.json out.pb", check, 30)])
    yield Job("Predict pb of a million floats to JSON",
              convert("predict.pb", "out.json", is_the_body),
              [peer("`json_format`", "json_format_predict_write predict.pb out.json", is_the_body,
                    30)])
    check = holds("out.npz", "examples")
    yield Job("200,000 Examples of 20 features to .npz",
              convert("examples.tfrecord", "out.npz", check),
              [peer("`tf.data`", "tf_data_read examples.tfrecord out.npz", check, 2)])


def other_jobs() -> Iterator[Job]:
    def states_maximum(folder: Path, text: str) -> bool:
        return str(np.load(folder / "f32.npy").max()) in text

    def counts_all(folder: Path, text: str) -> bool:
        return f"{len(os.listdir(folder / 'requests')):,} valid" in text

    yield Job("`inspect`", Contender("tenvert", "tenvert inspect f32.npy", states_maximum),
              [Contender("NumPy", f"{PYTHON} numpy_statistics f32.npy", states_maximum, 4)])
    loop = f"{PYTHON} json_format_validate requests"
    yield Job("`validate` 5,000 requests",
              Contender("tenvert", "tenvert validate requests", counts_all),
              [Contender("`json_format`", loop, counts_all, 10)])
    rows = holds("out.npz", "rows")
    yield Job("200,000 JSONL rows to .npz", convert("rows.jsonl", "out.npz", rows),
              [Contender("orjson + NumPy", f"{PYTHON} orjson_rows rows.jsonl out.npz", rows)])
    table = holds("out.npy", "table")
    yield Job("100 MB of CSV to .npy", convert("table.csv", "out.npy", table),
              [Contender("`pandas.read_csv`", f"{PYTHON} pandas_read table.csv out.npy", table, 3,
                         times_itself=True)])
    cat = Contender("`cat`", "cat small.json", lambda _, text: "floatVal" in text, 1 / 2)
    yield Job("one small JSON file to pb",
              convert("small.json", "out.pb", holds("out.pb", "small")), [cat])


def checkpoint_jobs() -> Iterator[Job]:
    def ours(model: str) -> Contender:
        return Contender("tenvert", f"tenvert inspect {model} --json", lambda folder, text:
                         checkpoints.has_statistics(text, folder / model, 1e-6))

    def peer(name: str, job: str, model: str, target: float) -> Contender:
        def check(folder: Path, _: str) -> bool:
            # PyTorch rounds its results to bfloat16.
            report = (folder / "out.json").read_text()
            return checkpoints.has_statistics(report, folder / model, 1e-2)

        return Contender(name, f"{PYTHON} {job} {model} out.json", check, target, times_itself=True)

    yield Job("1 GB checkpoint: `inspect --no-stats`",
              Contender("tenvert", "tenvert inspect model.pt --no-stats",
                        lambda folder, text: checkpoints.names_all(text, folder / "model.pt")),
              [Contender("`cat`", "cat small.txt", lambda _, text: text == "small", 1 / 3)])
    yield Job("1 GB checkpoint: `inspect`", ours("model.pt"),
              [peer("PyTorch", "torch_statistics", "model.pt", 4)])
    yield Job("1 GB checkpoint: .pt to safetensors",
              convert("model.pt", "out.safetensors", lambda folder, _:
                      checkpoints.holds_state(folder / "out.safetensors", folder / "model.pt")),
              [Contender("`cp`", "cp model.pt out.pt", equals("out.pt", "model.pt"), 1 / 1.5)])
    yield Job("Q4_K checkpoint: `inspect`", ours("model.gguf"),
              [peer("`gguf` + NumPy", "gguf_statistics", "model.gguf", 5)])


def diff_job() -> Job:
    files = "ported.safetensors original.safetensors"
    ours = Contender("tenvert", f"tenvert diff {files} --min-cosine 0.999 --json",
                     lambda folder, text: porting.has_metrics(text, folder, 1e-9))
    peer = Contender("PyTorch", f"{PYTHON} torch_diff {files} out.json", lambda folder, _:
                     porting.has_metrics((folder / "out.json").read_text(), folder, 1e-2),
                     5, times_itself=True)
    return Job("two 1 GB checkpoints: `diff`", ours, [peer])


def transpose_job() -> Job:
    check = porting.holds_transpose
    return Job("`--transpose` of 400 MB",
               convert("matrix.npy", "out.npy", check, "--transpose 1,0"),
               [Contender("NumPy", f"{PYTHON} numpy_transpose matrix.npy out.npy", check,
                          times_itself=True)])


def write_workloads(folder: Path, scale: float) -> None:
    workloads.write_arrays(folder, scale)
    workloads.write_binary_forms(folder)
    workloads.write_small_things(folder, scale)
    workloads.write_table(folder, scale)
    workloads.write_predict_request(folder, scale)
    workloads.write_examples(folder)


def write_checkpoints(folder: Path, scale: float) -> None:
    checkpoints.write_torch(folder, scale)
    checkpoints.write_gguf(folder, scale)


def median_seconds(contender: Contender, folder: Path) -> float:
    """Runs it once for its output, which is also the warm-up, and then times it."""
    def timed(*options: str) -> float:
        subprocess.run(
            ["hyperfine", "--shell=none", "--style=none", "--export-json=times.json", *options,
             contender.command], cwd=folder, check=True, stderr=subprocess.DEVNULL)
        return float(json.loads((folder / "times.json").read_text())["results"][0]["median"])

    for stale in folder.glob("out.*"):
        stale.unlink()
    first = timed("--runs=1", "--output=./out.txt")
    if not contender.check(folder, (folder / "out.txt").read_text()):
        sys.exit(f"wrong output from: {contender.command}")
    if contender.times_itself:
        return statistics.median(
            float(subprocess.check_output(shlex.split(contender.command), cwd=folder,
                                          stderr=subprocess.DEVNULL))
            for _ in range(5))
    return first if first > 5 else timed("--min-runs=5", "--max-runs=500")


def ratio(speed: float, target: float) -> str:
    """A floor such as cp is not to be beaten, so there the ratio is of times."""
    return f"{speed:.1f}x as fast" if target >= 1 else f"{1 / speed:.1f}x the time"


def print_rows(job: Job, folder: Path) -> None:
    ours = median_seconds(job.ours, folder)
    for peer in job.peers:
        theirs = median_seconds(peer, folder)
        verdict = "" if theirs / ours >= peer.target else " **missed**"
        print(f"| {job.title} | {ours * 1000:,.1f} ms | {peer.name} "
              f"| {theirs * 1000:,.1f} ms | {ratio(theirs / ours, peer.target)} "
              f"| {max(peer.target, 1 / peer.target):g}x{verdict} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="run the jobs whose title has this")
    parser.add_argument("--scale", type=float, default=1, help="multiply every workload")
    parser.add_argument("--folder", default="/dev/shm", help="a tmpfs with 4 GB free")
    options = parser.parse_args()
    print("| Job | tenvert | Peer | Its time | tenvert is | Target |\n" + "|---" * 6 + "|")
    for write, jobs in [
        (write_workloads, [*json_jobs(), *binary_jobs(), *request_jobs(), *other_jobs()]),
        (write_checkpoints, [*checkpoint_jobs()]),
        (porting.write_pair, [diff_job()]),
        (porting.write_matrix, [transpose_job()]),
    ]:
        chosen = [job for job in jobs if options.only in job.title]
        if not chosen:
            continue
        with tempfile.TemporaryDirectory(dir=options.folder) as name:
            write(Path(name), options.scale)
            for job in chosen:
                print_rows(job, Path(name))


if __name__ == "__main__":
    main()
