"""What each MCP client needs in its settings to start kg."""

import json
import os
import sys
from typing import Any

from msgspec import Struct

# The file, the key under which it lists servers, and what it needs besides the command.
HOSTS: dict[str, tuple[str, str, dict[str, Any]]] = {
    "claude-code": (".mcp.json in the repository", "mcpServers", {"type": "stdio"}),
    "claude-desktop": ("claude_desktop_config.json (Settings, Developer, Edit Config)", "mcpServers", {}),
    "cursor": (".cursor/mcp.json in the repository, or ~/.cursor/mcp.json", "mcpServers", {"type": "stdio"}),
    "vscode": (".vscode/mcp.json in the repository", "servers", {"type": "stdio"}),
    "codex": ("~/.codex/config.toml, or .codex/config.toml in the repository", "mcp_servers", {}),
    "gemini": (".gemini/settings.json in the repository, or ~/.gemini/settings.json", "mcpServers", {}),
    "windsurf": ("~/.codeium/windsurf/mcp_config.json", "mcpServers", {}),
    "zed": ("Zed's settings.json", "context_servers", {}),
}


class SetUp(Struct):
    file: str
    config: str


def set_up(host: str, arguments: list[str]) -> SetUp:
    file, key, extra = HOSTS[host]
    command, *first = _program()
    server: dict[str, Any] = {**extra, "command": command, "args": [*first, *arguments]}
    # Clients pass on little of the environment, and the server must find the same state as the command line.
    if home := os.environ.get("KG_HOME"):
        server["env"] = {"KG_HOME": os.path.abspath(os.path.expanduser(home))}
    if host == "codex":
        return SetUp(file, "\n".join([f"[{key}.kg]", *_toml_pairs(server)]))
    return SetUp(file, json.dumps({key: {"kg": server}}, indent=2, ensure_ascii=False))


def _program() -> list[str]:
    """By its whole path, because a desktop application does not have the shell's PATH."""
    script = os.path.abspath(sys.argv[0])
    return [script] if os.path.basename(script) == "kg" else [sys.executable, "-P", "-m", "kg"]


def _toml_pairs(table: dict[str, Any]) -> list[str]:
    """Strings and lists of them are written in TOML as in JSON."""
    return [
        f"{name} = {{ {', '.join(_toml_pairs(value))} }}"
        if isinstance(value, dict)
        else f"{name} = {json.dumps(value, ensure_ascii=False)}"
        for name, value in table.items()
    ]
