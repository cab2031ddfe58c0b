"""What the benchmark times: each job, its peers, its target, and the check of every output."""

import filecmp
import itertools
import json
import os
import shlex
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import casts
import messages
import model_files
import numpy as np
import photos
import porting
import tf_checkpoint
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


@dataclass(frozen=True)
class Suite:
    """Jobs that share their input files."""

    write: Callable[[Path, float], None]
    jobs: list[Job]
    # If named, the jobs are of one kind, and only the best and the worst get a row.
    kind: str = ""


def holds(output: str, name: str) -> Check:
    return lambda folder, _: workloads.holds_values(folder / output, name)


def equals(output: str, reference: str) -> Check:
    return lambda folder, _: filecmp.cmp(folder / output, folder / reference, shallow=False)


def convert(source: str, output: str, check: Check, flags: str = "") -> Contender:
    return Contender("tenvert", f"tenvert convert {source} -o {output} {flags}", check)


def copy(source: str, allowed_ratio: float) -> Contender:
    return Contender("`cp`", f"cp {source} out.copy", equals("out.copy", source), 1 / allowed_ratio)


def orjson_reader(name: str, dtype: str, target: float) -> Contender:
    command = f"{PYTHON} orjson_read {name}.json out.raw {workloads.ARRAYS[name][1]} {dtype}"
    return Contender("orjson + NumPy", command, holds("out.raw", name), target)


def orjson_writer(name: str, target: float) -> Contender:
    key = workloads.ARRAYS[name][1]
    command = f"{PYTHON} orjson_write {name}.npy out.json {key}"
    return Contender("orjson + NumPy", command, holds("out.json", name), target)


def json_jobs() -> Iterator[Job]:
    def to_pb(name: str, flags: str = "") -> Contender:
        return convert(f"{name}.json", "out.pb", holds("out.pb", name), flags)

    def simdjson(name: str, target: float) -> Contender:
        return Contender("simdjson", f"simdjson_peer {name}.json out.raw", holds("out.raw", name),
                         target)

    def flat(name: str) -> Contender:
        return replace(to_pb(name), name="flat and plain", target=1 / 1.2)

    yield Job("JSON to pb, as Python's `json` writes it", to_pb("python"), [
        simdjson("python", 3.5),
        Contender("`json_format`", f"{PYTHON} json_format_read python.json out.pb",
                  holds("out.pb", "python"), 60)])
    yield Job("JSON to pb, with the shortest digits", to_pb("f32"),
              [copy("f32.json", 1.5), orjson_reader("f32", "float32", 8)])
    yield Job("JSON to pb, of images under `instances`",
              to_pb("nested", "--dtype float32 --to vertex"), [flat("flat")])
    yield Job("JSON to pb, with exponents", to_pb("tiny"), [flat("f32")])
    yield Job("JSON to pb, of float64", to_pb("f64"), [orjson_reader("f64", "float64", 5)])
    yield Job("JSON to pb, of token ids", to_pb("ids"), [orjson_reader("ids", "int64", 5)])
    yield Job(".npy to JSON", convert("f32.npy", "out.json", holds("out.json", "f32")),
              [copy("f32.json", 1.5), orjson_writer("f32", 4)])
    yield Job(".npy to JSON, of float64", convert("f64.npy", "out.json", holds("out.json", "f64")),
              [orjson_writer("f64", 1.5)])


def message_jobs() -> Iterator[Job]:
    own = "--proto acme.proto --type acme.Request"
    buf = "buf convert acme.proto --type acme.Request"
    same_bytes = equals("out.pb", "acme.pb")
    built_in = "tenvert convert f32.json -o out.pb"
    ours = convert("acme.json", "out.pb", same_bytes, own)
    yield Job("a message of the user's: JSON to pb", ours, [
        Contender("the built-in schema", built_in, holds("out.pb", "f32"), 1 / 1.2),
        Contender("`buf convert`", f"{buf} --from acme.json --to out.pb#format=binpb", same_bytes,
                  20),
    ])
    built_in = "tenvert convert f32.vertex.pb -o out.json"
    ours = convert("acme.pb", "out.json", messages.holds_values, own)
    yield Job("a message of the user's: pb to JSON", ours, [
        Contender("the built-in schema", built_in, holds("out.json", "f32"), 1 / 1.2),
        Contender("`buf convert`", f"{buf} --from acme.pb#format=binpb --to out.json",
                  messages.holds_values, 20),
    ])


def binary_jobs() -> Iterator[Job]:
    for schema in ["vertex", "tf", "onnx", "oip-request", "safetensors"]:
        ending = schema if schema == "safetensors" else f"{schema}.pb"
        check = equals(f"out.{ending}", f"f32.{ending}")
        yield Job(f".npy to {schema}",
                  convert("f32.npy", f"out.{ending}", check, f"--to {schema}"),
                  [copy("f32.npy", 1.2)])
        yield Job(f"{schema} to .npy",
                  convert(f"f32.{ending}", "out.npy", equals("out.npy", "f32.npy")),
                  [copy("f32.npy", 3)])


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


