"""Reading files from disk, running a command, and making several calls at once."""

from typing import Annotated, Any

from msgspec import Meta

from kg.answers.files import CallResults, CommandResult, FileTexts, Media, PathInfos, ToolCall
from kg.answers.replies import Answer
from kg.model.caller import MEDIA_CAPABILITY, called_by, caller
from kg.model.edits import Path
from kg.model.errors import NotFound, Refused
from kg.model.operation import OPERATIONS, Operation, operation
from kg.workspace.arguments import Offset, text
from kg.workspace.writing import Writing

Paths = Annotated[list[Path], Meta(description="from the root", min_length=1, max_length=50)]
Lines = Annotated[int, Meta(description="most lines of a file", ge=1, le=1_000_000)]
_LEAST_REPLY_BYTES = 10_000  # what a call needs to make its own pages


class FileOperations(Writing):
    @operation(tool="read_file", example="kg file read shop/cart.py", needs="checkout")
    def file_read(self, path: Path, *, limit: Lines = 400, offset: Offset = 0) -> FileTexts:
        """Read the lines of a text file, with the sha256 that an edit needs."""
        from kg.actions.changes.reading import text_of

        access, revision = self._access()
        return FileTexts(revision, [text_of(access, self._named(path), self._window(limit, offset))])

    @operation(tool="read_files", example="kg files read shop/cart.py shop/web.py", needs="checkout")
    def files_read(self, paths: Paths, *, limit: Lines = 400, offset: Offset = 0) -> FileTexts:
        """Read several text files, each with its sha256."""
        from kg.actions.changes.reading import text_or_error

        (access, revision), window = self._access(), self._window(limit, offset).shared_by(len(paths))
        window = window._replace(max_bytes=window.max_bytes - 300)  # for its name and hash
        return FileTexts(revision, [text_or_error(access, self._named(path), window) for path in paths])

    @operation(tool="path_info", example="kg file info shop shop/cart.py", needs="checkout")
    def file_info(self, paths: Paths) -> PathInfos:
        """List the files of a directory, or give a file's size, mode, line ends and sha256."""
        from kg.actions.changes.reading import info_of

        (access, revision), share = self._access(), self._window(1, 0).shared_by(2 * len(paths)).max_bytes
        return PathInfos(revision, [info_of(access, self._named(path), share) for path in paths])

    @operation(tool="read_media", example="kg file media FILE", needs="checkout")
    def file_media(
        self,
        path: Path,
        *,
        include_content: Annotated[bool, Meta(description="also return the image or audio itself")] = False,
    ) -> Media:
        """The type, size and dimensions or duration of an image, audio or video file."""
        from kg.actions.changes.reading import media_of

        if include_content and caller().is_model and not caller().takes_media:
            raise Refused(f"Content needs a client that declares the capability {MEDIA_CAPABILITY}.")
        return media_of(*self._access(), self._named(path), with_content=include_content)

    @operation(tool="run_command", example="kg run -- git status", effect="runs", slow=True, needs="writing")
    def run(
        self,
        command: Annotated[
            list[str], Meta(description="a program and its arguments", min_length=1, max_length=500)
        ],
        *,
        cwd: Annotated[str, text("a folder, from the root")] = ".",
        timeout: Annotated[float, Meta(description="seconds", gt=0, le=3600)] = 120,
    ) -> CommandResult:
        """Run a program with no shell, once a person has approved exactly that command."""
        from kg.actions.changes.commands import refuse_unless_allowed
        from kg.repo.runner import Command, Unavailable, run

        refuse_unless_allowed(command)
        [permit] = self._permit([Command(command[0], tuple(command[1:]), cwd)])
        # A byte may take six in JSON.
        outcome = run(permit, timeout=timeout, max_bytes=min(self._window(1, 0).max_bytes // 6, 1_000_000))
        if outcome.unavailable:
            raise Unavailable(outcome.output)
        return CommandResult(self._revision(), outcome.status, outcome.output, round(outcome.seconds, 2))

    @operation(
        tool="parallel_tools",
        example="""kg parallel '{"tool": "graph_diff"}' '{"tool": "graph_status", "arguments": {}}'""",
        effect="runs",
        needs="checkout",
    )
    def parallel(
        self,
        calls: Annotated[
            list[ToolCall], Meta(description="tools and their arguments", min_length=1, max_length=32)
        ],
    ) -> CallResults:
        """Make several tool calls together. Those that touch the same files keep their order."""
        from kg.actions.changes.scheduling import cut_to_fit, run_together

        tools = {each.tool: each for each in OPERATIONS.values() if each.tool and each.name != "parallel"}
        if unknown := [each.tool for each in calls if each.tool not in tools]:
            raise NotFound(f"There is no tool {unknown[0][:80]!r} to call here. Nothing was done.")
        share = self._window(1, 0).shared_by(len(calls)).max_bytes
        who = caller()._replace(max_reply_bytes=max(share, _LEAST_REPLY_BYTES), takes_media=False)

        def perform(called: Operation, arguments: dict[str, Any]) -> Answer:
            with called_by(who):
                return self.perform(called.name, arguments)

        results = run_together(calls, [tools[each.tool] for each in calls], perform)
        return CallResults(self._revision(), cut_to_fit(results, share * len(calls)))
