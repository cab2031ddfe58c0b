"""Reads the findings and fields of what tenvert reports."""

import re
from typing import Any

from program import report, run


def rules(result: Any) -> list[str]:
    return [finding["rule"] for finding in result["findings"]]


def fields_in(summary: Any) -> dict[str, Any]:
    return {field["name"]: field["value"] for field in summary["fields"]}


def faults(path: object, stdin: bytes = b"") -> list[tuple[str, str]]:
    """The rule and the message of each finding on a file that `inspect` refuses."""
    found = report("inspect", path, stdin=stdin, status=1)["findings"]
    return [(finding["rule"], finding["message"]) for finding in found]


def assert_reported(data: bytes, word: str, *arguments: object) -> None:
    """A warning names what is dropped, and fails under --strict."""
    said = run("convert", "-", *arguments, stdin=data).stderr.decode()
    assert re.search(rf"warning\[lossy\].*{word}", said), said
    refused = run("convert", "-", *arguments, "--strict", stdin=data, rule="lossy")
    assert not refused.stdout