def inspect_jobs() -> Iterator[Job]:
    def states_maximum(folder: Path, text: str) -> bool:
        return str(np.load(folder / "f32.npy").max()) in text

    def inspect(source: str, name: str = "tenvert", target: float = 1) -> Contender:
        return Contender(name, f"tenvert inspect {source}", states_maximum, target)

    def states_maxima(folder: Path, text: str) -> bool:
        arrays = np.load(folder / "two.npz").values()
        return all(str(float(array.max())) in text for array in arrays)

    yield Job("`inspect`", inspect("f32.npy"),
              [Contender("NumPy", f"{PYTHON} numpy_statistics f32.npy", states_maximum, 10)])
    yield Job("`inspect` in Fortran order", inspect("fortran.npy"),
              [inspect("matrix.npy", "C order", 0.9)])
    yield Job("`inspect` of a deflated .npz of two members",
              Contender("tenvert", "tenvert inspect two.npz --json", states_maxima),
              [Contender("NumPy", f"{PYTHON} numpy_archive_statistics two.npz out.json",
                         lambda folder, _: states_maxima(folder, (folder / "out.json").read_text()),
                         1.8, times_itself=True)])


def other_jobs() -> Iterator[Job]:
    def counts_all(folder: Path, text: str) -> bool:
        return f"{len(os.listdir(folder / 'requests')):,} valid" in text

    def counts_lines(folder: Path, text: str) -> bool:
        return text.count(":1\n") == len(os.listdir(folder / "requests"))

    loop = f"{PYTHON} json_format_validate requests"
    yield Job("`validate` 5,000 requests",
              Contender("tenvert", "tenvert validate requests", counts_all),
              [Contender("`grep -rc`", "grep -rc dtype requests", counts_lines, 1 / 2),
               Contender("`json_format`", loop, counts_all, 10)])
    rows = holds("out.npz", "rows")
    yield Job("200,000 JSONL rows to .npz", convert("rows.jsonl", "out.npz", rows),
              [Contender("orjson + NumPy", f"{PYTHON} orjson_rows rows.jsonl out.npz", rows, 8)])
    table = holds("out.npy", "table")
    yield Job("100 MB of CSV to .npy", convert("table.csv", "out.npy", table),
              [Contender("`pandas.read_csv`", f"{PYTHON} pandas_read table.csv out.npy", table, 3,
                         times_itself=True)])
    cat = Contender("`cat`", "cat small.json", lambda _, text: "floatVal" in text, 1 / 1.5)
    yield Job("one small JSON file to pb",
              convert("small.json", "out.pb", holds("out.pb", "small")), [cat])


def checkpoint_jobs() -> Iterator[Job]:
    def ours(model: str) -> Contender:
        return Contender("tenvert", f"tenvert inspect {model} --json", lambda folder, text:
                         model_files.has_statistics(text, folder / model, 1e-6))

    def peer(name: str, job: str, model: str, target: float) -> Contender:
        def check(folder: Path, _: str) -> bool:
            # PyTorch rounds its results to bfloat16.
            report = (folder / "out.json").read_text()
            return model_files.has_statistics(report, folder / model, 1e-2)

        return Contender(name, f"{PYTHON} {job} {model} out.json", check, target, times_itself=True)

    yield Job("1 GB checkpoint: `inspect --no-stats`",
              Contender("tenvert", "tenvert inspect model.pt --no-stats",
                        lambda folder, text: model_files.names_all(text, folder / "model.pt")),
              [Contender("`cat`", "cat small.txt", lambda _, text: text == "small", 1 / 3)])
    yield Job("1 GB checkpoint: `inspect`", ours("model.pt"),
              [peer("PyTorch", "torch_statistics", "model.pt", 4)])
    yield Job("1 GB checkpoint: .pt to safetensors",
              convert("model.pt", "out.safetensors", lambda folder, _:
                      model_files.holds_state(folder / "out.safetensors", folder / "model.pt")),
              [copy("model.pt", 1.5)])
    yield Job("Q4_K checkpoint: `inspect`", ours("model.gguf"),
              [peer("`gguf` + NumPy", "gguf_statistics", "model.gguf", 5)])
    yield Job("1 GB of HDF5: `inspect`", ours("model.h5"),
              [peer("h5py + NumPy", "hdf5_statistics", "model.h5", 4)])
    yield Job("1 GB of HDF5: to safetensors",
              convert("model.h5", "out.safetensors", lambda folder, _:
                      model_files.holds_datasets(folder / "out.safetensors", folder / "model.h5")),
              [copy("model.h5", 1.5)])


