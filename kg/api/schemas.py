"""The published schemas of the graph and of design files."""

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from kg.model.design import RECORDS
from kg.model.vocabulary import EDGE_PROPERTIES, EDGE_TYPES, NODE_PROPERTIES, PRECISIONS

_TYPE_NAMES = {str: "string", int: "integer", bool: "boolean", list: "list of strings"}


def design_schemas() -> dict[str, dict[str, object]]:
    return {name.lower(): _design_schema(name) for name in RECORDS}


def _design_schema(name: str) -> dict[str, object]:
    """A file holds one item or a list. YAML types what kg reads as text, such as `id: 7`."""
    item = RECORDS[name].model_json_schema(by_alias=True, schema_generator=_AsTyped)
    definitions = item.pop("$defs", {})
    item["properties"]["schema_version"] = {"enum": [1, "1"]}
    one = {"$ref": "#/$defs/item"}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"kg {name.lower()} file",
        "anyOf": [one, {"type": "array", "items": one}],
        "$defs": {"item": item, **definitions},
    }


class _AsTyped(GenerateJsonSchema):
    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return {"type": ["string", "number", "boolean"], "minLength": 1}

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """An optional field may be left empty."""
        return {"anyOf": [self.generate_inner(schema["schema"]), {"type": "null"}]}

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def graph_schema() -> dict[str, object]:
    def typed(properties: dict[str, type]) -> dict[str, str]:
        return {name: _TYPE_NAMES[kind] for name, kind in properties.items()}

    return {
        "nodes": {label: typed({"id": str, **properties}) for label, properties in NODE_PROPERTIES.items()},
        "edges": EDGE_TYPES,
        "edge_properties": typed(EDGE_PROPERTIES),
        "precisions": PRECISIONS,
    }
