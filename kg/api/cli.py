"""The command line. Its questions are derived from the workspace's operations."""

import argparse
import gc
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal, NoReturn, get_args, get_origin

import msgspec

from kg import __version__
from kg.api import serving
from kg.api.commands import COMMANDS as OTHER_COMMANDS
from kg.api.console import Arguments, Command, Parser, add_pairs, harmless, opened, print_json, print_text
from kg.api.overview import overview
from kg.api.tui import command as watch
from kg.model.errors import BadInput, KgError
from kg.model.faults import DEBUG, explained
from kg.model.operation import OPERATIONS, Operation
from kg.workspace import workspace_for

if TYPE_CHECKING:
    pass

_PHRASES = ("goal", "text", "question")  # may be typed without quotes
_VALUED = ("-C", "--store")  # the options before a command that take a value
_RISKY = "--allow-risky-exec"
_REVISIONS = ("base", "at")


def main() -> NoReturn:
    gc.freeze()
    gc.disable()  # a command ends before its garbage matters; a server turns this on again
    if not os.environ.get(DEBUG):  # Neo4j's driver, for one, fails in freeing a half-made connection
        sys.unraisablehook = lambda _: None
    if not sys.stdout:
        sys.exit("kg: Standard output is closed.")
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        code = 0
    except OSError as error:  # such as a full disk under the output
        print(f"kg: {explained(error)}", file=sys.stderr)
        code = 1
    except KeyboardInterrupt:
        code = 130
    os._exit(code)  # everything is closed, and freeing a large build object by object takes long


def run(argv: Sequence[str]) -> int:
    try:
        start = _command_index(argv)
        workspace = workspace_for("".join(argv[start : start + 1]))
        argv = _with_whole_command(argv, start)
        arguments = _parser("".join(argv[start : start + 1])).parse_args(argv, Arguments(workspace=workspace))
        code: int | None = arguments.run(arguments)
        return code or 0
    except BrokenPipeError:
        raise
    except Exception as cause:
        if os.environ.get(DEBUG) and not isinstance(cause, KgError):
            raise
        error = explained(cause)
        if "--json" in argv:
            print_json({"error": error.as_json()})
        else:
            print(harmless(f"kg: {error}"), file=sys.stderr)
        return error.exit_code


class _Parser(Parser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}. See `{self.prog} --help`.")


def _commands() -> dict[str, Command]:
    derived = {
        each.command: (each.summary, each.example, partial(_describe_operation, each))
        for each in OPERATIONS.values()
    }
    return {**derived, **OWN_COMMANDS}


def _command_index(argv: Sequence[str]) -> int:
    valued = {n + 1 for n, word in enumerate(argv) if word in _VALUED}
    return next((n for n, word in enumerate(argv) if n not in valued and word[:1] != "-"), len(argv))


def _with_whole_command(argv: Sequence[str], start: int) -> list[str]:
    """A command of several words becomes one argument, as `evidence` and `evidence import` both exist."""
    words, commands = list(argv), _commands()
    for end in range(min(start + 3, len(words)), start, -1):
        if (name := " ".join(words[start:end])) in commands:
            return [*words[:start], name, *words[end:]]
    if family := [name for name in commands if name.split()[:1] == words[start : start + 1]]:
        raise BadInput(f"`kg {words[start]}` is the start of a command. Give one of:", family)
    if start < len(words):
        from difflib import get_close_matches

        close = get_close_matches(words[start], commands)
        raise BadInput(
            f"There is no command {words[start][:80]!r}. {'Did you mean:' if close else 'See `kg --help`.'}",
            close,
        )
    return words


def _root_parser() -> Parser:
    parser = _Parser(prog="kg", description="A versioned knowledge graph of a code base.", allow_abbrev=False)
    parser.add_argument(
        "-C", dest="folder", default=".", metavar="DIR", help="the repository (default: here)"
    )
    parser.add_argument(
        "--store", metavar="URL", help="answer from neo4j://HOST/REPOSITORY, with no checkout"
    )
    parser.add_argument("--json", action="store_true", help=argparse.SUPPRESS)
    parser.add_argument(_RISKY, action="store_true", help="run programs, such as tests, without approval")
    parser.add_argument("--version", action="version", version=f"kg {__version__}")
    return parser


