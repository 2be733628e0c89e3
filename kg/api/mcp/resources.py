"""Resources: the graph's schema, the schemas of design files, and the repository's design."""

import json
from typing import Any
from urllib.parse import parse_qsl, unquote

import anyio
import mcp_types as types
from mcp import MCPError
from mcp.server import Server

from kg.api.mcp.calls import Context, caller_of
from kg.api.session import Session
from kg.model.caller import Caller
from kg.model.errors import KgError, NotFound

_GRAPH, _DESIGN_FILES, _DESIGN = "kg://schema/graph", "kg://schema/design/", "kg://design"
_JSON, _TEXT = "application/json", "text/plain"
_RESOURCES = (
    (_GRAPH, "graph-schema", _JSON, "The labels, edges and properties that Cypher can ask about."),
    (_DESIGN, "design", _TEXT, "The repository's requirements, components, constraints and decisions."),
)
_TEMPLATES = (
    (_DESIGN + "{?offset}", "design-page", _TEXT, "The rest of a long design."),
    (_DESIGN + "/{id}", "design-item", _TEXT, "One design item, by its id."),
    (
        _DESIGN_FILES + "{kind}",
        "design-schema",
        _JSON,
        "The JSON Schema of a design file, such as component.",
    ),
)


def add_resources(server: Server[Any], session: Session) -> None:
    async def list_resources(context: Context, parameters: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(
            resources=[
                types.Resource(uri=uri, name=name, mime_type=kind, description=description)
                for uri, name, kind, description in _RESOURCES
            ]
        )

    async def list_templates(context: Context, parameters: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(
            resource_templates=[
                types.ResourceTemplate(uri_template=uri, name=name, mime_type=kind, description=description)
                for uri, name, kind, description in _TEMPLATES
            ]
        )

    async def read(context: Context, asked: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        try:
            kind, text = await anyio.to_thread.run_sync(_read, session, asked.uri, caller_of(context))
        except KgError as error:
            raise MCPError(types.INVALID_PARAMS, str(error), {"uri": asked.uri[:200]}) from None
        contents = types.TextResourceContents(uri=asked.uri, mime_type=kind, text=text)
        return types.ReadResourceResult(contents=[contents])

    server.add_request_handler("resources/list", types.PaginatedRequestParams, list_resources)
    server.add_request_handler("resources/templates/list", types.PaginatedRequestParams, list_templates)
    server.add_request_handler("resources/read", types.ReadResourceRequestParams, read)


def _read(session: Session, uri: str, who: Caller) -> tuple[str, str]:
    from kg.api.schemas import design_schemas, graph_schema

    path, _, query = uri.partition("?")
    if path == _DESIGN or path.startswith(_DESIGN + "/"):
        item = unquote(path[len(_DESIGN) + 1 :]) or None
        arguments = {"item": item, "offset": dict(parse_qsl(query)).get("offset"), "limit": 1000}
        return _TEXT, session.ask("design_show", arguments, who).text()
    schemas = {_GRAPH: graph_schema()} | {
        _DESIGN_FILES + kind: each for kind, each in design_schemas().items()
    }
    if uri not in schemas:
        raise NotFound("There is no such resource. There are:", [_DESIGN, *schemas])
    return _JSON, json.dumps(schemas[uri], separators=(",", ":"))
