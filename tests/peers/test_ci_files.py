"""The manual's workflow and project file, and our SARIF, as their own checkers see them."""

import json
import re
import subprocess

import jsonschema
import pytest
import yaml
from program import ROOT, TESTDATA, run

BLOCKS = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/checks.md").read_text(), re.DOTALL)
SCHEMA = json.loads((ROOT / "docs/tenvert.schema.json").read_text())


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
