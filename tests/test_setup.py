"""`kg doctor`, completion in real shells, and the workflow for CI."""

import json
import os
import pty
import select
import subprocess
import sys
from pathlib import Path

import pytest
from proving import need
from ruamel.yaml import YAML
from shop import SHOP
from support import Project


def findings(project, *options, **environment):
    done = project.run(*options, "doctor", "--json", env=os.environ | environment)
    found = {each["subject"]: (each["state"], each["detail"]) for each in json.loads(done.stdout)["findings"]}
    assert (done.returncode, done.stderr) == (any(state == "broken" for state, _ in found.values()), "")
    return found


def broken(project, *options, **environment):
    found = findings(project, *options, **environment)
    [(subject, detail)] = [
        (subject, detail) for subject, (state, detail) in found.items() if state == "broken"
    ]
    return f"{subject}: {detail}"


def test_doctor_passes_a_sound_set_up_and_mends_the_graph(project):
    project.write(SHOP).commit()
    assert {state for state, _ in findings(project).values()} == {"ok"}
    [graph] = Path(os.environ["KG_HOME"]).rglob("graph-*.db")
    with open(graph, "r+b") as file:
        file.seek(-8192, os.SEEK_END)
        file.write(bytes(8192))
    assert "is rebuilt" in findings(project)["graph"][1]


def test_doctor_names_the_one_cause(project, tmp_path):
    project.write(SHOP).commit()
    assert "Set KG_HOME" in broken(project, KG_HOME=str(project.root / "shop/cart.py"))
    assert "is not a folder" in broken(project, "-C", "missing")
    assert broken(project, "--store", "https://wrong").startswith("store: ")
    Project(tmp_path / "site").write({"kglite-0.1.dist-info/METADATA": "Name: kglite\nVersion: 0.1\n"})
    assert "and 0.1 is installed" in broken(project, PYTHONPATH=str(tmp_path / "site"))
    assert "components.yaml" in broken(project.write({".kg/design/components.yaml": "- id: ["}))
    assert ".kg/config.toml" in broken(project.write({".kg/config.toml": "[indx]"}))
    [graph] = Path(os.environ["KG_HOME"]).rglob("graph-*.db")
    graph.with_name("records.db").write_bytes(b"damaged" * 999)
    assert "restore it" in broken(project)
    assert "bad config" in broken(project.write({".git/config": "[broken"}))


def test_a_missing_library_is_named(folder):
    script = "import sys; sys.modules['apsw'] = None; from kg.__main__ import main; main()"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stderr.startswith("kg: The installation is broken") and "apsw" in done.stderr


SHELLS = {
    "bash": (["bash", "--norc", "-i"], "source ../script"),
    "zsh": (["zsh", "-f", "-i"], 'autoload compinit; compinit -uD; eval "$(<../script)"'),
}
COMPLETED = {
    "hots": "hotspots",
    "design ini": "design init",
    "design init --inf": "design init --infer",
    "evidence imp": "evidence import",
    "evidence --lim": "evidence --limit",
    "-C shop hots": "-C shop hotspots",
    "outline shop/pri": "outline shop/prices.py",
    "export --format tur": "export --format turtle",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_options_and_paths(folder, shell):
    need(shell)
    command, load = SHELLS[shell]
    (folder.root.parent / "script").write_text(folder.write(SHOP).run("completion", shell).stdout)
    lines = [load, 'kg() { echo "$*" >> ../ran; }', *(f"kg {typed}\t" for typed in COMPLETED), "exit"]
    screen, terminal = pty.openpty()
    ends = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    environment = os.environ | {"TERM": "xterm", "PS1": "ready>"}
    with subprocess.Popen(
        command, cwd=folder.root, env=environment, start_new_session=True, **ends
    ) as process:
        try:
            for line in lines:
                shown = b""
                while b"ready>" not in shown.rpartition(b"\n")[2]:
                    assert select.select([screen], [], [], 60)[0], shown
                    shown += os.read(screen, 65536)
                os.write(screen, line.encode() + b"\n")
                while b"\n" not in shown[-1:]:  # its echo, so that a redrawn prompt is not taken for the next
                    shown = os.read(screen, 1)
        finally:
            process.kill()
            os.close(screen)
            os.close(terminal)
    assert (folder.root.parent / "ran").read_text().splitlines() == list(COMPLETED.values())


def test_the_documented_workflow_fails_a_pull_request_that_drifts(project, tmp_path):
    page = (Path(__file__).parents[1] / "docs/ci.md").read_text()
    workflow = YAML(typ="safe").load(
        page.partition("GitHub Actions\n")[2].split("```")[1].removeprefix("yaml")
    )
    step = ["bash", "-eo", "pipefail", "-c", workflow["jobs"]["check"]["steps"][-1]["run"]]
    environment = os.environ | {"GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    environment["PATH"] = os.path.dirname(sys.executable) + os.pathsep + environment["PATH"]
    base = project.write(SHOP).commit()
    assert subprocess.run(step, cwd=project.root, env=environment | {"BASE": ""}).returncode == 0
    project.replace("shop/prices.py", "RATE = 2", "import shop.web\nRATE = 2").commit()
    assert subprocess.run(step, cwd=project.root, env=environment | {"BASE": base}).returncode == 1
    assert "shop/prices.py" in (tmp_path / "summary").read_text()
