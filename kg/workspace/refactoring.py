"""Refactors. A language server works out the edits, and they become a change set that waits to be applied."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from kg.answers.changes import ChangePreview, CodeAction, CodeActions
from kg.answers.naming import find_file
from kg.answers.replies import Page
from kg.model.errors import Ambiguous, BadInput, KgError, NotFound, NothingToChange
from kg.model.operation import operation
from kg.model.revision import Revision
from kg.model.text import counted, shorten
from kg.workspace.arguments import Limit, Name, Offset, text
from kg.workspace.servers import Where
from kg.workspace.writing import Writing

if TYPE_CHECKING:
    from kg.actions.changes.draft import Draft
    from kg.actions.changes.refactors import Action, WorkspaceEdit
    from kg.ingest.lsp.client import Client
    from kg.ingest.lsp.protocol import Document


Sources = Annotated[list[Name], Meta(description="source files", min_length=1, max_length=500)]
Span = Annotated[str, text("PATH, PATH:LINE or PATH:LINE-LINE")]
_SPAN = re.compile(r"(.+?)(?::(\d{1,9})(?:-(\d{1,9})|:\d{1,9})?)?", re.DOTALL)


class RefactorOperations(Writing):
    @operation(
        tool="rename_symbol", example="kg refactor rename Cart.total amount", effect="runs", needs="checkout"
    )
    def refactor_rename(
        self,
        place: Where,
        name: Annotated[str, Meta(description="the new name", pattern=r"^\S+$", max_length=200)],
    ) -> ChangePreview:
        """Propose renaming a symbol and all its uses, by its language server."""
        from kg.actions.changes.renaming import files_naming, rename, word_at
        from kg.ingest.lsp.registry import language_of

        with self._reading(None) as [reader]:
            revision, target = reader.revision, self._target(reader, place)
        with self._language_server(target.path) as client:
            document = client.open(target.path)
            position = target.position(document)
            with self._reading_unscreened(None) as [reader]:
                others = files_naming(reader, word_at(document, position), language_of(target.path))
            edit = rename(client, document, position, name, others)
        if not edit.steps():
            raise NotFound(f"{client.name} finds nothing to rename there, or will not rename it to {name!r}.")
        return self._proposed(f"Rename {place} to {name}", revision, [edit])

    @operation(
        tool="code_actions", example="kg refactor actions shop/cart.py:12", effect="runs", needs="checkout"
    )
    def refactor_actions(self, place: Span, *, limit: Limit = 30, offset: Offset = 0) -> CodeActions:
        """The quick fixes and refactors that language servers offer for a file or some lines."""
        found, revision = [], self._revision()
        for client, offered in self._offered(place):
            for each in offered:
                fixes = each.fixes
                code, line = (str(fixes.code), fixes.range.start.line + 1) if fixes else (None, None)
                found.append(CodeAction(shorten(each.title, 300), each.kind, client.name, code, line))
        return CodeActions(revision, self._window(limit, offset).cut(found))

    @operation(
        tool="propose_code_action",
        example="kg refactor action shop/cart.py:12 'Add import'",
        effect="runs",
        needs="checkout",
    )
    def refactor_action(
        self, place: Span, title: Annotated[str, text("its title, or a part of that")]
    ) -> ChangePreview:
        """Propose one of the code actions that are offered for a file or some lines."""
        from kg.actions.changes.refactors import edit_of

        revision, titles, edits = self._revision(), [], {}
        for client, offered in self._offered(place):
            for each in offered:
                titles.append(each.title)
                if title.strip().lower() in each.title.lower() and each.title not in edits:
                    edits[each.title] = edit_of(client, each)
        if not edits:
            raise NotFound(
                f"No action there has {title[:80]!r} in its title.", list(dict.fromkeys(titles))[:20]
            )
        if len(edits) > 1 and title not in edits:
            raise Ambiguous("Several actions match.", list(edits)[:20])
        chosen = title if title in edits else next(iter(edits))
        return self._proposed(chosen, revision, [edits[chosen]])

    @operation(tool="quick_fix", example="kg refactor fix shop/cart.py F401", effect="runs", needs="checkout")
    def refactor_fix(
        self, place: Span, code: Annotated[str, text("a diagnostic's code, such as F401 or 2304")]
    ) -> ChangePreview:
        """Propose the quick fix for each diagnostic with this code, in a file or some lines."""
        from kg.actions.changes.refactors import edit_of, silences, together

        revision, edits = self._revision(), []
        for client, offered in self._offered(place, code):
            best = {id(each.fixes): each for each in reversed(offered) if not silences(each)}
            if edits := [edit_of(client, each) for each in reversed(best.values())]:
                break
        if not edits:
            raise NotFound(
                f"No diagnostic {code[:80]} there has a quick fix. `code_actions` lists those that do."
            )
        edit, left_out = together(edits) if len(edits) > 1 else (edits[0], 0)
        preview = self._proposed(f"Fix {code} in {place}", revision, [edit])
        if left_out:
            preview.next_step += f". Then ask again, for {counted(left_out, 'overlapping change')}."
        return preview

    @operation(
        tool="format_files", example="kg refactor format shop/cart.py", effect="runs", needs="checkout"
    )
    def refactor_format(self, paths: Sources) -> ChangePreview:
        """Propose formatting files, by their language server or Ruff."""
        from kg.actions.changes.refactors import formatted

        return self._for_each("Format", paths, formatted)

    @operation(
        tool="organize_imports", example="kg refactor imports shop/cart.py", effect="runs", needs="checkout"
    )
    def refactor_imports(self, paths: Sources) -> ChangePreview:
        """Propose organizing the imports of files, by their language server or Ruff."""
        from kg.actions.changes.refactors import actions, edit_of, whole

        def organized(client: "Client", document: "Document") -> list["WorkspaceEdit"]:
            offered = actions(client, document, whole(document), "source.organizeImports")
            return [edit_of(client, each) for each in offered[:1]]

        return self._for_each("Organize the imports of", paths, organized)

    def _for_each(
        self, verb: str, paths: list[str], ask: Callable[["Client", "Document"], list["WorkspaceEdit"]]
    ) -> ChangePreview:
        revision, edits = self._revision(), []
        sources = list(dict.fromkeys(map(self._source_file, paths)))
        for done, path in enumerate(sources):
            self._progress(verb, done, len(sources))
            with self._helpers(path)[0]() as client:
                edits += ask(client, client.open(path))
        return self._proposed(f"{verb} {', '.join(sources)}", revision, edits)

    def _offered(self, place: str, code: str | None = None) -> Iterator[tuple["Client", list["Action"]]]:
        """By each server of the file, while it runs."""
        from kg.actions.changes.refactors import offered

        if not (parts := _SPAN.fullmatch(place.strip())):
            raise BadInput("Give a file.")
        path = self._source_file(parts[1])
        lines = (int(parts[2]), int(parts[3] or parts[2])) if parts[2] else None
        for running in self._helpers(path):
            with running() as client:
                yield client, offered(client, path, lines, code)

    def _helpers(self, path: str) -> list[Callable[[], AbstractContextManager["Client"]]]:
        """For Python, Ruff comes first: type checkers neither format nor organize imports."""
        from kg.ingest.lsp.registry import find, language_of
        from kg.ingest.lsp.ruff import ruff

        if language_of(path) != "python":
            return [lambda: self._language_server(path)]
        helpers: list[Callable[[], AbstractContextManager[Client]]] = [lambda: self._running(ruff())]
        return [*helpers, lambda: self._language_server(path)] if find(self.root, "python") else helpers

    def _source_file(self, path: str) -> str:
        from kg.actions.semantic.lookups import readable

        with self._reading(None) as [reader]:
            return readable(reader, find_file(reader, self._document_named(path)))

    def _proposed(self, title: str, asked_at: Revision, edits: Sequence["WorkspaceEdit"]) -> ChangePreview:
        from kg.actions.changes.refactors import draft_edits

        def fill(draft: "Draft") -> None:
            draft_edits(draft, edits)
            if self._revision().id != asked_at.id:
                raise KgError("Files changed while the language server answered. Try again.")

        try:
            return self._propose(title, fill)
        except NothingToChange:
            return ChangePreview(asked_at, None, Page([], 0, None), None, "There is nothing to change.")
