"""Times tenvert beside its peers with hyperfine, checks every output, and prints a table."""

import argparse
import functools
import json
import shlex
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from jobs import SUITES, Contender, Job, Suite


@contextmanager
def inputs(suite: Suite, scale: float, parent: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=parent) as name:
        suite.write(Path(name), scale)
        yield Path(name)


def hyperfine(command: str, folder: Path, *options: str) -> float:
    subprocess.run(
        ["hyperfine", "--shell=none", "--style=none", "--export-json=times.json", *options,
         command], cwd=folder, check=True, stderr=subprocess.DEVNULL)
    return float(json.loads((folder / "times.json").read_text())["results"][0]["median"])


def remove_outputs(folder: Path) -> None:
    for stale in folder.glob("out.*"):
        stale.unlink()


def median_seconds(contender: Contender, folder: Path) -> float:
    """Runs it once for its output, which is also the warm-up, and then times it."""
    remove_outputs(folder)
    first = hyperfine(contender.command, folder, "--runs=1", "--output=./out.txt")
    if not contender.check(folder, (folder / "out.txt").read_text()):
        sys.exit(f"wrong output from: {contender.command}")
    if contender.times_itself:
        return statistics.median(
            float(subprocess.check_output(shlex.split(contender.command), cwd=folder,
                                          stderr=subprocess.DEVNULL))
            for _ in range(5))
    runs = min(max(5, int(2 / first)), 500)
    return first if first > 5 else hyperfine(contender.command, folder, f"--runs={runs}")


@dataclass(frozen=True)
class Row:
    title: str
    ours: float
    peer: Contender
    theirs: float

    def speed(self) -> float:
        return self.theirs / self.ours

    def __str__(self) -> str:
        speed, target = self.speed(), self.peer.target
        # A floor such as cp is not to be beaten, so there the ratio is of times.
        ratio = f"{speed:.1f}x as fast" if target >= 1 else f"{1 / speed:.2f}x the time"
        peer = self.peer.name + (" at work" if self.peer.times_itself else "")
        return (f"| {self.title} | {self.ours * 1000:,.1f} ms | {peer} "
                f"| {self.theirs * 1000:,.1f} ms | {ratio} |")

    def show(self) -> None:
        """The table goes to standard output, and a missed target to standard error."""
        print(self, flush=True)
        target = self.peer.target
        if self.speed() < target:
            print(f"missed: the target is {max(target, 1 / target):.3g}x", file=sys.stderr)


def timed_rows(jobs: list[Job], folder: Path) -> Iterator[Row]:
    for job in jobs:
        ours = median_seconds(job.ours, folder)
        for peer in job.peers:
            yield Row(job.title, ours, peer, median_seconds(peer, folder))


def print_speeds(suite: Suite, scale: float, parent: str) -> None:
    with inputs(suite, scale, parent) as folder:
        if not suite.kind:
            for row in timed_rows(suite.jobs, folder):
                row.show()
            return
        rows = sorted(timed_rows(suite.jobs, folder), key=Row.speed)
    for word, row in [("best", rows[-1]), ("worst", rows[0])]:
        replace(row, title=f"{word} of {len(rows)} {suite.kind}: {row.title}").show()


def seconds_and_kib(job: Job, folder: Path) -> tuple[float, int]:
    """Resident memory counts the pages of the mapped input too."""
    remove_outputs(folder)
    seconds = hyperfine(job.ours.command, folder, "--runs=3", "--prepare=sh -c 'rm -f out.*'")
    remove_outputs(folder)
    subprocess.run(["time", "--format=%M", "--output=memory.txt", *shlex.split(job.ours.command)],
                   cwd=folder, check=True, capture_output=True)
    return seconds, int((folder / "memory.txt").read_text())


def print_growth(suite: Suite, scale: float, parent: str) -> None:
    costs = []
    for size in [scale, 10 * scale]:
        with inputs(suite, size, parent) as folder:
            costs.append(list(map(functools.partial(seconds_and_kib, folder=folder), suite.jobs)))
    for job, (seconds, kib), (more_seconds, more_kib) in zip(suite.jobs, *costs):
        print(f"| {job.title} | {more_seconds / seconds:.1f}x | {more_kib / kib:.1f}x |",
              flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="run the jobs whose title has this")
    parser.add_argument("--scale", type=float, default=1, help="multiply every workload")
    parser.add_argument("--folder", default="/dev/shm", help="a tmpfs with 4 GB free")
    parser.add_argument("--growth", action="store_true",
                        help="time tenvert alone, at that scale and at ten times it")
    options = parser.parse_args()
    columns = (["Job", "Time", "Memory"] if options.growth
               else ["Job", "tenvert", "Peer", "Its time", "tenvert is"])
    print(f"| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
    for suite in SUITES:
        jobs = [job for job in suite.jobs if options.only in f"{suite.kind}: {job.title}"]
        if jobs:
            report = print_growth if options.growth else print_speeds
            report(replace(suite, jobs=jobs), options.scale, options.folder)


if __name__ == "__main__":
    main()
