"""From a SARIF log to problems."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple, TypeVar
from urllib.parse import unquote

from kg.actions.problems import sarif_format as sarif
from kg.actions.problems.publishing import MAX_FINDINGS, brought, publish
from kg.actions.providers import Given
from kg.answers.derived import files_of
from kg.ingest.providers.places import locate
from kg.model.errors import Refused
from kg.model.evidence import Fix, Severity, TextEdit
from kg.model.problems import Reported
from kg.model.secrets import REDACTED
from kg.model.text import counted, shorten
from kg.store.reader import GraphReader
from kg.store.records import Records

T = TypeVar("T")

_SEVERITIES: dict[str, Severity] = {"error": "error", "warning": "warning"}
_PLACEHOLDER = re.compile(r"\{(\d{1,4})\}|\{\{|\}\}")
_LINK = re.compile(r"\[([^\[\]]{1,500})\]\(\d{1,9}\)")  # to a related location
_ABSOLUTE = re.compile(r"[A-Za-z][\w+.-]*:|[/\\]")
_MAX_BASES, _MAX_TEXT = 20, 10_000


class Imported(NamedTuple):
    producers: list[str]
    notes: list[str]


def import_sarif(
    reader: GraphReader, records: Records, given: Given, producer: str | None, is_later: Callable[[str], bool]
) -> Imported:
    """`is_later` tells a file that was written after the log."""
    name = posixpath.basename(given.name)
    by_producer = defaultdict(list)
    for each in sarif.read_runs(given.data, name):
        run = _Run(reader, each, given.folder)
        by_producer[producer or run.producer].append(run)
    notes = []
    with records.changing():
        for who, runs in by_producer.items():
            found: dict[Reported, None] = {}
            for report in (each for run in runs for each in run.reports()):
                found[report] = None
                if len(found) > MAX_FINDINGS:  # `publish` refuses them
                    break
            foreign = sorted({name for run in runs for name in run.foreign})
            if foreign and not any(run.paths for run in runs):
                raise Refused(
                    f"Nothing was imported: no file in {name} is one of this revision.", foreign[:5]
                )
            paths = {each.path for each in found if each.path}
            outdated = {*filter(is_later, paths), *(path for run in runs for path in run.outdated)} & paths
            is_whole = all(run.is_whole for run in runs)
            publish(
                records,
                reader,
                brought("sarif", who),
                found,
                provenance=f"{runs[0].tool} in {name}",
                places=None if is_whole else (),
                outdated=outdated,
            )
            notes.append(f"Imported {counted(len(found), 'finding')} of {who}.")
            if foreign:
                listed = ", ".join(shorten(each, 200) for each in foreign[:3])
                notes.append(
                    f"Left out: {counted(len(foreign), 'file')} not in the repository, such as {listed}."
                )
            if outdated:
                notes.append(f"Stale: {counted(len(outdated), 'file')} changed since the log was made.")
            if not is_whole:
                notes.append(f"{who} did not finish, so its earlier problems in other files are kept.")
    return Imported(list(by_producer), notes)


class _Run:
    def __init__(self, reader: GraphReader, run: sarif.Run, folder: str) -> None:
        self._run, driver, files = run, run.tool.driver, files_of(reader)
        # A category tells apart the runs of one tool that must not replace each other.
        category = ((run.automation_details and run.automation_details.id) or "").rpartition("/")[0]
        self.producer = shorten(driver.name.strip().lower() + f":{category}" * bool(category), 200)
        self.tool = shorten(f"{driver.name} {driver.semantic_version or driver.version or ''}".strip(), 200)
        invocations = run.invocations or []
        # ESLint tells of a file that it cannot parse in this way, and goes on to the others.
        notices = [
            each
            for invocation in invocations
            for told in (invocation.tool_execution_notifications, invocation.tool_configuration_notifications)
            for each in told or ()
            if each.level == "error"
        ]
        is_explained = bool(notices) and all(map(_place, notices))
        self.is_whole = run.results is not None and (
            is_explained or all(each.execution_successful for each in invocations)
        )
        self._results = [
            each
            for each in (*(run.results or ()), *notices)
            if each.kind not in ("pass", "notApplicable") and each.baseline_state != "absent"
        ]
        named = {self._name(place.artifact_location) for each in self._results if (place := _place(each))} - {
            ""
        }
        self.paths = locate(named, files, reader.revision.root, folder)
        self.foreign = named - self.paths.keys()
        self._lines = cache(lambda path: (reader.source(files[path]) or "").split("\n"))
        self._rules = {each.id: each for part in (*run.tool.extensions, driver) for each in part.rules or ()}
        self.outdated = {
            path
            for each in run.artifacts or ()
            if (path := self.paths.get(self._name(each.location)))
            and each.hashes.get("sha-256", "").lower() not in ("", files[path].get("sha256"))
        }

    def reports(self) -> Iterator[Reported]:
        for result in self._results:
            place = _place(result) or sarif.PhysicalLocation()
            name = self._name(place.artifact_location)
            if name in self.foreign:
                continue
            path, region, rule = self.paths.get(name), place.region, self._rule(result)
            line = region.start_line if path and (region.start_line or 0) > 0 else None
            # Bandit's snippet of a region may be of another line. That of the context is right.
            if path and line and not self._fits(path, place.context_region or region):
                self.outdated.add(path)
            level = result.level or (rule.default_configuration.level or "warning") * (result.kind == "fail")
            waivers = result.suppressions or []
            is_waived = bool(waivers) and all(each.status in (None, "accepted") for each in waivers)
            yield Reported(
                path,
                line,
                result.rule_id or rule.id or self.producer,
                self._message(result.message, rule),
                _SEVERITIES.get(level, "note"),
                column=self._column(path, line, region.start_column) if path and line else None,
                fix=next(filter(None, (self._fix(path, each) for each in result.fixes or ())), None)
                if path
                else None,
                url=rule.help_uri[:500] if rule.help_uri and re.match("https?://", rule.help_uri) else None,
                waiver=shorten(waivers[0].justification or "suppressed by its tool", 300)
                if is_waived
                else None,
            )

    def _name(self, location: sarif.ArtifactLocation) -> str:
        if location.uri is None and (artifact := _at(self._run.artifacts, location.index)):
            location = artifact.location
        uri = location.uri or ""
        for _ in range(_MAX_BASES):
            if not uri or _ABSOLUTE.match(uri) or location.uri_base_id not in self._run.original_uri_base_ids:
                break
            location = self._run.original_uri_base_ids[location.uri_base_id]
            uri = posixpath.join(location.uri or "", uri)
        return unquote(re.sub(r"^file:(//[^/]*)?", "", uri))

    def _rule(self, result: sarif.Result) -> sarif.Rule:
        tool, named = self._run.tool, result.rule or result.descriptor or sarif.Reference()
        if id := result.rule_id or named.id:
            return self._rules.get(id) or self._rules.get(id.rpartition("/")[0]) or sarif.Rule(id)
        part = (named.tool_component and _at(tool.extensions, named.tool_component.index)) or tool.driver
        return _at(part.rules, max(result.rule_index, named.index)) or sarif.Rule()

    def _message(self, message: sarif.Message, rule: sarif.Rule) -> str:
        id, shared = message.id or "", self._run.tool.driver.global_message_strings
        template = rule.message_strings.get(id) or shared.get(id) or rule.short_description
        text = (message.text or (template and template.text) or "It has no message.")[:_MAX_TEXT]
        if message.arguments:
            text = _PLACEHOLDER.sub(
                lambda each: (_at(message.arguments, int(each[1])) or "")[:500] if each[1] else each[0][0],
                text,
            )[:_MAX_TEXT]
        return _LINK.sub(r"\1", text)

    def _fits(self, path: str, region: sarif.Region) -> bool:
        """Whether the file has that line, with the text that the log quotes from it."""
        lines, line = self._lines(path), max(region.start_line or 1, 1)
        if lines == [""]:  # no text is kept of it
            return True
        quoted = "".join(((region.snippet and region.snippet.text) or "").split())
        if not quoted:
            return line <= len(lines)
        there = "".join("".join(lines[line - 1 : max(region.end_line or 0, line)]).split())
        # Some tools quote the lines around it too.
        return line <= len(lines) and (quoted in there or (bool(there) and there in quoted))

    def _column(self, path: str, line: int, column: int | None) -> int | None:
        """In characters. None where the log does not say what it counts, and that matters."""
        if column is None or column < 1:
            return None
        units = (_at(self._lines(path), line - 1) or "").encode("utf-16-le")[: 2 * (column - 1)]
        narrow = len(units.decode("utf-16-le", "replace"))
        if self._run.column_kind == "unicodeCodePoints" or 2 * narrow == len(units):
            return column
        return narrow + 1 if self._run.column_kind else None

    def _fix(self, path: str, fix: sarif.Fix) -> Fix | None:
        """Only one that lies wholly in the finding's file, and is given in lines and columns."""
        edits = []
        for change in fix.artifact_changes:
            if self.paths.get(self._name(change.artifact_location)) != path:
                return None
            for each in change.replacements:
                region = each.deleted_region
                first = region.start_line or 0
                last = region.end_line or first
                if not 0 < first <= last <= len(self._lines(path)) + 1:
                    return None
                start, end = (
                    self._column(path, first, region.start_column or 1),
                    self._end(path, last, region),
                )
                if start is None or end is None or (first, start) > (last, end):
                    return None
                edits.append(
                    TextEdit(first, start, last, end, (each.inserted_content or sarif.Message()).text or "")
                )
        title = (fix.description and fix.description.text) or f"Apply the fix of {self.producer}"
        return Fix(shorten(title, 300), tuple(edits), False) if edits else None

    def _end(self, path: str, line: int, region: sarif.Region) -> int | None:
        if region.end_column is None:
            text = _at(self._lines(path), line - 1) or ""
            return None if REDACTED in text else len(text) + 1
        return self._column(path, line, region.end_column)


def _place(result: sarif.Result) -> sarif.PhysicalLocation | None:
    return next((each.physical_location for each in result.locations or () if each.physical_location), None)


def _at(items: Sequence[T] | None, index: int) -> T | None:
    return items[index] if items and 0 <= index < len(items) else None
