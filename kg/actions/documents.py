"""Imports a folder of documents: reads it into a plan, and stores that plan."""

import hashlib
import os
import re
import stat
from collections import defaultdict
from collections.abc import Iterator

import msgspec

from kg.answers.imports import DocumentCollection, ImportPlan
from kg.answers.replies import Window
from kg.ingest.documents.imported import ImportedDocument
from kg.ingest.documents.parse import parse_document, unsupported_parts
from kg.model.errors import BadInput, NotFound, Refused
from kg.model.record import now
from kg.model.revision import AI_IGNORE, Revision
from kg.model.secrets import redact
from kg.model.text import clean_source, is_binary, is_document
from kg.repo.snapshot import MAX_FILE_BYTES
from kg.store.records import Records
from kg.store.screening.rules import IgnoreRules

MAX_FILES, MAX_BYTES = 100_000, 32 << 20


class Import:
    """A folder as it was read."""

    def __init__(self, folder: str, name: str | None) -> None:
        self.folder = os.path.abspath(os.path.expanduser(folder))
        if not os.path.isdir(self.folder):
            raise BadInput(f"{folder!r} is not a folder.")
        self.name = collection_name(name or re.sub(r"[^\w.-]+", "-", os.path.basename(self.folder)))
        self.warnings: list[str] = []
        self.unsupported: list[str] = []
        self._others: dict[str, list[str]] = defaultdict(list)  # by file ending
        self._ignore_files: list[tuple[str, str]] = []
        paths = self._within_limits()
        rules = IgnoreRules(frozenset([tuple(self._ignore_files)]))
        self.warnings += [
            f"{path}: left out, as {AI_IGNORE} covers it" for path in filter(rules.ignores, paths)
        ]
        self.documents = [each for path in paths if not rules.ignores(path) and (each := self._read(path))]
        for ending, found in sorted(self._others.items()):
            more = f" and {len(found) - 1:,} more" * (len(found) > 1)
            self.unsupported.append(f"{found[0]}{more}: only Markdown is read, not {ending or 'other'} files")
        if not self.documents:
            raise NotFound(
                f"{self.folder} has no Markdown to import.", (self.warnings + self.unsupported)[:20]
            )

    def planned(
        self, records: Records, plan: str | None, revision: Revision, links: int, window: Window
    ) -> ImportPlan:
        """What it changes. With the id of that `plan`, it is applied."""
        stored, window = records.all(ImportedDocument, self.name), window.shared_by(3)
        if plan is not None:
            self._apply(records, plan)
        before, after = ({each.id: each.sections for each in side} for side in (stored, self.documents))
        same = sum(before.get(id) == sections for id, sections in after.items())
        nodes = [node for each in self.documents for node in each.nodes()]
        return ImportPlan(
            revision,
            self._plan_id(stored),
            applied=plan is not None,
            collection=self.name,
            folder=self.folder,
            added=len(after.keys() - before.keys()),
            changed=len(after.keys() & before.keys()) - same,
            unchanged=same,
            removed=window.cut(sorted(before.keys() - after.keys())),
            sections=len(nodes),
            decision_records=len({node.path for node in nodes if node.kind == "adr"}),
            links=links,
            warnings=window.cut(self.warnings),
            unsupported=window.cut(self.unsupported),
        )

    def _plan_id(self, stored: list[ImportedDocument]) -> str:
        states = [sorted((each.id, each.sections) for each in side) for side in (stored, self.documents)]
        return "P-" + hashlib.sha256(msgspec.json.encode(states)).hexdigest()[:12]

    def _apply(self, records: Records, plan: str) -> None:
        with records.changing():
            stored = records.all(ImportedDocument, self.name)
            if plan.strip().lower() != self._plan_id(stored).lower():
                raise Refused(
                    f"{plan!r} is not the plan for this folder as it is now, so nothing was imported."
                    " Run it without --plan to see the present one."
                )
            before = {each.id: (each.origin, each.sections) for each in stored}
            for id in before.keys() - {each.id for each in self.documents}:
                records.delete(ImportedDocument, id)
            for each in self.documents:
                if before.get(each.id) != (each.origin, each.sections):
                    records.put(each)

    def _within_limits(self) -> list[str]:
        paths, size = [], 0
        for count, (path, entry) in enumerate(self._files(), 1):
            if entry.name == AI_IGNORE:
                self._ignore_files.append((path.removesuffix(AI_IGNORE), self._rules_in(entry.path)))
            elif not is_document(path):
                self._others[os.path.splitext(path)[1].lower()].append(path)
            elif (own := entry.stat().st_size) > MAX_FILE_BYTES:
                self.warnings.append(f"{path}: left out, as it is over {MAX_FILE_BYTES >> 20} MiB")
            else:
                paths.append(path)
                size += own
            if count > MAX_FILES or size > MAX_BYTES:
                raise Refused(
                    f"{self.folder} has over {MAX_FILES:,} files or {MAX_BYTES >> 20} MiB of Markdown."
                    " Import a folder inside it."
                )
        return sorted(paths)

    def _files(self) -> Iterator[tuple[str, os.DirEntry[str]]]:
        folders = [""]
        while folders:
            folder = folders.pop()
            try:
                entries = sorted(os.scandir(os.path.join(self.folder, folder)), key=lambda each: each.name)
            except OSError as error:
                self.warnings.append(f"{folder or '.'}: left out: {error.strerror}")
                continue
            for entry in entries:
                path = folder + entry.name
                if not path.isprintable() and re.search("[\0-\x1f\ud800-\udfff]", path):
                    self.warnings.append(f"{path!a}: left out, as its name is not plain text")
                elif entry.name == AI_IGNORE:
                    yield path, entry
                elif entry.name.startswith(".") or entry.name == "node_modules":
                    self.warnings.append(f"{path}: left out, as it is hidden or a tool's")
                elif entry.is_dir(follow_symlinks=False):
                    folders.append(path + "/")
                elif entry.is_file(follow_symlinks=False):
                    yield path, entry
                else:
                    self.warnings.append(f"{path}: left out, as it is a link or no regular file")

    def _rules_in(self, path: str) -> str:
        try:
            if not stat.S_ISREG((status := os.stat(path)).st_mode) or status.st_size > MAX_FILE_BYTES:
                raise OSError(f"it must be a regular file of at most {MAX_FILE_BYTES >> 20} MiB")
            with open(path, encoding="utf-8-sig") as file:
                return file.read()
        except (OSError, UnicodeError) as error:
            raise Refused(f"Nothing is imported until {path} can be read: {error}.") from None

    def _read(self, path: str) -> ImportedDocument | None:
        try:
            with open(os.path.join(self.folder, path), "rb") as file:
                data = file.read(MAX_FILE_BYTES)
        except OSError as error:
            self.warnings.append(f"{path}: left out: {error.strerror}")
            return None
        text = clean_source(data).decode(errors="replace")
        if is_binary(data) or not (sections := parse_document(data)):
            why = "is binary, or not saved as UTF-8" if is_binary(data) else "has no text"
            self.warnings.append(f"{path}: left out, as it {why}")
            return None
        if "\ufffd" in text:
            self.warnings.append(f"{path}: some of it is not UTF-8, and was replaced")
        if redact(text) is not text:
            self.warnings.append(f"{path}: it seems to hold a secret, which models will not see")
        self.unsupported += [f"{path}: {part}" for part in unsupported_parts(text)]
        lines = text.split("\n")
        texts = [(each, "\n".join(lines[each.line - 1 : each.end_line])) for each in sections]
        return ImportedDocument(f"@{self.name}/{path}", self.name, self.folder, now(), texts)


def collection_name(text: str) -> str:
    if not re.fullmatch(r"[\w.-]{1,100}", name := text.strip().removeprefix("@").lower()):
        raise BadInput(
            f"{text!r} cannot name a collection. Give --name, in letters, digits, `.`, `_` and `-`."
        )
    return name


def collections(records: Records) -> list[DocumentCollection]:
    found: dict[str, list[ImportedDocument]] = defaultdict(list)
    for each in records.all(ImportedDocument):
        found[each.collection].append(each)
    return [
        DocumentCollection(name, own[0].origin, max(each.time for each in own), len(own))
        for name, own in sorted(found.items())
    ]


def remove_collection(records: Records, name: str) -> None:
    with records.changing():
        documents = records.all(ImportedDocument, collection_name(name))
        if not documents:
            raise NotFound(f"There is no collection {name!r}.", [each.name for each in collections(records)])
        for each in documents:
            records.delete(ImportedDocument, each.id)
