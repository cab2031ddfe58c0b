"""Runs the tenvert that is first on the PATH."""

import json
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
TESTDATA = ROOT / "testdata"


def run(
    *arguments: object, stdin: bytes = b"", status: int = 0, **options: Any
) -> "subprocess.CompletedProcess[bytes]":
    result = subprocess.run(
        ["tenvert", *map(str, arguments)], input=stdin, capture_output=True, timeout=60, **options
    )
    assert result.returncode == status, (arguments, result.stdout[:500], result.stderr[:500])
    return result


def convert(data: bytes, *arguments: object) -> bytes:
    return run("convert", "-", *arguments, stdin=data).stdout


def refuse_constant(word: str) -> None:
    raise ValueError(f"{word} is not strict JSON")


def report(*arguments: object, stdin: bytes = b"", status: int = 0) -> Any:
    output = run(*arguments, "--json", stdin=stdin, status=status).stdout
    return json.loads(output, parse_constant=refuse_constant)
