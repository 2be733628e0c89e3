"""Gathers the parts of a pack, fits them to a budget, and tells when they have changed."""

import difflib
import hashlib
import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from kg.answers.calls import callees, callers
from kg.answers.change.comparison import Comparison, Pair
from kg.answers.change.diff import diff
from kg.answers.change.impact import impact
from kg.answers.change.risk import risk
from kg.answers.change.selection import is_prose
from kg.answers.change.targets import Targets, targets_changed, targets_named
from kg.answers.derived import files_of
from kg.answers.design.state import design_of
from kg.answers.handles import digest_of, handle_of
from kg.answers.naming import find_file
from kg.answers.packs.parts import Action, Pack, PackPart, PackRequest, PackStatus
from kg.answers.replies import Answer, Window, size_of
from kg.answers.source import MAX_LINE, lines_of, numbered
from kg.model.errors import BadInput, NotFound
from kg.model.graph import Node, design_id, symbol_id
from kg.model.revision import Commit
from kg.model.text import shorten, split_lines
from kg.store.reader import GraphReader
from kg.store.screening.hashes import shown_hash
from kg.store.screening.reader import is_hidden

_LISTS = Window(15, 0, 12_000)
_MAX_PARTS, _MAX_NAMED, _MAX_EXAMPLES, _AROUND = 40, 10, 2, 12
_ENVELOPE_BYTES, _LEAST_PART = 1800, 600
_MARK_BYTES = 3  # of each part's hash in a handle. The digest, not these, tells that a pack is stale.
_MAX_COMPARED_LINES = 20_000
_CONFLICT = re.compile(r"(?ms)^<{7} [^\n]*\n.*?^={7}$.*?^>{7} [^\n]*$")
_INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md")


def is_about_a_change(request: PackRequest) -> bool:
    if request.action in ("commit_message", "pull_request") and request.target:
        raise BadInput(f"A pack for {request.action} is about a change. Give a base, and no target.")
    if request.base and (request.target or request.action == "resolve_conflict"):
        raise BadInput("A base is for a pack about a change, and this one is about a target or conflicts.")
    return request.action != "resolve_conflict" and not request.target


def pack(reader: GraphReader, change: Comparison | None, commits: list[Commit], request: PackRequest) -> Pack:
    if change:
        parts = list(_of_change(change, commits, request.action))
    elif request.action == "resolve_conflict":
        parts = list(_of_conflicts(reader, request.target))
    else:
        parts = list(_of_target(targets_named(reader, request.target or ""), request.action))
    parts[1:1] = _instructions(reader, {part.path for part in parts if part.path})
    parts = [part for part in parts if part.text]
    digest, shown = digest_of([request.action, parts]), _fitted(parts, request.max_bytes - _ENVELOPE_BYTES)
    titles = [shorten(part.title, 80) for part in parts[len(shown) :]]
    handle = handle_of(replace(request, digest=digest[:32], marks=b"".join(map(_mark, shown))))
    return Pack(
        reader.revision,
        request.action,
        change and change.before.revision,
        shown,
        len(titles),
        titles[:_MAX_NAMED],
        digest,
        handle,
    )


def pack_status(request: PackRequest, now: Pack) -> PackStatus:
    if request.digest and now.digest.startswith(request.digest):
        return PackStatus(
            now.revision, False, now.digest, [], "The pack is current: every part is as it was."
        )
    marks = {request.marks[at : at + _MARK_BYTES] for at in range(0, len(request.marks), _MARK_BYTES)}
    changed = [f"{part.kind}: {shorten(part.title, 200)}" for part in now.parts if _mark(part) not in marks]
    reason = (
        "These parts are new or different:"
        if changed
        else "A part is gone, or text that was left out has changed."
    )
    return PackStatus(now.revision, True, now.digest, changed, f"The pack is stale. {reason}")


def _mark(part: PackPart) -> bytes:
    return bytes.fromhex(digest_of(part))[:_MARK_BYTES]


