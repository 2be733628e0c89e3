"""docs/getting-started.md, followed in a repository that has never met kg."""

import re
import shlex
from pathlib import Path

from shop import SHOP

from kg.api.cli import run

PAGE = (Path(__file__).parents[1] / "docs/getting-started.md").read_text()


def test_every_command_works_in_its_order(project, capsys):
    project.write(SHOP).write({".kg/design/components.yaml": None, ".kg/project.yaml": None}).commit()
    project.replace("shop/cart.py", "discount(1,", "discount(2,")

    def kg(*words):
        return run(["-C", str(project.root), *words]), "".join(capsys.readouterr())

    for line in re.findall(r"(?m)^kg (.*)", PAGE):
        code, said = kg(*shlex.split(line, comments=True))
        if line.startswith("verify"):
            assert kg("trust", "approve", *re.search(r"`kg trust approve (.*?)`", said)[1].split())[0] == 0
        else:
            assert code == 0, said

    with (project.root / ".kg/project.yaml").open("a") as settings:
        settings.write(re.search(r"(?s)```yaml\n(.*?)```", PAGE)[1])
    project.commit()
    for risk in ("medium", "high", "critical"):
        said = kg("plan", "--risk", risk)[1]
        assert f"{risk} risk" in said and "declares none" not in said
