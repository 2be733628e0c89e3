"""Whatever a server has kept or skipped, it answers as a new process with a new state folder does."""

import os
import random
import shutil
import tempfile
from contextlib import suppress
from subprocess import CalledProcessError
from unittest import mock

import msgspec
import pytest

from kg import Workspace
from kg.answers.design import state
from kg.model.caller import Caller, called_by
from kg.model.errors import KgError

LINES = [
    "from shop.prices import discount",
    "from shop.web import checkout",
    "from shop.more import *",
    "from shop.sub.deep import f",
    "import requests",
    "import yaml",
    "def f():\n    discount(g())\n    checkout()\n    checkout()",
    "def g():\n    'Says so.'\n    f()",
    "def discount(): ...",
    "class Cart:\n    def total(self): f()",
    "def ghp_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7bC0eF3hJ6(): g()",
    "def broken(:",
]
PATHS = [f"shop/{name}.py" for name in ("prices", "web", "cart", "more", "sub/deep", "moved/deep")] + [
    "yaml.py"
]
OTHER_FILES = {
    ".aiignore": ["shop/prices.py\n", "sub/\n", ""],
    ".gitignore": ["more.py\n", "sub/\n", ""],
    "README.md": ["# Shop\n`discount` and `f`, for REQ-1.\n", "# Cart\n`Cart.total`\n"],
    ".kg/project.yaml": ["name: shop\nconventions: {max_function_lines: 2}\n", "name: store\n"],
    ".kg/design/components.yaml": [
        f"- {{id: pricing, name: Pricing, implementation: [{{kind: file, path: shop/prices.py}}]}}\n"
        f"- {{id: cart, name: Cart, implementation: [{{kind: glob, path: '{glob}'}}]}}\n"
        for glob in ("shop/[cmw]*.py", "shop/*/*.py")
    ],
}
EVERY_NODE = {"query": "MATCH (n) RETURN n ORDER BY n.id", "limit": 1000}
EVERY_EDGE = {"query": "MATCH (a)-[r]->(b) RETURN r ORDER BY a.id, type(r), b.id", "limit": 1000}
QUESTIONS = [
    ("cypher", EVERY_NODE),
    ("cypher", EVERY_EDGE),
    ("find", {"text": "disc"}),
    ("find", {"text": "dicsount"}),
    ("grep", {"pattern": "discount"}),
    ("search", {"text": "total"}),
    ("cycles", {"level": "file"}),
    ("cycles", {}),
    ("impact", {}),
    *((name, {}) for name in ("conventions", "unused", "overview", "architecture", "drift", "problems")),
]


def change(project, chance):
    root, path = project.root, chance.choice(PATHS)
    with suppress(OSError, CalledProcessError):  # not each one is possible in each state
        match chance.choice(["edit"] * 4 + ["other", "other", "delete", "rename", "folder", "git", "git"]):
            case "edit":
                project.write({path: "\n".join(chance.sample(LINES, 4)) + "\n"})
            case "other":
                path = chance.choice(list(OTHER_FILES))
                project.write({path: chance.choice(OTHER_FILES[path])})
            case "delete":
                project.write({path: None})
            case "rename":
                (root / path).rename(root / chance.choice(PATHS))
            case "folder":
                shutil.rmtree(root / "shop/moved", ignore_errors=True)
                (root / "shop/sub").rename(root / "shop/moved")
            case "git":
                project.git("add", "-A")
                commands = ["commit -m x", "commit -m y", "stash", "stash pop", "reset --hard", "switch -f -"]
                project.git(*chance.choice(commands).split())


def answers(workspace, who, questions):
    def outcome(name, arguments):
        try:
            return msgspec.to_builtins(workspace.perform(name, arguments))
        except KgError as error:
            return error.as_json()

    with called_by(who):
        return [outcome(*each) for each in questions]


def answers_of_a_new_process(project, who, questions):
    with (
        tempfile.TemporaryDirectory() as home,
        mock.patch.dict(os.environ, KG_HOME=home),
        mock.patch.multiple(state, _designs={}, _latest=[]),
        Workspace.open(project.root) as new,
        mock.patch.object(type(new._source), "secret", project.kg._source.secret),  # for the same aliases
    ):
        return answers(new, who, questions)


@pytest.mark.parametrize("who", [Caller(), Caller("agent", False, True)], ids=["person", "model"])
def test_a_server_answers_as_a_new_process_does(shop, who):
    chance = random.Random(who.is_model)
    shop.git("switch", "-c", "other")
    shop.kg.prepare()
    for step in range(1, 13):
        for _ in range(chance.randint(1, 3)):
            change(shop, chance)
        given = answers(shop.kg, who, QUESTIONS)
        if step % 4 == 0:
            assert given == answers_of_a_new_process(shop, who, QUESTIONS)


def test_drift_is_found_by_an_id_in_a_parameter(shop):
    shop.write({"shop/prices.py": "from shop.web import checkout\ndef discount(): checkout()\n"})
    [[id], *_] = shop.kg.cypher("MATCH (p:Problem) RETURN p.id").rows
    assert shop.kg.cypher("MATCH (p {id: $id}) RETURN p.id", parameters={"id": id}).rows == [[id]]
