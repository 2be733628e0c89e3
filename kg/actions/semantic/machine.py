"""Installing and probing servers. Both happen in a folder of kg's own, away from any repository."""

import os
import shutil
import tempfile
from contextlib import suppress

from kg.actions.trust import Trust
from kg.ingest.lsp.registry import Found, Server, servers_folder
from kg.model.errors import KgError
from kg.repo.environment import is_inside, scrubbed_environment
from kg.repo.runner import Command, Permit, Unavailable, run
from kg.store.records import Records

_INSTALL_SECONDS, _PROBE_SECONDS = 1800, 60
_SHOWN_LINES = 12


def probe(found: Found, root: str) -> str:
    """Greets it in an empty folder, and returns its version. Raises Unavailable or ServerFailed."""
    from kg.ingest.lsp.client import Client

    with tempfile.TemporaryDirectory(prefix="kg-probe-", ignore_cleanup_errors=True) as scratch:
        os.mkdir(empty := os.path.join(os.path.realpath(scratch), "empty"))
        command = Command(found.program, found.arguments, environment=found.server.environment | _path(root))
        client = Client(found.server, _permit_in(empty, command), scratch, _PROBE_SECONDS)
        client.close()
        return client.version


def is_the_repositorys(found: Found, root: str) -> bool:
    words = [word for word in (found.program, *found.arguments) if os.path.isabs(word)]
    return any(is_inside(root, each(word)) for word in words for each in (os.path.normpath, os.path.realpath))


def _install_command(server: Server, folder: str, root: str) -> Command:
    assert server.install
    packages = server.install.packages
    if server.install.tool == "go":
        return Command("go", ("install", *packages), environment=_path(root) | {"GOBIN": f"{folder}/bin"})
    options = ("--ignore-scripts", "--save-exact", "--no-audit", "--no-fund", "--prefix", folder)
    return Command("npm", ("install", *options, *packages), environment=_path(root))


def install(server: Server, root: str) -> None:
    """It becomes visible in one step, and only once it has answered."""
    try:
        os.makedirs(servers_folder(), mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(
            prefix=".staging-", dir=os.path.realpath(servers_folder())
        ) as staging:
            os.mkdir(staged := os.path.join(staging, "new"))
            command = _install_command(server, staged, root)
            outcome = run(_permit_in(staged, command), timeout=_INSTALL_SECONDS)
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


def _path(root: str) -> dict[str, str]:
    """Without the repository's own programs, even those of a virtual environment that is active."""
    folders = scrubbed_environment(root)["PATH"].split(os.pathsep)
    outside = [each for each in folders if not is_inside(root, os.path.realpath(each))]
    return {"PATH": os.pathsep.join(outside) or os.defpath}


def _permit_in(empty: str, command: Command) -> Permit:
    """An approval is for running a repository's code, and in this folder there is none."""
    with tempfile.TemporaryDirectory() as state:
        records = Records(state)
        try:
            return Trust(records, empty, allow_risky_exec=True).permit([command])[0]
        finally:
            records.close()
