"""An incremental build equals a clean one, and does no more than an edit needs."""

import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import Project, everything, split_files

from kg.ingest import builder
from kg.ingest.links import Linker
from kg.repo.worktree import WorkTree
from kg.store.sqlite import pruning

# Few names and many references to them, so that any edit matters to some other file.
PYTHON = [
    "from pkg.{m} import {n}",
    "from pkg.{m} import *",
    "from . import {m}",
    "from .{m} import {n} as {k}",
    "def {n}():\n    return {k}()",
    "def {n}(x: '{k}'):\n    x.run().stop()\n    return x",
    "def {n}(x):\n    x.run()\n    {m}.{k}().stop()",
    "class {n}({k}):\n    def run(self):\n        return self.stop()",
    "class {n}:\n    def stop(self) -> {k}: ...\n    def __init__(self):\n        self.run = {k}",
    "{n} = {k}()",
    "{n} = {k}",
    "{n}().run().stop()",
    "# a comment",
    "def broken(:",
]
TYPESCRIPT = [
    "import {{ {n} }} from './{m}';",
    "import {{ {n} }} from '@/{m}';",
    "export * from './{m}';",
    "export {{ {n} as {k} }} from './{m}';",
    "export function {n}(x: {k}) {{ return x.run(); }}",
    "export class {n} extends {k} {{ run() {{ return this.stop(); }} }}",
    "export interface {n} {{ stop(): {k}; }}",
    "export const {n} = new {k}();",
    "{n}().stop().run();",
]
GO = [
    'import "m/lib"',
    "func {n}(x {k}) *{k} {{ x.Run(); return nil }}",
    "type {n} struct {{\n{k}\n}}",
    "type {n} interface {{\nRun()\n}}",
    "func (x {n}) Run() {{ lib.{k}(nil).Run() }}",
    "var {n} = {k}()",
]
DESIGN = [
    "- {{id: {n}, name: x, implementation: [{{kind: symbol, path: pkg/{m}.py, symbol: {k}}}]}}",
    "- {{id: {n}, name: x, depends_on: [{k}], implementation: [{{kind: glob, path: '**/{m}.*'}}]}}",
]
MARKDOWN = [
    "# {n}",
    "`{n}` and `{n}.run`",
    "`{m}.py::{n}`, `{k}.stop()`",
    "[x](pkg/{m}.py) [y](../{m}.ts) `{m}.go`",
]
GROUPS = {
    "Text\n": (["README.md", "docs/adr/1.md"], MARKDOWN),
    "": (["pkg/__init__.py", "pkg/a.py", "pkg/b.py", "pkg/b/__init__.py", "tests/test_a.py"], PYTHON),
    "\n": (["a.ts", "b.ts", "b/index.ts", "a.js"], TYPESCRIPT),
    "package lib\n": (["lib/a.go", "lib/b.go", "app/a.go", "lib/a_test.go"], GO),
    "# design\n": ([".kg/design/components.yaml", ".kg/design/components/more.yaml"], DESIGN),
    "module m\n": (["go.mod"], ["// {n}"]),
    '{"compilerOptions": {"paths": {"@/*": ["./*"]}}}\n': (["tsconfig.json"], ["// {n}"]),
}
KIND_OF = {path: (header, paths, lines) for header, (paths, lines) in GROUPS.items() for path in paths}


def pieces(templates):
    names = st.sampled_from("ABC")
    return st.builds(
        lambda t, **k: t.format(**k), st.sampled_from(templates), n=names, k=names, m=st.sampled_from("ab")
    )


