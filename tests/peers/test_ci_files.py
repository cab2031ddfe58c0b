"""The manual's workflow and project file, and our SARIF, as their own checkers see them."""

import json
import re
import subprocess

import attr
import jsonschema
import pytest
import sarif_om
import yaml
from program import ROOT, TESTDATA, run

MANUAL = (ROOT / "README.md").read_text() + (ROOT / "docs/checks.md").read_text()
BLOCKS = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)
SCHEMA = json.loads((ROOT / "docs/tenvert.schema.json").read_text())
CLASSES = {
    "runs": "Run", "tool": "Tool", "driver": "ToolComponent", "rules": "ReportingDescriptor",
    "invocations": "Invocation", "toolExecutionNotifications": "Notification", "results": "Result",
    "message": "Message", "locations": "Location", "physicalLocation": "PhysicalLocation",
    "artifactLocation": "ArtifactLocation", "region": "Region",
    **dict.fromkeys(["shortDescription", "fullDescription", "help"], "MultiformatMessageString"),
}


def test_the_workflow():
    [workflow] = [block for block in BLOCKS if block.startswith("# .github")]
    subprocess.run(["actionlint", "-"], input=workflow.encode(), check=True)


def test_the_project_schema():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    [project] = [block for block in BLOCKS if "checks:" in block]
    jsonschema.validate(yaml.safe_load(project), SCHEMA)
    for wrong in [{"finit": True}, {"finite": "yes"}, {"server": "tritn"}, {"signature": ["a"]}]:
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate({"checks": [{"files": "a", **wrong}]}, SCHEMA)


def check_against_model(value, model):
    """sarif-om's classes are generated from the schema, with its names and required members."""
    fields = {field.metadata["schema_property_name"]: field for field in attr.fields(model)}
    assert set(value) <= set(fields)
    assert {name for name, field in fields.items() if field.default is attr.NOTHING} <= set(value)
    for name, member in value.items():
        for item in member if isinstance(member, list) else [member]:
            if isinstance(item, dict):
                check_against_model(item, getattr(sarif_om, CLASSES[name]))


def test_sarif():
    cut = (TESTDATA / "numpy/batch.npz").read_bytes()[:200]
    log = json.loads(run("validate", TESTDATA / "invalid", "-", "absent.json", "--report", "sarif",
                         stdin=cut, status=2).stdout)
    check_against_model(log, sarif_om.SarifLog)
    [only] = log["runs"]
    assert "$schema" in log and len(only["results"]) == 2
    assert all(rule["help"]["text"] for rule in only["tool"]["driver"]["rules"])
    for result in only["results"]:
        assert result["locations"][0]["physicalLocation"]["region"]["startLine"] >= 1
