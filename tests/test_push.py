"""Pushing to a real Neo4j: what is sent, what readers see meanwhile, and many repositories and branches."""

import os
import random
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from unittest import mock

import pytest
from support import KG, Project, everything
from team import Flaky, server_url, whole_graph, without_place

from kg import Workspace
from kg.model.caller import Caller, called_by
from kg.model.errors import Ambiguous, BadInput, KgError, NotFound, Refused
from kg.repo.commits import name_at_origin
from kg.store.neo4j.format import FORMAT
from kg.store.neo4j.shown import Shown

SYMBOLS = "MATCH (s:Symbol {repository: $name}) RETURN s.name ORDER BY s.name"


def modules(version, count=60):
    """Every file differs from those of any other version."""
    return {f"m{n}.py": f"from m{n - 1} import f{n - 1}_{version}\ndef f{n}_{version}(): f{n - 1}_{version}()\n" for n in range(count)}  # fmt: skip


def versions(names):
    return {name.rpartition("_")[2] for name in names}


def test_only_what_the_server_lacks_is_sent(shop, store):
    first, again = shop.kg.push(store.url), shop.kg.push(store.url)
    assert first.changed and first.parts > 10
    assert (again.changed, again.parts, again.bytes) == (False, 0, 0)
    edited = shop.replace("shop/prices.py", "amount * RATE", "RATE * amount").kg.push(store.url)
    assert edited.changed and 1 <= edited.parts <= 2
    reverted = shop.replace("shop/prices.py", "RATE * amount", "amount * RATE").kg.push(store.url)
    assert (reverted.changed, reverted.parts, reverted.bytes) == (True, 0, 0)


def test_each_node_is_found_by_its_key_whatever_the_server_s_statistics(shop, store, monkeypatch):
    statements, each = set(), Shown._each
    monkeypatch.setattr(
        Shown, "_each", lambda self, text, rows: statements.add(text) or each(self, text, rows)
    )
    shop.kg.push(store.url)
    shop.write({"shop/prices.py": None, "shop/web.py": "\ndef checkout(): ...\n"}).kg.push(store.url)

    def operators(plan):
        return [
            plan["operatorType"],
            *(name for child in plan.get("children", ()) for name in operators(child)),
        ]

    for text in statements:
        query = "EXPLAIN UNWIND $rows AS row " + text
        plan = store.server.writing(
            lambda tx, query=query: tx.run(query, rows=[], repository="").consume().plan
        )
        reads = [name for name in operators(plan) if "Seek" in name or "Scan" in name]
        assert len(reads) == text.count("$repository")
        assert all(name.startswith("NodeUniqueIndexSeek") for name in reads), text


def test_another_clone_sends_nothing(shop, store, tmp_path):
    shop.kg.push(store.url, source=True)
    shop.git("clone", "-q", ".", str(tmp_path / "clone"))
    with Project(tmp_path / "clone") as clone:
        assert not clone.kg.push(store.url, source=True).changed


@pytest.mark.parametrize("seed", range(3))
def test_the_shown_graph_follows_any_edits(shop, store, seed):
    choose = random.Random(seed).choice
    edits = [
        {"shop/prices.py": None},
        {"shop/prices.py": "import json\ndef discount(a, b): return json.loads(a)\n"},
        {"shop/extra.py": "from shop.cart import Cart\nclass Big(Cart):\n    def total(self): ...\n"},
        {"shop/extra.py": "import yaml\n"},
        {"shop/cart.py": "class Cart:\n    def total(self): ...\n"},
        {".kg/design/constraints.yaml": "[]", ".kg/design/decisions.yaml": "{id: no-floats, title: T, decision: D, status: accepted}"},
        {".kg/design/constraints.yaml": "{id: no-floats, title: T, statement: S}", ".kg/design/decisions.yaml": "[]"},
        {"README.md": "# Shop\nSee `discount`.\n"},
    ]  # fmt: skip
    for _ in range(6):
        with suppress(FileNotFoundError):
            shop.write(choose(edits))
        if choose([True, False]):
            shop.commit()
        shop.kg.push(store.url)
        assert whole_graph(store.kg) == whole_graph(shop.kg)
    assert everything(store.kg) == everything(shop.kg)
    assert "_engine" not in vars(store.kg._source)  # so it was the server that answered


