"""Search everywhere, and in code by text and by syntax."""

import json
import random
import re
import threading
import time

import pytest
from shop import SHOP

from kg.answers.search import code
from kg.model.caller import Caller, called_by
from kg.model.errors import BadInput, Cancelled, NotFound, Refused
from kg.store.sqlite.database import Database

MODEL = Caller("agent", is_operator=False, is_model=True)


@pytest.fixture
def shop(project):
    return project.write(SHOP)


def places(answer):
    return [(hit.path, hit.line, hit.symbol and hit.symbol.name) for hit in answer.hits.items]


def test_one_search_finds_every_kind_of_thing(shop):
    shop.write(
        {"docs/a.md": "# Discount\n\n# Rules\nSee `prices.discount`.\n", "a.txt": "DISCOUNTS\n"}
    ).commit()
    shop.git("commit", "--allow-empty", "-m", "Round the discount")
    shop.git("branch", "old-discounts")
    shop.git("branch", "fix/discount")
    shop.kg.facts_record("rebate", alias=["discount"])
    found = shop.kg.search("discount")
    assert [item.ref for item in found.results.items] == ["shop/prices.py::discount"]
    assert [each.section.ref for each in found.documents.items] == ["docs/a.md#discount", "docs/a.md#rules"]
    assert [fact.term for fact in found.facts.items] == ["rebate"]
    assert [commit.subject for commit in found.commits.items] == ["Round the discount"]
    assert [branch.name for branch in found.branches.items] == ["fix/discount", "old-discounts"]
    assert [hit.code for hit in found.occurrences.items][-2:] == ["DISCOUNTS", "# Discount"]
    assert found.text().index("Text (") < found.text().index("Commits (")  # no commit matches exactly
    assert not shop.kg.search("::").commits.total
    head = shop.git("rev-parse", "HEAD")
    assert shop.kg.search(head[:8]).text().startswith(f"Commits (1):\n  {head[:10]}")
    only = shop.kg.search("discount", kind="Branch")
    assert (only.branches.total, only.results.total, only.occurrences.total) == (2, 0, 0)


def test_search_needs_no_git(folder):
    found = folder.write(SHOP).kg.search("has expired")
    assert [hit.symbol.name for hit in found.occurrences.items] == ["discount"]
    assert "shop/prices.py::discount" in folder.kg.search("discuont").text()


def test_a_hit_names_the_innermost_symbol_and_is_fresh(shop):
    first = shop.commit()
    assert places(shop.kg.grep("discount(", path=["cart.py"])) == [("shop/cart.py", 8, "Cart.total")]
    assert places(shop.kg.grep("/checkout")) == [("shop/web.py", 5, "checkout")]
    assert places(shop.kg.grep("import Flask")) == [("shop/web.py", 1, None)]
    shop.replace("shop/web.py", "/checkout", "/pay")
    assert shop.kg.grep("/checkout").exit_code == 1
    assert shop.kg.grep("/checkout", at=first).hits.total == 1


@pytest.mark.parametrize(
    "save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: text.replace("\n", "\r")]
)
def test_options_and_files_as_people_save_them(folder, save):
    folder.write({"a.txt": save("é a.b\nA.B axb\n\nxa.b\n"), "b.bin": b"\0a.b", "c.txt": b"\xff a.b"})

    def lines(pattern, **options):
        return [hit.line for hit in folder.kg.grep(pattern, path=["a.txt"], **options).hits.items]

    assert lines("a.b") == [1, 4]
    assert lines("a.b", word=True, ignore_case=True) == [1, 2]
    assert lines("^É", regex=True, ignore_case=True) == [1]
    assert lines("a.b$", regex=True) == [1, 2, 4]
    assert lines("^$", regex=True) == [3]
    assert lines(r"b\sA", regex=True) == []
    assert lines(r"b\nA", regex=True) == lines("b\nA") == [1]
    assert [(hit.path, hit.column) for hit in folder.kg.grep(" a.b").hits.items] == [
        ("a.txt", 2),
        ("c.txt", 2),
    ]


def test_lines_are_those_that_pythons_own_engine_finds(folder):
    chance = random.Random(0)
    text = "".join(chance.choices("ab é.\n", k=600)) + "\n"
    folder.write({"a.txt": text})
    pieces = ["a", "b+", "[^a]", ".", r"\.", "(a|é)", "^", "$", r"\s", "a*", r"\W"]
    for _ in range(80):
        pattern = "".join(chance.choices(pieces, k=chance.randint(1, 4)))
        wanted = [n for n, line in enumerate(text.split("\n")[:-1], 1) if re.search(pattern, line, re.ASCII)]
        assert [hit.line for hit in folder.kg.grep(pattern, regex=True, limit=999).hits.items] == wanted, (
            pattern
        )


