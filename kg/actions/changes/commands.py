"""The commands that a caller may ask to run at all. Each still needs a person's approval."""

import os
import re
from collections.abc import Sequence

from kg.model.errors import Refused

_SHELLS = re.compile(r"(a|ba|c|da|fi|k|mk|tc|z|pw)?sh|nu|powershell|cmd")
# They run the rest of their words, which the rules below would then not see.
_WRAPPERS = re.compile(
    "busybox|chroot|command|doas|env|eval|exec|flock|ionice|nice|nohup|script|setsid|stdbuf|su|sudo|time"
    "|timeout|watch|xargs"
)
_PLAIN_GIT = """
    add apply blame cat-file check-ignore cherry-pick describe diff grep log ls-files ls-tree merge
    merge-base name-rev rev-list rev-parse revert shortlog show show-ref status version
"""
# An alias can stand for anything, so git's commands are listed, each with what makes it lose work or history.
_GIT: dict[str, str] = {
    **dict.fromkeys(_PLAIN_GIT.split(), ""),
    "branch": "-d -D -M -C --delete",
    "commit": "--amend",
    "fetch": "-p -P -u --prune --prune-tags --update-head-ok --refmap --upload-pack",
    "ls-remote": "--upload-pack --exec",
    "mv": "",
    "pull": "-p -r --rebase --prune --upload-pack",
    "push": "-d --delete --mirror --prune --receive-pack --exec",
    "stash": "drop clear",
    "switch": "-C --discard-changes",
    "tag": "-d --delete",
}
_READING = frozenset({"blame", "grep", "log", "diff", "ls-files", "show"})  # their -f forces nothing
_MESSAGE = re.compile(r"--message|(?P<flags>-[aefinqsv]*)m(?P<text>.*)", re.DOTALL)
_HARMLESS_BEFORE = ("--no-pager", "-P", "--no-optional-locks", "--literal-pathspecs")
_WITH_MESSAGE = frozenset({"commit", "merge", "stash", "tag"})  # elsewhere -m takes no value


def refuse_unless_allowed(words: Sequence[str]) -> None:
    program, arguments = os.path.basename(words[0]).lower().removesuffix(".exe"), list(words[1:])
    if _SHELLS.fullmatch(program) or _WRAPPERS.fullmatch(program):
        raise Refused(
            f"{program} is a shell, or runs other commands. Give the program itself, and its arguments."
        )
    if program.startswith("git-"):
        program, arguments = "git", [program.removeprefix("git-"), *arguments]
    if program == "git":
        _check_git(arguments)
    for at in range(1, len(arguments)):
        is_run = arguments[at - 1] in ("run", "exec", "-exec", "--")  # as in `uv run git`
        if is_run and os.path.basename(arguments[at]) == "git":
            _check_git(arguments[at + 1 :])


def _check_git(arguments: list[str]) -> None:
    while arguments and arguments[0] in _HARMLESS_BEFORE:
        arguments = arguments[1:]
    name, *rest = arguments or ["version"]
    if name not in _GIT and name != "--version":
        raise Refused(
            f"`git {name[:80]}` is refused, as it could destroy work or history. A person can run it.",
            ["These can be approved: " + " ".join(sorted(_GIT))],
        )
    barred = [*_GIT.get(name, "").split(), "--force", *["-f"] * (name not in _READING)]
    words = iter(rest)
    for word in words:
        if name in _WITH_MESSAGE and (message := _MESSAGE.fullmatch(word)):
            if not message["text"]:
                next(words, None)
            word = message["flags"] or ""
        is_refspec = name in ("push", "fetch", "pull") and word.startswith(("+", ":"))
        if is_refspec or any(_means(word, each) for each in barred):
            raise Refused(
                f"`git {name} {word[:80]}` is refused: it forces, or destroys history. A person can run it."
            )


def _means(word: str, option: str) -> bool:
    """Git takes the start of a long option for the whole, and short ones in a cluster."""
    if option.startswith("--"):
        given = word.partition("=")[0]
        return len(given) > 2 and (option.startswith(given) or given.startswith(option))
    if option.startswith("-"):
        return bool(re.match(rf"-[^-]*{option[1]}", word))
    return word == option
