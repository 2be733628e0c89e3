"""The areas that a project declares."""

from collections.abc import Iterator

from msgspec import Struct

from kg.answers.derived import per_revision, sources_of, tree_of
from kg.answers.design.state import design_of
from kg.answers.replies import Answer, Page, Window
from kg.model.errors import NotFound
from kg.model.text import counted
from kg.store.reader import GraphReader


class ScopeSummary(Struct):
    id: str
    aliases: list[str]
    roots: list[str]
    source_files: int

    def text(self) -> str:
        names = " = ".join([self.id, *self.aliases])
        return f"{names}: {counted(self.source_files, 'source file')} in {', '.join(self.roots)}"


class Scopes(Answer):
    scopes: Page[ScopeSummary]
    unmapped: Page[str]  # source outside tests that is in no scope

    def lines(self) -> Iterator[str]:
        yield from self.scopes.lines(
            ScopeSummary.text, "Scopes", empty="No scopes are declared. Add `scopes` to .kg/project.yaml."
        )
        yield from self.unmapped.lines(str, "Source in no scope")


@per_revision
def scope_files(reader: GraphReader) -> dict[str, set[str]]:
    scopes = design_of(reader).project.get("scopes", ())
    return {
        scope["id"]: {path for root in scope["roots"] for path in tree_of(reader).match(root)}
        for scope in scopes
    }


def files_in_scopes(reader: GraphReader, names: str | None) -> set[str] | None:
    """`names` are scopes or their aliases, with commas between. None stands for every file."""
    if not names or not names.strip(", "):
        return None
    ids, wanted = _declared_ids(reader), _split(names)
    if unknown := [name for name in wanted if name not in ids]:
        raise NotFound(
            f"There is no scope {unknown[0]!r}." + (" The scopes are:" if ids else ""),
            sorted(set(ids.values()))[:50],
        )
    return {path for name in wanted for path in scope_files(reader)[ids[name]]}


def scope_ids(reader: GraphReader, names: str | None) -> list[str]:
    """An alias of a declared scope becomes its id. To a fact, any other name is a scope too."""
    given = _split(names or "")
    ids = _declared_ids(reader) if given else {}
    return [ids.get(name, name) for name in given]


def _declared_ids(reader: GraphReader) -> dict[str, str]:
    scopes = design_of(reader).project.get("scopes", ())
    return {name.lower(): scope["id"] for scope in scopes for name in (scope["id"], *scope["aliases"])}


def _split(names: str) -> list[str]:
    return [name.strip().lower() for name in names.split(",") if name.strip()]


def scope_status(reader: GraphReader, window: Window) -> Scopes:
    sources, files, window = sources_of(reader), scope_files(reader), window.shared_by(2)
    summaries = [
        ScopeSummary(scope["id"], scope["aliases"], scope["roots"], len(files[scope["id"]] & sources.keys()))
        for scope in design_of(reader).project.get("scopes", ())
    ]
    return Scopes(reader.revision, window.cut(summaries), window.page(unscoped(reader), str))


def unscoped(reader: GraphReader) -> list[str]:
    if not (files := scope_files(reader)):
        return []
    scoped = set().union(*files.values())
    return [path for path, file in sources_of(reader).items() if not file.is_test and path not in scoped]