def test_paging_goes_past_the_count_and_long_lines_are_cut(folder, monkeypatch):
    monkeypatch.setattr(code, "_COUNTED", 5)
    folder.write({"a.txt": "hit\n" * 12, "b.txt": "x" * 9000 + "hit" + "y" * 9000})
    seen, offset = [], 0
    while offset is not None:
        found = folder.kg.grep("hit", limit=4, offset=offset)
        assert found.complete == (offset >= 8)
        seen, offset = seen + found.hits.items, found.hits.next_offset
    assert [hit.line for hit in seen] == [*range(1, 13), 1]
    assert "xhity" in seen[-1].code and len(seen[-1].code) <= 240


def test_a_slow_pattern_ends_in_time_and_says_so(folder):
    folder.write(
        {"a.txt": "a" * 50_000 + "!\n", "b.txt": "".join(random.Random(0).choices("ab", k=2_000_000))}
    )
    assert folder.kg.grep("^(a+)+$", regex=True).hits.total == 0
    slow, began = "a" + "[ab]{999}" * 30 + "[cd]", time.monotonic()
    found = folder.kg.grep(slow, regex=True, timeout=0.5)
    assert not found.complete and "Stopped after 0.5 s" in found.text() and " 0 more" not in found.text()
    cancelled = threading.Event()
    threading.Timer(0.3, cancelled.set).start()
    with called_by(Caller(cancelled=cancelled)), pytest.raises(Cancelled):
        folder.kg.grep(slow, regex=True, timeout=200)
    assert time.monotonic() - began < 30


def test_bad_patterns_name_their_cause(shop):
    with pytest.raises(BadInput, match=r"missing \): \(a"):
        shop.kg.grep("(a", regex=True)
    with pytest.raises(BadInput, match="Multiple AST nodes"):
        shop.kg.match("Cart\nBase")
    with pytest.raises(BadInput, match="no structural search for 'ocaml'"):
        shop.kg.match("a", language="ocaml")
    with pytest.raises(NotFound, match="No file matches"):
        shop.kg.grep("a", path=["nowhere"])
    assert shop.kg.grep("def", path=[f"{shop.root}/shop"]).hits.total
    with pytest.raises(NotFound, match="No file matches"):  # a folder beside the repository
        shop.kg.grep("def", path=[f"{shop.root}shop"])
    assert "taken literally" in shop.kg.grep("def .*total").text()


def test_structural_search_reads_syntax_and_not_text(folder):
    folder.write("""
        --- a.py
        # log(1)
        def run():
            é = "log(2)"; log(
                3)
            log(4, 5)
        --- b.go
        package b
        func Run() { fmt.Println(1); log(2) }
        --- c.c
        int run(void) { return 1 + log(3); }
        --- d.tsx
        class A { run() { log(<b/>) } }
    """)
    found = folder.kg.match("log($A)")
    assert places(found) == [("a.py", 3, "run"), ("b.go", 2, "Run"), ("c.c", 1, "run"), ("d.tsx", 1, "A.run")]
    assert (found.hits.items[0].column, found.hits.items[0].end_line) == (19, 4)
    assert places(folder.kg.match("fmt.Println($$$)", language="Go")) == [("b.go", 2, "Run")]
    method = folder.kg.match("class X { $M() { $$$ } }", language="ts", selector="method_definition")
    assert places(method) == [("d.tsx", 1, "A.run")]


def test_a_model_finds_neither_ignored_text_nor_a_secret(folder):
    secret = "ghp_" + "".join(random.Random(0).choices("abcdefghijkLMNOPQRS0123456789", k=36))
    folder.write({".aiignore": "private*\n", "private.py": "plan(1)\n", "private.md": "# plan\n"})
    folder.write({"a.py": f"def f(): send('{secret}')\n"})
    assert folder.kg.grep(secret[:12]).hits.total == folder.kg.match("plan($A)").hits.total == 1
    with called_by(MODEL):
        assert folder.kg.grep(secret[:12]).hits.total == folder.kg.match(f"send('{secret}')").hits.total == 0
        assert folder.kg.grep("plan").hits.total == folder.kg.match("plan($A)").hits.total == 0
        assert ".aiignore covers them: 2" in folder.kg.grep("plan").text()
        assert folder.kg.search("plan").text().startswith("Nothing matches")
        assert folder.kg.grep("send").hits.items[0].code == "def f(): send('ghp_[REDACTED]')"


def test_a_store_with_no_source_says_so(shop):
    shop.kg.index()
    Database(shop.kg._location.state).rows("DELETE FROM source")
    with pytest.raises(Refused, match="no source"):
        shop.kg.grep("discount")
    found = shop.kg.search("discount")
    assert found.results.total == 1 and "no source" in found.text()


def test_the_command_line_takes_a_pattern_that_starts_with_a_dash(shop):
    done = shop.run("grep", "--json", "--", "- coupon")
    assert json.loads(done.stdout)["hits"]["items"][0]["symbol"]["ref"] == "shop/prices.py::discount"
