"""Installing and probing servers. Both happen in a folder of kg's own, away from any repository."""

import os
import shutil
import tempfile
from contextlib import suppress

from kg.actions.trust import permit_unasked
from kg.ingest.lsp.registry import Found, Server, servers_folder
from kg.model.errors import Cancelled, KgError, Refused
from kg.model.text import shorten
from kg.repo.environment import is_inside, scrubbed_environment
from kg.repo.runner import Command, Unavailable, run

_INSTALL_SECONDS, _PROBE_SECONDS = 1800, 60
_SHOWN_LINES = 12
# The shims of these toolchains would otherwise download what they lack.
_NO_DOWNLOADS = {"RUSTUP_AUTO_INSTALL": "0", "GOTOOLCHAIN": "local", "COREPACK_ENABLE_NETWORK": "0"}


def probed(found: Found, root: str, *, approved: bool) -> tuple[str, str | None, str | None]:
    """Its state, version and problem."""
    if reason := why_not_probed(found, root, approved=approved):
        return "installed", None, reason
    try:
        return "working", probe(found, root) or None, None
    except Cancelled:
        raise
    except KgError as error:
        return "broken", None, one_line(error)


def one_line(error: KgError) -> str:
    return shorten(" ".join([error.message, *error.options]), 1000)


def probe(found: Found, root: str) -> str:
    """Greets it in an empty folder, and returns its version. Raises Unavailable or ServerFailed."""
    from kg.ingest.lsp.client import Client

    with tempfile.TemporaryDirectory(prefix="kg-probe-", ignore_cleanup_errors=True) as scratch:
        os.mkdir(empty := os.path.join(os.path.realpath(scratch), "empty"))
        environment = _apart_from(root) | _NO_DOWNLOADS | found.server.environment
        command = Command(found.program, found.arguments, environment=environment)
        client = Client(found.server, permit_unasked(empty, command), scratch, _PROBE_SECONDS)
        client.close()
        return client.version


def why_not_probed(found: Found, root: str, *, approved: bool) -> str | None:
    """A probe needs no approval only where it runs nothing of the repository, and installs nothing."""
    if _leads_into(root, tempfile.gettempdir()):  # toolchains look for their settings in the folders above
        return "The temporary folder is inside the repository, so it is not probed. Set TMPDIR."
    if approved:
        return None
    if found.server.installs:
        return "It installs packages when it starts, so it is probed only once it is approved."
    words = [found.program, *(word.rpartition("=")[2] for word in found.arguments)]
    if any(_leads_into(root, word) for word in words):
        return "It is inside the repository, so it is probed only once it is approved."
    return None


def _install_command(server: Server, folder: str, root: str) -> Command:
    assert server.install
    packages = server.install.packages
    if server.install.tool == "go":
        return Command(
            "go", ("install", *packages), environment=_apart_from(root) | {"GOBIN": f"{folder}/bin"}
        )
    options = ("--ignore-scripts", "--save-exact", "--no-audit", "--no-fund", "--prefix", folder)
    return Command("npm", ("install", *options, *packages), environment=_apart_from(root))


def install(server: Server, root: str) -> None:
    """It becomes visible in one step, and only once it has answered."""
    if _leads_into(root, servers_folder()):
        raise Refused(f"{servers_folder()} is inside the repository. Set KG_SERVERS to a folder outside it.")
    try:
        os.makedirs(servers_folder(), mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(
            prefix=".staging-", dir=os.path.realpath(servers_folder())
        ) as staging:
            os.mkdir(staged := os.path.join(staging, "new"))
            command = _install_command(server, staged, root)
            outcome = run(permit_unasked(staged, command), timeout=_INSTALL_SECONDS)
            if outcome.unavailable:
                raise Unavailable(
                    f"Installing {server.name} needs `{command.program}`, which is not on PATH."
                )
            if outcome.status != 0:
                how = "ran out of time" if outcome.timed_out else "failed"
                said = outcome.output.strip().splitlines()[-_SHOWN_LINES:]
                raise KgError(f"`{command.program}` {how}, and nothing was installed.", said)
            probe(Found(server, server.program_in(staged), server.command[1:]), root)
            with suppress(FileNotFoundError):  # one that does not work
                shutil.move(server.folder, os.path.join(staging, "old"))
            os.rename(staged, server.folder)
    except OSError as error:
        raise KgError(f"Cannot install in {servers_folder()}: {error.strerror}.") from None


def _apart_from(root: str) -> dict[str, str]:
    """The variables that lead into the repository, without those parts. Python runs what is on PYTHONPATH."""
    changed = {}
    for name, value in scrubbed_environment(root).items():
        parts = value.split(os.pathsep)
        outside = [each for each in parts if not _leads_into(root, each)]
        if outside != parts:
            changed[name] = os.pathsep.join(outside) or (os.defpath if name == "PATH" else "")
    return changed


def _leads_into(root: str, word: str) -> bool:
    paths = (os.path.normpath(word), os.path.realpath(word)) if os.path.isabs(word) else ()
    return any(is_inside(root, path) for path in paths)
