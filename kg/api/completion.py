"""A shell's completion script. It is static, so pressing Tab starts no process."""

import argparse
from collections.abc import Callable, Mapping
from typing import Any

import shtab

Parser = argparse.ArgumentParser


def script(shell: str, root: Parser, commands: Mapping[str, tuple[str, Callable[[Parser], None]]]) -> str:
    """`commands` has each one's summary, and what adds its arguments."""
    _add_words(root, (), {tuple(name.split()): each for name, each in commands.items()})
    return str(shtab.complete(root, shell))


def _add_words(parser: Parser, typed: tuple[str, ...], commands: Mapping[tuple[str, ...], Any]) -> None:
    """To the real parser `design init` is one name, and to a shell two words."""
    depth = len(typed)
    following = dict.fromkeys(name[depth] for name in commands if name[:depth] == typed and name != typed)
    if typed in commands:
        commands[typed][1](parser)
    if following:  # a shell cannot offer both these and a positional argument
        parser._actions[:] = [action for action in parser._actions if action.option_strings]
        words = parser.add_subparsers()
        for word in following:
            name = (*typed, word)
            summary = commands[name][0] if name in commands else f"The {word} commands."
            _add_words(words.add_parser(word, help=summary), name, commands)
    for action in parser._actions:
        if action.nargs != 0 and not action.choices and action.metavar != "REV":
            vars(action)["complete"] = shtab.DIRECTORY if action.metavar == "DIR" else shtab.FILE
