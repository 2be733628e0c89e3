"""A program to run, and the exact operation that it stands for in a work tree now."""

import hashlib
import os
import re

from msgspec import Struct

from kg.model.errors import BadInput, Refused
from kg.repo.environment import find_program, is_inside, is_program

SCRATCH = "{scratch}"  # in an argument or a variable: the folder that is given when the command is run
_MAX_SHOWN = 4000  # a person must be able to read all that they approve
_INTERPRETER = re.compile(r"(python|pypy)[\d.]*t?")


class Command(Struct, frozen=True):
    """All but `purpose` and the words of `selection` is part of what a person approves."""

    program: str  # a name on PATH, an absolute path, or a path with a `/` from `folder`
    arguments: tuple[str, ...] = ()
    folder: str = "."  # from the root
    environment: dict[str, str] = {}  # besides the scrubbed one
    purpose: str = ""  # for a person, such as "run the tests"
    configuration: tuple[str, ...] = ()  # files, from the root, that decide what it does. They may be absent
    # Test names and paths that follow the arguments, and may differ from run to run. None of them can be an
    # option, or lead out of the repository. An empty one shares their approval; None allows none.
    selection: tuple[str, ...] | None = None
    selection_options: tuple[str, ...] = ()  # the only options that `selection` may hold, such as `-run`


class Exact(Struct, frozen=True):
    """A command as it would run now. A change to any field needs a new approval."""

    program: str | None  # None if it is not installed
    target: str | None  # where its links lead
    arguments: tuple[str, ...]
    folder: str
    environment: tuple[tuple[str, str], ...]
    files: tuple[tuple[str, str], ...]  # each path with its hash, or "absent"
    selection_options: tuple[str, ...] | None


def exact(root: str, command: Command) -> Exact:
    _check_words(command)
    folder = _within(root, command.folder, "The folder")
    if not os.path.isdir(folder):
        raise BadInput(f"There is no folder {command.folder!r} to run {command.program!r} in.")
    for word in command.selection or ():
        if word not in command.selection_options:
            _check_selected(root, folder, word)
    program = _program(root, folder, command.program)
    target = program and os.path.realpath(program)
    own = [os.path.relpath(target, root)] if target and is_inside(root, target) else []
    return Exact(
        program,
        target,
        tuple(command.arguments),
        folder,
        tuple(sorted(command.environment.items())),
        tuple((path, _hash(root, path)) for path in sorted({*command.configuration, *own})),
        None if command.selection is None else tuple(sorted(command.selection_options)),
    )


def _check_words(command: Command) -> None:
    variables = [f"{name}={value}" for name, value in command.environment.items()]
    fixed = [command.program, command.folder, *command.arguments, *variables]
    if any("\0" in word for word in (*fixed, *command.configuration, *(command.selection or ()))):
        raise BadInput(f"The command {command.program[:80]!r} holds a NUL character.")
    if not command.program or any(not name or "=" in name for name in command.environment):
        raise BadInput("A command needs a program, and each of its variables a name with no `=`.")
    if sum(len(word) + 1 for word in fixed) > _MAX_SHOWN:
        raise Refused(f"The command {command.program[:80]!r} is over {_MAX_SHOWN:,} characters long.")


def _check_selected(root: str, folder: str, word: str) -> None:
    if word.startswith(("-", "@", "+")):  # `@` names a file of arguments, and `+` a Rust toolchain
        raise Refused(f"{word[:200]!r} would be read as an option, so it cannot select a test.")
    _within(root, os.path.join(folder, word.partition("::")[0]), "The selected test")


def _within(root: str, path: str, what: str) -> str:
    real = os.path.realpath(os.path.join(root, path))
    if not is_inside(root, real):
        raise Refused(f"{what} {path[:200]!r} leads out of the repository.")
    return real


def _program(root: str, folder: str, name: str) -> str | None:
    if "/" not in name:
        return find_program(root, name)
    path = os.path.normpath(os.path.join(folder, name))
    if (not os.path.isabs(name) or is_inside(root, path)) and not _is_virtual_python(root, path):
        _within(root, path, "The program")
    return path if is_program(path) else None


def _is_virtual_python(root: str, path: str) -> bool:
    """A virtual environment's interpreter is always a link to one outside."""
    home = os.path.dirname(os.path.dirname(path))
    names = (os.path.basename(each) for each in (path, os.path.realpath(path)))
    return (
        is_inside(root, os.path.realpath(home))
        and os.path.isfile(os.path.join(home, "pyvenv.cfg"))
        and all(map(_INTERPRETER.fullmatch, names))
    )


def _hash(root: str, path: str) -> str:
    real = _within(root, path, "The configuration file")
    if not os.path.isfile(real):
        return "absent"
    try:
        with open(real, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise Refused(f"Cannot read {path!r}, which is part of the command: {error.strerror}.") from None