def tf_checkpoint_jobs() -> Iterator[Job]:
    index = tf_checkpoint.INDEX
    ours = Contender("tenvert", f"tenvert inspect {index} --json", lambda folder, text:
                     model_files.has_statistics(text, folder / index, 1e-6))
    peer = Contender("TensorFlow + NumPy", f"{PYTHON} tensorflow_statistics ./ckpt out.json",
                     lambda folder, _: model_files.has_statistics(
                         (folder / "out.json").read_text(), folder / index, 1e-2),
                     4, times_itself=True)
    yield Job("1 GB TensorFlow checkpoint: `inspect`", ours, [peer])
    yield Job("1 GB TensorFlow checkpoint to safetensors",
              convert(index, "out.safetensors", tf_checkpoint.holds_variables),
              [copy(tf_checkpoint.DATA, 1.5)])


def diff_job() -> Job:
    files = "ported.safetensors original.safetensors"
    ours = Contender("tenvert", f"tenvert diff {files} --min-cosine 0.999 --json",
                     lambda folder, text: porting.has_metrics(text, folder, 1e-9))
    peer = Contender("PyTorch", f"{PYTHON} torch_diff {files} out.json", lambda folder, _:
                     porting.has_metrics((folder / "out.json").read_text(), folder, 1e-2),
                     5, times_itself=True)
    return Job("two 1 GB checkpoints: `diff`", ours, [peer])


def pairing_job() -> Job:
    options = "original.safetensors --min-cosine 0.999 --json"
    ours = Contender("tenvert", f"tenvert diff exported.safetensors {options} --pair-by values",
                     lambda folder, text: porting.has_metrics(text, folder, 1e-9))
    by_name = replace(diff_job().ours, name="`diff` by name", target=1 / 3)
    return Job("the same with `--pair-by values`, all transposed", ours, [by_name])


def transpose_job() -> Job:
    check = porting.holds_transpose
    return Job("`--transpose` of 400 MB",
               convert("matrix.npy", "out.npy", check, "--transpose 1,0"),
               [Contender("NumPy", f"{PYTHON} numpy_transpose matrix.npy out.npy", check,
                          times_itself=True)])


def per_job(axis: int) -> Job:
    def inspect(name: str, options: str, target: float = 1) -> Contender:
        return Contender(name, f"tenvert inspect matrix.npy --json {options}", lambda folder, text:
                         porting.states_largest(text, folder, axis if options else None), target)

    return Job(f"`inspect --per {axis}` of 400 MB",
               inspect("tenvert", f"--per {axis} --sort l2 --limit 10"),
               [inspect("plain `inspect`", "", 0.5)])


def photo_job(name: str) -> Job:
    def check(folder: Path, _: str) -> bool:
        return photos.ends_in_pixels(folder / "out.bin", name)

    width, height = photos.SIZES[name]
    return Job(f"JPEG of {width} x {height} to a 224 x 224 request",
               convert(f"image={name}.jpg", "out.bin", check,
                       f"{photos.EDITS} --to oip-request:binary"),
               [Contender("Pillow + NumPy", f"{PYTHON} pillow_request {name}.jpg out.bin", check,
                          times_itself=True)])


def bfloat16_job() -> Job:
    check = casts.holds_rounded_weights
    return Job("float32 checkpoint of 400 MB to bfloat16",
               convert("weights.safetensors", "out.safetensors", check, "--cast bfloat16 --lossy"),
               [Contender("PyTorch", f"{PYTHON} torch_cast weights.safetensors out.safetensors",
                          check, 2, times_itself=True)])


def cast_jobs() -> Iterator[Job]:
    for source, target in itertools.permutations(casts.DTYPES, 2):
        larger = max(source, target, key=casts.item_size)
        ours = convert(f"{source}.safetensors", "out.safetensors", casts.holds(target),
                       f"--cast {target}")
        yield Job(f"{source} to {target}", ours, [copy(f"{larger}.safetensors", 2)])


def write_workloads(folder: Path, scale: float) -> None:
    workloads.write_arrays(folder, scale)
    workloads.write_vertex_message(folder)
    workloads.write_numpy_forms(folder)
    messages.write(folder)
    workloads.write_small_things(folder, scale)
    workloads.write_table(folder, scale)
    workloads.write_predict_request(folder, scale)
    workloads.write_examples(folder)


def write_checkpoints(folder: Path, scale: float) -> None:
    model_files.write_torch(folder, scale)
    model_files.write_gguf(folder, scale)
    model_files.write_hdf5(folder, scale)


SUITES = [
    Suite(write_workloads,
          [*json_jobs(), *message_jobs(), *request_jobs(), *inspect_jobs(), *other_jobs()]),
    Suite(workloads.write_binary_forms, [*binary_jobs()], "binary forms"),
    Suite(casts.write_each_dtype, [*cast_jobs()], "casts"),
    Suite(casts.write_weights, [bfloat16_job()]),
    Suite(write_checkpoints, [*checkpoint_jobs()]),
    Suite(tf_checkpoint.write, [*tf_checkpoint_jobs()]),
    Suite(porting.write_pair, [diff_job(), pairing_job()]),
    Suite(porting.write_matrix, [transpose_job(), per_job(0), per_job(-1)]),
    Suite(photos.write_photos, [photo_job(name) for name in photos.SIZES]),
]
