"""The file that `kg watch` gives a browser. It is apart, as Playwright allows no other event loop."""

from kg.api.session import Session
from kg.api.tui import observatory
from kg.api.tui.observatory import Observatory


def test_the_private_page_takes_a_browser_to_the_server_as_the_operator(project, page, monkeypatch):
    root = str(project.write({"a.py": ""}).root)
    served, opened = Observatory(Session(root, {}), root), []
    monkeypatch.setattr(observatory, "open_in_browser", lambda root, address: opened.append(address))
    try:
        served.open()
        page.goto(opened[0])
        page.wait_for_url(served.link().partition("#")[0] + "**")
        arrived = page.evaluate("performance.getEntriesByType('navigation')[0].name")
        assert arrived == served.link()
    finally:
        served.close()
