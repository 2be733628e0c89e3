"""The scripts in bench/ are run by hand, so a rename could break them unseen. Nothing is timed here."""

import subprocess
import sys
from pathlib import Path

BENCH = Path(__file__).parents[1] / "bench"


def test_each_client_reaches_its_server(project, tmp_path_factory):
    project.write({"a.py": "def f(a):\n    return a\ndef g(b):\n    return f(b)\n"}).commit()
    script = """
import sys
from contextlib import closing
from pathlib import Path
from soak import HttpClient
from tools import Kg, McpClient
tool = Kg(Path(sys.executable).with_name("kg"), sys.argv[1], Path(sys.argv[2]))
for kind in (McpClient, HttpClient):
    with closing(kind(tool)) as client:
        client.ping()
        print(client.ask("callers", "f"))
"""
    command = [sys.executable, "-c", script, project.root, tmp_path_factory.mktemp("bench")]
    done = subprocess.run(command, cwd=BENCH, capture_output=True, text=True)
    assert done.stdout.count("a.py::g") == 2, done.stderr
