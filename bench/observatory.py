"""The Observatory's first useful paint: from opening its link until the architecture is on the screen.

python bench/observatory.py REPOSITORY [--runs 5]

The repository is indexed first. Each run starts a new server and a browser with an empty cache, opens the page, and then
opens it again as a second visitor would. The times are the browser's own.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import time

from playwright.sync_api import sync_playwright

from tools import KG, serving

# The frame after the one in which the first component appears.
WATCH = """window.painted = new Promise((done) => {
    const look = () => requestAnimationFrame(document.querySelector(".box") ? () => done(performance.now()) : look);
    look();
})"""


def first_paint(browser, server):
    with browser.new_context(viewport={"width": 1440, "height": 900}) as context:
        page = context.new_page()
        page.add_init_script(WATCH)
        page.goto(f"{server['url']}/#token={server['operator_token']}")
        page.wait_for_selector(".box", timeout=120_000)
        return page.evaluate("window.painted") / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("--runs", type=int, default=5)
    arguments = parser.parse_args()
    subprocess.run([*KG, "-C", arguments.repository, "index"], check=True, stdout=subprocess.DEVNULL)
    times = {"a server's first visitor": [], "a later visitor": []}
    with sync_playwright() as playwright:
        executable = shutil.which(os.environ.get("KG_CHROMIUM", "chromium"))
        browser = playwright.chromium.launch(executable_path=executable, args=["--disable-gpu"])
        for _ in range(arguments.runs):
            with serving(arguments.repository) as (_, server):
                for found in times.values():
                    found.append(first_paint(browser, server))
                    time.sleep(1)  # the rest of the page's questions end
    for name, found in times.items():
        print(f"{name}: median {statistics.median(found):.2f} s, from {min(found):.2f} to {max(found):.2f}")


if __name__ == "__main__":
    main()