def test_imported_text_is_sent_only_with_source(shop, store, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "pay.md").write_text("# Pay\n\nHow we pay.\n\nThe bonus is zqcanary.\n")
    shop.kg.import_(str(notes), plan=shop.kg.import_(str(notes)).plan)
    for source in (False, True, False):
        shop.kg.push(store.url, source=source)
        assert (
            "zqcanary" in str(store.plain("MATCH (d:Document {repository: $name}) RETURN d.text"))
        ) == source
        assert store.kg.search("zqcanary", kind="document").documents.total == source
    with pytest.raises(KgError, match="--source"):
        store.kg.source("@notes/pay.md#pay")


def test_source_is_sent_only_when_asked_for(shop, store):
    shop.write({".aiignore": "shop/web.py\n"}).kg.push(store.url)
    context = store.kg.context("expired coupon discount")
    assert context.files[0].path == "shop/prices.py"
    assert "no source" in context.text().lower() and "coupon.value" not in context.text()
    with pytest.raises(KgError, match="--source"):
        store.kg.source("discount")
    with called_by(Caller("agent", False, True)):
        assert "summary" not in store.kg.perform("callers", {"symbol": "Base.total"}).text()
    shop.kg.push(store.url, source=True)
    assert "coupon.value" in store.kg.source("discount").text()


def test_a_push_that_another_overtakes_tells_that_its_branch_is_not_shown(shop, store):
    def overtake(stage, *_):
        if stage == "Sending" and not first:
            first.append(shop.kg.push(store.url, branch="quick"))

    first = []
    with Workspace.open(shop.root, progress=overtake) as slow:
        assert not slow.push(store.url, branch="slow").is_shown
    assert first[0].is_shown


def test_branches(shop, store):
    shop.kg.push(store.url)
    shop.git("switch", "-qc", "feature/gifts")
    shop.write({"shop/gifts.py": "def wrap(): ...\n"}).commit()
    assert not shop.kg.push(store.url).is_shown
    assert ["wrap"] not in store.plain(SYMBOLS)
    query = "MATCH (s:Symbol {name: 'wrap'}) RETURN s.path"
    with Workspace.open(store=store.url + "?branch=feature/gifts") as feature:
        assert (
            feature.cypher(query).rows
            == store.kg.cypher(query, at="feature/gifts").rows
            == [["shop/gifts.py"]]
        )
        assert feature.diff("main").text().split("\n")[:-1] == shop.kg.diff("main").text().split("\n")[:-1]
    assert store.kg.cypher(query).rows == []
    assert shop.kg.push(store.url, show=True).changed
    assert ["wrap"] in store.plain(SYMBOLS)
    with pytest.raises(Refused, match="shown"):
        store.kg.store_remove(store.name, branch="feature/gifts")
    left = store.kg.store_remove(store.name, branch="main")
    assert [
        each.branch
        for each in store.kg.store_list(limit=10_000).branches.items
        if each.repository == store.name
    ] == ["feature/gifts"]
    assert left.revision.origin == "store"


def test_a_detached_head_needs_a_branch(shop, store):
    shop.git("switch", "-q", "--detach")
    with pytest.raises(BadInput, match="--branch"):
        shop.kg.push(store.url)
    assert shop.kg.push(store.url, branch="trunk").branch == "trunk"


def test_a_commit_that_was_not_pushed_is_named(shop, store):
    first = shop.git("rev-parse", "HEAD")
    for text in ("a = 1", "a = 2"):
        shop.write({"a.py": text}).commit()
    shop.kg.push(store.url)
    with pytest.raises(BadInput, match=f"kg push --at {first[:10]}"):
        store.kg.status(at="HEAD~2")
    assert shop.kg.push(store.url, at=first).branch is None
    assert store.kg.status(at="HEAD~2").totals == shop.kg.status(at=first).totals
    assert store.kg.status().revision.id == shop.kg.status().revision.id


