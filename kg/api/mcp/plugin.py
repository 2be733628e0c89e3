"""An Agent Plugins package with one Agent Skill. It is only text, and names no repository."""

import json
import os
from importlib.resources import files

from kg import __version__
from kg.api.mcp.tools import TOOLS, tool_sets
from kg.model.errors import Refused
from kg.repo.tree import Entry, Tree

_SCHEMA = "https://agent-plugins.org/schemas/1.0.0/plugin.schema.json"
_MANIFEST = {
    "name": "kg",
    "version": __version__,
    "description": "Find context, check impact and keep to the design with the kg code graph.",
    "license": "MIT",
}


def export_plugin(folder: str, *, replace: bool) -> list[str]:
    """The paths that it wrote."""
    contents = {
        "plugin.json": json.dumps({"$schema": _SCHEMA, **_MANIFEST}, indent=2) + "\n",
        ".claude-plugin/plugin.json": json.dumps(_MANIFEST, indent=2) + "\n",
        "skills/kg/SKILL.md": files(__package__).joinpath("SKILL.md").read_text("utf-8"),
        "skills/kg/references/tools.md": _reference(),
    }
    paths = [os.path.normpath(os.path.join(folder, path)) for path in contents]
    if not replace and (taken := [path for path in paths if os.path.lexists(path)]):
        raise Refused("Nothing was written, because these exist. `--force` replaces them.", taken)
    os.makedirs(folder, exist_ok=True)
    tree, draft = Tree(os.path.realpath(folder)), f".kg-{os.getpid()}.tmp"
    for path, content in contents.items():
        for missing in tree.missing_folders(path):
            tree.put(missing, Entry(None), draft)
        tree.put(path, Entry(content.encode()), draft)
    return paths


def _reference() -> str:
    lines = ["# Tools and commands", "", "`kg COMMAND --help` gives a command's arguments."]
    for name, tools in tool_sets().items():
        lines += ["", f"## {name}", ""]
        lines += [f"- `{tool}`, `kg {TOOLS[tool].command}`: {TOOLS[tool].summary}" for tool in tools]
    return "\n".join(lines) + "\n"
