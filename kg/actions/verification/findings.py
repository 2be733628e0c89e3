"""What linters, formatters and compilers complain of, in one form."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import Any

import msgspec

from kg.model.evidence import Complaint, Fix, Severity, TextEdit
from kg.repo.worktree import read_file

# `path:1:2: text`, `path(1,2): text` and Maven's `[ERROR] path:[1,2] text`.
_LINE = re.compile(
    r"^ *(?:\[(?P<level>\w+)\] |vet: )?(?P<path>[^\s:(][^:(\n]*)(?::\[?|\()(?P<line>\d{1,9})"
    r"(?:[:,](?P<column>\d{1,9}))?[)\]]?(?: -|:)? *(?P<text>\S.*)",
    re.MULTILINE,
)
_LEVEL = re.compile(r"(?:fatal )?(error|warning|warn|note|info(?:rmation)?|hint|style)\b:? *", re.IGNORECASE)
_CODE_FIRST = re.compile(r"\(?([A-Z]{1,5}\d{3,5})\)?:? +")
_CODE_LAST = re.compile(r" [\[(]([\w/@.,-]+)[\])]$")
_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError, OSError)


class Findings:
    """Reads the output of one tool, which ran in `folder`."""

    def __init__(self, root: str, folder: str, files: Collection[str], tool: str) -> None:
        self._root, self._folder, self._files, self._tool = root, folder, files, tool

    def read(self, form: str, output: str, report: bytes) -> list[Complaint]:
        readers: dict[str, Callable[[], Iterator[Complaint]]] = {
            "ruff": lambda: map(self._ruff, msgspec.json.decode(report)),
            "eslint": lambda: self._eslint(msgspec.json.decode(report)),
            "rustc": lambda: self._rustc(output),
            "paths": lambda: self._paths(output),
        }
        with suppress(*_UNREADABLE):  # it stopped before it wrote a report, and its output says why
            if form in readers:
                return list(dict.fromkeys(readers[form]()))
        return list(dict.fromkeys(self._lines(output)))

    def _path(self, text: str) -> str | None:
        path = os.path.relpath(os.path.join(self._root, self._folder, text), self._root)
        return path if path in self._files else None

    def _lines(self, output: str) -> Iterator[Complaint]:
        for found in _LINE.finditer(output):
            if path := self._path(found["path"]):
                text, level, rule = found["text"].strip(), found["level"] or "error", self._tool
                if named := _LEVEL.match(text):
                    level, text = named[1], text[named.end() :]
                if code := _CODE_FIRST.match(text) or _CODE_LAST.search(text):
                    rule, text = code[1], (text[: code.start()] + text[code.end() :]).strip()
                column = int(found["column"]) if found["column"] else None
                yield Complaint(path, int(found["line"]), rule, text, _severity(level), column=column)

    def _paths(self, output: str) -> Iterator[Complaint]:
        """A formatter lists the files that it would change, each perhaps after a few words."""
        for line in output.split("\n"):
            text = re.sub(r"(?i)^\s*(would reformat:?|\[warn\]|changed|-->) |(:\d+)+$", "", line.strip())
            if text and (path := self._path(text)):
                yield Complaint(path, None, self._tool, "The file is not formatted.")

    def _ruff(self, found: dict[str, Any]) -> Complaint:
        def edit(each: dict[str, Any]) -> TextEdit:
            start, end = each["location"], each["end_location"]
            return TextEdit(start["row"], start["column"], end["row"], end["column"], each["content"])

        fix, at = found.get("fix"), found["location"]
        return Complaint(
            self._path(found["filename"]),
            at["row"],
            found["code"] or "syntax",
            found["message"],
            column=at["column"],
            fix=fix
            and Fix(fix["message"] or "", tuple(map(edit, fix["edits"])), fix["applicability"] == "safe"),
        )

    def _eslint(self, files: list[dict[str, Any]]) -> Iterator[Complaint]:
        for file in files:
            path = self._path(file["filePath"])
            for each in file["messages"]:
                yield Complaint(
                    path,
                    each.get("line"),
                    each.get("ruleId") or "syntax",
                    each["message"],
                    "error" if each["severity"] == 2 else "warning",
                    column=each.get("column"),
                    fix=self._eslint_fix(path, each["fix"]) if path and "fix" in each else None,
                )

    def _eslint_fix(self, path: str, fix: dict[str, Any]) -> Fix:
        """Its range counts UTF-16 units from the start of the file."""
        units = read_file(os.path.join(self._root, path)).decode("utf-8-sig", "replace").encode("utf-16-le")
        start, end = (
            units[: 2 * max(at, 0)].decode("utf-16-le", "replace").split("\n") for at in fix["range"]
        )
        edit = TextEdit(len(start), len(start[-1]) + 1, len(end), len(end[-1]) + 1, fix["text"])
        return Fix("Apply ESLint's fix", (edit,), True)

    def _rustc(self, output: str) -> Iterator[Complaint]:
        for line in output.split("\n"):
            if line.startswith('{"reason":"compiler-message"'):
                message = msgspec.json.decode(line)["message"]
                if span := next((each for each in message["spans"] if each["is_primary"]), None):
                    yield Complaint(
                        self._path(span["file_name"]),
                        span["line_start"],
                        (message["code"] or {}).get("code", self._tool),
                        message["message"],
                        _severity(message["level"]),
                        column=span["column_start"],
                        fix=next(
                            filter(None, (_suggestion(each, span) for each in message["children"])), None
                        ),
                    )


def _suggestion(child: dict[str, Any], primary: dict[str, Any]) -> Fix | None:
    spans = [each for each in child["spans"] if each["suggested_replacement"] is not None]
    if not spans or any(each["file_name"] != primary["file_name"] for each in spans):
        return None
    keys = ("line_start", "column_start", "line_end", "column_end", "suggested_replacement")
    edits = tuple(TextEdit(*(each[key] for key in keys)) for each in spans)
    return Fix(
        child["message"], edits, all(s["suggestion_applicability"] == "MachineApplicable" for s in spans)
    )


def _severity(level: str) -> Severity:
    level = level.lower()
    return "error" if level.startswith("err") else "warning" if level.startswith("warn") else "note"
