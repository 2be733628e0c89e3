"""What a person has allowed. An operation that nobody has approved fails, and leaves a request."""

import hashlib
import json
import os
import re
import shlex
from collections.abc import Sequence
from typing import Literal

from msgspec import to_builtins
from msgspec.structs import replace

from kg.answers.trust import TrustRequest
from kg.model.caller import caller
from kg.model.errors import Ambiguous, BadInput, NotFound, Refused
from kg.model.record import Record, now
from kg.model.text import counted, shorten
from kg.repo.command import Command, Exact, exact
from kg.repo.environment import is_inside
from kg.repo.runner import Permit
from kg.store.records import Records

State = Literal["pending", "approved", "denied"]

_ID_LENGTH = 16  # too long to find two operations that share it, while a person looks at one
_MAX_PENDING = 100
_MAX_EXPLAINED = 5


class Approval(Record):
    """Its id is the hash of the exact operation."""

    KIND = "approval"

    state: State
    purpose: str
    covers: list[str]
    once: bool
    asked_by: str
    asked_at: str
    decided_at: str | None = None
    repository: str = ""  # the birthmark of the one that it was decided in
    anywhere: str = ""  # the hash of the operation without the root, by which a denial follows a move

    @property
    def group(self) -> str:
        return self.state

    def shown(self) -> TrustRequest:
        return TrustRequest(
            self.id[:_ID_LENGTH],
            self.state,
            self.purpose,
            self.covers,
            self.once,
            self.asked_by,
            self.asked_at,
            self.decided_at,
        )


class NeedsApproval(Refused):
    """Nothing was done. A retry goes through once a person has approved `ids`."""

    def __init__(self, requests: Sequence[Approval]) -> None:
        shown = [request.shown() for request in requests]
        self.ids = [each.id for each in shown]
        details = [line for each in shown[:_MAX_EXPLAINED] for line in each.text().split("\n")[:-1]]
        super().__init__(
            f"A person must approve {counted(len(shown), 'operation')} first, by running "
            f"`kg trust approve {' '.join(self.ids)}` in the repository. Then try again.",
            details,
        )


class Trust:
    def __init__(self, records: Records, root: str, allow_risky_exec: bool, birthmark: str = "") -> None:
        self._birthmark = birthmark
        self._records, self._root, self._allow_risky_exec = records, root, allow_risky_exec
        self._is_forgeable = is_inside(root, os.path.realpath(records.path))  # by a commit, or an edit

    def permit(self, commands: Sequence[Command]) -> list[Permit]:
        """One for each, or else none. A program that is not installed needs no approval, as it cannot run."""
        permits = [Permit(self._root, command, exact(self._root, command)) for command in commands]
        asked = [_request_to_run(permit) for permit in permits if permit.exact.program]
        self._require(asked, self._allow_risky_exec)
        return permits

    def is_permitted(self, command: Command) -> bool:
        """Whether `permit` would go through. It leaves no request."""
        permit = Permit(self._root, command, exact(self._root, command))
        state = self._current(_request_to_run(permit)).state
        return (
            not permit.exact.program or state == "approved" or (self._allow_risky_exec and state != "denied")
        )

    def permit_once(self, purpose: str, details: dict[str, str]) -> None:
        """Uses up an approval of something that is no command. No flag stands in for it."""
        details = {**details, "repository": self._root}
        covers = [f"{_plain(name)}: {_word(value)}" for name, value in details.items()]
        self._require([_request(self._root, [purpose, details], purpose, covers, once=True)], False)

    def requests(self) -> list[TrustRequest]:
        """Those that wait come first, and the newest first."""
        newest_first = self._records.all(Approval)[::-1]
        found = sorted(newest_first, key=lambda each: each.state != "pending")
        return [each.shown() for each in found]

    def decide(self, ids: Sequence[str], state: State) -> list[TrustRequest]:
        with self._records.changing():
            decided = [
                replace(each, state=state, decided_at=now(), repository=self._birthmark)
                for each in self._named(ids)
            ]
            for each in decided:
                self._records.put(each)
        return [each.shown() for each in decided]

    def revoke(self, ids: Sequence[str]) -> list[TrustRequest]:
        with self._records.changing():
            found = self._named(ids)
            for each in found:
                self._records.delete(Approval, each.id)
        return [replace(each.shown(), state="revoked", decided_at=now()) for each in found]

    def _current(self, request: Approval) -> Approval:
        known = self._records.get(Approval, request.id) or request
        is_foreign = known.repository not in ("", self._birthmark)  # of an earlier clone at this path
        if known.state == "approved" and (self._is_forgeable or is_foreign):
            known = request
        denials = self._records.all(Approval, "denied") if known.state == "pending" else []
        return next((each for each in denials if each.anywhere == request.anywhere), known)

    def _require(self, asked: list[Approval], preapproved: bool) -> None:
        with self._records.changing():
            current = list({each.id: self._current(each) for each in asked}.values())
            if denied := next((each.shown() for each in current if each.state == "denied"), None):
                raise Refused(f"A person has denied this, as {denied.id}: {denied.purpose}.", denied.covers)
            waiting = [each for each in current if each.state == "pending" and not preapproved]
            if waiting and self._is_forgeable:
                raise Refused(
                    "This needs an approval, and none counts while kg's state is inside the repository. "
                    "Set KG_HOME to a folder outside it."
                )
            for each in waiting:
                self._records.put(each)
            if waiting:
                for each in self._records.all(Approval, "pending")[: -max(_MAX_PENDING, len(waiting))]:
                    if each not in waiting:
                        self._records.delete(Approval, each.id)
            else:
                for each in current:
                    if each.once:
                        self._records.delete(Approval, each.id)
        if waiting:
            raise NeedsApproval(waiting)

    def _named(self, ids: Sequence[str]) -> list[Approval]:
        known, found = self._records.all(Approval), {}
        for id in (each.strip().lower() for each in ids):
            if len(id) < _ID_LENGTH:
                raise BadInput(f"Give all {_ID_LENGTH} characters of the id, as `kg trust` shows it.")
            matches = [each for each in known if each.id.startswith(id)]
            if not matches:
                raise NotFound(f"There is no request {_plain(id[:80])}. `kg trust` lists them.")
            if len(matches) > 1:
                raise Ambiguous(f"Several requests begin with {id}.", [each.id for each in matches])
            found[matches[0].id] = matches[0]
        return list(found.values())