def ci_job(origin, store, folder, branch="main", depth=1):
    origin.git("clone", "-q", f"--depth={depth}", "-b", branch, f"file://{origin.root}", str(folder))
    with Project(folder) as job:
        job.git("switch", "-q", "--detach")
        pushed = job.kg.push(store.url, branch=branch)
        assert not job.kg.push(store.url, branch=branch).changed
        return pushed


def changes(workspace):
    query = "MATCH (c:Commit)-[:CHANGED]->(f) WHERE f.path STARTS WITH 'new' RETURN c.sha, f.path"
    return sorted(workspace.cypher(query).rows)


@pytest.mark.parametrize("depth", [1, 2])
def test_shallow_clones_add_up_to_the_history(shop, store, tmp_path, depth):
    steps = [("main", "new_a"), ("topic", "new_b"), ("main", "new_c"), ("main", "new_a")]
    shop.git("branch", "-M", "main")
    ci_job(shop, store, tmp_path / "first", depth=depth)
    for number, (branch, name) in enumerate(steps):
        shop.git("switch", "-q", *["-c"] * (branch == "topic"), branch)
        shop.write({f"{name}.py": f"def {name}(): return {number}\n"}).commit()
        ci_job(shop, store, tmp_path / f"job{number}", branch, depth)
    for question in ({"base": "HEAD~2"}, {"at": "HEAD"}, {"base": "main", "at": "topic"}):
        local, remote = (without_place(each, each.diff(**question)) for each in (shop.kg, store.kg))
        assert remote == local
    assert changes(store.kg) == changes(shop.kg) != []
    shop.git("merge", "-q", "--no-edit", "topic")
    ci_job(shop, store, tmp_path / "merge", depth=depth)
    assert whole_graph(store.kg) == whole_graph(shop.kg)


def test_a_whole_clone_completes_what_a_shallow_one_pushed(shop, store, tmp_path):
    shop.git("branch", "-M", "main")
    shop.write({"new_a.py": ""}).commit()
    shop.write({"new_b.py": ""}).commit()
    ci_job(shop, store, tmp_path / "job")
    assert changes(store.kg) == []  # not known, and so not "every file"
    with pytest.raises(BadInput, match="has not been pushed"):
        store.kg.diff(at="HEAD")
    assert shop.kg.push(store.url).changed
    assert not ci_job(shop, store, tmp_path / "again").changed
    assert whole_graph(store.kg) == whole_graph(shop.kg)


def test_a_late_push_does_not_move_a_branch_back(shop, store):
    early = shop.git("rev-parse", "HEAD")
    later = shop.write({"a.py": "def added(): ...\n"}).commit()
    assert not shop.kg.push(store.url).is_behind
    shop.git("reset", "-q", "--hard", early)
    assert shop.kg.push(store.url).is_behind
    assert store.kg.status().revision.commit == later and ["added"] in store.plain(SYMBOLS)
    assert not shop.kg.push(store.url, rewind=True).is_behind
    assert store.kg.status().revision.commit == early and ["added"] not in store.plain(SYMBOLS)


def test_a_folder_without_git_has_a_history(folder, store):
    folder.write({"a.py": "def one(): ...\n"}).kg.push(store.url)
    folder.write({"a.py": "def one(): ...\ndef two(): return 2\n"}).kg.push(store.url)
    assert "two" in store.kg.diff().text() and "one" not in store.kg.diff().text()


