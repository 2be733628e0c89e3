"""Search, callers, impact, drift and context."""

import hashlib
from collections import Counter
from itertools import product

import pytest
from shop import SHOP

from kg.answers import walk
from kg.model.errors import Ambiguous, BadInput, NotFound, Refused
from kg.store.reader import GraphReader


@pytest.fixture
def shop(project):
    project.write(SHOP).commit()
    return project


def refs(page):
    return [hit.symbol.ref for hit in page.items]


def test_an_unknown_name_is_not_found_with_suggestions(shop):
    with pytest.raises(NotFound) as error:
        shop.kg.callers("Fetch")
    assert error.value.options == ["shop/cart.py::FetchAll (function, line 13)"]
    with pytest.raises(NotFound, match="FetchAll"):
        shop.kg.callers("fetchall")


def test_an_ambiguous_name_lists_candidates_that_each_work(shop):
    with pytest.raises(Ambiguous) as error:
        shop.kg.callers("total")
    named = [shop.kg.source(option.split()[0]).symbol.name for option in error.value.options]
    assert named == ["Base.total", "Cart.total", "Gift.total"]


@pytest.mark.parametrize(
    "name",
    [
        "Cart.total",
        "Cart::total",
        "cart.py::Cart.total",
        "./shop/cart.py::Cart.total",
        "shop.cart.Cart.total",
        " Cart.total() ",
    ],
)
def test_the_ways_to_name_a_symbol(shop, name):
    assert shop.kg.source(name).source == "    def total(self):\n        return discount(1, self.coupon)"


def test_search_puts_exact_matches_first_and_treats_wildcards_as_text(shop):
    assert [item.name for item in shop.kg.search("checkout").results.items] == [
        "checkout",
        "POST /checkout",
        "test_checkout",
    ]
    assert [item.name for item in shop.kg.search("cart tot").results.items] == ["Cart.total"]
    assert [item.ref for item in shop.kg.search("cart", kind="component").results.items] == ["cart"]
    assert shop.kg.search("%").results.total == shop.kg.search("c_rt").results.total == 0


def test_an_outline_lists_symbols_in_order(shop):
    outline = shop.kg.outline("prices.py")
    assert [(item.line, item.signature) for item in outline.symbols.items] == [
        (1, "RATE"),
        (3, "def discount(amount, coupon)"),
    ]
    assert outline.sha256 == hashlib.sha256((shop.root / "shop/prices.py").read_bytes()).hexdigest()


def test_callers_keep_certain_possible_and_unresolved_apart(shop):
    total = shop.kg.callers("Cart.total")
    assert refs(total.callers) == ["shop/web.py::checkout"]
    possible = {link.symbol.name: (link.via, link.precision) for link in total.possible.items}
    assert possible == {"summary": ("shop/cart.py::Base.total", "syntax"), "audit": (None, "heuristic")}
    assert "1 caller, 1 unresolved call with this name" in shop.kg.callers("discount").text()


def test_callees(shop):
    assert refs(shop.kg.callees("checkout").callees) == ["shop/cart.py::Cart", "shop/cart.py::Cart.total"]
    assert [site.name for site in shop.kg.callees("shop/web.py").external.items] == ["Flask"]


def test_impact_explains_each_hit_and_names_the_tests(shop):
    impact = shop.kg.impact("discount")
    paths = {
        hit.symbol.name: [(step.edge, step.to.rpartition("::")[2]) for step in hit.path]
        for hit in impact.affected.items
    }
    assert paths["summary"] == [
        ("CALLS", "Base.total"),
        ("DISPATCHES_TO", "Cart.total"),
        ("CALLS", "discount"),
    ]
    assert [(hit.symbol.name, hit.path[0].edge) for hit in impact.routes.items] == [
        ("POST /checkout", "HANDLED_BY")
    ]
    assert "Gift.total" not in paths
    assert [hit.symbol.name for hit in impact.affected.items if hit.precision == "heuristic"] == ["audit"]
    assert refs(impact.tests) == ["tests/test_web.py::test_checkout"]
    assert (impact.complete, shop.kg.impact("discount", depth=9).complete) == (False, True)


