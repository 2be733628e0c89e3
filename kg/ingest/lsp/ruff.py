"""Ruff, which comes with kg. It does what a Python type checker's server does not, or stands in for one."""

from kg.ingest.lsp.registry import Found, Server

_CONFIGURATION = ("pyproject.toml", "ruff.toml", ".ruff.toml")
# What is wrong in any project, whatever its style.
_ISOLATED = {
    "configurationPreference": "editorOnly",
    "configuration": {
        "target-version": "py314",
        "lint": {
            "select": ["E9", "F"],
            "ignore": ["F403", "F405"],
            "per-file-ignores": {"__init__.py": ["F401"]},
        },
    },
}


def ruff(*, isolated: bool = False) -> Found:
    """One that is `isolated` reads no settings, and no file but those that it is sent."""
    from ruff import find_ruff_bin

    server = Server(
        ("ruff", "server", *["--isolated"] * isolated),
        "ruff",
        configuration=() if isolated else _CONFIGURATION,
        environment={"RUFF_NO_CACHE": "true"},
        background=".*",
        options={"settings": _ISOLATED if isolated else {}},
    )
    return Found(server, find_ruff_bin(), server.command[1:])
