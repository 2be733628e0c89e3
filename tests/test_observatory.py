"""The Observatory in a real browser. The views are read from a checkout, and from Neo4j with none."""

import json
import os
import random
import re
from contextlib import ExitStack, closing
from types import SimpleNamespace
from unittest import mock
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest
from browser import hurry
from playwright.sync_api import expect
from shop import REQUIREMENTS, SHOP
from support import Project
from team import Store
from test_evidence import record

ODD = '<img src=x onerror="alert(1)">'
ODD_FILE = "shop/w<img src=x onerror=alert(1)>#&?.py"
DESIGN = f"""
    --- .kg/project.yaml
    {{name: '{ODD}', scopes: [{{id: money, roots: [shop/prices.py]}}]}}
    --- .kg/design/components.yaml
    - {{id: pricing, name: Pricing, responsibilities: ['Prices {ODD}'], depends_on: [constructor], implementation: [{{kind: file, path: shop/prices.py}}]}}
    - {{id: cart, name: Cart, depends_on: [pricing], constraints: [no-floats], implementation: [{{kind: file, path: shop/cart.py}}]}}
    - {{id: web, name: Web, depends_on: [cart], implementation: [{{kind: glob, path: shop/w*.py}}]}}
    - {{id: constructor, name: '{ODD}', implementation: [{{kind: file, path: shop/__init__.py}}]}}
    --- .kg/design/decisions.yaml
    {{id: D-1, title: Whole cents, decision: 'Round {ODD}', status: accepted, affects: [REQ-1]}}
"""
CHANGE = {
    "shop/prices.py": f"from shop.web import summary\n\ndef discount(amount, coupon, rate):\n    '{ODD}'\n    return summary(amount)\n",
    ODD_FILE: "from shop.cart import Cart\n\ndef wish(): return Cart().total()\n",
}


@pytest.fixture(scope="module", params=["checkout", "neo4j"])
def served(request, tmp_path_factory):
    """A shop that was proven at its commit, with a change since then that drifts."""
    home = tmp_path_factory.mktemp("observatory")
    with ExitStack() as stack:
        stack.enter_context(mock.patch.dict(os.environ, KG_HOME=str(home / "state"), HOME=str(home)))
        project = stack.enter_context(Project(home / "shop"))
        project.git("init", "-q", "-b", "main")
        project.write(SHOP).commit()
        project.commit()
        project.write(REQUIREMENTS).write(DESIGN).git("add", "-A")
        project.git("commit", "-qm", f"Design {ODD}")
        record(project)
        project.write(CHANGE).kg.problems_publish(
            "audit", [{"path": "shop/prices.py", "line": 3, "message": f"Slow {ODD}"}]
        )
        store = stack.enter_context(closing(Store())) if request.param == "neo4j" else None

        def publish(at=None):
            if store:
                project.kg.push(store.url, source=True, at=at)

        publish("HEAD")
        publish()
        serving = Project(home / "nothing").serving("--store", store.url) if store else project.serving()
        yield SimpleNamespace(
            project=project, publish=publish, is_store=bool(store), **stack.enter_context(serving)
        )


@pytest.fixture
def shown(page, served):
    """The first view. At the end, no text of the repository has become an element."""
    page.goto(f"{served.url}/#token={served.operator_token}")
    expect(box(page, "Pricing")).to_be_visible()
    yield page
    assert page.locator("img[src=x], [onerror]").count() == 0


def part(page, name):
    return page.get_by_role("region", name=name, exact=True)


def box(page, name):
    return page.locator("svg").get_by_role(
        "link", name=re.compile(f"^{re.escape(name)}: ".replace("/", r"\/"))
    )


def visit(page, view, **parameters):
    expect(page).not_to_have_url(re.compile("#token="))  # the page takes it from there in its own time
    page.goto(f"{page.url.partition('#')[0]}#/{view}?{urlencode(parameters)}")


