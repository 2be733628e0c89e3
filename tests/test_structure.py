"""The questions behind a diagram: components, dependencies, what lies behind one, and commits."""

import random

import pytest

from kg.model.errors import NotFound

BACKWARDS = "from shop.web import summary\n\ndef discount(amount, coupon):\n    return summary(amount)\n"


def arrows(answer, field="state"):
    return {(each.source, each.target): getattr(each, field) for each in answer.dependencies.items}


def changes(answer):
    return {each.id: each.change for each in answer.components.items if each.change}


def test_dependencies_are_aligned_undeclared_or_unobserved(shop):
    shop.write({"shop/prices.py": BACKWARDS, "shop/stray.py": "x = 1\n"})
    shop.replace("shop/cart.py", "discount(1, self.coupon)", "1").replace(
        "shop/cart.py", "from shop.prices import discount", ""
    )
    found = shop.kg.architecture()
    assert arrows(found) == {
        ("pricing", "web"): "undeclared",
        ("cart", "pricing"): "unobserved",
        ("web", "cart"): "aligned",
    }
    assert (found.inferred, found.owned_files, found.source_files) == (False, 3, 4)
    [files] = shop.kg.dependency("pricing", "web").files.items
    assert [(site.edge, site.target, site.lines) for site in files.sites] == [
        ("IMPORTS", "shop/web.py", [1]),
        ("CALLS", "shop/web.py::summary", [4]),
    ]
    assert shop.kg.dependency("cart", "web").dependency is None
    with pytest.raises(NotFound) as error:
        shop.kg.dependency("cart", "prices")
    assert "pricing" in error.value.options


def test_a_component_has_only_its_own_part_of_a_shared_file(shop):
    shop.replace("shop/cart.py", "def FetchAll(): ...", "def FetchAll(): return 1")
    cart = shop.kg.component("cart")
    assert (cart.component.files, cart.component.lines, cart.changed.items) == (1, 3, [])
    assert [(each.id, each.state) for each in cart.requirements.items] == [("REQ-1", "unproven")]
    shop.replace("shop/cart.py", "discount(1,", "discount(2,").write(
        {"shop/web.py": None, "shop/wish.py": "x = 1\n"}
    )
    assert [(each.path, each.change) for each in shop.kg.component("cart").changed.items] == [
        ("shop/cart.py", "changed")
    ]
    assert [(each.path, each.change) for each in shop.kg.component("web").changed.items] == [
        ("shop/web.py", "removed"),
        ("shop/wish.py", "added"),
    ]


def test_changes_are_marked_between_two_revisions(shop):
    assert not changes(shop.kg.architecture(base="HEAD"))
    shop.write({"shop/prices.py": BACKWARDS}).replace(
        ".kg/design/components.yaml", "  depends_on: [cart]\n", ""
    )
    found = shop.kg.architecture(base="HEAD")
    assert changes(found) == {"pricing": "changed", "web": "changed"}
    assert arrows(found, "change") == {
        ("pricing", "web"): "added",
        ("web", "cart"): "changed",
        ("cart", "pricing"): None,
    }
    assert arrows(shop.kg.architecture(base="worktree", at="HEAD"), "change")["pricing", "web"] == "removed"
    assert set(changes(shop.kg.architecture(base="empty")).values()) == {"added"}


def test_a_folder_that_only_grew_is_no_new_component(project):
    project.write(
        {"big/a.py": "x = 1\n" * 99, "app/x/a.py": "x = 1\n", "app/y/a.py": "x = 1\n", "old/a.py": "y = 2\n"}
    ).commit()
    project.write({"app/x/a.py": "x = 1\n" * 99, "old/a.py": None, "new/b.py": "import big.a\n"})
    found = project.kg.architecture(base="HEAD")
    assert found.inferred and changes(found) == {"app.x": "changed", "old": "removed", "new": "added"}
    assert arrows(found) == {("new", "big"): "observed"}


@pytest.mark.parametrize("seed", range(4))
def test_the_diagram_and_drift_agree(project, seed):
    chance, names = random.Random(seed), "abcde"
    pairs = [(a, b) for a in names for b in names if a != b]
    actual, declared = (set(chance.sample(pairs, 8)) for _ in range(2))
    design = [
        f"- {{id: {a}, name: {a}, depends_on: {[b for b in names if (a, b) in declared]}, implementation: [{{kind: file, path: {a}.py}}]}}"
        for a in names
    ]
    project.write({f"{a}.py": "".join(f"import {b}\n" for b in names if (a, b) in actual) for a in names})
    project.write({".kg/project.yaml": "name: x", ".kg/design/components.yaml": "\n".join(design)}).commit()
    drift = {
        (each.subject, each.target): each.kind.removesuffix("-dependency")
        for each in project.kg.drift().findings.items
    }
    assert drift.keys() == actual ^ declared
    assert arrows(project.kg.architecture()) == drift | dict.fromkeys(actual & declared, "aligned")


def test_commits_page_back_from_a_revision(project):
    assert project.write({"a.py": ""}).kg.commits().commits.items == []
    ids = [project.commit() for _ in range(3)]
    first, rest = project.kg.commits(limit=2).commits, project.kg.commits(offset=2).commits
    assert [each.commit.id for each in (*first.items, *rest.items)] == ids[::-1]
    assert (first.next_offset, rest.next_offset, first.items[0].parents) == (2, None, [ids[1]])
