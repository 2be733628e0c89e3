"""The recall gate."""

import json

import pytest
from shop import SHOP

from kg.model.errors import BadInput

SCENARIOS = """\
- id: coupons
  goal: reject expired coupons
  intent: locate
  required: [shop/prices.py]
- goal: the checkout summary has the wrong cart total
  required: [shop/web.py, shop/cart.py]
"""


@pytest.fixture
def shop(project):
    project.write(SHOP).commit()
    return project


def saved(shop, text, name="scenarios.yaml"):
    path = shop.root.parent / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return str(path)


def test_a_run_records_what_it_measured(shop):
    done = shop.run("eval", saved(shop, SCENARIOS), "--json")
    report = json.loads(done.stdout)
    assert (done.returncode, report["passed"], report["candidate"]["recall"]) == (0, True, 1)
    assert report["candidate"]["revision"]["commit"] == shop.git("rev-parse", "HEAD")
    assert report["candidate"]["versions"][0] == shop.run("--version").stdout.strip()
    assert report["candidate"]["observations"][0]["files"][0] == "shop/prices.py"
    assert report["scenarios"][0]["intent"] == "locate"


def test_recall_below_the_bar_fails_and_names_what_is_missing(shop):
    path = saved(shop, SCENARIOS)
    done = shop.run("eval", path, "--config", "top=1")
    assert done.returncode == 1
    assert "has a recall of 0.50, and lacks shop/" in done.stdout
    assert shop.kg.eval(path, config=["top=1"], min_recall=0.5).passed
    assert shop.kg.eval(path, config=["top=1"], min_share=0.5).passed
    assert not shop.kg.eval(path, config=["top=1"], min_share=0.51).passed


def test_a_regression_fails_whatever_the_bar(shop):
    path = saved(shop, SCENARIOS)
    [failure] = shop.kg.eval(path, config=["top=1"], baseline="top=5", min_recall=0).failures
    assert "regressed from 1.00 to 0.50" in failure
    assert shop.kg.eval(path, baseline="top=1").passed


def test_a_baseline_may_be_a_commit_or_a_saved_report(shop):
    path = saved(shop, SCENARIOS)
    report = saved(shop, shop.run("eval", path, "--json").stdout, "report.json")
    shop.write({"shop/prices.py": "def discount(a, b): ...\n"})
    for baseline in (report, "at=HEAD"):
        [failure] = shop.kg.eval(path, baseline=baseline, min_recall=0).failures
        assert failure == "'coupons' regressed from 1.00 to 0.00, and lost shop/prices.py"
    with pytest.raises(BadInput, match="none of these scenarios"):
        shop.kg.eval(saved(shop, "goal: other\nrequired: shop/web.py"), baseline=report)
    with pytest.raises(BadInput, match="not a report"):
        shop.kg.eval(path, baseline=path)


@pytest.mark.parametrize("question", ["software_context", "ask"])
def test_other_questions_get_the_intent(shop, question):
    path = saved(shop, "goal: discount\nintent: impact\nrequired: [shop/cart.py]")
    assert shop.kg.eval(path, config=[f"question={question}"]).passed


def test_a_required_file_that_is_gone_fails_the_gate(shop):
    result = shop.kg.eval(saved(shop, "goal: coupons\nrequired: [shop/gone.py]"), min_recall=0)
    assert result.exit_code == 1
    assert "shop/gone.py, and there is no such file" in result.failures[0]


def test_the_hash_is_of_the_scenarios_and_not_of_their_layout(shop):
    clean = shop.kg.eval(saved(shop, SCENARIOS))
    windows = "\ufeff" + SCENARIOS.replace("\n", "\r\n\r\n").replace("shop/w", ".\\shop\\w").replace(
        "locate", "Locate"
    )
    lines = "\n\n".join(
        json.dumps({"id": s.id, "goal": s.goal, "intent": s.intent, "files": s.required})
        for s in clean.scenarios
    )
    for path in (saved(shop, windows), saved(shop, "\ufeff" + lines, "s.JSONL")):
        assert shop.kg.eval(path).scenarios_sha256 == clean.scenarios_sha256
    assert (
        shop.kg.eval(saved(shop, SCENARIOS.replace("reject", "drop"))).scenarios_sha256
        != clean.scenarios_sha256
    )


@pytest.mark.parametrize(
    ("text", "config", "message"),
    [
        ("", "", "must have 1 to"),
        ("- goal: x\n", "", r"yaml:1: .*`required`"),
        ("- {goal: x, required: []}", "", "length >= 1"),
        ("- {goal: x, required: a, intent: guess}", "", "guess"),
        ("- {goal: x, required: a, colour: red}", "", "colour"),
        ("- {goal: x, required: a}\n- {goal: x, required: b}", "", "2 scenarios have the id 'x'"),
        ("- just words", "", "must have the fields"),
        ("- [", "", "yaml:"),
        (b"goal: \xff", "", "not UTF-8"),
        (SCENARIOS, "top=0", "top"),
        (SCENARIOS, "depth=2", "Its settings are"),
        (SCENARIOS, "five", "NAME=VALUE"),
        (SCENARIOS, "at=nowhere", "Unknown revision"),
    ],
)
def test_bad_input_names_its_cause(project, text, config, message):
    with pytest.raises(BadInput, match=message):
        project.kg.eval(saved(project, text), config=[config])


def test_a_second_config_adds_to_the_first_and_never_replaces_it(shop):
    path = saved(shop, SCENARIOS)
    assert (
        "top=3,budget=1000" in shop.run("eval", path, "--config", "top=3", "--config", "budget=1000").stdout
    )
    with pytest.raises(BadInput, match="give one as the baseline"):
        shop.kg.eval(path, config=["top=3", "top=5"])