def permit_unasked(root: str, command: Command) -> Permit:
    """For what runs none of a repository's code: a tool that reads no settings, or any in an empty folder."""
    return Permit(root, command, exact(root, command))


def _request_to_run(permit: Permit) -> Approval:
    purpose = permit.command.purpose or f"run {permit.command.program}"
    return _request(permit.root, to_builtins(permit.exact), purpose, _covered(permit.exact), once=False)


def _request(root: str, operation: object, purpose: str, covers: list[str], *, once: bool) -> Approval:
    whole = json.dumps([once, operation], sort_keys=True)
    rootless = re.sub(re.escape(json.dumps(root)[1:-1]) + '(?=[/"])', "\0", whole)
    id, anywhere = (hashlib.sha256(each.encode()).hexdigest() for each in (whole, rootless))
    purpose, name = _plain(shorten(purpose, 200)), _plain(shorten(caller().name, 80))
    return Approval(id, "pending", purpose, covers, once, name, now(), anywhere=anywhere)


def _covered(operation: Exact) -> list[str]:
    lines = ["runs: " + " ".join(map(_word, [operation.program or "", *operation.arguments]))]
    if operation.selection_options is not None:
        options = " ".join(map(_word, operation.selection_options))
        lines.append(
            f"then: any tests of the repository, and no option{f' but {options}' if options else ''}"
        )
    if operation.target != operation.program:
        lines.append(f"the program links to: {_word(operation.target or '')}")
    lines.append(f"in: {_word(operation.folder)}")
    lines += [f"with: {_word(name)}={_word(value)}" for name, value in operation.environment]
    present = [f"{_word(path)} ({hash[:8]})" for path, hash in operation.files if hash != "absent"]
    absent = [_word(path) for path, hash in operation.files if hash == "absent"]
    labelled = (("while unchanged", present), ("while absent", absent))
    return lines + [f"{label}: {', '.join(paths)}" for label, paths in labelled if paths]


def _word(text: str) -> str:
    """Quoted, so that its ends show."""
    return shlex.quote(text) if text.isascii() and text.isprintable() else "$" + ascii(text)


def _plain(text: str) -> str:
    """No escape, line break, change of direction or look-alike letter can pass for something else."""
    return text.encode("unicode_escape").decode()
