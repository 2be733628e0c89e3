"""Keeps what other tools found. It reads their files, and runs nothing."""

import os
import stat
from typing import NamedTuple

from kg.answers.derived import files_of
from kg.answers.naming import find_one
from kg.answers.providers import ProviderImport, SkippedInput
from kg.answers.replies import Page, Window
from kg.ingest.providers import contract
from kg.ingest.providers.coverage.formats import read_report
from kg.ingest.providers.coverage.importing import tie
from kg.ingest.providers.coverage.runs import CoverageRun, keep
from kg.ingest.providers.places import NOT_HERE
from kg.ingest.semantic.facts import FileFacts, forget, forget_absent, store
from kg.model.caller import caller
from kg.model.errors import BadInput, NotFound, Refused
from kg.model.testfiles import is_test_case
from kg.model.text import shorten
from kg.repo.environment import is_inside
from kg.store.reader import GraphReader
from kg.store.records import Records

_MAX_BYTES = 1 << 30


class Given(NamedTuple):
    """What a tool wrote."""

    data: bytes
    name: str = ""
    folder: str = ""  # from the root
    written_ns: int | None = None


def read_given(root: str, start: str, path: str) -> Given:
    """Only a person may name a file outside the repository."""
    if "\0" in path:
        raise BadInput("The path holds a NUL character.")
    real = os.path.realpath(os.path.join(start, path))
    name = os.path.relpath(real, root) if is_inside(root, real) else None
    if name is None and not caller().is_operator:
        raise Refused(f"{path!r} leads out of the repository.")
    try:
        status = os.stat(real)
        if not stat.S_ISREG(status.st_mode):
            raise BadInput(f"{path!r} is not a regular file.")
        if status.st_size > _MAX_BYTES:
            raise Refused(f"{path!r} is over {_MAX_BYTES >> 30} GiB.")
        with open(real, "rb") as file:
            return Given(file.read(), name or real, os.path.dirname(name or ""), status.st_mtime_ns)
    except FileNotFoundError:
        raise NotFound(f"There is no file {path!r}.") from None
    except OSError as error:
        raise BadInput(f"Cannot read {path!r}: {error.strerror}.") from None


def import_facts(
    reader: GraphReader, records: Records, given: Given, window: Window, shown: contract.Shown | None
) -> ProviderImport:
    if _is_json(given):
        document = contract.read_document(given.data)
        provider, precision = document.provider, str(document.precision)
        facts, skipped = contract.facts_in(reader, document, shown)
    else:
        from kg.ingest.providers import scip, scip_format

        index = scip_format.read_index(given.data)
        provider, precision = scip.provider_of(index), "semantic"
        facts, skipped = scip.facts_in_index(reader, index, given.folder, Edits(reader, given).is_later)
    page = _skipped(skipped, window, has_any=bool(facts))
    store(records, facts)
    if reader.revision.origin == "worktree":
        forget_absent(records, files_of(reader))
    count = sum(len(each.calls) + len(each.links) for each in facts)
    return ProviderImport(reader.revision, provider, precision, len(facts), count, None, page)


def import_coverage(
    reader: GraphReader, records: Records, given: Given, test: str | None, window: Window
) -> ProviderImport:
    only = None if test is None else find_one(reader, test)
    if only and not (only.is_test and is_test_case(only.kind, only.name)):
        raise BadInput(f"{only.ref} is not a test.")
    name, is_later = only.ref if only else given.name, Edits(reader, given).is_later
    run, skipped = tie(reader, read_report(given.data), name, given.folder, is_later, only)
    page = _skipped(skipped, window, has_any=bool(run.measured))
    keep(records, run)
    tests = sum(len(suite.tests) for suite in run.suites.values())
    counts = len(run.measured), len(run.functions), tests
    return ProviderImport(reader.revision, run.provider, "runtime", *counts, page)


def kept_providers(records: Records) -> set[str]:
    return {each.provider for each in records.all(FileFacts)} | {
        each.provider for each in records.all(CoverageRun)
    }


def forget_provider(records: Records, name: str) -> None:
    with records.changing():
        if name not in (kept := kept_providers(records)):
            raise NotFound(f"Nothing is kept from {name!r}.", sorted(kept))
        forget(records, [name])
        for run in records.all(CoverageRun):
            if run.provider == name:
                records.delete(CoverageRun, run.id)


def _is_json(given: Given) -> bool:
    """A SCIP index starts with a line feed and a length, which may be that of `{`, and then a field's tag."""
    head = given.data[:4096].removeprefix(b"\xef\xbb\xbf")
    return given.name.lower().endswith(".json") or (
        head.lstrip()[:1] in b"{[" and head[2:3] not in b"\x08\x12\x1a"
    )


class Edits(NamedTuple):
    """Reports hold no hashes, so a file counts as the one that they are about if it is no newer."""

    reader: GraphReader
    given: Given

    def is_later(self, path: str) -> bool:
        revision = self.reader.revision
        if revision.origin != "worktree" or self.given.written_ns is None:
            return False
        try:
            return os.stat(os.path.join(revision.root, path)).st_mtime_ns > self.given.written_ns
        except OSError:
            return True


def _skipped(reasons: dict[str, str], window: Window, *, has_any: bool) -> Page[SkippedInput]:
    names = sorted(reasons, key=lambda name: (reasons[name] == NOT_HERE, name))
    page = window.page(names, lambda name: SkippedInput(shorten(name, 300), reasons[name]))
    if not has_any:
        raise Refused(
            "Nothing was imported: no file in it is one of this revision. Make it again, or give the commit "
            "that it was made on as `at`.",
            [f"{each.name}: {each.reason}" for each in page.items[:5]],
        )
    return page
