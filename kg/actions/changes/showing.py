"""A change set as its reader sees it."""

from collections.abc import Iterator

from kg.actions.changes.access import Access
from kg.actions.changes.ledger import Ledger, file_in
from kg.answers.changes import ChangeSummary, FileDiff, WrittenFile
from kg.answers.replies import Page, Window
from kg.answers.source import MAX_LINE
from kg.model.changes import ChangeSet, PlannedFile
from kg.model.secrets import redact, shown_sha256
from kg.model.text import clean_source, is_binary, shorten
from kg.repo.journal import Write
from kg.repo.tree import FOLDER, name_of

_CONTEXT = 3
_LEAST_BYTES, _MOST_LINES = 2000, 100_000


def summary(changes: ChangeSet) -> ChangeSummary:
    return ChangeSummary(
        changes.name, changes.title, changes.state, changes.author, changes.time, len(_listed(changes))
    )


def written(write: Write, key: bytes | None) -> WrittenFile:
    """`key` is given for a model."""
    name = name_of(write.after)
    is_folder = FOLDER in (name, name_of(write.before))
    data = write.after.data if write.after else None
    shown = None if data is None else shown_sha256(data, key) if key else name
    return WrittenFile(write.path + "/" * is_folder, _change(write.before, name), shown)


def shown_name(ledger: Ledger, access: Access, path: str, name: str | None) -> str | None:
    data = ledger.data(name)
    return name if data is None else access.hash_of(path, data)


def diffs(
    ledger: Ledger, access: Access, changes: ChangeSet, path: str | None, window: Window
) -> Page[FileDiff]:
    """With `path`, the window's offset is in the lines of that file's diff."""
    files = [file_in(changes, access.tree.checked(path))] if path else _listed(changes)
    share = max(window.max_bytes // min(len(files), window.limit), _LEAST_BYTES)
    lines = Window(_MOST_LINES, window.offset if path else 0, share - _LEAST_BYTES // 4)

    def shown(file: PlannedFile) -> FileDiff:
        origin = file_in(changes, file.moved_from) if file.moved_from else file
        old, new = ledger.data(origin.base) or b"", ledger.data(file.result) or b""
        if not all(map(access.shows, {origin.path, file.path})):
            diff = ["[hidden from models]"]
        elif is_binary(old) or is_binary(new):
            diff = ["[binary]"] * (old != new)
        else:
            # Whole texts, since a hunk may lack the line by which a secret is told.
            texts = [clean_source(data).decode(errors="replace") for data in (old, new)]
            diff = list(unified(*map(redact if access.is_screened else str, texts)))
        page = lines.page(diff, lambda line: shorten(line, MAX_LINE) if access.is_screened else line)
        return FileDiff(
            file.path,
            "moved" if file.moved_from else _change(file.base, file.result),
            file.moved_from,
            file.state,
            shown_name(ledger, access, file.path, file.base),
            shown_name(ledger, access, file.path, file.result),
            ledger.is_stale(file) or ledger.is_stale(origin),
            sum(line[0] == "+" for line in diff),
            sum(line[0] == "-" for line in diff),
            "\n".join(page.items),
            page.next_offset,
        )

    return (window._replace(offset=0) if path else window).page(files, shown)


def unified(old: str, new: str) -> Iterator[str]:
    """difflib formats the hunks. Its matching is quadratic, so rapidfuzz does that."""
    from difflib import SequenceMatcher

    from rapidfuzz.distance import Indel

    a, b = ([line + "\n" for line in text.split("\n")] for text in (old, new))
    for lines in (a, b):
        lines[-1:] = filter(None, [lines[-1][:-1]])
    grouping = SequenceMatcher()
    grouping.opcodes = [tuple(each) for each in Indel.opcodes(a, b)]  # type: ignore[attr-defined]
    for group in grouping.get_grouped_opcodes(_CONTEXT):
        (_, i, _, j, _), (_, _, k, _, m) = group[0], group[-1]
        yield f"@@ -{i + (k > i)},{k - i} +{j + (m > j)},{m - j} @@"
        added: list[str] = []  # they follow the lines that they replace
        for tag, i1, i2, j1, j2 in group:
            if tag == "equal":
                yield from _marked("+", added)
                added = []
            else:
                added += b[j1:j2]
            yield from _marked(" " if tag == "equal" else "-", a[i1:i2])
        yield from _marked("+", added)


def _marked(mark: str, lines: list[str]) -> Iterator[str]:
    for line in lines:
        yield mark + line.removesuffix("\n")
        if not line.endswith("\n"):
            yield "\\ No newline at end of file"


def _listed(changes: ChangeSet) -> list[PlannedFile]:
    sources = {file.moved_from for file in changes.files}
    return [file for file in changes.files if file.result or file.path not in sources]


def _change(before: object, after: object) -> str:
    return "deleted" if not after else "edited" if before else "created"
