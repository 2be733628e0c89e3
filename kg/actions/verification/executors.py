"""`executors.yaml`: the checks and stages that a project spells out itself."""

import glob
import os
import posixpath
import re
from collections.abc import Collection
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from kg.actions.verification.checks import DEFAULT_SECONDS, Check, prefix_of
from kg.ingest.design.layout import EXECUTORS
from kg.ingest.design.yaml_reader import Value, read_items
from kg.model.errors import BadInput, KgError
from kg.model.evidence import DIMENSIONS, Dimension
from kg.repo.command import SCRATCH, Command, exact
from kg.repo.worktree import read_file

_MAX_EXECUTORS = 500
Text = Annotated[str, Meta(min_length=1, max_length=2000)]


class _Executor(Struct, forbid_unknown_fields=True):
    id: Annotated[str, Meta(pattern=r"^\w[\w.:/@-]*\Z", max_length=200)]
    stage: Dimension | None = None
    program: Text | None = None
    args: list[str] = []
    cwd: Text = "."
    env: dict[str, str] = {}
    languages: list[str] = []
    timeout_seconds: Annotated[int, Meta(ge=1, le=86_400)] = DEFAULT_SECONDS
    junit: Text | None = None  # the reports that it writes: a glob from `cwd`, or a file in {scratch}
    check_only: bool = False
    enabled: bool = True


class _File(Struct, forbid_unknown_fields=True):
    schema_version: Literal["1"] = "1"
    executors: Annotated[list[_Executor], Meta(max_length=_MAX_EXECUTORS)] | None = None


def read_executors(root: str, paths: Collection[str]) -> tuple[list[Check], list[str]]:
    """Those to run, and the ids that are turned off. A fault is an error, or a check would go unrun."""
    path = next((each for each in EXECUTORS if each in paths), None)
    if path is None:
        return [], []
    try:
        documents, errors = read_items(read_file(os.path.join(root, path)))
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    if errors:
        raise BadInput(f"{path}:{errors[0].line}: {errors[0].message}.")
    checks: dict[str, Check | None] = {}
    for document in documents:
        for at, each in enumerate(_converted(path, document).executors or ()):
            place = f"{path}:{document.line_of(['executors', at])}"
            if each.id.casefold() in map(str.casefold, checks):
                raise BadInput(f"{place}: the id {each.id!r} is used twice.")
            checks[each.id] = _check(root, path, place, each) if each.enabled else None
    return [each for each in checks.values() if each], [id for id, each in checks.items() if not each]


def _converted(path: str, document: Value) -> _File:
    plain = document.plain()
    entries = plain.get("executors") if isinstance(plain, dict) else None
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(entry, dict) and isinstance(entry.get("stage"), str):
            entry["stage"] = re.sub(r"[ -]", "_", entry["stage"].strip().lower())
    try:
        return msgspec.convert(plain, _File, strict=False)
    except msgspec.ValidationError as error:
        steps = re.findall(r"\w+", str(error).partition(" - at `$")[2])
        line = document.line_of([int(step) if step.isdigit() else step for step in steps])
        hint = f" A stage is one of: {', '.join(DIMENSIONS)}." * (steps[-1:] == ["stage"])
        raise BadInput(f"{path}:{line}: {error}.{hint}") from None


def _check(root: str, path: str, place: str, executor: _Executor) -> Check:
    if not (executor.stage and executor.program):
        raise BadInput(f"{place}: {executor.id!r} needs a `stage` and a `program`.")
    folder, junit = posixpath.normpath(executor.cwd), executor.junit
    command = Command(
        executor.program, tuple(executor.args), folder, executor.env, f"run {executor.id}", (path,)
    )
    reports = []
    if junit and not junit.startswith(SCRATCH):
        reports = [posixpath.normpath(glob.escape(prefix_of(folder)) + junit)]
        if posixpath.isabs(junit) or reports[0].startswith(".."):
            raise BadInput(f"{place}: `junit` must be inside the repository, or in {SCRATCH}.")
    try:
        is_installed = exact(root, command).program is not None
    except KgError as error:
        raise BadInput(f"{place}: {error.message}") from None
    return Check(
        executor.id,
        executor.id,
        executor.stage,
        tuple(each.lower() for each in executor.languages),
        command,
        path,
        is_installed,
        "junit" if junit else "lines",
        tuple(reports),
        check_only=executor.check_only,
        is_executor=True,
        timeout=executor.timeout_seconds,
    )
