"""A versioned knowledge graph of a code base."""

__version__ = "0.1.0"
__all__ = ["KgError", "Workspace"]

TYPE_CHECKING = False  # importing `typing` would slow down every process that needs only a part
if TYPE_CHECKING:
    from kg.model.errors import KgError
    from kg.workspace import Workspace


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(name)
    from importlib import import_module

    return getattr(import_module("kg.workspace" if name == "Workspace" else "kg.model.errors"), name)
