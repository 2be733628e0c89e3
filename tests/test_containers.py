"""The Compose file, as far as it can be tested with no container engine."""

import os
import re
import uuid
from pathlib import Path

from ruamel.yaml import YAML
from servers import served
from shop import SHOP
from support import KG, Project
from team import server_url

ROOT = Path(__file__).parent.parent
SERVICES = YAML(typ="safe").load(ROOT / "docker-compose.yml")["services"]


def test_every_port_is_on_loopback_and_no_secret_has_a_default():
    assert {port.split(":")[0] for each in SERVICES.values() for port in each["ports"]} == {"127.0.0.1"}
    settings = [pair for each in SERVICES.values() for pair in each["environment"].items()]
    secrets = [value for name, value in settings if re.search("AUTH|PASSWORD|TOKEN", name)]
    assert len(secrets) == 4
    for value in secrets:
        assert re.fullmatch(r"(neo4j/)?\$\{\w+:(\?.*|-)\}", value)


def test_the_build_context_holds_what_the_dockerfile_copies():
    copied = " ".join(
        re.findall(r"^COPY (?!--)(.+) \S+$", (ROOT / "Dockerfile").read_text(), re.MULTILINE)
    ).split()
    assert sorted(copied) == sorted(re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    linked = {
        path.resolve().relative_to(ROOT.resolve()).parts[0]
        for path in (ROOT / "kg").rglob("*")
        if path.is_symlink()
    }
    assert linked <= set(copied)
    assert all((ROOT / path).exists() for path in copied)


def test_the_services_command_answers_from_neo4j_with_no_checkout_and_no_git(project, tmp_path):
    store = f"{server_url()}/{uuid.uuid4().hex}"
    flag, _, verb, *flags = SERVICES["kg"]["command"]
    flags = [word.replace("0.0.0.0", "127.0.0.1") for word in flags]
    empty = Project(tmp_path / "empty")
    environment = {"PATH": os.devnull, "KG_TOKEN": "", "KG_OPERATOR_TOKEN": ""}
    with served(empty, *flags, program=[*KG, flag, store], **environment) as server:
        assert (verb, server.http.get("/ready").status_code) == ("serve", 200)
        assert server.call(server.token).json()["result"]["isError"]  # nothing is pushed yet
        project.write(SHOP).commit()
        project.kg.push(store, source=True)

        async def conversation(client):
            assert (
                "prices.py" in (await client.call_tool("agent_context", {"goal": "coupon"})).content[0].text
            )
            assert "component cart" in (await client.read_resource("kg://design")).contents[0].text

        server.talk(conversation)
        assert "errors" not in server.graphql(server.token, "{ drift { blocking } }").json()
    assert not os.listdir(empty.root)
