"""Writes testdata/mlflow with MLflow itself. Run it with the Python of `./dev peers`."""

import json
from pathlib import Path

import pandas as pd
from mlflow.models import Model, ModelSignature
from mlflow.models.utils import convert_input_example_to_serving_input
from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

HERE = Path(__file__).parent / "mlflow"
PEOPLE = pd.DataFrame({"age": [31.5, 58.0], "visits": [2, 7], "town": ["Bern", "Chur"]})


def main() -> None:
    for folder in ("model", "requests"):
        (HERE / folder).mkdir(parents=True, exist_ok=True)
    signature = ModelSignature(
        Schema([ColSpec("double", "age"), ColSpec("long", "visits"), ColSpec("string", "town")]),
        Schema([ColSpec("double", "risk")]),
        ParamSchema([ParamSpec("threshold", "double", 0.5)]),
    )
    model = Model(signature=signature, model_uuid=None)
    model.utc_time_created = "2025-01-01 00:00:00"
    model.add_flavor("python_function", loader_module="mlflow.sklearn", model_path="model.pkl")
    model.save(HERE / "model/MLmodel")
    bodies = {
        "split": json.loads(str(convert_input_example_to_serving_input(PEOPLE))),
        "inputs": {"inputs": PEOPLE.to_dict("list"), "params": {"threshold": 0.8}},
        "records": {"dataframe_records": [{"age": 31, "visits": None, "twon": "Bern"}]},
    }
    for name, body in bodies.items():
        (HERE / f"requests/{name}.json").write_text(json.dumps(body) + "\n")


if __name__ == "__main__":
    main()
