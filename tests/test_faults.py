"""A damaged graph file, a full disk, a read-only checkout, a lost server, and faults of our own."""

import json
import os
import random
import resource
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest
from shop import SHOP
from support import KG
from team import Flaky

from kg import Workspace
from kg.model.errors import KgError
from kg.store.neo4j import server

PAGE = 8192
CALLERS = ["shop/cart.py::Cart.total"]


def graph_file():
    [path] = Path(os.environ["KG_HOME"]).rglob("graph-*.db")
    return path


def overwrite(path, start, data):
    with open(path, "r+b") as file:
        file.seek(start)
        file.write(data)


def answers(project):
    with Workspace.open(project.root) as kg:
        asked = kg.callers("discount"), kg.source("Cart.total"), kg.context("basket"), kg.diff(), kg.facts()
        return [each.text() for each in asked], kg.grep("coupon").text(), kg.export()


@pytest.fixture
def shop(project):
    project.write(SHOP).commit()
    with Workspace.open(project.root) as kg:
        kg.facts_record("basket", about=["Cart"])
    return project


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.write_bytes(b"not a database" * 1000),
        lambda path: os.truncate(path, path.stat().st_size // 2),
        lambda path: os.truncate(path, 0),
        lambda path: overwrite(path, PAGE, bytes(path.stat().st_size - PAGE)),
        lambda path: Path(f"{path}-wal").write_bytes(b"no log" * 9000),
        lambda path: Path(f"{path}-turn").write_bytes(b"no lock" * 9000),
    ],
    ids=["replaced", "cut short", "emptied", "zeroed", "its log", "its lock"],
)
def test_a_damaged_graph_is_built_again_with_its_records(shop, damage):
    shop.replace("shop/prices.py", "= 2", "= 3")
    expected = answers(shop)
    damage(graph_file())
    assert shop.run("facts", "record", "coupon", "--about", "discount").returncode == 0
    assert {"basket", "coupon"} <= set(shop.run("facts").stdout.replace(":", " ").split())
    assert answers(shop)[1] == expected[1]
    shop.assert_equals_clean_build(with_records=True)


@pytest.mark.parametrize("seed", range(int(os.environ.get("KG_SEEDS", 3))))
def test_any_page_may_be_lost(shop, seed):
    expected, chance = answers(shop), random.Random(seed)
    for _ in range(4):
        page = chance.randrange(graph_file().stat().st_size // PAGE)
        overwrite(graph_file(), page * PAGE, chance.choice([bytes, chance.randbytes])(PAGE))
        assert answers(shop) == expected


@pytest.mark.parametrize(
    "damage", [os.unlink, lambda path: overwrite(path, 0, bytes(PAGE))], ids=["deleted", "zeroed"]
)
def test_an_open_workspace_follows_another_process_that_builds_it_again(shop, damage):
    assert shop.callers("discount") == CALLERS
    shop.write({"logged.py": ""}).kg.index()  # so that its log is in use
    if damage is not os.unlink:
        shop.kg._database.rows("PRAGMA wal_checkpoint(TRUNCATE)")
    damage(graph_file())
    shop.write({"new.py": "from shop.prices import discount\ndef new(): discount()\n"})
    assert "new.py::new" in shop.run("callers", "discount").stdout
    assert set(shop.callers("discount")) == {*CALLERS, "new.py::new"}
    shop.assert_equals_clean_build(with_records=True)


@pytest.mark.parametrize("room", [0, 150_000])
def test_a_disk_that_takes_no_more_is_one_line_and_needs_no_repair(shop, room):
    before = shop.run("facts").stdout.splitlines()[1:-1]
    shop.write({f"m{n}.py": "".join(f"def f{n}_{k}(): ...\n" for k in range(99)) for n in range(30)})
    done = shop.run("index", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)))
    assert (done.returncode, done.stderr[:4], done.stderr.count("\n")) == (1, "kg: ", 1)
    assert "Internal" not in done.stderr
    assert shop.run("facts").stdout.splitlines()[1:-1] == before
    shop.assert_equals_clean_build(with_records=True)


def test_a_full_disk_is_named_and_the_same_workspace_goes_on_once_there_is_room(shop):
    shop.kg.index()
    shop.write({f"m{n}.py": "".join(f"def f{n}_{k}(): ...\n" for k in range(99)) for n in range(30)})
    shop.kg._database.connection.pragma("max_page_count", 1)  # SQLite then fails as on a full disk
    with pytest.raises(KgError, match="the disk is full"):
        shop.kg.index()
    shop.kg._database.connection.pragma("max_page_count", 10**6)
    shop.assert_equals_clean_build(with_records=True)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("command", [["export"], ["export", "--json"], ["status"]])
def test_a_full_disk_under_the_output_is_named(shop, command):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*KG, *command], cwd=shop.root, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "kg: No space left on device.\n")


@pytest.fixture
def run(shop):
    """A command that heeds the modes of files."""
    plain = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)  # or root writes anywhere
    if plain and not shutil.which("setpriv"):
        pytest.skip("as root, needs setpriv")

    return lambda *words: subprocess.run([*plain, *KG, *words], cwd=shop.root, capture_output=True, text=True)


