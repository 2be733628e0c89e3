"""Finding things: by name, by text, by shape, or everywhere at once."""

from typing import Annotated

from msgspec import Meta

from kg.answers.design.scopes import files_in_scopes
from kg.answers.search import Found, search
from kg.answers.search.code import Hits, files_to_search, search_syntax, search_text
from kg.answers.search.documents import Mentions, mentions
from kg.answers.search.everywhere import Everything, History, search_everywhere
from kg.model.operation import operation
from kg.model.revision import Commit, Revision
from kg.model.text import is_about_problems
from kg.store.matching.patterns import SyntaxPattern, TextPattern
from kg.workspace.arguments import At, Limit, Offset, Scope, text
from kg.workspace.revisions import Revisions

Paths = Annotated[
    list[Annotated[str, Meta(max_length=1000)]], Meta(description="a file, folder or glob", max_length=100)
]
Seconds = Annotated[float, Meta(description="seconds", gt=0, le=300)]


class SearchQuestions(Revisions):
    _recent: tuple[tuple[str, int], list[Commit]] | None = None  # what was last asked of the log

    @operation(tool="find_symbol", example="kg find cart total --kind method")
    def find(
        self,
        text: Annotated[str, text("a name, or parts of one")],
        *,
        kind: Annotated[str, text("such as class, function or file")] | None = None,
        scope: Scope | None = None,
        at: At | None = None,
        limit: Limit = 15,
        offset: Offset = 0,
    ) -> Found:
        """Find symbols, files and design items by name, exact matches first."""
        with self._reading_problems(at, wanted=_seeks_problems(text, kind)) as reader:
            return search(reader, text, kind, files_in_scopes(reader, scope), self._window(limit, offset))

    @operation(tool="search_everywhere", example="kg search coupon\nkg search cart total --kind method")
    def search(
        self,
        text: Annotated[str, text("a name, words, or the start of a commit's id")],
        *,
        kind: Annotated[
            str, text("text, document, adr, fact, problem, commit, branch, file, class, function...")
        ]
        | None = None,
        scope: Scope | None = None,
        at: At | None = None,
        limit: Limit = 15,
        offset: Offset = 0,
    ) -> Everything:
        """Search names, documents, facts, problems, text, commits and branches, exact matches first."""
        with self._reading_problems(at, wanted=_seeks_problems(text, kind)) as reader:
            history = History(lambda most: self._newest_commits(reader.revision, most), self._branches)
            files = files_in_scopes(reader, scope)
            return search_everywhere(reader, history, text, kind, files, self._window(limit, offset))

    @operation(
        tool="search_code", example="kg grep coupon.expired\nkg grep 'def \\w+All' --regex --path '*.py'"
    )
    def grep(
        self,
        pattern: Annotated[
            str, Meta(description="literal text, unless `regex`", min_length=1, max_length=10_000)
        ],
        *,
        regex: Annotated[bool, Meta(description="the pattern is an RE2 regular expression")] = False,
        ignore_case: Annotated[bool, Meta(description="match any letter case")] = False,
        word: Annotated[bool, Meta(description="match whole words only")] = False,
        path: Paths | None = None,
        scope: Scope | None = None,
        timeout: Seconds = 10,
        at: At | None = None,
        limit: Limit = 30,
        offset: Offset = 0,
    ) -> Hits:
        """Find lines by text or regular expression, each with the symbol that it is in."""
        wanted = TextPattern(pattern, regex, ignore_case, word)
        with self._reading(at) as [reader]:
            files = files_to_search(reader, [*map(self._named, path or ())], files_in_scopes(reader, scope))
            return search_text(reader, wanted, files, timeout, self._window(limit, offset))

    @operation(tool="search_structure", example="kg match 'discount($AMOUNT, $$$)' --language python")
    def match(
        self,
        pattern: Annotated[
            str,
            Meta(description="code; $A is any one node, $$$A any number", min_length=1, max_length=10_000),
        ],
        *,
        language: Annotated[str, text("default: every language")] | None = None,
        selector: Annotated[str, text("the kind of node in the pattern to look for; the rest is context")]
        | None = None,
        path: Paths | None = None,
        scope: Scope | None = None,
        timeout: Seconds = 20,
        at: At | None = None,
        limit: Limit = 30,
        offset: Offset = 0,
    ) -> Hits:
        """Find code by its syntax with an ast-grep pattern, each hit with the symbol that it is in."""
        wanted = SyntaxPattern(pattern, selector)
        with self._reading(at) as [reader]:
            files = files_to_search(reader, [*map(self._named, path or ())], files_in_scopes(reader, scope))
            return search_syntax(reader, wanted, language, files, timeout, self._window(limit, offset))

    @operation(tool="find_mentions", example="kg mentions Cart")
    def mentions(
        self,
        target: Annotated[str, text("a symbol, file, design id, or a section as path#anchor")],
        *,
        at: At | None = None,
        limit: Limit = 30,
        offset: Offset = 0,
    ) -> Mentions:
        """The documents and decision records that mention something, and what a document mentions."""
        with self._reading(at) as [reader]:
            return mentions(reader, self._named(target), self._window(limit, offset))

    def _newest_commits(self, revision: Revision, most: int) -> list[Commit]:
        if not revision.commit:
            return []
        if not self._recent or self._recent[0] != (revision.commit, most):
            log = self._source.ancestry(revision.commit, most)  # many times as quick as with their files
            self._recent = (revision.commit, most), [commit for commit, _ in log]
        return self._recent[1]


def _seeks_problems(words: str, kind: str | None) -> bool:
    return (kind or "").strip().lower() == "problem" or is_about_problems(words)