def test_removing_leaves_nothing_and_spares_others(shop, store, other_store):
    for each in (store, other_store):
        shop.kg.push(each.url, source=True)
    store.kg.store_remove(store.name)
    assert store.plain("MATCH (n) WHERE $name IN [n.repository, n.owner] RETURN count(n)") == [[0]]
    with pytest.raises(NotFound, match="has not been pushed"):
        store.kg.status()
    assert whole_graph(other_store.kg) == whole_graph(shop.kg)
    shop.kg.push(store.url)
    assert whole_graph(store.kg) == whole_graph(shop.kg)


KILLED = """
import os, signal, sys
from kg import Workspace
def progress(what, done, total):
    if what == sys.argv[2] and done * 2 > total:
        os.kill(os.getpid(), signal.SIGKILL)
from kg.store.neo4j import blobs
blobs._BATCH_BYTES = 1000
Workspace.open(progress=progress).push(sys.argv[1])
"""


@pytest.mark.parametrize("stage", ["Sending", "Showing"])
def test_a_killed_push_changes_nothing_and_the_next_completes_it(folder, store, stage):
    folder.write(modules("old")).kg.push(store.url)
    before = everything(store.kg), store.plain(SYMBOLS), whole_graph(store.kg)
    folder.write(modules("new"))
    killed = subprocess.run([KG[0], "-c", KILLED, store.url, stage], cwd=folder.root)
    assert killed.returncode == -signal.SIGKILL
    assert (everything(store.kg), store.plain(SYMBOLS), whole_graph(store.kg)) == before
    assert folder.kg.push(store.url).parts < 100  # of 120
    assert everything(store.kg) == everything(folder.kg)
    assert whole_graph(store.kg) == whole_graph(folder.kg)


def test_readers_see_whole_revisions_while_pushes_race(tmp_path, store):
    def push_versions(name):
        with Project(tmp_path / name) as project:
            for turn in range(3):
                project.write(modules(f"{name}{turn}")).kg.push(store.url)

    with Project(tmp_path / "first") as first:
        first.write(modules("first")).kg.push(store.url)
    with ThreadPoolExecutor() as pool:
        pushes = [pool.submit(push_versions, name) for name in ("left", "right")]
        while not all(each.done() for each in pushes):
            found = [item.name for item in store.kg.search("f", kind="function", limit=1000).results.items]
            rows = [name for (name,) in store.kg.cypher("MATCH (s:Symbol) RETURN s.name").rows]
            assert (len(found), len(versions(found)), len(rows), len(versions(rows))) == (60, 1, 60, 1)
        for each in pushes:
            each.result()
    [last] = versions(name for (name,) in store.plain(SYMBOLS))
    with Project(tmp_path / last[:-1]) as winner:
        assert whole_graph(store.kg) == whole_graph(winner.kg)
    assert store.kg.history().revisions.total == 7


def test_a_push_outlasts_dropped_connections(folder, store):
    proxy = Flaky(every=20_000)
    with proxy.listener:
        folder.write(modules("one")).kg.push(f"{proxy.url}/{store.name}")
    assert proxy.drops == 3
    assert whole_graph(store.kg) == whole_graph(folder.kg)
    assert store.kg.history().revisions.total == 1


