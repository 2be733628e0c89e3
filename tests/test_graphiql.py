"""GraphiQL in a real browser, with no other host in reach."""

from urllib.parse import quote
from urllib.request import urlopen

from playwright.sync_api import expect
from shop import SHOP


def run(page, query=None):
    if query:
        page.locator(".graphiql-query-editor .CodeMirror").click()
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.insert_text(query)
    page.locator(".graphiql-execute-button").click()
    return page.locator(".result-window")


def test_a_person_queries_reads_the_schema_and_subscribes(project, page):
    project.write(SHOP).write({"a.py": 'def f():\n    "<img src=x onerror=alert(1)>"\n'})
    with project.serving(KG_TOKEN="a+b/c") as server:
        page.goto(f"{server['url']}/graphiql#token=a+b/c")
        expect(run(page)).to_contain_text("a.py::f")
        assert page.url == f"{server['url']}/graphiql"
        assert "a+b/c" not in page.evaluate("JSON.stringify(localStorage)")

        result = run(page, '{ graph { node(ref: "f") { ... on SymbolNode { doc } } } }')
        expect(result).to_contain_text("<img src=x onerror=alert(1)>")

        page.get_by_label("Show Documentation Explorer").click()
        page.get_by_role("link", name="Query", exact=True).first.click()
        expect(page.get_by_text("The nodes and edges of one revision, to walk.")).to_be_visible()
        page.get_by_label("Open settings dialog").click()
        page.get_by_role("button", name="Dark").click()
        page.keyboard.press("Escape")

        result = run(page, 'subscription { revisions { symbols(where: {path: "a.py"}) { nodes { name } } } }')
        expect(result).to_contain_text('"name": "f"')
        project.write({"a.py": "def fresh(): ...\n"})
        expect(result).to_contain_text('"name": "fresh"')
        page.close()

        with urlopen(f"{server['url']}/graphiql/LICENSES.txt") as licences:
            assert b"GraphQL Contributors" in licences.read()


def test_the_page_asks_for_the_token_until_it_is_right(project, page):
    with project.write(SHOP).serving() as server:
        page.goto(f"{server['url']}/graphiql#token={quote('wrong')}")
        expect(page.get_by_role("alert")).to_have_text("The server refused that token.")
        page.get_by_label("The token").fill(server["token"])
        page.keyboard.press("Enter")
        expect(run(page, "{ drift { blocking } }")).to_contain_text('"blocking": 0')
        page.reload()
        expect(run(page, "{ designStatus { state } }")).to_contain_text('"state": "valid"')
