"""Revisions, and what changed between two."""

import pytest

from kg.model.errors import BadInput

CART = """\
import os

def total(items):
    amount = 0
    for item in items:
        amount += price(item)
    return amount

def price(item):
    cost = item.cost
    return cost * 2

class Cart:
    def add(self, item):
        self.items.append(item)
"""


def changes(project, *revisions):
    diff = project.kg.diff(*revisions)
    return {(each.change, each.item.ref, each.was, *each.changed) for each in diff.symbols.items}


def edge_changes(project):
    return {(each.change, each.source, each.edge, each.target) for each in project.kg.diff().edges.items}


@pytest.fixture
def shop(project):
    project.write({"cart.py": CART}).commit()
    return project


def test_signature_and_body_changes_are_told_apart_and_spare_the_class(shop):
    shop.replace("cart.py", "price(item):", "price(item, tax):").replace("cart.py", "append", "remove")
    assert changes(shop) == {
        ("changed", "cart.py::price", None, "signature"),
        ("changed", "cart.py::Cart.add", None, "body"),
    }
    assert shop.kg.diff().files.total == 0


def test_added_and_removed_symbols_and_edges(shop):
    shop.replace(
        "cart.py", "def price(item):\n    cost = item.cost\n    return cost * 2", "def tax():\n    total([])"
    )
    assert changes(shop) == {("removed", "cart.py::price", None), ("added", "cart.py::tax", None)}
    assert edge_changes(shop) == {
        ("removed", "cart.py::total", "CALLS", "cart.py::price"),
        ("added", "cart.py::tax", "CALLS", "cart.py::total"),
    }


def test_a_rename_keeps_its_edges(shop):
    shop.replace("cart.py", "price", "cost_of").replace("cart.py", "class Cart", "class Basket")
    assert changes(shop) == {
        ("renamed", "cart.py::cost_of", "cart.py::price"),
        ("changed", "cart.py::total", None, "body"),
        ("renamed", "cart.py::Basket", "cart.py::Cart"),
        ("moved", "cart.py::Basket.add", "cart.py::Cart.add"),
    }
    assert edge_changes(shop) == set()


def test_a_moved_file_moves_its_symbols(shop):
    shop.write({"cart.py": None, "shop/cart.py": CART.replace("* 2", "* 3")})
    assert ("moved", "shop/cart.py::price", "cart.py::price", "body") in changes(shop)
    assert {change[0] for change in changes(shop)} == {"moved"}
    assert edge_changes(shop) == set()


def test_a_repeated_name_inserted_above_is_one_addition(project):
    project.write({"a.go": "package a\nfunc init() { one() }\n"}).commit()
    project.write({"a.go": "package a\nfunc init() { two() }\nfunc init() { one() }\n"})
    assert changes(project) == {("added", "a.go::init", None)}


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (
            "a.py",
            "from m import a, b\nclass A:\n  def f(self,x='a b'): return g(x,1)+2*x, [1,2]\ndef g(a,b): pass\n",
            '# New.\nfrom m import (\n    a,\n    b,\n)\n\ndef g(a, b):\n    """Doc."""\n    pass\n\nclass A:\n    "Doc."\n'
            '    def f(\n        self,\n        x="a b",\n    ):  # why\n        return (\n            g(x, 1) + (2 * x),\n'
            "            [1, 2,],\n        )\n",
        ),
        (
            "a.ts",
            "export const f = x => x && g('a') || new A\nfunction g(a:string){return {a,b:1}}\ninterface I {a: 1, b: 2}\n",
            '/** Doc. */\nexport const f = (x) => (x && g("a")) || new A();\n\nfunction g(\n  a: string,\n) {\n'
            "  return { a, b: 1, }; // why\n}\ninterface I {\n  a: 1;\n  b: 2;\n}\n",
        ),
        (
            "a.go",
            "package a\nfunc f(a int){g(a,1);g((a),2)}\n",
            "package a\n\n// Doc.\nfunc f(a int) {\n\tg(\n\t\ta,\n\t\t1,\n\t)\n\tg(a, 2)\n}\n",
        ),
        (
            "a.py",
            "a = b = (1, 2)\nfrom m import c\nx: list[int] | None\nfor y in a: pass\n",
            "a = (\n    b\n) = (\n    1,\n    2,\n)\nfrom m import (\n    c,\n)\nx: (\n    list[int] | None\n)\nfor (\n    y\n) in a: pass\n",
        ),
        (
            "a.ts",
            "interface I { a: A; in: B; <T>(x: T): T; }\nconst f = (a: A): A => new A(a);\n",
            "interface I {\n  a: A\n  in: B\n  /** Doc. */\n  <T>(x: T): T\n}\nconst f = (\n  a: A,\n): A => new A(\n  a,\n)\n",
        ),
    ],
    ids=["python", "typescript", "go", "wrapped python", "no semicolons"],
)
def test_comments_layout_and_order_are_no_change(project, path, before, after):
    project.write({path: before}).commit()
    assert (
        "No changes, apart from comments, layout or file modes."
        in project.write({path: after}).kg.diff().text()
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("return (a + b) * c", "return a + b * c"),
        ("return a - (b - c)", "return a - b - c"),
        ("return 'a b'", "return 'ab'"),
        ("return \"'a'\"", "return 'a'"),
        ("return 'a'", "return a"),
        ("return (a,)", "return (a)"),
        ("return a[b,]", "return a[b, c]"),
        ("return '#a'", "return '#b'"),
        ("return not a", "return nota"),
        ("if a:\n        b()\n        c()", "if a:\n        b()\n    c()"),
        (
            "for a in b:\n        if a:\n            b()\n        c()",
            "for a in b:\n        if a:\n            b()\n    c()",
        ),
    ],
)
def test_what_only_looks_like_layout_is_a_change(project, before, after):
    project.write({"a.py": f"def f():\n    {before}\n"}).commit()
    assert changes(project.write({"a.py": f"def f():\n    {after}\n"})) == {
        ("changed", "a.py::f", None, "body")
    }