def test_impact_of_a_file_a_constant_and_a_component(shop):
    assert {"shop/cart.py", "shop/cart.py::Cart.total"} <= set(
        refs(shop.kg.impact("shop/prices.py", depth=1).affected)
    )
    assert refs(shop.kg.impact("RATE", depth=1).affected) == ["shop/prices.py::discount"]
    assert "shop/cart.py::Cart.total" in refs(shop.kg.impact("pricing").affected)


def test_impact_of_the_present_change_starts_from_changed_symbols(shop):
    assert shop.replace("shop/prices.py", "RATE = 2", "# Comment.\nRATE = 2").kg.impact().targets.total == 0
    impact = shop.replace("shop/web.py", "Cart().total()", "Cart().total() + 1").kg.impact()
    assert [item.name for item in impact.targets.items] == ["checkout"]
    assert refs(impact.tests) == ["tests/test_web.py::test_checkout"]
    shop.commit()
    assert (shop.kg.impact().targets.total, shop.kg.impact(base="HEAD~1").targets.total) == (0, 1)


def test_impact_of_a_removal_names_the_callers_that_it_breaks(shop):
    impact = shop.write({"shop/prices.py": "RATE = 2\n"}).kg.impact()
    assert refs(impact.affected)[0] == "shop/cart.py::Cart.total"
    assert refs(impact.tests) == ["tests/test_web.py::test_checkout"]


def test_a_redirected_import_affects_the_calls_that_now_lead_elsewhere(shop):
    shop.write({"shop/sale.py": "def discount(a, b): ...\n"}).commit()
    impact = shop.replace("shop/cart.py", "shop.prices", "shop.sale").kg.impact()
    assert "Cart.total" in [item.name for item in impact.targets.items]
    assert refs(impact.tests) == ["tests/test_web.py::test_checkout"]


def test_a_change_to_a_class_affects_the_users_of_its_methods(shop):
    impact = shop.replace("shop/cart.py", "class Gift(Base):", "class Gift(Base):\n    RATE = 1").kg.impact()
    assert "shop/web.py::summary" in refs(impact.affected)


def test_impact_names_api_changes_and_the_design_behind_them(shop):
    shop.replace("shop/prices.py", "coupon):", "coupon, tax):").replace(
        "shop/prices.py", "RATE = 2", "_x = 1\nRATE = 3"
    )
    impact = shop.kg.impact()
    assert [(each.item.name, each.old_signature) for each in impact.api_changes.items] == [
        ("discount", "def discount(amount, coupon)")
    ]
    assert [item.ref for item in impact.design.items] == ["pricing", "cart", "web"]


def test_no_callers_comes_with_what_could_hide_some(folder):
    folder.write("""
        --- a.py
        class A:
            @property
            def size(self): ...
            @size.setter
            def size(self, value): ...
            def __enter__(self): ...
            def get(self):
                leaf()
        def leaf(): ...
        def use(a: A, other):
            with a:
                return other.size, other.get()
        --- u.ts
        export function format() {}
        export function parse() {}
        --- v.ts
        import { format as f } from "@/u";
        import { parse } from "aliased/u";
        f(); parse();
        --- w.vue
        <script>parse()</script>
    """)
    assert [site.caller for site in folder.kg.callers("size").unresolved.items] == ["a.py::use"]
    assert "no call written" in folder.kg.callers("__enter__").text()
    assert "a.py::use" in refs(folder.kg.impact("__enter__").affected)
    assert folder.kg.impact("leaf").unresolved_calls == folder.kg.callers("format").unresolved.total == 1
    assert [note[:12] for note in folder.kg.callers("parse").notes] == ["Calls with t", "1 file that "]


def test_a_path_is_tried_from_the_present_folder_first(shop):
    shop.write({"web.py": ""})
    assert shop.run("-C", "shop", "outline", "web.py").stdout.startswith("shop/web.py ")
    assert shop.run("-C", "shop", "outline", "../web.py").stdout.startswith("web.py ")


def test_pages_join_up_to_the_whole_list(folder):
    folder.write({"a.py": "def hub(): ...\n" + "".join(f"def f{n}(): hub()\n" for n in range(70))})
    seen, offset = [], 0
    while offset is not None:
        page = folder.kg.callers("hub", offset=offset).callers
        seen, offset = seen + refs(page), page.next_offset
    assert seen == [f"a.py::f{n}" for n in range(70)]


