"""Which server serves which language, and where it is on this machine."""

import os
import shlex
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct, field
from msgspec.structs import replace

from kg.ingest.lsp.libraries import libraries_digest
from kg.ingest.syntax.languages import dialect_of
from kg.model.errors import BadInput
from kg.repo.command import Command
from kg.repo.environment import find_program, is_program
from kg.repo.location import short_digest

_ALIASES = {"c++": "cpp", "c#": "csharp", "js": "javascript", "ts": "typescript", "golang": "go"}


class Install(Struct, frozen=True, forbid_unknown_fields=True):
    tool: Literal["npm", "go"] = field(name="with")
    packages: tuple[str, ...]  # each with its exact version


class Ready(Struct, frozen=True, forbid_unknown_fields=True):
    """A notification by which a server says that it has loaded. The patterns are searched in its JSON."""

    method: str
    when: str = ""
    until: str | None = None  # it is loading again


class Server(Struct, frozen=True, forbid_unknown_fields=True):
    command: tuple[str, ...]
    name: str = ""  # also the provider of its facts
    install: Install | None = None
    hint: str = ""  # where kg cannot install it
    from_path: bool = True
    installs: bool = False  # packages, when it starts
    configuration: tuple[str, ...] = ()  # files at the root that its approval and its facts rest on
    environment: dict[str, str] = {}
    ready: Ready | None = None
    background: str | None = None  # the titles of progress during which its answers are complete
    lazy: bool = False  # it knows only the projects of the files that are open
    guesses: bool = False  # where it cannot tell, it lists the definitions of that name
    slow_hierarchy: bool = False  # so that a request for each call is quicker
    witness: str | None = None  # a request that has a result only where it does not guess
    options: dict[str, Any] = {}  # initializationOptions
    settings: dict[str, Any] = {}  # for workspace/configuration

    @property
    def folder(self) -> str:
        """Where kg installs it. Another pin is another folder."""
        assert self.install
        return os.path.join(servers_folder(), f"{self.name}-{short_digest(' '.join(self.install.packages))}")

    def program_in(self, folder: str) -> str:
        inside = "node_modules/.bin" if self.install and self.install.tool == "npm" else "bin"
        return os.path.join(folder, inside, self.command[0])


class Language(Struct, frozen=True, forbid_unknown_fields=True):
    servers: tuple[str, ...]
    dialects: dict[str, str] = {}  # kg's name to the protocol's, where they are not just the language's
    libraries: str = ""  # its list of globs that show what is installed


class _Registry(Struct, forbid_unknown_fields=True):
    languages: dict[str, Language]
    servers: dict[str, Server]
    libraries: dict[str, tuple[str, ...]]


class Found(NamedTuple):
    """A server that is on this machine. It may not work."""

    server: Server
    program: str
    arguments: tuple[str, ...]
    libraries: str = ""  # a digest of those that it would read

    def command(self) -> Command:
        server = self.server
        purpose = f"start the language server {server.name}, which may run the repository's code"
        return Command(self.program, self.arguments, ".", server.environment, purpose, server.configuration)

    def stamp(self) -> str:
        """Differs after an upgrade of it or of the libraries, and takes no launch to tell."""
        status = os.stat(self.program)
        return short_digest(repr((self, status.st_size, status.st_mtime_ns)))


@cache
def _registry() -> _Registry:
    text = files(__package__).joinpath("servers.toml").read_text(encoding="utf-8")
    return msgspec.convert(tomllib.loads(text), _Registry)


def languages() -> list[str]:
    return list(_registry().languages)


def servers_for(language: str) -> list[Server]:
    return [replace(_registry().servers[name], name=name) for name in _registry().languages[language].servers]


def language_named(text: str) -> str:
    name = text.strip().lower()
    if (name := _ALIASES.get(name, name)) not in languages():
        raise BadInput(f"Unknown language {text[:80]!r}. The languages are: {', '.join(languages())}.")
    return name


@cache
def _by_dialect() -> dict[str, tuple[str, str]]:
    return {
        dialect: (name, id)
        for name, language in _registry().languages.items()
        for dialect, id in (language.dialects or {name: name}).items()
    }


def language_of(path: str) -> str | None:
    dialect = dialect_of(path)
    return _by_dialect()[dialect.name][0] if dialect and dialect.name in _by_dialect() else None


def protocol_language_of(path: str) -> str:
    if path.endswith(".jsx"):
        return "javascriptreact"
    dialect = dialect_of(path)
    return _by_dialect()[dialect.name][1] if dialect and dialect.name in _by_dialect() else "plaintext"


def servers_folder() -> str:
    if chosen := os.environ.get("KG_SERVERS"):
        return os.path.abspath(os.path.expanduser(chosen))
    import platformdirs

    return os.path.join(platformdirs.user_cache_dir("kg"), "servers")


def find(root: str, language: str) -> Found | None:
    """The one that KG_SERVER_<LANGUAGE> names, or one that kg installed, or else one on PATH."""
    found, patterns = (
        _installed(root, language),
        _registry().libraries.get(_registry().languages[language].libraries, ()),
    )
    return found and found._replace(libraries=libraries_digest(root, patterns))


def _installed(root: str, language: str) -> Found | None:
    servers, variable = servers_for(language), f"KG_SERVER_{language.upper()}"
    try:
        words = shlex.split(os.environ.get(variable, ""))
    except ValueError as error:
        raise BadInput(f"{variable} is not a command: {error}.") from None
    if named := [server for server in servers if [server.name] == words]:
        servers = named
    elif words:
        return _chosen(root, servers, words, variable)
    places = [(server, server.program_in(server.folder)) for server in servers if server.install]
    places += [(each, find_program(root, each.command[0]) or "") for each in servers if each.from_path]
    return next((Found(each, path, each.command[1:]) for each, path in places if is_program(path)), None)


def hint_for(language: str) -> str:
    first = servers_for(language)[0]
    return f"kg semantic install {language}" if first.install else first.hint


def _chosen(root: str, servers: list[Server], words: list[str], variable: str) -> Found:
    path = os.path.expanduser(words[0])
    program = path if os.path.isabs(path) else None if "/" in path else find_program(root, path)
    if not (program and is_program(program)):
        raise BadInput(f"{variable} names {words[0]!r}, which is neither an absolute path nor on PATH.")
    name = os.path.basename(program)
    # Distributions add a version to the name, as in clangd-22.
    known = (each for each in servers if name.rstrip("0123456789.").removesuffix("-") == each.command[0])
    server = next(known, Server((name,), name, configuration=servers[0].configuration))
    return Found(server, program, tuple(words[1:]) or server.command[1:])
