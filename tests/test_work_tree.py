"""Which files are indexed, and that every change to them is seen at once."""

import os
import shutil
import sys

import pytest
from support import Project

from kg.model.errors import BadInput


def paths(project):
    return {row["properties"]["path"] for row in project.graph() if row["label"] == "File"}


def names(project):
    return {row["properties"]["name"] for row in project.graph() if row["label"] == "Symbol"}


@pytest.fixture(params=["scanning", "following events"])
def tree(request, project):
    project.write(
        {"a.py": "def a(): ...\n", "lib/b.py": "def b(): ...\n", ".gitignore": "out/\n*.log\n"}
    ).commit()
    project.write({"logs/x.log": "", "out/c.py": "def c(): ...\n"})
    (project.root / "empty/deep").mkdir(parents=True)
    if request.param != "scanning":
        project.kg.prepare()
    assert names(project) == {"a", "b"}
    return project


def test_writes_of_the_same_size_and_time_are_each_seen(tree):
    stamp = (tree.root / "a.py").stat()
    for letter in "cdefgh":
        tree.write({"a.py": f"def {letter}(): ...\n"})
        os.utime(tree.root / "a.py", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
        assert names(tree) == {letter, "b"}


@pytest.mark.parametrize("path", ["n.py", "empty/deep/n.py", "logs/n.py", "new/er/n.py", "odd \t:näme*.py"])
def test_a_new_file_is_seen_and_then_followed(tree, path):
    assert "n" in names(tree.write({path: "def n(): ...\n"}))
    assert "m" in names(tree.write({path: "def m(): ...\n"}))
    assert names(tree.write({path: None})) == {"a", "b"}


def test_saving_by_rename_is_seen(tree):
    tree.write({"a.py.tmp": "def saved(): ...\n"})
    os.replace(tree.root / "a.py.tmp", tree.root / "a.py")
    assert names(tree) == {"saved", "b"}


def test_folders_that_move_go_and_come_back(tree):
    (tree.root / "lib").rename(tree.root / "moved")
    assert paths(tree) == {".gitignore", "a.py", "moved/b.py"}
    assert names(tree.write({"moved/b.py": "def d(): ...\n"})) == {"a", "d"}
    shutil.rmtree(tree.root / "moved")
    assert names(tree.write({"moved/e.py": "def e(): ...\n"})) == {"a", "e"}
    assert names(tree.write({"moved/e.py": "def f(): ...\n"})) == {"a", "f"}


def test_edits_are_seen_beside_what_makes_the_files_be_listed_again(tree):
    tree.write({"a.py": "def committed(): ...\n"}).commit()
    assert names(tree) == {"committed", "b"}
    assert names(tree.write({"lib/b.py": "def c(): ...\n", "new/n.py": "", "a.py": None})) == {"c"}
    (outside := tree.root.parent / "outside").mkdir()
    (outside / "b.py").write_text("def d(): ...\n")
    shutil.rmtree(tree.root / "lib")
    outside.rename(tree.root / "lib")
    assert names(tree) == {"d"}
    tree.git("checkout", "-q", ".")
    assert names(tree) == {"committed", "b"}


def test_a_server_does_not_examine_untouched_files_after_a_commit(project, monkeypatch):
    project.write({"a.py": "", "lib/b.py": ""}).kg.prepare()
    examined, lstat = [], os.lstat
    project.write({"a.py": "def a(): ...\n"}).commit()
    monkeypatch.setattr(os, "lstat", lambda path: examined.append(os.path.basename(path)) or lstat(path))
    assert names(project) == {"a"}
    assert ("a.py" in examined, "b.py" in examined) == (True, sys.platform != "linux")


def test_changes_to_ignore_rules_are_seen(tree):
    assert "c" in names(tree.write({".gitignore": ""}))
    assert "d" in names(tree.write({"out/c.py": "def d(): ...\n"}))
    assert "d" not in names(tree.write({".git/info/exclude": "out\n"}))
    tree.git("add", "-f", "out/c.py")
    assert "d" in names(tree)
    assert "e" in names(tree.write({"out/c.py": "def e(): ...\n"}))


def test_a_commit_is_named_at_once(tree):
    commit = tree.commit()
    assert tree.kg.index().revision.commit == commit


def test_a_write_through_a_hard_link_is_seen(tree, tmp_path):
    (tmp_path / "outside.py").write_text("def h(): ...\n")
    os.link(tmp_path / "outside.py", tree.root / "h.py")
    assert "h" in names(tree)
    (tmp_path / "outside.py").write_text("def i(): ...\n")
    assert "i" in names(tree)


def test_include_and_exclude_settings(tree):
    tree.write({"lib/gen/x.py": "", "lib/y_pb2.py": "", "docs/lib/z.py": ""})
    tree.write(
        {".kg/config.toml": '\ufeff[index]\r\ninclude = ["/lib"]\r\nexclude = ["gen/", "*_pb2.py"]\r\n'}
    )
    assert paths(tree) == {".kg/config.toml", "lib/b.py"}
    assert tree.graph(at=tree.commit()) == tree.graph()
    tree.write({".kg/config.toml": "[index]\nexlude = []\n"})
    with pytest.raises(BadInput, match=r"config\.toml.*exlude"):
        tree.kg.index()
    assert "a.py" in paths(tree.write({".kg/config.toml": None}))


def test_a_folder_without_git_follows_its_ignore_files_and_is_left_untouched(folder):
    folder.write(
        {"a.py": "", ".gitignore": "b.py\n", "b.py": "", "node_modules/x/i.js": "", ".venv/c.py": ""}
    )
    before = sorted(folder.root.rglob("*"))
    assert paths(folder) == {"a.py", ".gitignore"}
    assert sorted(folder.root.rglob("*")) == before


def test_an_ignore_file_with_bytes_that_are_not_utf8(project):
    project.write({".gitignore": b"# caf\xe9 \xff\nb.py\n", "a.py": "", "b.py": ""})
    assert paths(project) == {".gitignore", "a.py"}


def test_other_repositories_are_never_entered(tree):
    for place in ("out/clone", "vendored"):
        tree.write({f"{place}/x.py": "def x(): ...\n"}).git("init", "-q", place)
    assert names(tree) == names(tree.write({"vendored/y.py": "def y(): ...\n", "y.log": ""})) == {"a", "b"}
    assert "y.log" not in paths(tree)
    assert tree.problems() == {"vendored": "nested-repository"}


def test_links_are_never_followed(tree, tmp_path):
    (tmp_path / "secret").mkdir()
    (tmp_path / "secret/b.py").write_text("def secret(): ...\n")
    shutil.rmtree(tree.root / "lib")
    (tree.root / "lib").symlink_to(tmp_path / "secret")
    (tree.root / "c.py").symlink_to(tmp_path / "secret/b.py")
    assert names(tree) == {"a"}
    assert tree.problems() == {"c.py": "symlink"}
    assert tree.graph(at=tree.commit()) == tree.graph()


def test_a_subfolder_asks_about_its_repository_unless_it_is_ignored(tree):
    with Project(tree.root / "lib") as inside, Project(tree.root / "out") as ignored:
        assert names(inside) == {"a", "b"}
        assert names(ignored) == {"c"}


def test_a_nested_worktree_has_its_own_answers_and_shares_what_is_extracted(tree):
    tree.git("worktree", "add", "-q", "nested/x7f3")
    with Project(tree.root / "nested/x7f3") as worktree:
        indexed = worktree.write({"f.py": "def f(): ...\n"}).kg.index()
        assert (indexed.work.parsed, indexed.revision.root) == (1, str(worktree.root))
        assert (names(worktree), names(tree)) == ({"a", "b", "f"}, {"a", "b"})
        assert worktree.kg.history().revisions.total == 1


def test_clones_have_their_own_answers_and_equal_content_is_one_revision(tree, tmp_path):
    tree.git("clone", "-q", ".", str(tmp_path / "clone"))
    with Project(tmp_path / "clone") as clone:
        assert clone.kg.index().revision.id == tree.kg.index().revision.id
        assert clone.graph() == tree.graph()
        clone.git("switch", "-qc", "other")
        commit = clone.write({"a.py": "def z(): ...\n"}).commit()
        assert (names(clone), names(tree)) == ({"z", "b"}, {"a", "b"})
        assert f"{commit[:10]}) of {clone.root}" in clone.kg.search("z").text()


def test_state_inside_the_tree_is_not_indexed(folder, monkeypatch):
    monkeypatch.setenv("KG_HOME", str(folder.root / "state"))
    first = folder.write({"a.py": ""}).kg.index().revision.id
    assert (paths(folder), folder.kg.index().revision.id) == ({"a.py"}, first)


def test_running_out_of_watches_falls_back_to_scanning(project, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("kg.repo.watch.Watcher._watch", full)
    project.write({"a.py": "def a(): ...\n"}).kg.prepare()
    assert names(project.write({"a.py": "def b(): ...\n"})) == {"b"}


if sys.platform == "linux":  # other systems refuse such a name

    def test_a_name_that_is_not_utf8_is_a_diagnostic(tree):
        tree.write({os.fsdecode(b"caf\xe9.py"): "def x(): ...\n"})
        assert tree.problems() == {"caf\\xe9.py": "unreadable"}
        assert tree.graph(at=tree.commit()) == tree.graph()
        assert tree.write({os.fsdecode(b"caf\xe9.py"): None}).problems() == {}


def test_an_open_workspace_survives_its_state_being_deleted_and_git_arriving(folder):
    folder.write({"a.py": "def a(): ...\n"}).kg.prepare()
    shutil.rmtree(os.environ["KG_HOME"])
    assert names(folder.write({"b.py": "def b(): ...\n"})) == {"a", "b"}
    folder.git("init", "-q")
    commit = folder.commit()
    assert folder.kg.index().revision.commit == commit


def test_an_edit_to_a_large_file_that_keeps_its_size_is_another_revision(project):
    project.write({"data.json": "1" * 3_000_000}).commit()
    first = project.kg.status().revision.id
    assert first == project.kg.status(at="HEAD").revision.id
    assert project.write({"data.json": "2" * 3_000_000}).kg.status().revision.id != first
    assert project.write({"data.json": "1" * 3_000_000}).kg.status().revision.id == first


@pytest.mark.parametrize("is_watching", [False, True])
def test_the_commit_of_a_submodule_is_part_of_the_revision(project, is_watching):
    def present(at=None):
        return project.kg.status(at=at).revision.id

    library = Project(project.root.parent / "library").write({"a.py": "a = 1\n"})
    library.git("init", "-q")
    library.commit()
    library.write({"a.py": "a = 2\n"}).commit()
    project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib")
    project.commit()
    if is_watching:
        project.kg.prepare()
    first = present()
    assert first == present("HEAD")
    project.git("-C", "lib", "checkout", "-q", "HEAD^")
    second = present()
    project.commit()
    assert first != second == present() == present("HEAD")
    project.git("submodule", "deinit", "-q", "lib")
    assert present() == second