def test_top_level_code_and_other_files_are_changes_of_files(shop):
    shop.write({"notes.txt": "a"}).commit()
    shop.write({"notes.txt": "b", "cart.py": CART + "total([])\n"})
    assert [(each.change, each.item.ref) for each in shop.kg.diff().files.items] == [
        ("changed", "cart.py"),
        ("changed", "notes.txt"),
    ]


def test_changes_since_an_old_commit_are_the_real_list(shop):
    for number in range(6):
        shop.write({f"m{number}.py": f"def f{number}(): return {number}\n"}).commit()
    assert changes(shop, "HEAD~6") == {("added", f"m{n}.py::f{n}", None) for n in range(6)}
    assert changes(shop, "HEAD~1", "HEAD~2") == {("removed", "m4.py::f4", None)}
    assert changes(shop, None, "HEAD") == {("added", "m5.py::f5", None)}


@pytest.mark.parametrize(
    "ref",
    ["nope", "HEAD~9", "--all", "HEAD:cart.py", "@{upstream}", "r0123456789abcdef", "a\0b", "^HEAD", ""],
)
def test_a_bad_ref_is_an_error(shop, ref):
    with pytest.raises(BadInput, match=r"Unknown revision|not in this work tree's history"):
        shop.kg.diff(ref)


def test_a_commit_is_read_with_no_checkout_and_equal_content_is_one_revision(shop):
    first = shop.kg.index().revision.id
    shop.write({"cart.py": "def other(): ...\n"})
    assert "cost * 2" in shop.kg.source("price", at="HEAD").source
    assert shop.kg.index(at="main").revision.id == first
    assert [entry.id for entry in shop.kg.history().revisions.items] == [shop.kg.index().revision.id, first]


def test_without_git_the_base_is_the_revision_before(folder):
    first = folder.write({"cart.py": CART}).kg.index().revision.id
    folder.replace("cart.py", "* 2", "* 3")
    assert changes(folder) == changes(folder, first) == {("changed", "cart.py::price", None, "body")}
    with pytest.raises(BadInput, match="no git"):
        folder.kg.diff("HEAD")


def test_design_and_code_have_separate_digests(shop):
    shop.kg.index()
    shop.write({".kg/project.yaml": "name: shop\n"})
    new, old = shop.kg.history().revisions.items
    assert (new.code_digest == old.code_digest, new.design_digest == old.design_digest) == (True, False)


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.go", "package a\nconst (\nA = iota\nB\nC\n)\n", "package a\nconst (\nA = iota\nC\nB\n)\n"),
        ("a.go", "//go:build linux\n\npackage a\n", "//go:build windows\n\npackage a\n"),
        ("a.ts", "if (s) g();\n", "if (s); g();\n"),
        ("a.ts", "function f() { return g(); h() }\n", "function f() { return\ng(); h() }\n"),
        ("a.tsx", "const a = <p>a; b</p>;\n", "const a = <p>ab</p>;\n"),
        ("a.py", "def f():\n    return\n    g()\n", "def f():\n    return g()\n"),
        ("a.py", "x[1,]\n", "x[1]\n"),
        ("a.py", "f'{x[\"a b\"]}'.f\n", "f'{x[\"ab\"]}'.f\n"),
        ("a.py", "f'{x: d}'.f\n", "f'{x:d}'.f\n"),
    ],
)
def test_separators_directives_and_positions_that_carry_meaning(project, path, before, after):
    project.write({path: before}).commit()
    assert "No changes" not in project.write({path: after}).kg.diff().text()


def test_unrelated_namesakes_are_no_move(project):
    project.write({"p/x.py": "def main():\n    a()\n    b()\n"}).commit()
    project.write({"p/x.py": None, "q/y.py": "def main():\n    c()\n    d()\n"})
    assert changes(project) == {("removed", "p/x.py::main", None), ("added", "q/y.py::main", None)}


def test_a_clean_checkout_has_no_changes_though_sparse_or_with_crlf(shop):
    shop.write(
        {"far/a.py": "def far(): ...\n", "run.bat": "a\r\nb\r\n", ".gitattributes": "*.bat text eol=crlf\n"}
    ).commit()
    shop.replace("cart.py", "import os", "from far.a import far\nfar()").commit()
    shop.git("sparse-checkout", "set", "near")
    assert "No changes" in shop.kg.diff().text()


def test_a_first_commit_is_compared_with_nothing(project):
    assert project.write({"a.py": "def a(): ...\n"}).kg.diff().symbols.total == 1
    assert project.kg.diff(at=project.commit()).symbols.total == 1


def test_a_base_that_went_its_own_way_counts_from_the_fork_except_in_a_diff_or_range(shop):
    shop.git("branch", "topic")
    shop.write({"theirs.py": "def theirs(): ...\n"}).commit()
    shop.git("switch", "-q", "topic")
    shop.write({"mine.py": "def mine(): ...\n"}).commit()
    assert [item.name for item in shop.kg.impact(base="main").targets.items] == ["mine.py", "mine"]
    assert changes(shop, "main...topic") == {("added", "mine.py::mine", None)}
    assert (
        changes(shop, "main")
        == changes(shop, "main..topic")
        == {("added", "mine.py::mine", None), ("removed", "theirs.py::theirs", None)}
    )
