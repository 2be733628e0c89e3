"""Tries each thing that kg depends on. It is no operation, since it must work where no workspace opens."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from importlib import metadata
from typing import Literal

import msgspec

from kg import __version__
from kg.model.errors import KgError
from kg.model.faults import explained
from kg.model.revision import Progress
from kg.repo.commits import DEEPEN, head_commit, is_shallow
from kg.repo.git import Git
from kg.repo.location import Location, require_folder
from kg.store.records import Records
from kg.store.sqlite.database import Database
from kg.workspace import Workspace
from kg.workspace.team import PUSH_URL

_LOW_BYTES = 200 << 20


class Finding(msgspec.Struct):
    subject: str
    state: Literal["ok", "note", "broken"]
    detail: str


class _Note(KgError):
    """It works, with less to offer."""


def examine(folder: str, store: str | None, progress: Progress | None) -> Iterator[Finding]:
    """What depends on something broken is left out, so that each cause is named once."""
    yield _tried("installation", _installation)
    if store:
        yield _tried("store", _store, store)
        return
    with_workspace = {"graph": _graph, "design": _design, "cypher": _cypher}
    for subject, check in {
        "git": _git,
        "state": _state,
        "repository": _repository,
        "records": _records,
    }.items():
        yield (found := _tried(subject, check, folder))
        if found.state == "broken":
            return
    for subject, ask in with_workspace.items():
        yield (found := _tried(subject, _asked, ask, folder, progress))
        if found.state == "broken" and ask is _graph:
            return
    if url := os.environ.get(PUSH_URL):
        yield _tried(PUSH_URL, _store, url)


def _tried(subject: str, check: Callable[..., str], *arguments: object) -> Finding:
    try:
        return Finding(subject, "ok", check(*arguments))
    except Exception as error:
        return Finding(subject, "note" if isinstance(error, _Note) else "broken", str(explained(error)))


def _asked(ask: Callable[[Workspace], str], folder: str, progress: Progress | None) -> str:
    with Workspace.open(folder, progress=progress) as workspace:
        return ask(workspace)


def _installation() -> str:
    from packaging.requirements import Requirement

    faults = []
    for needed in map(Requirement, metadata.requires("codekg") or ()):
        if needed.marker is None or needed.marker.evaluate({"extra": ""}):
            found = next((each.version for each in metadata.distributions(name=needed.name)), None)
            if found is None or not needed.specifier.contains(found, prereleases=True):
                faults.append(
                    f"{needed.name}{needed.specifier} is needed, and {found or 'none'} is installed"
                )
    if faults:
        raise KgError("Install kg again, best in an environment of its own.", faults)
    return f"kg {__version__} on Python {sys.version.split()[0]}, in {sys.prefix}"


def _git(folder: str) -> str:
    return Git(require_folder(folder)).run("version").decode(errors="replace").strip()


def _state(folder: str) -> str:
    state = Location(folder).state
    if not os.access(state, os.W_OK):
        raise KgError(f"{state} is not writable. Set KG_HOME to another folder.")
    free = shutil.disk_usage(state).free
    if free < _LOW_BYTES:
        raise _Note(f"Only {free >> 20} MB are free in {state}. Make room, or set KG_HOME to another folder.")
    return f"{state}, with {free / 2**30:,.1f} GB free"


def _repository(folder: str) -> str:
    location = Location(folder)
    if not location.has_git:
        raise _Note(f"{location.root} is not in git, so no commit can be read or compared.")
    if not head_commit(location.git):
        raise _Note(f"{location.root} has no commit yet, so there is no history to ask about.")
    if is_shallow(location.git):
        raise _Note(f"History and `--base` reach only what was fetched. {DEEPEN}")
    return location.root


def _records(folder: str) -> str:
    with closing(Records(Location(folder).state)) as records:
        return f"{records.count_checked():,} kept"


def _graph(workspace: Workspace) -> str:
    with closing(Database(Location(workspace.root).state)) as database:
        was_sound = database.check()
    totals = workspace.index().totals
    found = f"{totals.files:,} files, {totals.symbols:,} symbols" + " (it was damaged, and is rebuilt)" * (
        not was_sound
    )
    if not totals.symbols:
        raise _Note(f"{found}. `kg status` tells what was not read; see also .gitignore and .kg/config.toml.")
    return found


def _design(workspace: Workspace) -> str:
    status = workspace.design_status()
    if status.state == "missing":
        raise _Note("There is none, and `kg check` needs one. `kg design init --infer` writes a first one.")
    if status.state == "invalid":
        raise KgError("It is invalid.", [each.text() for each in status.diagnostics.items[:5]])
    return status.state


def _cypher(workspace: Workspace) -> str:
    workspace.cypher("RETURN 1", at="empty")
    return "its worker answers"


def _store(url: str) -> str:
    with Workspace.open(store=url) as workspace:
        workspace.store_list()
    return "Neo4j answers"