def test_the_architecture_overlays_declared_and_actual(shown, served):
    page = shown
    assert page.url == f"{served.url}/" and served.operator_token not in page.evaluate(
        "JSON.stringify(localStorage)"
    )
    expect(page).to_have_title(f"Architecture · {ODD}")
    expect(part(page, "Drift").first).to_contain_text("2 aligned · 1 undeclared · 1 unobserved")
    expect(part(page, "Drift").first).to_contain_text("1 blocking")
    expect(part(page, "Implementation coverage")).to_contain_text("100%")
    expect(part(page, "Proof")).to_contain_text("0 of 1 requirement proven")
    # The design sets the layers, and the undeclared arrow points up against them.
    tops = [box(page, name).bounding_box()["y"] for name in ("Web", "Cart", "Pricing", ODD)]
    assert tops == sorted(set(tops))

    arrow = page.get_by_role("link", name="pricing → web: undeclared")
    page.mouse.click(*arrow.evaluate("""arrow => {
        const path = arrow.lastChild, { x, y } = path.getPointAtLength(path.getTotalLength() / 2).matrixTransform(path.getScreenCTM());
        return [x, y];
    }"""))  # fmt: skip
    expect(part(page, "Dependency")).to_contain_text("1 import, 1 call")
    part(page, "Dependency").get_by_role("link", name="line 5").click()
    expect(part(page, "Source")).to_contain_text("return summary(amount)")
    page.go_back()
    expect(part(page, "Dependency")).to_be_visible()

    page.get_by_role("link", name="Matrix").click()
    assert page.locator(".matrix .self").first.bounding_box()["height"] > 30  # it grows to its frame
    page.get_by_role("link", name="pricing → constructor: unobserved").click()
    expect(part(page, "Dependency")).to_contain_text("no import or call shows it")
    page.get_by_role("table").get_by_role("link", name="Pricing", exact=True).click()
    page.reload()
    for group, text in {
        "Responsibilities": f"Prices {ODD}",
        "Mapped code": "file:shop/prices.py",
        "Changed paths": "shop/prices.py",
        "Scopes": "money",
        "Drift": "pricing depends on web",
        "Problems": f"Slow {ODD}",
        "Used by": "cart",
    }.items():
        expect(part(part(page, "Pricing"), group)).to_contain_text(text)


def test_a_requirement_shows_its_five_stages_and_stale_proof(shown):
    page = shown
    box(page, "Cart").click()
    part(page, "Requirements").get_by_role("link", name="Totals").click()
    expect(page.locator(".stages h2")).to_have_text(["Desired", "Actual", "Change", "Proof", "Convergence"])
    for name, text in {
        "Desired": "A cart adds up its items.",
        "Actual": "file:shop/cart.py",
        "Change": "Cart: unchanged",
        "Evidence": "stale: was pass",
        "Constraints": "Money is counted in cents.",
        "Decisions": f"Round {ODD}",
    }.items():
        expect(part(page, name)).to_contain_text(text)
    expect(part(page, "Proof").locator(".hatched")).to_be_visible()
    expect(part(page, "Proof").locator(".good")).to_have_count(0)


def test_a_change_and_two_revisions(shown, served):
    page = shown
    visit(page, "change")
    expect(part(page, "Risk")).to_contain_text("high")
    expect(part(page, "Why this risk")).to_contain_text("a public signature changed")
    expect(part(page, "Tests to run")).to_contain_text("pytest")
    expect(part(page, "Verification plan")).to_contain_text(
        "a store has none" if served.is_store else "kg plan"
    )
    expect(box(page, "shop/cart.py::Cart.total")).to_be_visible()
    part(page, "Files").get_by_role("link", name=ODD_FILE).click()
    expect(part(page, "Source")).to_contain_text("def wish()")
    page.go_back()
    page.get_by_label("Base or range").fill("nowhere")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Unknown revision 'nowhere'")

    visit(page, "problems")
    expect(part(page, "List")).to_contain_text("pricing depends on web")
    part(page, "Producers").get_by_role("link", name="audit").click()
    expect(part(page, "List").get_by_role("listitem")).to_have_text([re.compile("Slow <img")])

    visit(page, "time")
    expect(page.get_by_role("link", name=f"From Design {ODD}")).to_have_attribute("aria-current", "true")
    expect(page.get_by_text("not pushed")).to_have_count(int(served.is_store))
    expect(page.get_by_role("link", name="pricing → web: added")).to_be_attached()
    expect(part(page, "Symbols")).to_contain_text("def discount(amount, coupon, rate)")
    page.get_by_role("link", name="From Now").click()
    page.get_by_role("link", name=f"To Design {ODD}").click()
    page.get_by_role("link", name="pricing → web: removed").dispatch_event("click")
    expect(part(page, "Dependency")).to_contain_text("1 import, 1 call")
    page.go_back()
    part(page, "Symbols").get_by_role("link", name="wish").click()
    expect(part(page, "Source")).to_contain_text("def wish()")