def _fitted(parts: list[PackPart], room: int) -> list[PackPart]:
    """In order. No part takes more than half of the room while others need it."""
    shown: list[PackPart] = []
    sizes = [size_of(part) + 80 for part in parts[:_MAX_PARTS]]
    for at, part in enumerate(parts[:_MAX_PARTS]):
        allowed, text = max(room // 2, room - sum(sizes[at + 1 :]), min(room, 2 * _LEAST_PART)), part.text
        if sizes[at] > allowed:
            if allowed < _LEAST_PART + len(part.title):
                break
            spare = allowed - (sizes[at] - size_of(text))
            lines = text.split("\n")
            lines[0] = shorten(lines[0], spare // 6)  # a page has its first item, whatever its size
            text = "\n".join(Window(len(lines), 0, spare).page(lines, str).items)
        shown.append(
            replace(
                part, text=text, complete=text == part.text, sha256=hashlib.sha256(text.encode()).hexdigest()
            )
        )
        room -= size_of(shown[-1]) + 1
    return shown


def _from_file(reader: GraphReader, kind: str, title: str, file: Node, text: str) -> PackPart:
    return PackPart(kind, title, "file", text, file.ref, shown_hash(reader, file))


def _from_graph(kind: str, title: str, answer: Answer, *, skip: int = 0) -> PackPart:
    """Without the revisions' names, which any edit changes."""
    text = "\n".join(list(answer.lines())[skip:])
    return PackPart(kind, title, "graph", re.sub(r" since r[0-9a-f]{16} \([^)]*\)", "", text))


def _source(reader: GraphReader, node: Node) -> Iterator[PackPart]:
    if file := files_of(reader).get(node.path or ""):
        text = reader.source(file)
        if text is None:
            yield _from_file(reader, "source", node.ref, file, _why_no_text(reader, file))
        else:
            first, lines = lines_of(node, text.removesuffix("\n").split("\n"))
            yield _from_file(reader, "source", node.ref, file, numbered("\n".join(lines), first))


def _why_no_text(reader: GraphReader, file: Node) -> str:
    return "(hidden by .aiignore)" if is_hidden(reader, file.path) else "(no text is kept of it)"


def _of_target(targets: Targets, action: Action) -> Iterator[PackPart]:
    reader, node = targets.reader, targets.named[0]
    yield from _source(reader, node) if node.label in ("Symbol", "File", "Document") else ()
    if node.label in ("Symbol", "File"):
        yield _from_graph("callers", node.ref, callers(reader, node.id, _LISTS))
        yield _from_graph("callees", node.ref, callees(reader, node.id, _LISTS))
    yield from _consequences(targets, node.ref, action)


def _consequences(targets: Targets, title: str, action: Action) -> Iterator[PackPart]:
    reader, found = targets.reader, impact(targets, 3, _LISTS)
    items = design_of(reader).items
    for item in (items[id] for each in found.design.items if (id := design_id(each.ref)) in items):
        rules = [items[id] for id in design_of(reader).targets([item.id], "CONSTRAINED_BY")]
        texts = (
            f"{each.ref}: {each.get('statement') or each.get('intent') or each.name}"
            for each in (item, *rules)
        )
        yield PackPart(
            "design",
            item.ref,
            "design",
            "\n".join(texts),
            item.path,
            shown_hash(reader, files_of(reader)[item.path or ""]),
        )
    yield _from_graph("impact", title, found)
    if action == "tests":
        examples = [
            symbol_id(*hit.symbol.ref.split("::", 1)) for hit in found.tests.items if "::" in hit.symbol.ref
        ]
        for _, test in sorted(reader.nodes(examples[:_MAX_EXAMPLES]).items()):
            yield from _source(reader, test)
            file = files_of(reader)[test.path or ""]
            if head := (reader.source(file) or "").split("\n")[: min(test.first_line - 1, 25)]:
                yield _from_file(
                    reader,
                    "source",
                    f"the start of {file.ref}, for {test.name}",
                    file,
                    numbered("\n".join(head), 1),
                )


def _of_change(change: Comparison, commits: list[Commit], action: Action) -> Iterator[PackPart]:
    if not change.files:
        raise NotFound(
            f"Nothing has changed since {change.before.revision.text()}. Give a base, such as main."
        )
    names = "\n".join(
        f"{pair.change} {pair.node.ref}" for pair in sorted(change.files, key=lambda pair: pair.node.id)
    )
    yield PackPart("files", "what the change touches", "graph", names)
    if commits:
        title = "the latest, for their style" if action == "commit_message" else "those of the change"
        yield PackPart(
            "commits", title, "git", "\n".join(f"{each.id[:10]} {each.subject}" for each in commits)
        )
    found = diff(change, _LISTS._replace(limit=40))
    # Its first line names the base, and its edges only repeat the diffs.
    without_edges = replace(found, edges=_LISTS.cut([]), base=found.revision)
    yield _from_graph("symbols", "what changed", without_edges, skip=1)
    if action in ("review", "pull_request"):
        yield _from_graph("risk", "of the change", risk(change, _LISTS))
    ordered = sorted(
        change.files,
        key=lambda pair: (
            pair.node.get("language") is None,
            is_prose(pair.node),
            pair.node.is_test,
            pair.node.id,
        ),
    )
    # Past so many, none could be shown, and the files' hashes stand for their text.
    diffs = [_diff(change, pair, is_compared=at < _MAX_PARTS) for at, pair in enumerate(ordered)]
    yield from diffs[:_MAX_NAMED]
    if action != "commit_message":
        yield from _consequences(targets_changed(change), "of the change", action)
    yield from diffs[_MAX_NAMED:]


def _diff(change: Comparison, pair: Pair, *, is_compared: bool) -> PackPart:
    sides = ((change.before, pair.old), (change.after, pair.new))
    texts = [reader.source(file) if file else "" for reader, file in sides] if is_compared else [None, None]
    old, new = (split_lines(text or "") for text in texts)
    if None in texts or max(len(old), len(new)) > _MAX_COMPARED_LINES:
        hashes = " to ".join(str(file and shown_hash(reader, file)) for reader, file in sides)
        text = f"{pair.change}, from sha256 {hashes} " + (
            _why_no_text(change.after, pair.node) if None in texts else "(too long to compare)"
        )
    else:
        names = (file.ref if file else "/dev/null" for _, file in sides)
        lines = difflib.unified_diff(old, new, next(names), next(names), lineterm="")
        text = "\n".join(shorten(line, MAX_LINE) for line in lines) or f"{pair.change}, with the same lines"
    return _from_file(change.after if pair.new else change.before, "diff", pair.node.ref, pair.node, text)


def _of_conflicts(reader: GraphReader, target: str | None) -> Iterator[PackPart]:
    files = [find_file(reader, target)] if target else [file for _, file in sorted(files_of(reader).items())]
    marked = reader.sources(files, lambda data: b"<<<<<<< " in data and b"\n>>>>>>> " in data)
    texts = [(file, data.decode(errors="replace")) for file, data in marked]
    found = [(file, text, conflict) for file, text in texts for conflict in _CONFLICT.finditer(text)]
    if not found:
        raise NotFound(f"No conflict marker is in {target or 'any file'}.")
    for file, text, conflict in found:
        first, last = (text.count("\n", 0, at) + 1 for at in conflict.span())
        start = max(first - _AROUND, 1)
        lines = [shorten(line, MAX_LINE) for line in text.split("\n")[start - 1 : last + _AROUND]]
        yield _from_file(
            reader, "conflict", f"{file.ref}, lines {first}-{last}", file, numbered("\n".join(lines), start)
        )
    for file in list({file.id: file for file, _, _ in found}.values())[:_MAX_NAMED]:
        if file.get("language"):
            yield _from_graph("impact", file.ref, impact(targets_named(reader, file.id), 1, _LISTS))


def _instructions(reader: GraphReader, paths: Iterable[str]) -> list[PackPart]:
    """What the repository tells agents, in the folders above these files."""
    folders = {path[: each.end()] for path in paths for each in re.finditer("^|/", path)}
    files = (files_of(reader).get(folder + name) for folder in sorted(folders) for name in _INSTRUCTIONS)
    return [
        _from_file(reader, "instructions", file.ref, file, (reader.source(file) or "").strip())
        for file in files
        if file
    ]
