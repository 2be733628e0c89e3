"""Imports the MCP library for standard streams, without the quarter of its start-up that they never use."""

import sys
from importlib import import_module


def load_for_stdio() -> None:
    """The library builds validators for some 550 models, and a session meets a dozen. Each is left to its
    first use. Where a later pydantic ignores these settings, the start is only slower.
    """
    from pydantic import BaseModel, TypeAdapter

    modules: dict[str, object] = sys.modules  # type: ignore[assignment]
    adapters = vars(TypeAdapter).get("_defer_build")
    BaseModel.model_config["defer_build"] = True
    TypeAdapter._defer_build = True  # type: ignore[assignment,method-assign]
    modules.setdefault("uvicorn", None)  # its HTTP transport imports this only if it is there
    try:
        import_module("mcp")
    finally:
        del BaseModel.model_config["defer_build"]
        TypeAdapter._defer_build = adapters  # type: ignore[assignment,method-assign]
        if modules["uvicorn"] is None:
            del modules["uvicorn"]
