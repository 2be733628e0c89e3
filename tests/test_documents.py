"""Markdown as sections that mention code and design, and the import of an outside folder."""

import random

import pytest
from shop import REQUIREMENTS, SHOP
from support import Project

from kg.ingest.documents.parse import parse_document
from kg.model.caller import Caller, called_by
from kg.model.errors import BadInput, NotFound, Refused

GUIDE = """---
title: A guide
---
Before any heading.

# Carts
`Cart.total()` meets REQ-1, and `total()` could be three things.

```python
# no heading, and `FetchAll` is no mention
```

Prices
------
See [the prices](../shop/prices.py#L1) and `Missing`.

## Prices
"""


@pytest.fixture
def shop(folder):
    return folder.write(SHOP).write(REQUIREMENTS)


@pytest.fixture
def outside(tmp_path):
    return Project(tmp_path / "Team Wiki").write(
        {"guide.md": GUIDE, "adr/0001-x.md": "# X\nStatus: Accepted\n"}
    )


@pytest.mark.parametrize(
    "save", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), lambda text: text.replace("\n", "\r")]
)
def test_sections_have_spans_and_mention_only_what_is_certain(shop, save):
    shop.write({"docs/Guide.MD": save(GUIDE)})
    sections = shop.kg.outline("docs/Guide.MD").symbols.items
    assert [(each.ref.partition("#")[2], each.line, each.end_line) for each in sections] == [
        ("", 4, 5),
        ("carts", 6, 12),
        ("prices", 13, 16),
        ("prices-1", 17, 17),
    ]
    assert shop.edges("MENTIONS") == {
        ("docs/Guide.MD#carts", "shop/cart.py::Cart.total"),
        ("docs/Guide.MD#carts", "REQ-1"),
        ("docs/Guide.MD#prices", "shop/prices.py"),
    }
    [mention] = shop.kg.mentions("Cart").mentioned_in.items
    assert (mention.section.name, mention.lines, mention.precision) == ("Carts", [7], "heuristic")
    assert shop.kg.mentions("docs/Guide.MD").mentions.total == 3
    assert shop.kg.source("docs/Guide.MD#prices").source.startswith("Prices\n------\nSee")
    assert shop.kg.grep("could be").hits.items[0].symbol.ref == "docs/Guide.MD#carts"


def test_the_sections_of_any_text_follow_each_other_and_hold_their_mentions():
    chance = random.Random(0)
    pieces = [
        *"\n\n\n\n #`[]()>-=|*é\t\r\\",
        "# ",
        "```",
        "---",
        "`A.b`",
        "R-1",
        "[^1]",
        "[a]: b",
        "<p>",
        "    ",
    ]
    for _ in range(3000):
        text = "".join(chance.choices(pieces, k=chance.randint(0, 30)))
        sections = parse_document(text.encode())
        assert len({each.anchor for each in sections}) == len(sections), text
        assert [each.end_line + 1 for each in sections[:-1]] == [each.line for each in sections[1:]], text
        for each in sections:
            assert each.line <= each.end_line <= (text.count("\n") or text.count("\r")) + 1, text
            assert all(each.line <= line <= each.end_line for *_, line in each.mentions), text


def test_mentions_follow_the_code_and_the_design(shop):
    shop.write({"docs/a.md": "`Later` and REQ-2\n"})
    for change, targets in (
        ({"b.py": "class Later: ...\n"}, {"b.py::Later"}),
        ({"c.py": "class Later: ...\n"}, set()),
        ({"b.py": None}, {"c.py::Later"}),
        ({".kg/design/requirements.yaml": "id: REQ-2\ntitle: a\nintent: b\n"}, {"c.py::Later", "REQ-2"}),
        ({".kg/design/requirements.yaml": None}, {"c.py::Later"}),
    ):
        assert {target for _, target in shop.write(change).edges("MENTIONS")} == targets
        shop.assert_equals_clean_build()


def test_a_decision_record_has_its_status(shop):
    shop.write(
        {"docs/adr/0007-cents.md": "# Use cents\n\n## Status\n\nSuperseded by 9\n", "b.md": "# Use cents"}
    )
    [found] = shop.kg.search("use cents", kind="adr").documents.items
    assert (found.section.path, found.status) == ("docs/adr/0007-cents.md", "superseded")


def test_an_import_is_planned_and_then_applied(shop, outside):
    outside.write(
        {"a.pdf": b"%PDF", "empty.md": "\n", "b.md": "![x](x.png)", "wide.md": "a".encode("utf-16")}
    )
    outside.write({".aiignore": "private.md\n", "private.md": "# Private"})
    (outside.root / "link.md").symlink_to(outside.root / "guide.md")
    plan = shop.kg.import_(str(outside.root))
    assert (plan.collection, plan.added, plan.sections, plan.decision_records, plan.links) == (
        "team-wiki",
        3,
        6,
        1,
        2,
    )
    left_out = sorted(each.partition(":")[0] for each in plan.warnings.items)
    assert left_out == ["empty.md", "link.md", "private.md", "wide.md"]
    assert [each.partition(":")[0] for each in plan.unsupported.items] == ["b.md", "a.pdf"]
    assert shop.edges("MENTIONS") == set()

    assert shop.run("import", str(outside.root), "--plan", plan.plan).returncode == 0
    assert shop.kg.mentions("REQ-1").mentioned_in.items[0].section.ref == "@team-wiki/guide.md#carts"
    assert shop.kg.search("three things").documents.total == 1
    source = shop.kg.source("@team-wiki/guide.md#prices")
    assert (source.first_line, source.source[:6]) == (13, "Prices")
    shop.replace("shop/cart.py", "class Cart", "class Basket")
    assert shop.edges("MENTIONS") == {("@team-wiki/guide.md#carts", "REQ-1")}

    outside.write({"b.md": None, "guide.md": "# New"})
    again = shop.kg.import_(str(outside.root))
    assert (again.added, again.changed, again.unchanged, again.removed.items) == (
        0,
        1,
        1,
        ["@team-wiki/b.md"],
    )
    shop.kg.import_(str(outside.root), plan=again.plan)
    assert [each.documents for each in shop.kg.import_list().collections.items] == [2]
    assert shop.kg.import_remove("@team-wiki").collections.total == 0
    shop.assert_equals_clean_build()


def test_an_import_applies_only_what_a_person_saw(shop, outside):
    plan = shop.kg.import_(str(outside.root)).plan
    with called_by(Caller("agent", is_operator=False)), pytest.raises(Refused, match="Only a person"):
        shop.kg.import_(str(outside.root), plan=plan)
    outside.write({"guide.md": "# Other"})
    with pytest.raises(Refused, match="nothing was imported"):
        shop.kg.import_(str(outside.root), plan=plan)
    with pytest.raises(BadInput, match="not a folder"):
        shop.kg.import_(str(outside.root / "guide.md"))
    with pytest.raises(NotFound, match="no Markdown"):
        shop.kg.import_(str(shop.root / "shop"))
    assert shop.kg.import_list().collections.total == 0