LIBRARIES = {
    "python": (
        {"pyproject.toml": "", "src/LIB/__init__.py": "def helper(): ...\ndef charge(): helper()\n"},
        {"app.py": "from LIB import charge\ndef pay(): charge()\ndef order(): pay()\n", "own.py": "import os\ndef no(): os.charge()\n"},
    ),
    "npm": (
        {"package.json": '{"name": "@acme/LIB"}', "index.ts": "function helper() {}\nexport function charge() { helper() }\n"},
        {"app.ts": "import { charge } from '@acme/LIB'\nfunction pay() { charge() }\nfunction order() { pay() }\n"},
    ),
    "go": (
        {"go.mod": "module acme.test/LIB\n", "money/m.go": "package money\nfunc helper() {}\nfunc Charge() { helper() }\n"},
        {"go.mod": "module app\n", "app.go": 'package app\nimport "acme.test/LIB/money"\nfunc pay() { money.Charge() }\nfunc order() { pay() }\n'},
    ),
    "rust": (
        {"Cargo.toml": '[package]\nname = "LIB"\n', "src/lib.rs": "fn helper() {}\npub fn charge() { helper() }\n"},
        {"Cargo.toml": '[package]\nname = "app"\n[dependencies]\nLIB = "1"\n', "src/lib.rs": "use LIB::charge;\nfn pay() { charge() }\nfn order() { pay() }\n"},
    ),
    "maven": (
        {"M.java": "package com.acme.LIB;\npublic class M { static void helper() {} public static void charge() { helper(); } }\n"},
        {"App.java": "package app;\nimport com.acme.LIB.M;\nclass App { void pay() { M.charge(); } void order() { pay(); } }\n"},
    ),
    "nuget": (
        {"M.cs": "namespace Acme.LIB { public class M { static void helper() {} public static void Charge() { helper(); } } }\n"},
        {"App.cs": "using Acme.LIB;\nclass App { void pay() { M.Charge(); } void order() { pay(); } }\n"},
    ),
    "pub": (
        {"pubspec.yaml": "name: LIB\n", "lib/m.dart": "void helper() {}\nvoid charge() { helper(); }\n"},
        {"app.dart": "import 'package:LIB/m.dart';\nvoid pay() { charge(); }\nvoid order() { pay(); }\n"},
    ),
}  # fmt: skip


def push_pair(tmp_path, ecosystem, stores):
    name, projects = "lib" + stores[0].name[-12:], []
    for files, store in reversed(list(zip(LIBRARIES[ecosystem], stores, strict=True))):  # the importer first
        named = {path.replace("LIB", name): text.replace("LIB", name) for path, text in files.items()}
        with Project(tmp_path / store.name[-12:]) as project:
            project.write(named).kg.push(store.url)
            projects.insert(0, Project(project.root))
    return name, projects


@pytest.mark.parametrize("ecosystem", LIBRARIES)
def test_impact_crosses_repositories(tmp_path, store, other_store, ecosystem):
    push_pair(tmp_path, ecosystem, [store, other_store])
    [other] = store.kg.impact("helper").downstream.items
    assert other.repository == other_store.name
    hits = [(hit.symbol.name.rpartition(".")[2], hit.depth, hit.precision) for hit in other.affected.items]
    assert hits == [("pay", 2, "heuristic"), ("order", 3, "heuristic")]
    assert not any(each.affected.total for each in store.kg.impact("helper", depth=1).downstream.items)
    assert not other_store.kg.impact("pay").downstream.items
    rows = store.kg.cypher(saved="repository-dependencies", everywhere=True, limit=10_000).rows
    assert [other_store.name, store.name] in [row[:2] for row in rows]


def test_subclasses_and_handlers_cross_and_common_names_do_not(tmp_path, store, other_store):
    name = "lib" + store.name[-12:]
    classes = "".join(f"class {each}:\n    def get(self): ...\n" for each in ("Error", "Headers", "B", "C"))
    with Project(tmp_path / "library") as library, Project(tmp_path / "app") as app:
        library.write({"pyproject.toml": "", f"{name}.py": classes}).kg.push(store.url)
        app.write(f"""
            --- errors.py
            import os
            from {name} import Error as Base
            class Mine(Base): ...
            def guard():
                try: os.environ.get("A")
                except Base: ...
            --- web.py
            import {name}
            def read(): {name}.Headers().get()
        """).kg.push(other_store.url)

    def users(target):
        [other] = store.kg.impact(target).downstream.items
        return [hit.symbol.name for hit in other.affected.items]

    assert (users("Headers.get"), users("B.get"), users("Error")) == (["read"], [], ["Mine", "guard"])
    assert "no use of an affected name" in store.kg.impact("B.get").text()


