"""The `.aiignore` files of a revision, read as git reads `.gitignore`."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from kg.model.errors import Refused
from kg.model.revision import AI_IGNORE
from kg.store.reader import GraphReader

Texts = tuple[tuple[str, str], ...]  # each file's folder, as "" or "a/b/", and its text
_MAX_REMEMBERED = 200_000


class IgnoreRules:
    """Those of one or more revisions. A path that any of them ignores is ignored."""

    def __init__(self, revisions: frozenset[Texts]) -> None:
        self.key = tuple(sorted(revisions))
        self._revisions = [{folder: _matcher(folder, text) for folder, text in each} for each in revisions]
        self._known: dict[str, bool] = {}

    def __bool__(self) -> bool:
        return bool(self._revisions)

    def ignores(self, path: str) -> bool:
        """`path` is from the root, and need not exist. A folder's ends in a slash."""
        if (known := self._known.get(path)) is None:
            if len(self._known) > _MAX_REMEMBERED:
                self._known.clear()
            parent = path[: path.rfind("/", 0, -1) + 1]
            # As in git, nothing below an ignored folder can be taken back.
            known = self._known[path] = bool(parent and self.ignores(parent)) or any(
                _matches(files, path) for files in self._revisions
            )
        return known


def rules_of(readers: Iterable[GraphReader]) -> IgnoreRules:
    """Raises Refused if a file of rules cannot be read, since then nothing is known to be safe."""
    return _compiled(frozenset(filter(None, map(_texts, readers))))


_compiled = lru_cache(16)(IgnoreRules)


def _texts(reader: GraphReader) -> Texts:
    kept = vars(reader)  # for as long as the reader is
    if "ai_ignore" not in kept:
        found = []
        for file in reader.nodes_named([AI_IGNORE]):
            if file.label == "File" and file.name == AI_IGNORE:
                text = reader.source(file)
                if text is None or "\0" in text or "\ufffd" in text:
                    raise _unreadable(file.ref, "it must be a regular file of UTF-8 text, of at most 2 MiB")
                found.append((file.ref.removesuffix(AI_IGNORE), text))
        kept["ai_ignore"] = tuple(sorted(found))
    texts: Texts = kept["ai_ignore"]
    return texts


def _matcher(folder: str, text: str) -> Callable[[str], bool | None]:
    from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

    patterns: list[tuple[re.Pattern[str], bool, bool]] = []
    for number, line in enumerate(text.replace("\r", "\n").split("\n"), 1):
        try:
            # To pathspec, `a/**/` is `a/`. To git, it is the folders inside.
            expression, ignores = GitIgnoreSpecPattern.pattern_to_regex(line + "*/" * line.endswith("/**/"))
            if expression and ignores is not None:
                patterns.append((_regex(expression), ignores, line.rstrip().endswith("/")))
        except (ValueError, re.error):
            raise _unreadable(folder + AI_IGNORE, f"line {number} is not a pattern") from None
    patterns.reverse()

    def matches(path: str) -> bool | None:
        """By the last pattern for this very path. One for a folder above it has had its say."""
        name, is_folder = path.removesuffix("/"), path.endswith("/")
        for regex, ignores, wants_folder in patterns:
            if is_folder or not wants_folder:
                tried = path if wants_folder else name
                if any(_is_whole(found, tried) for found in regex.finditer(tried)):
                    return ignores
        return None

    return matches


def _regex(expression: str) -> re.Pattern[str]:
    """`re` is the quicker, but each further wildcard multiplies its worst time by the length of the path."""
    compiled = re.compile(expression)
    if expression.count("*") + expression.count("+") > 3:
        import re2

        options = re2.Options()
        options.log_errors = False
        try:
            compiled = re2.compile(expression, options)
        except re2.error:
            raise ValueError from None
    return compiled


def _is_whole(found: re.Match[str], path: str) -> bool:
    return found.lastgroup is None or found.end() == len(path)


def _matches(files: dict[str, Callable[[str], bool | None]], path: str) -> bool:
    """The nearest file that speaks of it decides."""
    end = len(path) - 1
    while end >= 0:
        end = path.rfind("/", 0, end)
        if (matcher := files.get(path[: end + 1])) and (said := matcher(path[end + 1 :])) is not None:
            return said
    return False


def _unreadable(path: str, why: str) -> Refused:
    return Refused(f"Nothing is shown to a model until {path} can be read: {why}.")
