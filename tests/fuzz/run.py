"""Runs the fuzz targets side by side, and adds what each got to a ledger."""

import argparse
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Stacks of allocations, and a long quarantine, would cost most of the time and the memory.
ASAN_OPTIONS = "malloc_context_size=0:quarantine_size_mb=16:handle_abort=1"


def fuzz(fuzzer: Path, target: str, seconds: int, runs: int) -> bool:
    """Returns whether the target found nothing."""
    corpus, seeds, found = (fuzzer.parent / part / target for part in ["corpus", "seeds", "found"])
    for folder in [corpus, found]:
        folder.mkdir(parents=True, exist_ok=True)
    log = found.with_suffix(".log")
    # With this many edges, the entropic schedule takes more time than the targets.
    command = [
        str(fuzzer), f"-max_total_time={seconds}", f"-runs={runs}", "-malloc_limit_mb=1024",
        "-rss_limit_mb=2048", "-entropic=0", "-reload=0", "-report_slow_units=600",
        "-print_funcs=0", "-print_final_stats=1", f"-artifact_prefix={found}/",
        f"-dict={Path(__file__).resolve().with_name('words.dict')}", str(corpus), str(seeds)]
    environment = {"ASAN_OPTIONS": ASAN_OPTIONS, "UBSAN_OPTIONS": "print_stacktrace=1",
                   **os.environ, "TENVERT_FUZZ_TARGET": target}
    start = time.monotonic()
    with log.open("w") as output:
        process = subprocess.Popen(command, env=environment, cwd=found, stdin=subprocess.DEVNULL,
                                   stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
    text = log.read_text(errors="replace")
    done, edges = (["0", *re.findall(pattern, text)][-1]
                   for pattern in [r"number_of_executed_units: (\d+)", r" cov: (\d+)"])
    with (fuzzer.parent / "ledger.tsv").open("a") as ledger:
        print(target, done, round(time.monotonic() - start), round(usage.ru_utime + usage.ru_stime),
              edges, sep="\t", file=ledger)
    print(f"{target}: {int(done):,} runs, " + (f"FAILED, see {log}" if status else "no finding"),
          flush=True)
    return status == 0


def print_ledger(ledger: Path) -> None:
    ledger.touch()
    rows = [line.split("\t") for line in ledger.read_text().splitlines()]
    print(f"{'target':16}{'runs':>12}{'wall s':>9}{'CPU s':>9}{'edges':>9}")
    for target in sorted({row[0] for row in rows}):
        runs, wall, cpu, edges = zip(*(map(int, row[1:]) for row in rows if row[0] == target))
        print(f"{target:16}{sum(runs):12,}{sum(wall):9,}{sum(cpu):9,}{max(edges):9,}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fuzzer", type=lambda text: Path(text).resolve())
    parser.add_argument("seconds", type=int, nargs="?", default=1800,
                        help="for each target; 0 only prints the ledger")
    parser.add_argument("targets", nargs="*")
    parser.add_argument("--runs", type=int, default=10_000_000)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    seeds = options.fuzzer.parent / "seeds"
    passed = []
    if options.seconds > 0:
        subprocess.run([options.fuzzer, seeds], check=True)
        known = sorted(folder.name for folder in seeds.iterdir())
        if not set(options.targets) <= set(known):
            parser.error("the targets are " + ", ".join(known))
        with ThreadPoolExecutor(options.jobs) as pool:
            passed = list(pool.map(
                lambda target: fuzz(options.fuzzer, target, options.seconds, options.runs),
                options.targets or known))
    print_ledger(options.fuzzer.parent / "ledger.tsv")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
