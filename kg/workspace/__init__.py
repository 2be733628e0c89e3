"""The one facade: bring the graph up to date, then answer from it."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kg.workspace.revisions import Revisions
    from kg.workspace.whole import Workspace

__all__ = ["Workspace", "workspace_for"]

# Loading every operation takes longer than most answers. These modules' commands need only their own.
EVERYDAY = {
    "code": "index status outline source callers callees impact tests diff history",
    "context": "context",
    "search": "find search grep match mentions",
    "design": "trace drift review risk check",
    "cypher": "cypher queries",
    "asking": "ask",
}


def workspace_for(command: str) -> "type[Revisions]":
    """Declares at least the operations whose command starts with this word, and gives their class."""
    from kg.workspace.recovery import Recovering
    from kg.workspace.revisions import Revisions

    for module, commands in EVERYDAY.items():
        if command in commands.split():
            members = vars(import_module(f"{__name__}.{module}")).values()
            classes = (each for each in members if isinstance(each, type) and issubclass(each, Revisions))
            part = next(each for each in classes if command in vars(each))
            return type("Workspace", (part, Recovering), {})
    from kg.workspace.whole import Workspace

    return Workspace


def __getattr__(name: str) -> object:
    if name != "Workspace":
        raise AttributeError(name)
    return workspace_for("")
