"""Reads the inputs of `kg eval`."""

import hashlib
import io
import posixpath
from collections import Counter
from typing import Any

import msgspec

from kg.model.errors import BadInput
from kg.model.scenarios import Configuration, Scenario
from kg.model.text import clean_source

MAX_BYTES, MAX_SCENARIOS = 20_000_000, 10_000
_ALIASES = {"files": "required", "required_paths": "required", "prompt": "goal"}


def read_input(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise BadInput(f"Cannot read {path}: {getattr(error, 'strerror', error)}.") from None
    if len(data) > MAX_BYTES:
        raise BadInput(f"{path} is over {MAX_BYTES:,} bytes.")
    return data.removeprefix(b"\xef\xbb\xbf")


def read_scenarios(path: str) -> list[Scenario]:
    """From a YAML or JSON list, or from JSON lines."""
    data = read_input(path)
    items = _json_lines(path, data) if path.lower().endswith((".jsonl", ".ndjson")) else _yaml(path, data)
    if not 0 < len(items) <= MAX_SCENARIOS:
        raise BadInput(f"{path} must have 1 to {MAX_SCENARIOS:,} scenarios, each with `goal` and `required`.")
    scenarios = [_scenario(f"{path}:{line}", item) for line, item in items]
    id, count = Counter(each.id for each in scenarios).most_common(1)[0]
    if count > 1:
        raise BadInput(f"{path}: {count} scenarios have the id {id!r}. Give each its own.")
    return scenarios


def scenarios_hash(scenarios: list[Scenario]) -> str:
    """The same for the same scenarios, however the file is laid out."""
    return hashlib.sha256(msgspec.json.encode(sorted(scenarios, key=lambda each: each.id))).hexdigest()


def read_configuration(text: str) -> Configuration:
    """From `name=value,name=value`. A value may have commas, as a list of scopes has."""
    given: dict[str, str] = {}
    for part in filter(None, map(str.strip, text.split(","))):
        name, equals, value = (each.strip() for each in part.partition("="))
        if equals and name.lower() in given:
            raise BadInput(f"The setting {name} is given twice. To compare two, give one as the baseline.")
        if equals:
            given[name.lower()] = value
        elif list(given)[-1:] == ["scope"]:
            given["scope"] += f",{part}"
        elif part.lower() != "default":
            raise BadInput(
                f"Expected NAME=VALUE in a configuration, as in top=5,budget=2000, and got {part!r}."
            )
    try:
        return msgspec.convert(given, Configuration, strict=False)
    except msgspec.ValidationError as error:
        names = ", ".join(Configuration.__struct_fields__)
        raise BadInput(f"Bad configuration: {error}. Its settings are: {names}.") from None


def _json_lines(path: str, data: bytes) -> list[tuple[int, Any]]:
    items = []
    for number, line in enumerate(io.BytesIO(clean_source(data)), 1):
        try:
            items += [(number, msgspec.json.decode(line))] if line.strip() else []
        except (ValueError, RecursionError) as error:
            raise BadInput(f"{path}:{number}: {error}.") from None
        if len(items) > MAX_SCENARIOS:
            break
    return items


def _yaml(path: str, data: bytes) -> list[tuple[int, Any]]:
    from kg.ingest.design.yaml_reader import read_items

    items, errors = read_items(data)
    if errors:
        raise BadInput(f"{path}:{errors[0].line}: {errors[0].message}.")
    return [(item.line, item.plain()) for item in items]


def _scenario(place: str, item: Any) -> Scenario:
    if not isinstance(item, dict):
        raise BadInput(f"{place}: a scenario must have the fields `goal` and `required`.")
    fields = {
        _ALIASES.get(name.lower(), name.lower()): value for name, value in item.items() if value is not None
    }
    fields["id"] = str(fields.get("id") or " ".join(str(fields.get("goal")).split())[:200] or "?")
    if isinstance(fields.get("required"), str):
        fields["required"] = [fields["required"]]
    if isinstance(fields.get("intent"), str):
        fields["intent"] = fields["intent"].strip().lower() or None
    try:
        scenario = msgspec.convert(fields, Scenario)
    except msgspec.ValidationError as error:
        raise BadInput(f"{place}: {error}.") from None
    scenario.required = sorted(
        {posixpath.normpath(path.strip().replace("\\", "/")) for path in scenario.required}
    )
    return scenario
