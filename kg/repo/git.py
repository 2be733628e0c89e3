"""Runs git's plumbing so that nothing a repository configures is run, written or fetched."""

import os
from collections.abc import Iterator, Sequence

from kg.model.errors import KgError
from kg.repo.environment import find_program, git_environment, is_inside
from kg.repo.processes import Process, spawn

EXECUTABLE_MODE = "100755"
# Only commands that apply no filter, textconv or hook may be run. That leaves fsmonitor, and the
# transports through which a partial clone would fetch a missing object.
_SAFE_OPTIONS = ("-c", "core.fsmonitor=false", "--no-pager")
_SAFE_ENVIRONMENT = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}


class Git:
    def __init__(self, root: str, git_dir: str | None = None) -> None:
        """`git_dir` lends a repository to a folder that has none."""
        self._root = root
        # Naming the work tree overrides `core.worktree`, which could point anywhere.
        self._command = [_program(root), *_SAFE_OPTIONS, "--work-tree", root]
        if git_dir:
            self._command += ["--git-dir", git_dir]

    def start(self, *arguments: str) -> Process:
        environment = git_environment() | _SAFE_ENVIRONMENT
        try:
            return spawn([*self._command, *arguments], folder=self._root, environment=environment)
        except FileNotFoundError as error:
            raise KgError(f"Cannot run git in {self._root}: {error.filename} was not found.") from None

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

    def start_resolving(self, name: str) -> Process:
        return self.start("rev-parse", "--quiet", "--verify", "--end-of-options", name + "^{commit}")

    def blobs(self, object_ids: Sequence[str]) -> Iterator[bytes]:
        if not object_ids:
            return
        with self.start("cat-file", "--batch") as process:
            assert process.stdin and process.stdout
            for object_id in object_ids:
                process.stdin.write(object_id.encode() + b"\n")
                process.stdin.flush()
                header = process.stdout.readline().split()
                if len(header) != 3:
                    raise KgError(f"Git object {object_id} is not in this clone. Fetch it first.")
                yield process.stdout.read(int(header[2]) + 1)[:-1]


def _program(root: str) -> str:
    """Never the repository's own, which a PATH with `.` or `node_modules/.bin` would find."""
    if is_inside(root, os.path.realpath(os.path.expanduser("~"))):  # a home folder holds the user's programs
        return "git"
    return find_program(root, "git") or "/usr/bin/git"


def finish(process: Process, given: bytes = b"") -> bytes:
    """The output of a started command. Exit status 1 is git's "nothing found"."""
    output, errors = process.communicate(given)
    if process.returncode not in (0, 1):
        raise KgError("git failed: " + errors.decode(errors="replace").strip())
    return output


def split(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
