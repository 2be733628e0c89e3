"""The commands that start servers, and those that set agents up. Each imports its own libraries."""

import os
import sys
import threading
from functools import partial
from typing import TYPE_CHECKING

from kg.api.console import Arguments, Command, Parser, opening, say

if TYPE_CHECKING:
    from kg.api.session import Session


def _session(arguments: Arguments) -> "Session":
    from kg.api.logs import log_briefly
    from kg.api.session import Session

    log_briefly()
    return Session(
        arguments.folder, opening(arguments) | {"writable": vars(arguments).get("allow_write", False)}
    )


def _add_server_options(command: Parser) -> None:
    command.add_argument(
        "--allow-write", action="store_true", help="let clients write the repository's files"
    )
    command.add_argument(
        "--tools",
        metavar="SET,...",
        type=lambda text: text.lower().replace(",", " ").split(),
        action="extend",
        default=[],
        help="list these tool sets or tools too, or all",
    )


def _describe_mcp(command: Parser) -> None:
    from kg.api.mcp.clients import HOSTS, set_up

    _add_server_options(command)
    command.add_argument(
        "--print-config",
        metavar="HOST",
        type=str.lower,
        choices=HOSTS,
        help=f"print a client's set-up in place of serving: {', '.join(HOSTS)}",
    )

    def serve(arguments: Arguments) -> None:
        from kg.api.mcp.tools import tools_in

        session, also_listed = _session(arguments), tools_in(arguments.tools)
        if arguments.print_config:
            found = set_up(arguments.print_config, _repeated(arguments))
            if not arguments.json:
                print(f"Add this to {found.file}:", file=sys.stderr)
            return say(arguments, found, found.config)
        from kg.api.mcp.loading import load_for_stdio

        load_for_stdio()
        from kg.api.mcp.server import serve_stdio
        from kg.api.memory import settle

        settle()
        return serve_stdio(session, also_listed)

    command.set_defaults(run=serve)


def _repeated(arguments: Arguments) -> list[str]:
    """The arguments that start this same server from any folder."""
    words = ["-C", os.path.abspath(arguments.folder)]
    for name, value in opening(arguments).items():
        words += ["--" + name.replace("_", "-"), *([] if value is True else [value])]
    words += ["mcp", *["--allow-write"] * arguments.allow_write]
    return words + (["--tools", ",".join(arguments.tools)] if arguments.tools else [])


def _describe_serve(command: Parser) -> None:
    _add_server_options(command)
    command.add_argument("--port", type=int, default=7437, help="0 picks a free one (default: %(default)s)")
    command.add_argument(
        "--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)"
    )
    for flag, metavar, help in [
        ("--allow-host", "NAME", "answer to this name too, besides loopback's; repeatable"),
        ("--allow-origin", "URL", "let browser pages of this origin call the server; repeatable"),
    ]:
        command.add_argument(flag, metavar=metavar, action="append", default=[], help=help)

    def serve(arguments: Arguments) -> None:
        from kg.api.graphql.schema import schema
        from kg.api.guard import Credentials
        from kg.api.http import build_app, listen, serve_http
        from kg.api.mcp.tools import tools_in
        from kg.api.memory import settle

        credentials, session = Credentials.from_environment(), _session(arguments)
        listener, url = listen(arguments.host, arguments.port)
        app = build_app(
            session,
            credentials,
            hosts=[url.removeprefix("http://"), *arguments.allow_host],
            origins=arguments.allow_origin,
            also_listed=tools_in(arguments.tools),
        )
        token, operator_token = map(credentials.generated.get, ("KG_TOKEN", "KG_OPERATOR_TOKEN"))
        say(
            arguments,
            {"url": url, "token": token, "operator_token": operator_token},
            f"GraphQL at {url}/graphql, GraphiQL at {url}/graphiql, MCP at {url}/mcp\n"
            f"Authorization: Bearer {token or '$KG_TOKEN'}\n"
            "The Observatory, for you and no client, since the operator token approves requests:\n"
            f"  {url}/#token={operator_token or '$KG_OPERATOR_TOKEN'}",
        )
        sys.stdout.flush()
        settle()
        for warm in (partial(schema, session.offer), session.open):  # before the first visitor asks
            threading.Thread(target=warm, daemon=True).start()
        serve_http(app, listener)

    command.set_defaults(run=serve)


def _describe_clients(command: Parser) -> None:
    command.add_argument("--revoke", metavar="ID", help="end this client's access at once")

    def show(arguments: Arguments) -> None:
        from kg.api.oauth.grants import Grants

        grants = Grants(_session(arguments).records)
        if arguments.revoke is not None:
            grants.withdraw(arguments.revoke)
        rows = [
            {"id": client.short_id, "name": client.name, "approved": grant.given, "resource": grant.resource}
            for client, grant in grants.approved()
        ]
        text = "\n".join("  ".join(row.values()) for row in rows) or "No client is approved."
        say(arguments, {"clients": rows}, text)

    command.set_defaults(run=show)


def _describe_plugin(command: Parser) -> None:
    command.add_argument("output", nargs="?", default="kg-plugin", help="a folder (default: %(default)s)")
    command.add_argument("--force", action="store_true", help="replace the files of an earlier export")

    def export(arguments: Arguments) -> None:
        from kg.api.mcp.plugin import export_plugin

        files = export_plugin(os.path.join(arguments.folder, arguments.output), replace=arguments.force)
        say(arguments, {"files": files}, "\n".join(f"written {path}" for path in files))

    command.set_defaults(run=export)


COMMANDS: dict[str, Command] = {
    "mcp": (
        "Serve agents over MCP on standard input and output.",
        "kg -C path/to/repository mcp\nkg mcp --print-config claude-code",
        _describe_mcp,
    ),
    "serve": (
        "Serve the Observatory, GraphQL and MCP over HTTP, behind a bearer token or OAuth.",
        "kg serve --port 8000",
        _describe_serve,
    ),
    "serve clients": (
        "List the OAuth clients that the operator has approved, or revoke one.",
        "kg serve clients\nkg serve clients --revoke ID",
        _describe_clients,
    ),
    "agent-plugin": (
        "Export a skill that teaches an agent to use kg. It has no hooks or credentials.",
        "kg agent-plugin ~/plugins/kg",
        _describe_plugin,
    ),
}