@settings(
    max_examples=25, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
@given(st.data())
def test_random_edits_deletes_renames_and_reverts(data):
    files = {
        path: data.draw(st.lists(pieces(lines), min_size=2, max_size=6))
        for path, (*_, lines) in KIND_OF.items()
    }
    states, on_disk = [], set()
    with tempfile.TemporaryDirectory() as scratch, Project(scratch) as project:
        if data.draw(st.booleans(), label="follows change events"):
            project.kg.prepare()
        for _ in range(6):
            project.write(dict.fromkeys(on_disk - files.keys()))
            project.write({path: KIND_OF[path][0] + "\n".join(text) + "\n" for path, text in files.items()})
            on_disk = set(files)
            project.assert_equals_clean_build()
            states.append(files)
            files = dict(files)
            path = data.draw(st.sampled_from(sorted(KIND_OF)))
            _, siblings, lines = KIND_OF[path]
            match data.draw(st.sampled_from(["edit", "edit", "edit", "delete", "rename", "revert"])):
                case "edit":
                    text = list(files.get(path, []))
                    at = data.draw(st.integers(0, len(text)))
                    text[at : at + data.draw(st.integers(0, 2))] = data.draw(
                        st.lists(pieces(lines), max_size=2)
                    )
                    files[path] = text
                case "delete":
                    files.pop(path, None)
                case "rename":
                    files[data.draw(st.sampled_from(siblings))] = files.pop(path, [])
                case "revert":
                    files = data.draw(st.sampled_from(states))


SHOP = """
    --- base.py
    class Base:
        def run(self):
            "Runs."
            return 1
    def unused(): ...
    --- child.py
    from base import Base
    class Child(Base):
        def go(self):
            self.run()
            self.later()
    --- other.py
    def alone(): ...
"""


def test_a_body_edit_resolves_only_its_own_file_and_keeps_the_edges_into_it(folder):
    folder.write(SHOP).kg.index()
    work = folder.replace("base.py", '"Runs."', '"Runs fast."\n        print()').kg.index().work
    assert (work.changed, work.parsed, work.resolved) == (1, 1, 1)
    assert folder.callers("Base.run") == ["child.py::Child.go"]


def test_a_new_member_resolves_the_file_that_missed_it(folder):
    folder.write(SHOP).kg.index()
    work = folder.replace("base.py", "def unused(): ...", "    def later(self): ...").kg.index().work
    assert work.resolved == 2
    assert folder.callers("Base.later") == ["child.py::Child.go"]


def test_deleting_a_base_class_leaves_the_subclass_as_in_a_clean_build(folder):
    assert folder.write(SHOP).edges("INHERITS") == {("child.py::Child", "base.py::Base")}
    assert folder.write({"base.py": None}).edges("INHERITS") == set()
    folder.assert_equals_clean_build()


def test_content_seen_before_is_not_parsed_again(folder):
    first = folder.write(SHOP).kg.index()
    text = split_files(SHOP)["other.py"]
    assert folder.write({"other.py": None, "moved/other.py": text}).kg.index().work.parsed == 0
    again = folder.write({"other.py": text, "moved/other.py": None}).kg.index()
    assert (again.revision.id, again.work.changed) == (first.revision.id, 0)


def test_another_extractor_version_uses_no_old_facts_and_keeps_the_history(folder, monkeypatch):
    old = folder.write(SHOP).kg.index().revision.id
    graph = folder.graph()
    folder.write({"other.py": "def changed(): ...\n"}).kg.index()
    monkeypatch.setattr("kg.ingest.indexer.builder_version", lambda: "0" * 16)
    with Project(folder.root) as upgraded:
        assert upgraded.kg.index().work.parsed == 3
        assert upgraded.graph(at=old) == graph


def test_replaying_commits_equals_a_clean_build_and_history_stays_bounded(project):
    project.write(SHOP)
    commits = []
    for number in range(80):
        text = f"class Base:\n    def {'run' if number % 3 else 'later'}(self): ...\ndef f{number}(): ...\n"
        commits.append(project.write({"base.py": text, f"twin{number % 4}.py": text}).commit())
        project.kg.index()
    project.assert_equals_clean_build()
    assert pruning.KEPT_REVISIONS <= project.kg.history().revisions.total <= pruning.KEPT_REVISIONS + 11
    assert project.kg.search("f0", at=commits[0]).results.total == 2  # pruned, and read from git again
    stored = project.kg._database.value("SELECT count(*) FROM source")
    assert stored <= pruning.KEPT_REVISIONS + 11 + 6


@pytest.mark.parametrize("saved", [lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n")])
def test_a_bom_or_crlf_changes_only_the_files_hash(folder, saved):
    before = everything(folder.write(SHOP).kg)
    after = everything(folder.write({path: saved(text) for path, text in split_files(SHOP).items()}).kg)
    assert after["edges"] == before["edges"]
    assert [n for n in after["nodes"] if n.label == "Symbol"] == [
        n for n in before["nodes"] if n.label == "Symbol"
    ]


def test_a_file_rewritten_during_a_build_is_stored_under_the_content_that_was_parsed(folder, monkeypatch):
    read, texts = WorkTree._read_all, ["def newer(): ...\n"]

    def rewrite_then_read(self, paths):
        while texts:
            folder.write({"other.py": texts.pop()})
        return read(self, paths)

    with monkeypatch.context() as patch:
        patch.setattr(WorkTree, "_read_all", rewrite_then_read)
        assert folder.write(SHOP).kg.search("newer").results.total == 1
    assert folder.write(SHOP).kg.search("newer").results.total == 0
    folder.assert_equals_clean_build()


@pytest.mark.own_parsers
def test_workers_that_share_the_resolving_give_the_same_graph(folder, monkeypatch):
    fixtures = sorted((Path(__file__).parent / "languages").glob("*/*.txt"))
    folder.write(
        {
            f"{each.parent.name}-{each.stem}/{path}": text
            for each in fixtures
            for path, text in split_files(each.read_text()).items()
        }
    )
    linked_here, link = [], Linker.link

    def slowly(self, path):
        time.sleep(0 if len(linked_here) > 100 else 0.02)  # or this process is done before a worker starts
        linked_here.append(path)
        return link(self, path)

    with monkeypatch.context() as patch:
        patch.setattr(Linker, "link", slowly)
        patch.setattr(builder, "SHARED_FROM_SYMBOLS", 0)
        folder.kg._indexer.workers().size = 3
        assert folder.kg.index().work.resolved > len(linked_here)
    monkeypatch.setattr(builder, "SHARED_FROM_SYMBOLS", 10**9)
    folder.assert_equals_clean_build()


def test_a_fault_in_resolving_costs_one_file_until_something_changes(folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("kg.ingest.syntax.languages.python.rules.PythonRules.module", lambda *_: [][0])
        assert folder.write(SHOP).problems() == {"child.py": "resolution-failed"}
    folder.write({"other.py": "def another(): ...\n"}).assert_equals_clean_build()
