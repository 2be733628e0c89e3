"""The manual is true: its examples run, and what it names exists.

`test_proof_loop`, `test_design_files`, `test_export`, `test_limits` and `test_setup` each hold one page to more.
"""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from kg import Workspace
from kg.api.cli import run
from kg.api.graphql.documents import read_document
from kg.api.graphql.schema import schema
from kg.model.operation import OPERATIONS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
WRITTEN = [page for page in PAGES if page.name != "reference.md"]  # `test_cli` runs that one's examples
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)

# What stands for something of the reader's own: a placeholder, an id from an earlier reply, a report or a server.
READERS_OWN = re.compile(
    r"\b(ID|HANDLE|QUERY|SHA256|COMMAND)\b|\b[A-Z]{1,2}-[0-9a-f]{10}|\$[({A-Z]\w*(?!.*')|path/to|--store"
    r"|\b(import|forget|claim|submit)\b|~/"
)
# These stay, or run programs after an approval. Their own tests start them.
NOT_RUN = re.compile(
    r"kg (mcp$|serve$|serve --|watch|push|semantic (?!status)|verify$|verify --full|\w+ run\b)"
)
GATES = ("kg check --require-proof", "kg plan status")  # nothing was proven, so they rightly fail
ALONE = {
    "no-design-folder",
    "unknown-reference",
    "broken-mapping",
}  # what a design file is told for lack of the other files and the code
FILES = {
    "docs/pricing.md": "# Pricing\n\n## Rounding\n\n`Cart` counts in cents.\n",
    "scenarios.yaml": "- {goal: reject expired coupons, required: [shop/prices.py]}\n",
    "shop/rates.py": "import requests\nrequests.get(url)\n",
    "api/api.go": "package api\nfunc f() error { if err != nil { return err } }\n",
    "web/x.ts": "class X { m() { go() } }\n",
}


def blocks(language, pages=WRITTEN):
    return [text for page in pages for kind, text in FENCED.findall(page.read_text()) if kind == language]


def commands(page):
    lines = (line.removeprefix("$ ") for text in blocks("sh", [page]) for line in text.splitlines())
    found = (command.strip() for line in lines for command in re.sub(r"\s+# .*", "", line).split(" && "))
    return [command for command in found if command.startswith("kg ")]


def runnable(page):
    return [each for each in commands(page) if not (READERS_OWN.search(each) or NOT_RUN.match(each))]


@pytest.mark.parametrize("page", list(filter(runnable, WRITTEN)), ids=lambda page: page.name)
def test_a_pages_commands_run_in_order(shop, page, capfd, monkeypatch):
    shop.write(FILES).commit()
    shop.git("tag", "v1.0")
    shop.git("update-ref", "refs/remotes/origin/main", "HEAD")
    shop.git("switch", "-qc", "feature")
    shop.replace("shop/prices.py", "= 2", "= 3").commit()
    shop.git("tag", "v2.0")
    monkeypatch.chdir(shop.root)
    for command in runnable(page):
        if "design init" in command:
            shutil.rmtree(shop.root / ".kg")
        words, _, target = command.partition(" > ")
        status, printed = run(shlex.split(words)[1:]), capfd.readouterr()
        assert (status, printed.err) == (command in GATES, ""), f"{command}\n{printed.out}"
        assert printed.out
        if target:
            shop.write({target: printed.out})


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
    examples = [text for text in blocks("yaml") + blocks("toml") if text.startswith("# .kg/")]
    assert examples
    for number, text in enumerate(examples):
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


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"^\| \[[^]]+\]\(docs/([^)]+)\)", PAGES[0].read_text(), re.MULTILINE))
    assert listed == {page.name for page in (ROOT / "docs").glob("*.md")}
