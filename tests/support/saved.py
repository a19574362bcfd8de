"""Saved results: the fixtures of schema 1, the JSON Schema, and documents built from them."""

import copy
import json
from pathlib import Path
from typing import Any, Callable

import jsonschema  # type: ignore[import]

ROOT = Path(__file__).resolve().parents[2]
FIXTURES = ROOT / "tests/fixtures/schema-1"
NAMES = sorted(path.stem for path in FIXTURES.glob("*.json"))
FORMATS = ["text", "markdown", "csv", "html", "prometheus"]
SCHEMA = json.loads((ROOT / "schema/result.schema.json").read_text())

Document = dict[str, Any]


def fixture_path(name: str) -> Path:
    return FIXTURES / f"{name}.json"


def load(name: str) -> Document:
    return dict(json.loads(fixture_path(name).read_text()))


def validate(document: Document) -> None:
    jsonschema.Draft202012Validator(SCHEMA).validate(document)


def assert_kept(old: Any, new: Any, path: str = "$") -> None:
    """Every value of `old` is in `new`, which may have more keys."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert isinstance(new, dict) and key in new, f"{path}.{key} is gone"
            assert_kept(value, new[key], f"{path}.{key}")
    elif isinstance(old, list):
        assert isinstance(new, list) and len(old) == len(new), f"{path} has changed in length"
        for index, (was, now) in enumerate(zip(old, new)):
            assert_kept(was, now, f"{path}[{index}]")
    else:
        assert old == new, f"{path} was {old!r} and is {new!r}"


def map_text(value: Any, change: Callable[[str], str]) -> Any:
    """A copy with every piece of free text changed. The names of choices are left alone."""
    choices = {name for record in SCHEMA["$defs"].values()
               for field in record.get("properties", {}).values() for name in field.get("enum", [])}
    choices.update(SCHEMA["properties"]["kind"]["enum"])

    def walk(node: Any) -> Any:
        if isinstance(node, dict):
            return {key: walk(item) for key, item in node.items()}
        if isinstance(node, list):
            return [walk(item) for item in node]
        return change(node) if isinstance(node, str) and node not in choices else node

    return walk(value)


def fleet(size: int, peers: int) -> Document:
    """The mesh fixture grown to `size` hosts, of which node7 alone sends slowly."""
    mesh = load("mesh")
    sound = next(pair for pair in mesh["pairs"] if not pair["slow"] and not pair["error"])
    slow = copy.deepcopy(sound) | {"slow": True, "explained": True}
    slow["summary"]["bits_per_second"]["mean"] = mesh["norm_per_second"] * 0.1
    slow["summary"]["share"] = 0.1
    names = [f"node{number + 1}" for number in range(size)]
    mesh["hosts"] = [{"name": name, "sent_per_second": mesh["norm_per_second"],
                      "received_per_second": mesh["norm_per_second"]} for name in names]
    mesh["hosts"][6] |= {"fault": "sending", "evidence": "node7 sends slowly.",
                         "sent_per_second": mesh["norm_per_second"] * 0.1}
    mesh["pairs"] = [(slow if sender == 6 else sound)
                     | {"from": names[sender], "from_index": sender,
                        "to": names[to], "to_index": to}
                     for sender in range(size)
                     for to in sorted((sender + step + 1) % size for step in range(peers))]
    return mesh | {"suspects": ["node7"], "planned_pairs": size * peers, "worst": [],
                   "findings": []}
