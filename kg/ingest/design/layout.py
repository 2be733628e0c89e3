"""Where design files live, and what each one holds."""

from collections.abc import Iterable

from kg.model.revision import DESIGN_FOLDERS

EXECUTORS = tuple(f"{root}executors.{ending}" for root in DESIGN_FOLDERS for ending in ("yaml", "yml"))
COLLECTIONS = {
    "requirements": "Requirement",
    "components": "Component",
    "constraints": "Constraint",
    "decisions": "Decision",
    "acceptance": "Acceptance",
}
# Below the root, without the extension.
FILES = {
    "project": "Project",
    "design/product": "Product",
    **{f"design/{name}": label for name, label in COLLECTIONS.items()},
}


def design_paths(paths: Iterable[str]) -> list[str]:
    """The design files among `paths`, with the stray YAML files that deserve a warning."""
    found = sorted(path for path in paths if path.startswith(DESIGN_FOLDERS) and _is_candidate(path))
    groups = [[path for path in found if path.startswith(root)] for root in DESIGN_FOLDERS]
    return max(groups, key=lambda group: (any(map(record_name, group)), bool(group)))


def record_name(path: str) -> str | None:
    """The kind of record that the file holds, such as `Component`. None for a stray file."""
    if not path.endswith((".yaml", ".yml")):
        return None
    stem = path.partition("/")[2].rpartition(".")[0]
    match stem.split("/"):
        case ["design", folder, _, *_]:
            return COLLECTIONS.get(folder)
        case _:
            return FILES.get(stem)


def in_design_folder(path: str) -> bool:
    return path.partition("/")[2].startswith("design/")


def _is_candidate(path: str) -> bool:
    # YAML beside the project file counts, since `.kg/components.yaml` is an easy slip.
    if path in EXECUTORS:
        return False
    return path.lower().endswith((".yaml", ".yml")) and (path.count("/") == 1 or in_design_folder(path))