def test_a_read_only_state_folder_is_named(shop, run):
    subprocess.run(["chmod", "-R", "a-w", os.environ["KG_HOME"]], check=True)
    try:
        done = run("facts", "record", "coupon", "--alias", "voucher")
    finally:
        subprocess.run(["chmod", "-R", "u+w", os.environ["KG_HOME"]], check=True)
    assert done.returncode == 1 and "is read-only" in done.stderr and "KG_HOME" in done.stderr
    assert "basket" in run("facts").stdout


def test_a_read_only_checkout_answers_and_refuses_to_write(shop, run):
    shop.replace("shop/prices.py", "amount * RATE", "amount")
    subprocess.run(["chmod", "-R", "a-w", shop.root], check=True)
    try:
        for command in ("impact", "check --base HEAD", "hotspots", "diff empty", "plan"):
            assert run(*command.split()).stderr == ""
        for command in ("file create new.py x", "file move shop/web.py w.py", "baseline", "agent-plugin"):
            done = run(*command.split())
            assert (done.returncode, "Permission denied" in done.stderr) == (1, True), done
        assert run("callers", "discount").stderr == ""
    finally:
        subprocess.run(["chmod", "-R", "u+w", shop.root], check=True)
    assert shop.git("status", "--short") == "M shop/prices.py"


class Vanishing(Flaky):
    """Passes `left` more replies, and then drops every connection."""

    left = 10**9

    def carry(self, source, target, is_request):
        with source, target:
            try:
                while (data := source.recv(65536)) and self.left > 0:
                    self.left -= not is_request
                    target.sendall(data)
                target.shutdown(2)
            except OSError:
                return


@pytest.mark.parametrize(
    "ask",
    [
        lambda kg: kg.callers("discount").text(),
        lambda kg: kg.cypher("MATCH (f:File) RETURN f.path ORDER BY f.path").rows,
    ],
    ids=["callers", "cypher"],
)
def test_neo4j_may_go_away_at_any_step_and_come_back(shop, store, monkeypatch, ask):
    monkeypatch.setattr(server, "RETRY_SECONDS", 0.01)
    shop.kg.push(store.url)
    proxy, failures = Vanishing(0), 0
    url = f"{proxy.url}/{store.name}"
    with proxy.listener:
        with Workspace.open(store=url) as kg:
            expected = ask(kg)
        steps = 10**9 - proxy.left
        for step in range(0, steps, max(steps // 5, 1)):
            with Workspace.open(store=url) as kg:
                proxy.left = step
                try:
                    assert ask(kg) == expected
                except KgError as error:
                    assert str(error).startswith("Cannot reach Neo4j")
                    failures += 1
                proxy.left = 10**9
                assert ask(kg) == expected
    assert failures > 2


class Silent(Flaky):
    """Passes `left` more replies, and then nothing, with every connection still open."""

    left = 10**9

    def carry(self, source, target, is_request):
        with source, suppress(OSError):
            while data := source.recv(65536):
                if self.left > 0:
                    self.left -= not is_request
                    target.sendall(data)
            target.shutdown(2)


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_a_neo4j_that_goes_silent_is_given_up(shop, store, monkeypatch, scheme):
    shop.kg.push(store.url)
    proxy = Silent(0)
    with proxy.listener, Workspace.open(store=f"{proxy.url}/{store.name}".replace("bolt", scheme)) as kg:
        for step in (0, 2, 6) if scheme == "bolt" else (0,):  # routing leads past the proxy
            with monkeypatch.context() as patch, pytest.raises(KgError, match="has been silent for"):
                patch.setattr(server, "SILENT_SECONDS", 0.2)
                proxy.left = step
                kg.cypher("MATCH (f:File) RETURN f.path")
            proxy.left = 10**9
            assert kg.callers("discount").callers.total == 1


def test_a_slow_transaction_is_no_silence(store, monkeypatch):
    def slow(transaction):
        time.sleep(1.5)
        return transaction.run("RETURN 1").value()

    store.plain("RETURN 1")
    monkeypatch.setattr(server, "SILENT_SECONDS", 1.2)
    assert store.server.writing(slow) == [1]


FAULTY = """
import kg.api.cli, kg.store.sqlite.reader as r
def fail(*_, **__): raise KeyError("private words")
r.SqliteReader.totals = r.SqliteReader.files = fail
kg.api.cli.main()
"""


def test_a_fault_of_our_own_is_one_line_on_every_surface(shop):
    def start(*words, **environment):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [sys.executable, "-c", FAULTY, *words]
        return subprocess.Popen(command, cwd=shop.root, text=True, env=os.environ | environment, **pipes)

    shop.kg.index()
    errors = start("status").communicate()[1]
    assert errors.startswith("kg: Internal error at kg/") and errors.count("\n") == 1
    assert "Traceback" in start("status", KG_DEBUG="1").communicate()[1]
    assert json.loads(start("status", "--json").communicate()[0])["error"]["code"] == "internal"
    reply, errors = start("graphql", "{ status { revision { id } } }").communicate()
    assert json.loads(reply)["errors"][0]["extensions"]["code"] == "internal"
    assert "Traceback" not in errors

    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    with start("mcp") as mcp:
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": {"name": "graph_status", "arguments": {}}},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=mcp.stdin, flush=True)
            reply = "id" in message and mcp.stdout.readline()
        errors = mcp.communicate()[1]
    assert json.loads(reply)["result"]["isError"] and "Internal error" in reply
    assert "private words" in errors and "private words" not in reply
    assert "Traceback" not in errors