def test_the_keyboard_searches_and_asks_cypher(shown):
    page, keys = shown, shown.keyboard
    box(page, "Web").focus()
    keys.press("Enter")
    expect(part(page, "Changed paths")).to_contain_text(ODD_FILE)
    keys.press("Escape")
    expect(part(page, "At a glance")).to_be_visible()

    keys.press("/")
    expect(page.get_by_role("combobox")).to_be_focused()
    keys.type("Cart.total\n")
    expect(page.get_by_role("heading", level=1)).to_have_text("Cart.total")
    expect(part(page, "Callers")).to_contain_text(re.compile("checkout.*syntax"))
    expect(part(page, "Possible callers")).to_contain_text(re.compile("summary.*heuristic"))
    expect(part(page, "Relations")).to_contain_text("audit")  # it calls `total` on something unknown
    part(page, "Calls").get_by_role("link", name="discount").click()
    expect(part(page, "Source").locator(".hljs-string")).to_have_text(f"'{ODD}'")
    visit(page, "symbol", ref="total")
    page.get_by_role("alert").get_by_role("link", name="Gift.total").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Gift.total")

    keys.press(page.get_by_role("link", name="Cypher").get_attribute("aria-keyshortcuts"))
    page.get_by_role("link", name="call-graph").click()
    page.get_by_label("$name").fill("discount")
    keys.press("Enter")
    expect(page.locator("svg").get_by_role("link", name="shop/web.py::summary", exact=True)).to_be_visible()
    for query, where, text in [
        (
            "MATCH (c:Component) RETURN c.name AS name, c ORDER BY name",
            page.get_by_role("row").nth(1),
            ODD * 2,
        ),
        ("CREATE (n)", page.get_by_role("alert"), "CREATE"),
    ]:
        page.get_by_label("Cypher query").fill(query)
        keys.press("Control+Enter")
        expect(where).to_contain_text(text)


@pytest.mark.parametrize("served", ["checkout"], indirect=True)  # the store plays no part
def test_the_export_stands_alone_in_either_theme(shown):
    page, papers = shown, []
    for is_again in (False, True):
        if is_again:
            page.keyboard.press("t")
            page.reload()
        with page.expect_download() as download:
            page.get_by_role("button", name="Export SVG").click()
        svg = ElementTree.parse(download.value.path()).getroot()
        assert {"Web", "Cart", "Pricing", ODD} <= {text.text for text in svg.iterfind(".//{*}text")}
        assert not any({"href", "class", "style"} & each.attrib.keys() for each in svg.iterfind(".//*"))
        papers.append(svg.find("{*}rect").get("fill"))
    assert papers == ["rgb(255, 255, 255)", "rgb(20, 25, 37)"]


def test_the_page_follows_changes(shown, served):
    page = shown
    box(page, "Pricing").click()
    expect(part(page, "Uses")).to_contain_text("undeclared")
    try:
        served.project.replace(".kg/design/components.yaml", "[constructor]", "[web]")
        served.publish()
        expect(part(page, "Drift").first).to_contain_text("3 aligned")
        expect(part(page, "Uses")).not_to_contain_text("undeclared")
    finally:
        served.project.write(DESIGN)
        served.publish()
    visit(page, "access")
    expect(
        page.get_by_text("Nothing is decided here" if served.is_store else "No verification plan")
    ).to_be_visible()


