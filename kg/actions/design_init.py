"""Starts a design: a project, a product and, if asked, the components that the code suggests."""

import io
import os
from typing import Any

from kg.actions.files import ProjectFile, Written, proposal
from kg.answers.architecture.inference import IGNORED, propose
from kg.answers.derived import files_of
from kg.answers.design.state import design_of
from kg.ingest.design.layout import design_paths, record_name
from kg.model.text import counted
from kg.store.reader import GraphReader

_ABOUT_IGNORE = "# Dependencies that components need not declare.\n"
_ABOUT_COMPONENTS = """\
# `kg check` fails on a dependency that is not listed. Remove those that should not be there.
# Where globs overlap, the narrowest owns a file.

"""


def design_init(reader: GraphReader, name: str | None, description: str | None, *, infer: bool) -> Written:
    root, design = reader.revision.root, design_of(reader)
    existing = {record_name(path): path for path in design_paths(files_of(reader))}
    existing.pop(None, None)
    # New files in `.kg/` would hide a design that is in `.wcode/`.
    folder = next(iter(existing.values()), ".kg").partition("/")[0]
    name = (name or "").strip() or os.path.basename(root)
    # What is ignored is not declared, so it must stay ignored. An existing project file has its own say.
    ignore = list(design.project.get("ignore", ())) if "Project" in existing else list(IGNORED)
    project = {"name": name, **({"description": description} if description else {})}
    wanted = {
        "Project": (
            "project.yaml",
            _yaml(project) + f"{_ABOUT_IGNORE}ignore: [{', '.join(ignore)}]\n",
        ),
        "Product": ("design/product.yaml", _yaml({"id": "product:main", "name": name})),
    }
    summary = "Next, describe components, or let `kg design init --infer` propose them."
    if infer and "Component" not in existing:
        text, count = _components(reader, ignore)
        wanted |= {"Component": ("design/components.yaml", text)} if count else {}
        summary = f"{counted(count, 'component')} with today's dependencies. Next: `kg check`."
    files = [
        ProjectFile(existing[label], "kept", None)
        if label in existing
        else proposal(root, f"{folder}/{path}", text, replace=False)
        for label, (path, text) in wanted.items()
    ]
    if "Component" in existing:
        files.append(ProjectFile(existing["Component"], "kept", None))
        summary = "There are components already, and nothing is overwritten."
    return Written(reader.revision, files, summary)


def _components(reader: GraphReader, ignore: list[str]) -> tuple[str, int]:
    proposals, dependencies = propose(reader, ignore)
    taken = {item.ref for item in design_of(reader).items.values()}

    def free(id: str) -> str:
        return f"component:{id}" if id in taken else id

    entries = []
    for each in proposals:
        uses = sorted(free(used) for user, used in dependencies if user == each.id)
        item = {
            "id": free(each.id),
            "name": each.id.rpartition(".")[2].replace("_", " ").strip().capitalize() or each.id,
            **({"depends_on": uses} if uses else {}),
            "implementation": [{"kind": "glob", "path": glob} for glob in each.globs],
        }
        entries.append(_yaml([item]))
    return _ABOUT_COMPONENTS + "\n".join(entries), len(entries)


def _yaml(value: Any) -> str:
    from ruamel.yaml import YAML
    from ruamel.yaml.comments import CommentedMap

    for item in value if isinstance(value, list) else ():
        item["implementation"] = list(map(CommentedMap, item["implementation"]))
        for entry in item["implementation"]:
            entry.fa.set_flow_style()
    text, writer = io.StringIO(), YAML()
    writer.width = 2000
    writer.dump(value, text)
    return text.getvalue()
