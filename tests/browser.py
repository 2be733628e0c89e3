"""Fixtures that drive the system's Chromium. `KG_CHROMIUM` names another executable."""

import os
import shutil
from urllib.parse import urlsplit

import pytest
from support import leave_out

_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="module")  # while Playwright runs, no other test could start an event loop
def chromium():
    names = [os.environ.get("KG_CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    if not (executable := next(filter(None, map(shutil.which, names)), None)):
        leave_out("Chromium is not installed: see .ci/chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=executable, args=_FLAGS)
        yield browser
        browser.close()


def hurry(page):
    """For a test that waits on the page's polls and retries, which are seconds apart."""
    page.add_init_script(
        "const later = setTimeout; window.setTimeout = (run, ms) => later(run, Math.min(ms, 500));"
    )


@pytest.fixture
def page(chromium):
    """The test fails if a script throws, the page breaks its content security policy, or it asks another host."""
    context = chromium.new_context(viewport={"width": 1400, "height": 900})
    opened, problems = context.new_page(), []

    def on_console(message):
        if "Content Security Policy" in message.text:
            problems.append(message.text)

    def on_request(request):
        if urlsplit(request.url).hostname not in ("127.0.0.1", None):
            problems.append(f"asked for {request.url}")

    opened.on("pageerror", lambda error: problems.append(str(error)))
    opened.on("console", on_console)
    context.on("request", on_request)
    yield opened
    context.close()
    assert not problems, problems
