"""Runs the tenvert that is first on the PATH."""

import json
import re
import resource
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TESTDATA = ROOT / "testdata"


def run(
    *arguments: object, stdin: bytes = b"", status: int = 0, rule: str = "", **options: Any
) -> "subprocess.CompletedProcess[bytes]":
    """Asserts the exit status. With `rule`, the status is 1 and a finding breaks that rule."""
    result = subprocess.run(
        ["tenvert", *map(str, arguments)], input=stdin, capture_output=True, timeout=60, **options
    )
    said = (arguments, result.stdout[:500], result.stderr[:500])
    assert result.returncode == (1 if rule else status), said
    if rule:
        assert rule in rules_named(result), said
    return result


def rules_named(result: "subprocess.CompletedProcess[bytes]") -> set[str]:
    """The rules of the findings in a text or a JSON report."""
    found = re.findall(rb'(?:error\[|warning\[|"rule": ")([a-z-]+)', result.stdout + result.stderr)
    return {name.decode() for name in found}


def convert(data: bytes, *arguments: object) -> bytes:
    return run("convert", "-", *arguments, stdin=data).stdout


def refuse_constant(word: str) -> None:
    raise ValueError(f"{word} is not strict JSON")


def report(*arguments: object, stdin: bytes = b"", status: int = 0, rule: str = "") -> Any:
    output = run(*arguments, "--json", stdin=stdin, status=status, rule=rule).stdout
    return json.loads(output, parse_constant=refuse_constant)


def capped(mebibytes: int = 64, extra: int = 0) -> dict[str, Any]:
    """The options of `run` that limit the heap to `mebibytes`, and `extra` bytes more."""
    limit = (mebibytes << 20) + extra
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))}
