"""Runs several calls together, and in their given order where they touch the same thing."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from kg.answers.changes import AppliedChanges
from kg.answers.files import CallResult, ToolCall
from kg.answers.replies import Answer, size_of
from kg.model.errors import Cancelled, KgError
from kg.model.operation import Operation

# They touch the paths that they name. Any other call may read, or write, every file.
_BY_PATH = (
    *("read_file", "read_files", "read_media", "path_info", "apply_edits", "apply_file_edits", "write_file"),
    *("create_file", "create_files", "create_directory", "move_path", "move_paths", "delete_path"),
)
_LEAST_BYTES, _CUT = 400, "\n… cut: call it alone for the rest"
_PATH_KEYS = ("path", "paths", "to", "move_to")


class _Footprint(NamedTuple):
    changes: bool
    paths: frozenset[str] | None

    def conflicts_with(self, other: "_Footprint") -> bool:
        return (self.changes or other.changes) and (
            self.paths is None
            or other.paths is None
            or any(a.startswith(b) or b.startswith(a) for a in self.paths for b in other.paths)
        )


def run_together(
    calls: Sequence[ToolCall],
    operations: Sequence[Operation],
    perform: Callable[[Operation, dict[str, Any]], Answer],
) -> list[CallResult]:
    footprints = [
        _Footprint(
            each.effect != "reads", frozenset(_paths(call.arguments)) if each.tool in _BY_PATH else None
        )
        for call, each in zip(calls, operations, strict=True)
    ]
    # From a path and the hash that edits were written for, to its present hash.
    rebased: dict[tuple[str, str], str] = {}

    def run(at: int, earlier: dict[int, Future[CallResult]]) -> CallResult:
        call, arguments = calls[at], calls[at].arguments
        failed = [
            n
            for n, each in earlier.items()
            if each.result().state != "done" and operations[n].effect == "writes"
        ]
        if failed and footprints[at].changes:
            return CallResult(
                call.tool, "skipped", f"It builds on call {failed[0] + 1}, which did not succeed."
            )
        key = (_plain(arguments.get("path")), str(arguments.get("sha256")))
        is_edit = call.tool == "apply_edits"
        try:
            answer = perform(
                operations[at], arguments | ({"sha256": rebased[key]} if is_edit and key in rebased else {})
            )
        except Cancelled:
            raise
        except KgError as error:
            return CallResult(call.tool, "failed", str(error))
        if is_edit and isinstance(answer, AppliedChanges):
            rebased[key] = answer.files.items[0].sha256 or ""
        return CallResult(
            call.tool, "done", answer.text().removesuffix(Answer(answer.revision).text()).rstrip("\n")
        )

    futures: list[Future[CallResult]] = []
    with ThreadPoolExecutor(len(calls)) as threads:
        for at, footprint in enumerate(footprints):
            earlier = {n: futures[n] for n in range(at) if footprint.conflicts_with(footprints[n])}
            futures.append(threads.submit(run, at, earlier))
    return [each.result() for each in futures]


def cut_to_fit(results: list[CallResult], room: int) -> list[CallResult]:
    """The long ones get the bytes that the short ones leave."""
    for done, each in enumerate(sorted(results, key=size_of)):
        whole, kept = each.text, len(each.text)
        while kept and size_of(each) > max(room // (len(results) - done), _LEAST_BYTES):
            kept = kept * 3 // 4
            each.text = whole[:kept] + _CUT
        room -= size_of(each)
    return results


def _paths(value: object, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        yield from (path for name, each in value.items() for path in _paths(each, name))
    elif isinstance(value, list):
        yield from (path for each in value for path in _paths(each, key))
    elif key in _PATH_KEYS and value is not None:
        yield _plain(value)


def _plain(path: object) -> str:
    """With a slash at its end, so that a folder is the start of all that is in it."""
    return posixpath.normpath(f"/{path}").rstrip("/") + "/"
