"""The commands that are no operation of the workspace, and start no server."""

import sys
from typing import Any

from kg.answers.export import FORMATS
from kg.api.console import Arguments, Command, Parser, add_pairs, opened, say
from kg.api.progress import terminal_progress
from kg.model.errors import BadInput
from kg.model.operation import Offer


def _describe_export(command: Parser) -> None:
    command.add_argument(
        "--format",
        type=str.lower,
        choices=FORMATS,
        default="jsonl",
        help="jsonl (the default), turtle or rdf, ntriples, or graphml",
    )
    command.add_argument("--at", metavar="REV", help="another revision than the work tree")
    command.add_argument("--base", metavar="IRI", help="in RDF, what the name of each resource starts with")

    def export(arguments: Arguments) -> None:
        with opened(arguments) as workspace:
            pieces = workspace.export_as(arguments.format, at=arguments.at, base=arguments.base)
        sys.stdout.buffer.writelines(pieces)

    command.set_defaults(run=export)


def _describe_graphql(command: Parser) -> None:
    command.add_argument("query", help="a query, or - to read it from standard input")
    add_pairs(command, "--var", "variables", "values for the query's $names")
    command.add_argument("--operation", metavar="NAME", help="which to run, if the text has several")
    command.add_argument(
        "--timeout",
        type=float,
        default=30,
        metavar="SECONDS",
        help="how long it may run (default: %(default)s)",
    )

    def query(arguments: Arguments) -> int:
        from kg.api.graphql.documents import MAX_CHARACTERS
        from kg.api.graphql.execution import Query, execute, is_subscription, refusal
        from kg.api.graphql.request import Limits, Request
        from kg.api.graphql.schema import schema
        from kg.api.logs import log_briefly
        from kg.model.caller import Caller, called_by

        log_briefly()
        text = (
            sys.stdin.buffer.read(4 * (MAX_CHARACTERS + 2)).decode("utf-8-sig", "replace")
            if arguments.query == "-"
            else arguments.query
        )
        if not arguments.timeout > 0:
            raise BadInput("--timeout must be over 0.")
        asked = Query(text, dict(arguments.variables), arguments.operation)
        with opened(arguments) as workspace:

            def ask(name: str, given: dict[str, Any], who: Caller) -> object:
                with called_by(who):
                    return workspace.perform(name, given)

            offered = schema(Offer(has_checkout=workspace.has_checkout))
            if is_subscription(offered, asked):
                reply = refusal(BadInput("A subscription needs `kg serve`."))
            else:
                reply = execute(offered, Request(ask, Caller(), Limits(arguments.timeout)), asked)
        sys.stdout.buffer.write(reply.json + b"\n")
        return reply.exit_code

    command.set_defaults(run=query)


def _describe_doctor(command: Parser) -> None:
    def report(arguments: Arguments) -> int:
        from kg.workspace.doctor import examine

        with terminal_progress() as progress:
            found = list(examine(arguments.folder, arguments.store, progress))
        lines = (
            f"{each.state:8}{each.subject}: {each.detail}".replace("\n", "\n" + " " * 8) for each in found
        )
        say(arguments, {"findings": found}, "\n".join(lines))
        return int(any(each.state == "broken" for each in found))

    command.set_defaults(run=report)


COMMANDS: dict[str, Command] = {
    "graphql": (
        "Run a GraphQL query.",
        "kg graphql '{ search(text: \"Cart\") { results { items { ref } } } }'",
        _describe_graphql,
    ),
    "export": (
        "Print the whole graph as JSON lines, RDF or GraphML.",
        "kg export --format jsonl > graph.jsonl\nkg export --format turtle > graph.ttl",
        _describe_export,
    ),
    "doctor": (
        "Try all that kg depends on, and say how to mend what is broken.",
        "kg doctor",
        _describe_doctor,
    ),
}
