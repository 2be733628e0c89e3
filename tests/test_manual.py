"""The manual is true: its examples run, and what it names exists.

`test_proof_loop`, `test_design_files`, `test_export`, `test_limits` and `test_setup` each hold one page to more.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from coverage import CoverageData
from support import Project

from kg import Workspace
from kg.api.cli import run
from kg.api.graphql.documents import read_document
from kg.api.graphql.schema import schema
from kg.ingest.providers.scip_format import read_index
from kg.model.operation import OPERATIONS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
WRITTEN = [page for page in PAGES if page.name != "reference.md"]  # `test_cli` runs that one's examples
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)

# These keep running, or need a server or a download. Their own tests start them.
NOT_RUN = re.compile(
    r".*(\b(mcp|serve|serve --port \d+)$|\b(watch|push|semantic (?!status))|--store|--revoke)"
)
GATES = ("kg plan run", "kg plan status")  # a review is missing, so they rightly fail
# What the reader copies from the latest reply that has one, by the way that a page writes it.
COPIED = {
    r"\bID\b": r"\b[0-9a-f]{16}(?= pending)",
    r"\bHANDLE\b": r"(?<=for pack_status: )\w+",
    r"(?<= )[0-9a-f]{12}\b": r"(?<=sha256 )[0-9a-f]{12}",
} | dict.fromkeys(rf"\b{kind}-[0-9a-f]{{10}}[\w-]*" for kind in ("F", "P", "S", "VJ"))
ALONE = {
    "no-design-folder",
    "unknown-reference",
    "broken-mapping",
}  # what a design file is told for lack of the other files and the code
FILES = {
    "docs/pricing.md": "# Pricing\n\n## Rounding\n\n`Cart` counts in cents.\n",
    "scenarios.yaml": "- {goal: reject expired coupons, required: [shop/prices.py]}\n",
    "crash.txt": 'File "/srv/shop/prices.py", line 5, in discount\nAttributeError: expired\n',
    "shop/rates.py": "import requests\nrequests.get('https://example.com')\n",
    "api/api.go": "package api\nfunc f() error { if err != nil { return err } }\n",
    "web/x.ts": "class X { m() { go() } }\n",
    "tests/test_web.py": "def test_checkout(): ...\n",
    ".kg/executors.yaml": "executors: [{id: fuzzer, stage: fuzz, program: 'true'}]\n",
    "ruff.toml": "lint.select = ['E9']\n",
    ".gitignore": "*.sarif\n*.scip\n.coverage\n",
}
IN_HOME = {
    "junit.xml": '<testsuite><testcase classname="tests.test_web" name="test_checkout"/></testsuite>',
    "handbook/overview.md": "# Shop\n\n![map](map.png)\n\n## Carts\n\nSee `Cart`.\n",
    "handbook/adr/0001-cents.md": "# Cents\n\n`discount()` counts in cents.\n",
    "handbook/old.md": "\n",
    "handbook/org.pdf": "%PDF",
}


def blocks(language, pages=WRITTEN):
    return [text for page in pages for kind, text in FENCED.findall(page.read_text()) if kind == language]


def examples(page):
    """Each command, with the lines that the page says it prints."""
    for kind, text in FENCED.findall(page.read_text()):
        steps = {"sh": text.splitlines(), "console": re.split(r"(?m)^\$ ", text)[1:]}.get(kind, [])
        for line, *shown in (step.splitlines() for step in steps if step):
            for command in re.sub(r"\s+# .*", "", line).split(" && "):
                if command.startswith("kg "):
                    yield command, shown


def commands(page):
    return [command for command, _ in examples(page)]


def runnable(page):
    return [each for each in examples(page) if page.name != "proof-loop.md" and not NOT_RUN.match(each[0])]


def write_reports(shop):
    """What other tools would have written about the shop."""
    place = {"artifactLocation": {"uri": "shop/rates.py"}, "region": {"startLine": 2, "startColumn": 1}}
    result = {
        "ruleId": "B113",
        "message": {"text": "Call to requests without timeout"},
        "locations": [{"physicalLocation": place}],
    }
    log = {"version": "2.1.0", "runs": [{"tool": {"driver": {"name": "Bandit"}}, "results": [result]}]}
    index = read_index(b"\n\0")
    index.metadata.tool_info.name = "scip-typescript"
    index.documents.add(relative_path="web/x.ts").occurrences.add(
        range=[0, 6, 7], symbol="scip-typescript npm web 1 `x.ts`/X#", symbol_roles=1
    )
    shop.write({"bandit.sarif": json.dumps(log), "index.scip": index.SerializeToString()})
    CoverageData(shop.root / ".coverage").add_lines({str(shop.root / "shop/prices.py"): [1, 3, 5]})


def typed(command, said):
    """The arguments that a shell makes of it, once the reader has put in what is theirs."""
    command = re.sub(r"path/to/\w+", ".", command)
    for written, real in COPIED.items():
        if re.search(written, command):
            command = re.sub(written, re.findall(real or written, said)[-1], command)
    printed = subprocess.check_output(["sh", "-c", rf"printf '%s\0' {command}"], text=True)
    return printed.split("\0")[1:-1]


def shows(printed, lines):
    """Whether it has these lines, in order. Ids and hashes differ, and `…` stands for anything."""
    rest = iter(printed.splitlines())
    patterns = (re.escape(re.sub(r"\b[0-9a-f]{8,}\b", "…", line)).replace("…", ".*") for line in lines)
    return all(any(re.fullmatch(pattern, each) for each in rest) for pattern in patterns)


@pytest.mark.parametrize("page", list(filter(runnable, WRITTEN)), ids=lambda page: page.name)
def test_a_pages_commands_run_in_order(shop, page, capfd, monkeypatch):
    def kg(*words):
        return run(words), *capfd.readouterr()

    shop.write(FILES).commit()
    shop.git("tag", "v1.0")
    shop.git("update-ref", "refs/remotes/origin/main", "HEAD")
    shop.git("switch", "-qc", "feature")
    shop.replace("shop/prices.py", "= 2", "= 3").commit()
    shop.git("tag", "v2.0")
    write_reports(shop)
    monkeypatch.chdir(shop.root)
    monkeypatch.setenv("TMPDIR", str(Path.home()))
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    said = kg("verify")[2] if "kg trust approve ID" in commands(page) else ""  # it leaves a request
    for command, shown in runnable(page):
        if "design init" in command:
            shutil.rmtree(shop.root / ".kg")
        elif "evidence import" in command:
            shop.git("stash", "--include-untracked")  # back to the design that has a requirement
        Project(Path.home()).write(IN_HOME)  # anew, since a report must be later than the code
        line, _, target = command.partition(" > ")
        status, printed, error = kg(*typed(line, said))
        if asked := re.search(r"`kg (trust approve .*?)`", error):
            kg(*asked[1].split())
            status, printed, error = kg(*typed(line, said))
        is_quiet = not error or "--print-config" in command  # which names its file there
        assert (status, is_quiet) == (command in GATES, True), f"{command}\n{printed}{error}"
        assert printed and shows(printed, shown), f"{command}\n{printed}"
        said += printed
        if target:
            shop.write({os.path.expanduser(target): printed})


def test_every_command_and_option_that_is_named_exists(capfd):
    def help_of(words):
        with pytest.raises(SystemExit):
            run([*words, "--help"])
        return capfd.readouterr().out

    general, helps = help_of([]), {}
    names = {each.command for each in OPERATIONS.values()} | {"serve clients"}
    for page in WRITTEN:
        for mention in commands(page) + re.findall(r"`(kg [^`]+)`", FENCED.sub("", page.read_text())):
            bare = re.sub(r"'.*'|\".*\"|(-C|--store) \S+|--allow-risky-exec|[|>] .*", "", mention)
            words = re.match(r"[a-z -]*?(?= -|$| [^a-z]|[^a-z -])", bare[2:])[0].split()
            if words:
                name = " ".join(words[:2]) if " ".join(words[:2]) in names else words[0]
                if name not in helps:
                    is_family = name not in names and any(each.startswith(name + " ") for each in names)
                    helps[name] = "" if is_family and name != "serve" else help_of(name.split())
                known = re.findall(r"--[a-z-]+", general + helps[name])
                assert set(re.findall(r"--[a-z-]+", bare)) <= set(known), f"{page.name}: {mention}"


def test_the_cypher_examples_name_only_what_the_graph_has(shop):
    queries = blocks("cypher")
    assert (
        [shop.kg.cypher(query, parameters={"name": "total"}).warnings for query in queries]
        == [[]] * len(queries)
        != []
    )


def test_the_graphql_examples_are_valid():
    documents = [read_document(schema(), query) for query in blocks("graphql")]
    assert [isinstance(each, list) for each in documents] == [False] * len(documents) != []


def test_the_python_example_runs(shop, capfd):
    [example] = blocks("python", [ROOT / "docs/asking.md"])
    exec(example.replace("path/to/repository", str(shop.root)), {})
    assert capfd.readouterr().out.startswith("shop/prices.py\n")


def test_each_example_of_a_design_or_settings_file_is_read_without_complaint(tmp_path):
    files = [text for text in blocks("yaml") + blocks("toml") if text.startswith("# .kg/")]
    assert files
    for number, text in enumerate(files):
        path = tmp_path / str(number) / text.split()[1]
        path.parent.mkdir(parents=True)
        path.write_text(text)
        with Workspace.open(tmp_path / str(number)) as workspace:
            codes = {each.code for each in workspace.status().diagnostics.items}
        assert codes <= ALONE, text


def test_links_lead_to_a_page_and_a_heading():
    for page in PAGES:
        prose = FENCED.sub("", page.read_text())
        for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name} links to {path}"
            if heading:
                titles = re.findall(r"^#+ (.*)", FENCED.sub("", target.read_text()), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]
                assert heading in anchors, f"{page.name} links to {path}#{heading}"


def test_the_map_has_every_package_and_names_only_files_that_exist():
    page = (ROOT / "docs/architecture.md").read_text()
    mapped = page[page.index("## Map") : page.index("## Invariants")]
    packages = {each.parent.name for depth in ("*", "*/*") for each in ROOT.glob(f"kg/{depth}/__init__.py")}
    assert packages <= set(re.findall(r"`(?:kg/)?(\w+)`", mapped))
    paths = re.findall(r"`(\w+/[\w/.]+)`", page.replace("`kg/", "`"))
    assert [path for path in paths if not (ROOT / "kg" / path).exists()] == []
    assert [
        name for name in re.findall(r"`(test_\w+)`", page) if not (ROOT / f"tests/{name}.py").exists()
    ] == []


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"^\| \[[^]]+\]\(docs/([^)]+)\)", PAGES[0].read_text(), re.MULTILINE))
    assert listed == {page.name for page in (ROOT / "docs").glob("*.md")}
