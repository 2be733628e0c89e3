"""Reads what coverage.py, LCOV and Go write, into one form."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing

import apsw
import msgspec
from msgspec import Struct, field

from kg.model.errors import BadInput, Refused

NO_TEST = ""  # the context of what ran outside any test, or in a report that names none
_SQLITE, _COVERAGE_PY_SCHEMA = b"SQLite format 3\0", 7
_MAX_LINE = 1 << 22  # past the last line of any file that is parsed
MAX_HITS = 100_000_000  # lines, for each context that ran them; coverage.py stores each as one bit
_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(\{|mode:)")
_GO_BLOCK = re.compile(r"(.+):(\d{1,9})\.\d+,\d+\.\d+ \d+ (\d{1,20})")


class Hits(Struct):
    """What ran in one file, in one context."""

    lines: set[int] = field(default_factory=set)
    functions: dict[int, bool] = {}  # the line that each starts on, to whether it was called


class Report(Struct):
    provider: str
    files: dict[str, dict[str, Hits]]  # by path as written, and then by context


def read_report(data: bytes) -> Report:
    if data.startswith(_SQLITE):
        return _coverage_py(data)
    start = _START.match(data)
    if start and start[1] == b"{":
        return _coverage_py_json(data.decode("utf-8-sig", "replace"))
    lines = map(str.strip, io.TextIOWrapper(io.BytesIO(data), "utf-8-sig", "replace"))
    if start:
        return _go(lines)
    if b"SF:" in data and (report := _lcov(lines)).files:
        return report
    raise BadInput("This is not coverage.py's data or JSON, an LCOV file or a Go cover profile.")


def _coverage_py(data: bytes) -> Report:
    """From a copy in memory: coverage.py's own reader opens the file to write."""
    files: dict[str, dict[str, Hits]] = {}
    try:
        with closing(apsw.Connection(":memory:")) as database:
            database.deserialize("main", data)
            rows = database.execute
            computed = "type = 'view' OR EXISTS (SELECT 1 FROM pragma_table_xinfo(s.name) WHERE hidden)"
            if rows(f"SELECT 1 FROM sqlite_schema s WHERE {computed}").fetchall():  # it need never end
                raise BadInput("This database is not coverage.py's.")
            if (schema := rows("SELECT version FROM coverage_schema").get) != _COVERAGE_PY_SCHEMA:
                raise BadInput(f"This data is in coverage.py's format {schema}. Import its `coverage json`.")
            bitmaps = rows("SELECT numbits FROM line_bits")
            if sum(int.from_bytes(bits).bit_count() for (bits,) in bitmaps) > MAX_HITS:
                raise Refused(f"This data has over {MAX_HITS:,} hits of lines, which is the limit.")
            paths = dict(rows("SELECT id, CAST(path AS TEXT) FROM file"))
            contexts = dict(rows("SELECT id, CAST(context AS TEXT) FROM context"))
            files = {path: defaultdict(Hits) for path in paths.values() if path}
            for file, context, bits in rows("SELECT file_id, context_id, numbits FROM line_bits"):
                digits = f"{int.from_bytes(bits[: _MAX_LINE // 8], 'little'):b}"[::-1]
                lines = (match.start() for match in re.finditer("1", digits))
                files[paths[file]][contexts[context] or NO_TEST].lines.update(lines)
            # An arc's negative end is a way in or out, and no line.
            for file, context, *ends in rows("SELECT file_id, context_id, fromno, tono FROM arc"):
                files[paths[file]][contexts[context] or NO_TEST].lines.update(n for n in ends if n > 0)
    except (apsw.Error, KeyError, TypeError, UnicodeError) as error:
        raise BadInput(f"This database is damaged, or is not coverage.py's: {error}.") from None
    return Report("coverage.py", files)


class _JsonFile(Struct):
    executed_lines: list[int]
    contexts: dict[int, list[str]] = {}


class _Json(Struct):
    files: dict[str, _JsonFile]


def _coverage_py_json(text: str) -> Report:
    try:
        given = msgspec.json.decode(text, type=_Json)
    except (msgspec.DecodeError, RecursionError) as error:
        raise BadInput(f"This is not the JSON of `coverage json`: {error}.") from None
    files: dict[str, dict[str, Hits]] = {}
    for path, file in given.files.items():
        hits = files[path] = defaultdict(Hits)
        for line in file.executed_lines:
            for context in file.contexts.get(line, [NO_TEST]):
                hits[context].lines.add(line)
    return Report("coverage.py", files)


def _lcov(lines: Iterable[str]) -> Report:
    files: dict[str, dict[str, Hits]] = defaultdict(lambda: defaultdict(Hits))
    test, hits = NO_TEST, None
    starts: dict[str, int] = {}  # of functions, by name, or since LCOV 2.2 by number
    for number, line in enumerate(lines, 1):
        tag, _, value = line.partition(":")
        fields = value.split(",")
        try:
            if tag == "TN":
                test = fields[0]
            elif tag == "SF":
                hits, starts = files[value][test], {}
            elif tag == "end_of_record":
                hits = None
            elif tag in ("DA", "FN", "FNL", "FNDA", "FNA"):
                if hits is None:
                    raise ValueError
                _add_lcov(tag, fields, hits, starts)
        except (ValueError, IndexError):
            raise BadInput(f"Line {number} is not valid LCOV.") from None
    if hits is not None:
        raise BadInput("The LCOV file is cut short: its last record has no end_of_record.")
    return Report("lcov", files)


def _add_lcov(tag: str, fields: list[str], hits: Hits, starts: dict[str, int]) -> None:
    if tag == "DA":
        hits.lines.update([int(fields[0])] * (float(fields[1]) > 0))
    elif tag == "FN":  # since LCOV 2, the last line may come before the name
        starts[",".join(fields[2 if len(fields) > 2 and fields[1].isdigit() else 1 :])] = int(fields[0])
    elif tag == "FNL":
        starts[fields[0]] = int(fields[1])
    else:
        count, name = (fields[0], ",".join(fields[1:])) if tag == "FNDA" else (fields[1], fields[0])
        if name in starts:
            hits.functions[starts[name]] = hits.functions.get(starts[name]) or float(count) > 0


def _go(lines: Iterable[str]) -> Report:
    files: dict[str, dict[str, Hits]] = defaultdict(lambda: defaultdict(Hits))
    for number, line in enumerate(lines, 1):
        if block := _GO_BLOCK.fullmatch(line):
            files[block[1]][NO_TEST].lines.update([int(block[2])] * (int(block[3]) > 0))
        elif line and not line.startswith("mode:"):  # profiles may be joined end to end
            raise BadInput(f"Line {number} is not a block of a Go cover profile.")
    return Report("go-cover", files)
