"""One design file's bytes to its valid items and its diagnostics."""

import json
from typing import Any

from pydantic import ValidationError

from kg.ingest.design.explain import explain
from kg.ingest.design.layout import COLLECTIONS, FILES, record_name
from kg.ingest.design.parsed import REFERENCE_FIELDS, Entry, Item, ParsedFile, Problem
from kg.ingest.design.wording import nearest, quoted
from kg.ingest.design.yaml_reader import Value, read_items
from kg.model.design import RECORDS
from kg.model.vocabulary import NODE_PROPERTIES

__all__ = ["ParsedFile", "parse_design_file"]

MAX_DIAGNOSTICS = 200


def parse_design_file(path: str, data: bytes) -> ParsedFile:
    """Never raises on bad input. `path` says what the file holds, so a cache key must include it."""
    problems: list[Problem] = []
    parsed = ParsedFile(projects=[], items=[], invalid_ids=[], diagnostics=problems)
    label = record_name(path)
    if label is None:
        problems.append((path, 0, "stray-file", _stray_message(path), "warning"))
        return parsed

    values, unreadable = read_items(data)
    problems += [(path, error.line, error.code, error.message, "error") for error in unreadable]
    if not values and not unreadable:
        problems.append((path, 0, "empty-file", "the file holds nothing; fill it in or delete it", "warning"))
    for value in values:
        given = value.plain()
        try:
            fields = RECORDS[label].model_validate(given).model_dump(exclude_none=True, by_alias=True)
        except ValidationError as failure:
            if len(problems) <= MAX_DIAGNOSTICS:
                problems += [(path, *mistake, "error") for mistake in explain(failure, RECORDS[label], value)]
            if isinstance(given, dict) and isinstance(given.get("id"), str):
                parsed["invalid_ids"].append(given["id"].strip())
            continue
        if label == "Project":
            settings = {key: each for key, each in fields.items() if each and key != "schema_version"}
            parsed["projects"].append((value.line, settings.pop("name"), settings))
        else:
            parsed["items"].append(_item(label, fields, value))

    problems.sort()
    if len(problems) > MAX_DIAGNOSTICS:
        message = f"only {MAX_DIAGNOSTICS} of the file's errors are listed; fix them to see the rest"
        problems[MAX_DIAGNOSTICS:] = [(path, 0, "too-many-errors", message, "error")]
    return parsed


def _item(label: str, fields: dict[str, Any], value: Value) -> Item:
    entries: list[Entry] = []
    for field in fields.keys() & {"implementation", "verification"}:  # an item has at most one
        entries = [_entry(entry, value.line_of((field, index))) for index, entry in enumerate(fields[field])]
        fields[field] = list(dict.fromkeys(entry["text"] for entry in entries))
    if "rule" in fields:
        fields["rule"] = json.dumps(fields["rule"])
    if "risk" in fields:
        fields["risk"] = [f"{aspect}:{level}" for aspect, level in fields["risk"].items()]
    return Item(
        label=label,
        id=fields["id"],
        name=fields.pop("name", None) or fields["title"],
        line=value.line,
        properties={name: fields[name] for name in NODE_PROPERTIES[label] if fields.get(name, "") != ""},
        references=[
            (field, target, value.line_of((field, index)))
            for field in REFERENCE_FIELDS
            for index, target in enumerate(fields.get(field, ()))
        ],
        entries=entries,
    )


def _entry(fields: dict[str, str], line: int) -> Entry:
    kind, path, symbol = fields["kind"], fields.get("path", ""), fields.get("symbol", "")
    target = f"{path}::{symbol}" if symbol else path or fields["id"]
    return Entry(text=f"{kind}:{target}", kind=kind, path=path, symbol=symbol, line=line)


def _stray_message(path: str) -> str:
    root, *steps = path.rpartition(".")[0].split("/")
    if len(steps) > 2:
        folder = nearest(steps[1], COLLECTIONS)
        meant = folder and "/".join(["design", folder, *steps[2:]])
    else:
        stems = {stem.rpartition("/")[2]: stem for stem in FILES}
        name = nearest(steps[-1], stems) if steps else None
        meant = name and stems[name]
    if meant:
        return f"not a design file, so it is ignored; did you mean {quoted(f'{root}/{meant}.yaml')}?"
    return f"not a design file, so it is ignored; {root}/design/ holds product, {', '.join(COLLECTIONS)}"
