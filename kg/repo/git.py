"""Runs git's plumbing so that nothing a repository configures is run, written or fetched."""

import os
import select
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Self

from kg.model.errors import KgError, Refused
from kg.repo.environment import find_program, git_environment, is_inside
from kg.repo.processes import Process, spawn

EXECUTABLE_MODE = "100755"
# Only commands that apply no filter, textconv or hook may be run. That leaves fsmonitor, and the
# transports through which a partial clone would fetch a missing object.
_SAFE_OPTIONS = ("-c", "core.fsmonitor=false", "--no-pager")
_SAFE_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}

MAX_SECONDS = 300
MAX_OUTPUT_BYTES = 512 << 20  # the listing of some four million files
_ERROR_BYTES = 4000


class Started:
    """One command. Leaving a `with` block ends it."""

    def __init__(self, process: Process, name: str) -> None:
        assert process.stdin and process.stdout and process.stderr
        self.process, self.name = process, name
        self.stdin, self.stdout, self.stderr = process.stdin, process.stdout, process.stderr

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        with suppress(BrokenPipeError):
            self.process.__exit__(None, None, None)

    def ready(self, pipes: "select.poll", deadline: float) -> list[int]:
        if (left := deadline - time.monotonic()) <= 0 or not (events := pipes.poll(left * 1000)):
            raise Refused(
                f"`git {self.name}` did not end in {MAX_SECONDS:g} s, which is the limit. A drive may have"
                " stopped answering, or a file that git reads, such as a .gitignore, may be a named pipe."
            )
        return [pipe for pipe, _ in events]

    def exchange(self, given: bytes) -> tuple[bytes, bytes]:
        """As `communicate`, which has no bound on size."""
        deadline, pipes, unsent = time.monotonic() + MAX_SECONDS, select.poll(), memoryview(given)
        taking, output, errors = self.stdin.fileno(), self.stdout.fileno(), self.stderr.fileno()
        read = {output: bytearray(), errors: bytearray()}
        waiting = {taking: select.POLLOUT, output: select.POLLIN, errors: select.POLLIN}
        for pipe, event in waiting.items():
            pipes.register(pipe, event)
        while waiting:
            for pipe in self.ready(pipes, deadline):
                if pipe == taking:
                    try:
                        unsent = unsent[os.write(pipe, unsent[: select.PIPE_BUF]) :]
                    except BrokenPipeError:  # its exit status tells why
                        unsent = unsent[:0]
                    if unsent:
                        continue
                    self.stdin.close()
                elif chunk := os.read(pipe, 1 << 16):
                    read[pipe] += chunk
                    continue
                pipes.unregister(pipe)
                del waiting[pipe]
            del read[errors][:-_ERROR_BYTES]
            if len(read[output]) > MAX_OUTPUT_BYTES:
                raise Refused(
                    f"`git {self.name}` wrote over {MAX_OUTPUT_BYTES >> 20} MiB, which is the limit."
                )
        self.process.wait()
        return bytes(read[output]), bytes(read[errors])


class Git:
    def __init__(self, root: str, git_dir: str | None = None) -> None:
        """`git_dir` lends a repository to a folder that has none."""
        self._root = root
        # Naming the work tree overrides `core.worktree`, which could point anywhere.
        self._command = [_program(root), *_SAFE_OPTIONS, "--work-tree", root]
        if git_dir:
            self._command += ["--git-dir", git_dir]

    def start(self, *arguments: str) -> Started:
        environment = git_environment() | _SAFE_ENVIRONMENT
        try:
            process = spawn([*self._command, *arguments], folder=self._root, environment=environment)
        except FileNotFoundError as error:
            raise KgError(f"Cannot run git in {self._root}: {error.filename} was not found.") from None
        return Started(process, next(word for word in arguments if word[0] != "-"))

    def run(self, *arguments: str, given: bytes = b"") -> bytes:
        return finish(self.start(*arguments), given)

    def ignored(self, paths: Sequence[str]) -> set[str]:
        # `./` keeps a leading colon from being read as pathspec magic.
        given = b"".join(b"./" + os.fsencode(path) + b"\0" for path in paths)
        found = self.run("check-ignore", "--no-index", "-z", "--stdin", given=given)
        return {path[2:] for path in split(found)}

    def executables(self) -> set[str]:
        """As the index has them."""
        rows = split(self.run("ls-files", "-z", "--stage"))
        return {row.partition("\t")[2] for row in rows if row.startswith(EXECUTABLE_MODE)}

    def start_resolving(self, name: str) -> Started:
        return self.start("rev-parse", "--quiet", "--verify", "--end-of-options", name + "^{commit}")

    def sizes(self, object_ids: Sequence[str]) -> list[str]:
        """In digits, but for an object that is missing."""
        asked = "".join(f"{each}\n" for each in object_ids).encode()
        return self.run("cat-file", "--batch-check=%(objectsize)", given=asked).decode().splitlines()

    def blobs(self, object_ids: Sequence[str]) -> Iterator[bytes]:
        if not object_ids:
            return
        with self.start("cat-file", "--batch") as process:
            replies = select.poll()
            replies.register(process.stdout, select.POLLIN)
            for object_id in object_ids:
                process.stdin.write(object_id.encode() + b"\n")
                process.stdin.flush()
                process.ready(replies, time.monotonic() + MAX_SECONDS)
                header = process.stdout.readline().split()
                if len(header) != 3:
                    raise KgError(f"Git object {object_id} is not in this clone. Fetch it first.")
                yield process.stdout.read(int(header[2]) + 1)[:-1]


def _program(root: str) -> str:
    """Never the repository's own, which a PATH with `.` or `node_modules/.bin` would find."""
    if is_inside(root, os.path.realpath(os.path.expanduser("~"))):  # a home folder holds the user's programs
        return "git"
    return find_program(root, "git") or "/usr/bin/git"


def finish(started: Started, given: bytes = b"") -> bytes:
    """The output of a started command. Exit status 1 is git's "nothing found"."""
    with started:
        output, errors = started.exchange(given)
    if started.process.returncode not in (0, 1):
        raise KgError("git failed: " + errors.decode(errors="replace").strip())
    return output


def split(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