def test_a_removed_function_and_a_dropped_import(tmp_path, store, other_store):
    name, (library, app) = push_pair(tmp_path, "python", [store, other_store])
    links = "MATCH (p:Package {repository: $name})-[:PUBLISHED_BY]->(r) RETURN r.repository"
    with library, app:
        library.write({f"src/{name}/__init__.py": "def helper(): ...\n"}).kg.push(store.url)
        [other] = store.kg.impact().downstream.items
        assert [hit.symbol.name for hit in other.affected.items] == ["pay", "order"]
        assert other_store.plain(links) == [[store.name]]
        app.write({".aiignore": "app.py\n"}).kg.push(other_store.url)
        with called_by(Caller("agent", False, True)):
            assert "order" not in store.kg.perform("impact", {}).text()
        library.write({"pyproject.toml": None}).kg.push(store.url)
    assert other_store.plain(links) == []


def test_credentials_are_never_printed(shop, store):
    password = "wrong-" + os.environ["NEO4J_PASSWORD"]
    done = shop.run(
        "push", store.url, env=os.environ | {"NEO4J_USERNAME": "nobody", "NEO4J_PASSWORD": password}
    )
    assert (done.returncode, "NEO4J_PASSWORD" in done.stderr) == (1, True)
    in_url = shop.run("--store", store.url.replace("//", f"//neo4j:{password}@"), "status")
    assert in_url.returncode == 2
    assert password not in done.stdout + done.stderr + in_url.stdout + in_url.stderr


def test_a_client_pushes_only_where_the_operator_said(shop, store, monkeypatch):
    monkeypatch.setenv("KG_PUSH_URL", store.url)
    with called_by(Caller("agent", False, True)):
        for arguments in ({"url": store.url}, {"source": True}, {"branch": "x"}):
            with pytest.raises(Refused, match="KG_PUSH_URL"):
                shop.kg.perform("push", arguments)
        assert shop.kg.perform("push", {}).changed


def test_the_command_line_needs_no_checkout(shop, store, other_store, tmp_path):
    for each in (store, other_store):
        assert shop.run("push", each.url).returncode == 0
    with Project(tmp_path / "empty") as elsewhere:
        assert "Cart.total" in elsewhere.run("--store", store.url, "callers", "discount").stdout
    with Workspace.open(store=server_url()) as unnamed, pytest.raises(Ambiguous, match="several"):
        unnamed.status()


def test_a_newer_format_is_left_alone(shop, store):
    shop.kg.push(store.url)
    store.server.write(
        "MATCH (r:KgRepository {owner: $name}) SET r.format = $format", name=store.name, format=FORMAT + 1
    )
    for ask in (store.kg.status, lambda: shop.kg.push(store.url)):
        with pytest.raises(Refused, match="newer kg"):
            ask()


@pytest.mark.parametrize(
    "url", ["http://host", "neo4j://", "neo4j://host:port", "neo4j://host?x=1", "host:7687", ""]
)
def test_a_bad_url(url):
    with pytest.raises(BadInput, match="neo4j://HOST"):
        Workspace.open(store=url)


def test_a_failure_with_no_message_is_named(monkeypatch):
    monkeypatch.setattr("neo4j.Driver.verify_connectivity", mock.Mock(side_effect=TimeoutError))
    with pytest.raises(KgError, match=r"Cannot reach Neo4j .*: TimeoutError"):
        Workspace.open(store="neo4j://127.0.0.1:1/shop").status()


def test_a_server_that_is_down(shop):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        done = shop.run("push", f"neo4j://127.0.0.1:{closed.getsockname()[1]}")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "Cannot reach Neo4j" in done.stderr


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://user:token@git.example/acme/shop.git", "acme/shop"),
        ("git@git.example:acme/group/shop", "acme/group/shop"),
        ("ssh://git@git.example:22/acme/shop.git/", "acme/shop"),
        ("/srv/git/shop.git", None),
        ("file:///srv/git/shop.git", None),
    ],
)
def test_a_repository_is_named_after_its_origin(project, url, name):
    project.git("remote", "add", "origin", url)
    assert name_at_origin(project.kg._location.git) == name
