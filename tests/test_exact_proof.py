"""Proof goes stale with what a test can see and the graph cannot: modes, and edits in submodules."""

import hashlib

import pytest
from proving import executors, require, script, states
from support import Project


def present(project, at=None):
    return project.kg.status(at=at).revision.id


@pytest.fixture(params=["scanning", "watching"])
def checked(trusting, request):
    require(executors(trusting, script("smoke", "pass")), ["smoke"])
    if request.param == "watching":
        trusting.kg.prepare()
    return trusting


def test_a_file_that_is_no_longer_executable(checked):
    tool = checked.write({"tool.sh": "true\n"}).root / "tool.sh"
    tool.chmod(0o755)
    checked.commit()
    checked.kg.verify(full=True)
    assert states(checked) == states(checked, at="HEAD") == {"smoke": "proven"}
    tool.chmod(0o644)
    assert states(checked) == {"smoke": "stale"}
    tool.chmod(0o700)  # git keeps no more than the owner's bit
    assert states(checked) == {"smoke": "proven"}


def test_where_git_ignores_modes_its_index_has_them(project):
    project.git("config", "core.fileMode", "false")
    project.write({"a.sh": "true\n", "b.txt": ""}).git("add", "--chmod=+x", "a.sh")
    (project.root / "b.txt").chmod(0o777)
    project.commit()
    assert present(project) == present(project, "HEAD")


def test_what_git_does_in_checking_a_submodule_out_is_no_edit(checked):
    data = b"\0model"
    pointer = (
        f"version https://git-lfs.github.com/spec/v1\noid sha256:{hashlib.sha256(data).hexdigest()}\nsize 6\n"
    )
    library = Project(checked.root.parent / "library")
    library.git("init", "-q")
    library.write({".gitattributes": "*.bat eol=crlf\n", "a.bat": "a\n", "a.sh": "a\n", "a.bin": pointer})
    library.write({"docs/a.md": ""}).commit()
    checked.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib")
    checked.commit()
    checked.git("-C", "lib", "sparse-checkout", "set", "other")
    checked.write({"lib/a.bin": data}).kg.verify(full=True)
    assert states(checked, at="HEAD") == {"smoke": "proven"}
    assert states(checked.write({"lib/a.sh": "a\r\n"})) == {"smoke": "stale"}


def test_an_uncommitted_edit_in_a_submodule(checked):
    library = Project(checked.root.parent / "library").write({"a.py": "a = 1\n"})
    library.git("init", "-q")
    library.commit()
    checked.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib")
    checked.commit()
    checked.write({"lib/a.py": "a = 2\n"}).kg.verify(full=True)
    with Project(checked.root) as later:
        assert (states(later), states(later, at="HEAD")) == ({"smoke": "proven"}, {"smoke": "stale"})
    assert states(checked.write({"lib/a.py": "a = 1\n"})) == {"smoke": "stale"}
    checked.kg.verify(full=True)
    assert states(checked, at="HEAD") == {"smoke": "proven"}
    assert states(checked.write({"lib/new.py": ""})) == {"smoke": "stale"}
    assert states(checked.write({"lib/new.py": None})) == {"smoke": "proven"}
