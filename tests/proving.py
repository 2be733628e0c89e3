"""What the tests of verification share: the real runners, and designs that name their tests."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from support import leave_out

from kg import Workspace

SAMPLES = Path(__file__).parent / "runners"
RUNNERS = Path(os.environ.get("KG_TEST_RUNNERS") or Path(__file__).parents[1] / ".venv/runners")
# Each test has an empty home, and these would be fetched or built again for each.
_KEPT = {
    name: os.environ.get(name) or os.path.expanduser(default)
    for name, default in (("RUSTUP_HOME", "~/.rustup"), ("GOCACHE", "~/.cache/go-build"))
}


def need(*tools):
    for tool in tools:
        if not (tool.exists() if isinstance(tool, Path) else shutil.which(tool)):
            reason = f"{tool} is not installed; see .ci/test-runners"
            leave_out(reason)


@pytest.fixture
def trusting(project, monkeypatch):
    """A project whose programs may run."""
    for name, value in _KEPT.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
    project.kg = Workspace.open(project.root, allow_risky_exec=True)
    return project.write({".gitignore": "target/\nnode_modules\n.hypothesis/\nreports/\n"})


def sample(project, name):
    project.write((SAMPLES / f"{name}.txt").read_text())
    if name == "java":
        need("mvn", RUNNERS / "maven")
        options = f"-o\n-Dmaven.repo.local={RUNNERS}/maven\n"
        project.write({"pom.xml": (SAMPLES / "pom.xml").read_text(), ".mvn/maven.config": options})
    elif name == "node":
        need("node", RUNNERS / "node_modules")
        shutil.copytree(RUNNERS / "node_modules", project.root / "node_modules", True, copy_function=_link)
    elif name != "python":
        need({"rust": "cargo"}.get(name, name))
    return project


def _link(source, target):
    try:
        os.link(source, target)
    except OSError:  # another file system
        shutil.copy2(source, target)


def require(project, tests):
    """A criterion for each `path::symbol` or check, with that as its title."""

    def entry(test):
        path, _, symbol = test.partition("::")
        return {"kind": "test", "path": path, "symbol": symbol} if symbol else {"kind": "check", "id": test}

    criteria = [
        {"id": f"AC-{n}", "title": test, "statement": "It holds.", "verification": [entry(test)]}
        for n, test in enumerate(tests)
    ]
    return project.write({".kg/design/acceptance.yaml": json.dumps(criteria)})


def states(project, **arguments):
    return {each.title: each.state for each in project.kg.evidence(limit=100, **arguments).criteria.items}


def results(answer):
    return {each.id: each.result for each in answer.checks.items}


def executors(project, *entries):
    return project.write({".kg/executors.yaml": json.dumps({"schema_version": 1, "executors": entries})})


def script(id, code, stage="test", **more):
    return {"id": id, "stage": stage, "program": sys.executable, "args": ["-c", code], **more}
