"""Scopes, conventions and the questions about a whole code base."""

import pytest
from shop import SHOP

from kg.model.errors import NotFound, Refused

SETTINGS = """\
name: shop
scopes:
  - {id: money, aliases: [Billing], roots: [shop/prices.py]}
  - {id: site, roots: ["shop/w*.py", tests/]}
conventions: {max_file_lines: 13, max_function_lines: 2}
"""


@pytest.fixture
def shop(project):
    project.write(SHOP).write({".kg/project.yaml": SETTINGS}).commit()
    return project


def test_scopes_narrow_search_and_context_by_id_or_alias(shop):
    assert [file.path for file in shop.kg.context("discount", scope="billing").files] == ["shop/prices.py"]
    assert [item.name for item in shop.kg.search("su", scope="money, site").results.items] == ["summary"]
    assert shop.kg.search("Cart", scope="money").results.total == 0
    with pytest.raises(NotFound, match="money"):
        shop.kg.search("x", scope="mony")


def test_scope_status_lists_source_in_no_scope(shop):
    scopes = shop.kg.scopes()
    assert [(each.id, each.source_files) for each in scopes.scopes.items] == [("money", 1), ("site", 2)]
    assert scopes.unmapped.items == ["shop/__init__.py", "shop/cart.py"]


def test_conventions(shop):
    assert [(each.code, each.subject, each.size) for each in shop.kg.conventions().breaches.items] == [
        ("oversized-module", "shop/web.py", 14),
        ("long-function", "shop/prices.py::discount", 3),
        ("long-function", "shop/web.py::audit", 3),
        ("unscoped-source", "shop", 2),
    ]
    text = shop.kg.conventions().text()
    assert "shop has 2 source files in no scope" in text and " lines, over 13" in text


def test_an_overview_uses_the_design_or_infers_one(shop):
    overview = shop.kg.overview()
    assert {each.id: each.depends_on for each in overview.components.items} == {
        "web": ["cart"],
        "pricing": [],
        "cart": ["pricing"],
    }
    assert (overview.inferred, overview.routes, overview.packages[0].label) == (False, 1, "python:flask")
    inferred = shop.write({".kg/design/components.yaml": None}).kg.overview()
    assert (inferred.inferred, [each.id for each in inferred.components.items]) == (True, ["shop"])


def test_an_inferred_design_keeps_its_sizes_once_declared_and_its_examples_together(folder):
    names = ["app/a.py", "app/test_a.py", "examples/one/a.py", "examples/two/a.py"]
    folder.write(dict.fromkeys(names, "print(1)\n") | {"app/__init__.py": ""})

    def sizes():
        return {each.id: (each.files, each.lines) for each in folder.kg.overview().components.items}

    assert sizes() == {"app": (1, 1), "examples": (2, 2)}
    folder.kg.design_init(infer=True)
    assert not folder.kg.overview().inferred and sizes() == {"app": (1, 1), "examples": (2, 2)}


def test_cycles_leave_out_type_only_imports(folder):
    folder.write(
        {
            "a.py": "import b\n",
            "b.py": "import c, d\n",
            "c.py": "import a\n",
            "d.py": "if TYPE_CHECKING:\n    import a\n",
        }
    )
    assert [each.example for each in folder.kg.cycles(level="file").cycles.items] == [
        ["a.py", "b.py", "c.py", "a.py"]
    ]


def test_hotspots_and_files_that_change_together(shop):
    assert "\n  nothing\n" in shop.kg.hotspots().text()
    for number in range(3):
        shop.replace("shop/prices.py", "RATE = ", f"RATE = {number + 1}").replace(
            "shop/web.py", "app = ", f"a{number} = app = "
        ).commit()
    assert [(each.path, each.commits, each.dependents) for each in shop.kg.hotspots().hotspots.items] == [
        ("shop/prices.py", 4, 1),
        ("shop/web.py", 4, 0),
    ]
    [pair] = shop.kg.cochange("web.py").pairs.items
    assert (pair.other, pair.together, pair.share, pair.linked) == ("shop/prices.py", 4, 1.0, False)


def test_a_symbols_history_follows_renames_and_skips_layout_and_neighbours(shop):
    shop.replace("shop/prices.py", "* RATE", "/ RATE").commit()
    shop.replace("shop/prices.py", "RATE = 2", "RATE = 3").replace(
        "shop/prices.py", "/ RATE", "/RATE"
    ).commit()
    shop.replace("shop/prices.py", "def discount", "def rebate").commit()
    shop.git("mv", "shop/prices.py", "shop/money.py")
    shop.commit()
    last = shop.replace("shop/money.py", "coupon):", "coupon, tax):").commit()
    history = shop.kg.log("rebate")
    assert [each.change for each in history.changes.items] == [
        "signature changed",
        "renamed from discount",
        "body changed",
        "added",
    ]
    assert (
        history.changes.items[0].commit.id,
        history.complete,
        shop.kg.log("rebate", commits=2).complete,
    ) == (last, True, False)


def test_history_needs_git(folder):
    with pytest.raises(Refused, match="git history"):
        folder.kg.hotspots()


def test_dead_code_candidates_state_their_doubts(shop):
    shop.write({"more.py": "def _lone():\n    _lone()\ndef maybe(): ...\ndef main(x):\n    x.maybe()\n"})
    doubts = {each.symbol.name: each.doubts for each in shop.kg.unused().candidates.items}
    assert next(iter(doubts.items())) == ("_lone", [])
    assert doubts["maybe"] == ["calls with its name are unresolved", "it is public"]
    assert not doubts.keys() & {"checkout", "discount", "Cart.total", "main", "test_unrelated"}


def test_a_method_that_is_dispatched_to_is_not_dead_code(folder):
    folder.write("""
        --- a.py
        from threading import Thread
        from typing import Protocol
        class Store(Protocol):
            def load(self): ...
            def save(self): ...
        class Disk:
            def load(self): ...
            def save(self): ...
            def spare(self): ...
        class Picture:
            def load(self): ...
        class Cached:
            def load(self): ...
            def __getattr__(self, name): ...
        class Visitor:
            def visit(self, kind):
                getattr(self, f"on_{kind}")(), getattr(self, "_leave_" + kind)()
        class Printer(Visitor):
            def on_name(self): ...
            def _leave_name(self): ...
        class Other:
            def on_name(self): ...
        class Job(Thread): ...
        class Sync(Job):
            def _bootstrap(self): ...
        def main(store: Store):
            store.load(), store.save(), Disk(), Picture(), Printer().visit("name"), Other(), Sync(), Cached()
        """)
    doubts = {each.symbol.name: each.doubts for each in folder.kg.unused().candidates.items}
    assert list(doubts) == ["Disk.spare", "Picture.load", "Other.on_name", "Sync._bootstrap"]
    assert doubts["Sync._bootstrap"] == ["its class extends Thread, whose library may call it"]
