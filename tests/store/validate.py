"""validate.py SCHEMA FILE...: checks JSON or YAML files, and refuses keys that the schema lacks."""

import json
import sys
from pathlib import Path

import jsonschema
import yaml


def closed(part):
    if "properties" in part and part.get("type") == "object":
        part.setdefault("additionalProperties", False)
    return part


schema = json.loads(Path(sys.argv[1]).read_text(), object_hook=closed)
jsonschema.Draft202012Validator.check_schema(schema)
validator = jsonschema.Draft202012Validator(schema)
for path in map(Path, sys.argv[2:]):
    read = json.loads if path.suffix == ".json" else yaml.safe_load
    for error in validator.iter_errors(read(path.read_text())):
        print(path.name, list(error.path), error.message[:200])