def test_from_an_empty_folder_to_a_design_and_over_a_restart(project, page):
    hurry(page)
    with project.serving(KG_TOKEN="a+b/c") as server:
        page.goto(f"{server['url']}/#/architecture?as=layers")
        page.get_by_label("Token").fill("wröng")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("refused")
        page.goto(f"{server['url']}/#token=a+b/c")
        expect(page.get_by_text("There is no source code here yet")).to_be_visible()
        for view, text in {
            "requirements": "kg design init",
            "time": "Neither revision",
            "nope": "no such view",
        }.items():
            visit(page, view)
            expect(page.get_by_role("main")).to_contain_text(text)

        page.keyboard.press("1")
        project.write({"app/a.py": "import core.b\n", "core/b.py": "x = 1\n"})
        expect(part(page, "Adopt this architecture")).to_contain_text("kg design init --infer")
        expect(page.get_by_role("link", name="app → core: observed")).to_be_attached()
        project.kg.design_init(infer=True)
        expect(page.get_by_text("The code keeps to its design.")).to_be_visible()
        design = (project.root / ".kg/design/components.yaml").read_text()
        project.write({".kg/design/components.yaml": "- id: [\n"})
        expect(part(page, "In the design files")).to_contain_text(".kg/design/components.yaml")
    expect(page.get_by_role("status")).to_have_text("Offline, retrying")
    project.write({".kg/design/components.yaml": design})
    with project.serving("--port", server["url"].rpartition(":")[2], KG_TOKEN="a+b/c"):
        expect(page.get_by_text("The code keeps to its design.")).to_be_visible()
        page.close()


def test_the_command_for_the_rest_of_a_list_can_be_pasted(project, page):
    project.write({"a.py": ""}).commit()
    project.write({"my app.py": "".join(f"def f{n}(): ...\n" for n in range(301))}).commit()
    with project.serving() as server:
        page.goto(f"{server['url']}/#token={server['token']}")
        visit(page, "change", base="HEAD~1")
        expect(part(page, "Public API")).to_contain_text("kg diff 'HEAD~1' --limit")
        visit(page, "symbol", ref="my app.py", at="HEAD")
        expect(part(page, "Defines")).to_contain_text("1 more: kg outline 'my app.py' --at HEAD")
        page.close()


def test_a_tangle_of_components_is_no_ball(project, page):
    chance, names = random.Random(1), [f"part{number}" for number in range(90)]
    project.write(
        {f"{name}/a.py": "".join(f"import {used}.a\n" for used in chance.sample(names, 12)) for name in names}
    )
    components = [
        {"id": name, "name": name, "implementation": [{"kind": "glob", "path": name}]} for name in names
    ]
    project.write({".kg/project.yaml": "name: tangle", ".kg/design/components.yaml": json.dumps(components)})
    with project.serving() as server:
        page.goto(f"{server['url']}/#token={server['token']}")
        expect(page.get_by_text("60 of 90 components")).to_be_visible()
        expect(page.locator(".box")).to_have_count(60)
        assert page.locator(".arrow").count() < 150
        expect(page.locator(".legend")).to_contain_text(re.compile(r"Of the rest, [\d,]+ point upwards"))
        places = page.locator(".box .body").evaluate_all(
            "all => all.map(each => each.getBoundingClientRect().toJSON())"
        )
        for index, one in enumerate(places):
            assert one["height"] > 25
            assert not any(
                one["y"] == other["y"] and abs(one["x"] - other["x"]) < one["width"]
                for other in places[:index]
            )
        missing = min({*names} - {*page.locator(".box .title").all_text_contents()})
        visit(page, "architecture", component=missing)
        expect(page.locator(".box[aria-current=true] .title")).to_have_text(missing)
        page.close()