def _parser(name: str) -> Parser:
    """Describes only the command that was given, because argparse is slow to set up."""
    parser, known = _root_parser(), _commands()
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    commands = parser.add_subparsers(
        metavar="COMMAND", required=True, help="`kg COMMAND --help` describes it, with an example"
    )
    if name not in known:
        parser.epilog = overview({name: summary for name, (summary, *_) in known.items()})
        return parser
    summary, example, describe = known[name]
    epilog = "example:\n  " + example.replace("\n", "\n  ")
    _describe_command(
        describe,
        commands.add_parser(name, description=summary, epilog=epilog, formatter_class=parser.formatter_class),
    )
    return parser


def _describe_command(describe: Callable[[Parser], None], command: Parser) -> None:
    command.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="print JSON")
    command.add_argument("-C", dest="folder", default=argparse.SUPPRESS, help=argparse.SUPPRESS)
    command.add_argument("--store", default=argparse.SUPPRESS, help=argparse.SUPPRESS)
    command.add_argument(_RISKY, action="store_true", default=argparse.SUPPRESS, help=argparse.SUPPRESS)
    describe(command)


def _describe_operation(operation: Operation, command: Parser) -> None:
    for name, _, type, help, default, required, positional in operation.parameters:
        metavar, flag = "REV" if name in _REVISIONS else None, "--" + name.replace("_", "-")
        is_list = get_origin(type) is list
        plain = get_args(type)[0] if is_list else type
        plain = get_args(plain)[0] if get_origin(plain) is Annotated else plain
        read = str if plain in (str, int, float) or get_origin(plain) is Literal else _json
        if name == "parameters":
            add_pairs(command, "--param", name, help)
        elif type is bool:
            command.add_argument(flag, action="store_true", help=help)
        elif positional:
            counts = ("+", "*") if is_list or name in _PHRASES else (None, "?")
            command.add_argument(name, nargs=counts[not required], type=read, help=help)
            if name in _REVISIONS:  # the flag that other commands have
                command.add_argument(f"--{name}", dest=f"{name}_flag", help=argparse.SUPPRESS)
        else:
            help = f"{help} (default: {default})" if default else f"{help}; repeatable" if is_list else help
            action = "append" if is_list else "store"
            command.add_argument(flag, metavar=metavar, type=read, action=action, help=help)

    def ask(arguments: Arguments) -> int:
        typed = vars(arguments)
        given = {each.name: typed[each.name] for each in operation.parameters}
        given |= {name: value for name in _REVISIONS if (value := typed.get(f"{name}_flag")) is not None}
        given |= {name: " ".join(given[name]) for name in _PHRASES if isinstance(given.get(name), list)}
        given = {name: value for name, value in given.items() if value != [] or name == "parameters"}
        if "parameters" in given:
            given["parameters"] = dict(given["parameters"])
        with opened(arguments) as workspace:
            answer = workspace.perform(operation.name, given)
        if arguments.json or given.get("format") == "json":
            print_json(answer)
        else:
            print_text(answer.text())
        return answer.exit_code

    command.set_defaults(run=ask)


def _json(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError) as error:
        raise argparse.ArgumentTypeError(f"expected JSON: {error}") from None


def _describe_completion(command: Parser) -> None:
    command.add_argument("shell", type=str.lower, choices=("bash", "zsh"))

    def show(arguments: Arguments) -> None:
        from kg.api.completion import script

        commands = {
            name: (summary, partial(_describe_command, describe))
            for name, (summary, _, describe) in _commands().items()
        }
        print(script(arguments.shell, _root_parser(), commands))

    command.set_defaults(run=show)


OWN_COMMANDS: dict[str, Command] = {  # those that derive from no operation
    **OTHER_COMMANDS,
    "completion": (
        "Print a script that completes kg's commands and options in a shell.",
        "kg completion bash > ~/.local/share/bash-completion/completions/kg",
        _describe_completion,
    ),
    **serving.COMMANDS,
    **watch.COMMANDS,
}
