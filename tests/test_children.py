"""Git and kg's own workers: what they inherit, and that they end with kg."""

import gc
import os
import subprocess
import sys
import threading
import time

import psutil
import pytest
from shop import SHOP

from kg.repo.git import Git
from kg.repo.processes import spawn, start_worker

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux kills a process with its parent")


def has_ended(pid, seconds=10):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False


@pytest.mark.own_parsers
def test_no_child_inherits_a_secret(project, monkeypatch):
    project.write(SHOP).commit()
    for name in ("NEO4J_PASSWORD", "KG_TOKEN", "GIT_ASKPASS", "ANYTHING", "GIT_CONFIG_VALUE_0"):
        monkeypatch.setenv(name, "hunter2")
    monkeypatch.setenv("GIT_CONFIG_COUNT", "1")
    monkeypatch.setenv("GIT_CONFIG_KEY_0", "http.extraHeader")
    started, start = [], subprocess.Popen

    def recording(words, **options):
        started.append((" ".join(words), options["env"]))
        return start(words, **options)

    monkeypatch.setattr(subprocess, "Popen", recording)
    assert project.kg.cypher("MATCH (f:File) RETURN count(f)").text()
    assert "shop/cart.py" in project.kg.sparql("SELECT ?p { ?s kg:path ?p }").text()
    assert "shop/cart.py" in project.kg.match("discount($$$A)").text()
    for kind in ("ls-files", "workers.worker", "cypher.worker", "rdf.worker", "matching.worker"):
        assert any(kind in words for words, _ in started)
    assert "hunter2" not in repr(started)


@pytest.mark.parametrize("way", ["home", "xdg", "global", "count", "parameters"])
def test_git_finds_the_users_settings(project, tmp_path, monkeypatch, way):
    project.write({"kept.py": "", "private.py": ""})
    (rules := tmp_path / "it's ignored").write_text("private.py\n")
    (tmp_path / "git").mkdir()
    for name in (".gitconfig", "git/config", "elsewhere"):
        (tmp_path / name).write_text(f'[core]\nexcludesFile = "{rules}"\n')
    quoted = str(rules).replace("'", "'\\''")
    variables = {
        "home": {"HOME": tmp_path},
        "xdg": {"XDG_CONFIG_HOME": tmp_path},
        "global": {"GIT_CONFIG_GLOBAL": tmp_path / "elsewhere"},
        "count": {"GIT_CONFIG_COUNT": 2, "GIT_CONFIG_KEY_0": "http.proxy", "GIT_CONFIG_VALUE_0": "x"}
        | {"GIT_CONFIG_KEY_1": "core.excludesFile", "GIT_CONFIG_VALUE_1": rules},
        "parameters": {"GIT_CONFIG_PARAMETERS": f"'user.name'='A B' 'core.excludesFile'='{quoted}'"},
    }
    for name, value in variables[way].items():
        monkeypatch.setenv(name, str(value))
    assert Git(str(project.root)).ignored(["kept.py", "private.py"]) == {"private.py"}


@linux
@pytest.mark.parametrize("forks", [False, True])
@pytest.mark.parametrize(
    "child",
    [
        """start_worker("import re; re.match('(a*)*b', 'a' * 99)", "stuck")""",
        """Git(os.getcwd()).start("hash-object", "--no-filters", "pipe").process""",  # it waits for a writer
    ],
)
def test_a_stuck_child_dies_with_a_killed_parent(project, child, forks):
    os.mkfifo(project.root / "pipe")
    code = f"""if True:
        import os, sys
        from kg.repo.git import Git
        from kg.repo.processes import start_worker
        child = {child}
        if not ({forks} and os.fork()):
            print(child.pid, flush=True)
        sys.stdin.read()"""
    pipe = subprocess.PIPE
    with subprocess.Popen([sys.executable, "-c", code], cwd=project.root, stdin=pipe, stdout=pipe) as parent:
        stuck = psutil.Process(int(parent.stdout.readline()))
        try:
            assert not has_ended(stuck.pid, 0.3)
            parent.kill()
            assert has_ended(stuck.pid)
        finally:
            if not has_ended(stuck.pid, 0.1):
                stuck.kill()


def test_a_child_outlives_the_thread_that_started_it():
    made = []
    thread = threading.Thread(target=lambda: made.append(start_worker("print(input())", "echo")))
    thread.start()
    thread.join()
    assert made[0].communicate(b"alive\n")[0] == b"alive\n"


def test_no_descriptor_is_left_open(project):
    gc.collect()
    before, git = psutil.Process().num_fds(), Git(str(project.root))
    for _ in range(5):
        git.run("ls-files")
        with pytest.raises(FileNotFoundError):
            spawn(["/no/such/program"], folder="/", environment={})
    assert psutil.Process().num_fds() <= before