def test_cypher_reads_the_present_graph_or_another_revision(shop):
    query = "MATCH (c:Component)-[:MAPS_TO]->(:File)-[:CONTAINS]->(s:Symbol {kind: $kind}) RETURN c.name, s.name ORDER BY s.name"
    assert shop.kg.cypher(query, parameters={"kind": "constant"}).rows == [["Pricing", "RATE"]]
    shop.replace("shop/prices.py", "RATE", "FACTOR")
    assert shop.kg.cypher(query, parameters={"kind": "constant"}).rows == [["Pricing", "FACTOR"]]
    assert shop.kg.cypher(query, parameters={"kind": "constant"}, at="HEAD").rows == [["Pricing", "RATE"]]
    assert shop.kg.cypher("MATCH (n:Route) RETURN count(*), labels(n) AS x").rows == [[1, ["Route"]]]
    assert "TRUNCATED" in shop.kg.cypher("MATCH (n) RETURN n.name", limit=2).text()
    with pytest.raises(Refused):
        shop.kg.cypher("MATCH (n) DETACH DELETE n")


@pytest.mark.parametrize(
    "arguments", [{"limit": 0}, {"offset": -1}, {"limit": "many"}, {"lmit": 1}, {"at": "\udc80"}]
)
def test_bad_arguments_are_named(shop, arguments):
    with pytest.raises(BadInput, match=next(iter(arguments))):
        shop.kg.callers("discount", **arguments)


@pytest.mark.parametrize(
    ("name", "ref"),
    [
        ("Inner", "App/Inner.java::Inner"),
        ("Inner#load", "App/Inner.java::Inner.load"),
        ("App\\Inner::load", "App/Inner.java::Inner.load"),
        ("Inner.load(int)", "App/Inner.java::Inner.load"),
        ("(*M).Get", "m.go::M.Get"),
        ("log::info", "a.sh::log::info"),
        ("GET /x", "w.py::GET /x"),
    ],
)
def test_a_symbol_is_named_as_its_language_names_it(folder, name, ref):
    folder.write(
        {"App/Inner.java": "class Inner { Inner() {} void load(int a) {} }", "a.sh": "log::info() { :; }\n"}
    )
    folder.write({"m.go": "package m\nfunc (m *M) Get() {}\n", "w.py": "@app.get('/x')\ndef x(): ...\n"})
    assert [item.ref for item in folder.kg.impact(name).targets.items] == [ref]
    with pytest.raises(NotFound):
        folder.kg.impact("Other.Inner.load")


def test_any_page_of_symbols_is_that_of_the_whole_list(folder):
    folder.write(
        {f"{'ab'[n % 2]}/m{n}.py": "".join(f"def f{k}(): ...\n" for k in range(n % 4)) for n in range(12)}
    )
    folder.write({"a/web.py": "from flask import Flask\napp = Flask('a')\n@app.get('/')\ndef home(): ...\n"})

    def check(reader):
        whole, paged = walk.labelled(reader, "Symbol"), walk.matching(reader, "Symbol", {})
        assert list(paged) == whole != []
        for start, end in product(range(len(whole) + 2), repeat=2):
            assert paged[start:end] == whole[start:end]
        for wanted in ({"under": "b"}, {"under": "b", "kind": "function"}, {"path": "b/m3.py"}):
            place = wanted.get("path", "b/")
            expected = [each for each in whole if each.node.path.startswith(place)]
            assert list(walk.matching(reader, "Symbol", wanted)) == expected != []

    folder.kg.read(check)


def test_counts_equal_what_is_listed(folder):
    folder.write({"a.py": "def f(x):\n    x.go()\n    x.go()\n    g(x)\ndef g(x): x.go()\n"})

    def check(reader):
        assert reader.count_sites(["go"], []) == 3
        assert reader.count_sites(["go", "other"], ["symbol:a.py::f"]) == 1
        assert reader.count_provenance() == GraphReader.count_provenance(reader)
        assert reader.count_edges() == Counter(edge.label for edge in reader.all_edges())

    folder.kg.read(check)


def test_an_edge_that_lacks_an_end_stops_no_export(folder):
    folder.write({"a.go": "package a\n\ntype entry = struct{ n int }\n\nfunc Read(e []entry) {}\n"})
    assert b"a.go::Read" in b"".join(folder.kg.export())
