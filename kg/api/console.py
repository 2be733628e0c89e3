"""What commands share: their options, the workspace that those name, and printing."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, cast

import msgspec

from kg.api.progress import terminal_progress

if TYPE_CHECKING:
    from kg.workspace import Workspace

Arguments = argparse.Namespace
Parser = argparse.ArgumentParser
Command = tuple[str, str, Callable[[Parser], None]]  # its summary, its example, and what adds its arguments

# The options before a command that are keyword arguments of `Workspace.open` too.
_OPENING = ("allow_risky_exec", "store")
_CONTROLS = dict.fromkeys([*range(9), *range(11, 32), *range(127, 160)], "�")


def opening(arguments: Arguments) -> dict[str, Any]:
    return {name: value for name, value in vars(arguments).items() if name in _OPENING and value}


@contextmanager
def opened(arguments: Arguments) -> Iterator["Workspace"]:
    with (
        terminal_progress() as progress,
        cast("Workspace", arguments.workspace).open(
            arguments.folder, progress=progress, **opening(arguments)
        ) as workspace,
    ):
        yield workspace


def add_pairs(command: Parser, flag: str, name: str, help: str) -> None:
    def pair(text: str) -> tuple[str, Any]:
        key, equals, value = text.partition("=")
        if not equals:
            raise argparse.ArgumentTypeError("expected NAME=VALUE")
        try:
            return key, msgspec.json.decode(value)
        except (ValueError, RecursionError):
            return key, value

    help += "; a value is JSON, or else text"
    command.add_argument(
        flag, dest=name, type=pair, action="append", default=[], metavar="NAME=VALUE", help=help
    )


def say(arguments: Arguments, value: object, text: str) -> None:
    if arguments.json:
        print_json(value)
    else:
        print_text(text)


def print_json(value: object) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(value) + b"\n")


def print_text(text: str) -> None:
    sys.stdout.buffer.write(harmless(text).encode(errors="replace") + b"\n")


def harmless(text: str) -> str:
    """Text from a repository must not drive the terminal."""
    return text.translate(_CONTROLS)
