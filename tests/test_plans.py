"""Verification plans: policy, evidence, blind reviews, leases and approval."""

import itertools
import json
import random
import shutil
import subprocess
import time
from pathlib import Path
from unittest import mock
from urllib.parse import urljoin
from urllib.request import Request, urlopen

import pytest
from planning import blockers, client, quickly, review
from proving import executors, script
from support import KG
from test_mcp import talk, text

from kg import Workspace
from kg.actions.plans.reviews import review_findings
from kg.answers.replies import size_of
from kg.model.caller import Caller, called_by
from kg.model.errors import BadInput, NotFound, Refused

TWO = {"reviewers": ["correctness", "security"]}
PASS = {"verdict": "pass", "summary": "Fine."}
FINDING = {"path": "bank/web.py", "line": 4, "severity": "error", "rule": "falsy", "message": "zebra is lost"}


@pytest.mark.parametrize(
    ("risk", "depth", "stages", "jobs", "approval"),
    [
        ("low", "quick", 0, 1, "not_required"),
        ("medium", "full", 2, 2, "not_required"),
        ("high", "full", 3, 5, "not_required"),
        ("critical", "full", 4, 5, "pending"),
    ],
)
def test_the_plan_follows_the_risk_that_the_design_declares(bank, risk, depth, stages, jobs, approval):
    bank.replace(".kg/design/requirements.yaml", "acceptance:", f"risk: {{security: {risk}}}\nacceptance:")
    bank.commit()
    made = bank.replace("bank/ledger.py", "too little", "not enough").kg.plan()
    assert (made.plan.risk, made.policy.depth, len(made.jobs), made.plan.approval) == (
        risk,
        depth,
        jobs,
        approval,
    )
    assert sum(each.kind == "stage" for each in made.blockers.items) == stages
    assert ("check security" in blockers(made)) == (risk in ("high", "critical"))
    assert ("test tests/test_bank.py::test_no_overdraft (for AC-1)" in blockers(made)) == (depth == "full")
    assert not made.ready and set(blockers(made).values()) == {"missing"}


def test_a_plan_survives_a_new_graph_goes_stale_and_comes_back(bank):
    id = quickly(bank).kg.plan().plan.id
    assert blockers(bank.kg.plan_run()) == {"review correctness": "missing"}
    assert review(bank, "correctness").ready
    state = Path(bank.kg._location.state)
    bank.kg.close()
    for path in state.iterdir():
        if not path.name.startswith("records.db"):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    bank.kg = Workspace.open(bank.root)
    assert bank.run("plan", "status").returncode == 0
    bank.write({"notes.txt": "x"})
    assert blockers(bank.kg.plan_status()) == {f"plan {id}": "stale"}
    assert bank.run("plan", "status", id.upper()).returncode == 1
    for refused in (bank.kg.plan_run, bank.kg.plan_approve):
        with pytest.raises(Refused, match="stale"):
            refused(id)
    with pytest.raises(Refused, match="stale"):
        bank.kg.plan_submit(f"VJ{id[2:]}-1", "correctness-bot", PASS)
    bank.write({"notes.txt": None}).commit()
    assert [(each.id, each.state) for each in bank.kg.plans().plans.items] == [(id, "ready")]


def test_asking_again_gives_the_same_plan_which_only_grows(bank):
    first = quickly(bank).kg.plan()
    review(bank, "correctness", "fail")
    raised = bank.kg.plan(risk="medium", review=["performance"])
    assert [job.role for job in raised.jobs] == ["correctness", "maintainability", "performance"]
    again = bank.kg.plan()
    assert (again.plan.id, again.plan.risk, again.jobs) == (first.plan.id, "medium", raised.jobs)
    other = bank.kg.plan(base="worktree")
    assert blockers(other)[f"review correctness (in {first.plan.id})"] == "fail"
    assert bank.kg.plan_status().plan.id == first.plan.id
    bank.kg.plan_close(first.plan.id)
    fresh = bank.kg.plan()
    assert fresh.plan.id != first.plan.id and "fail" not in blockers(fresh).values()


def test_a_plan_that_lacks_tools_prints_the_policy_that_does_without_them(bank):
    def lacking():
        made = bank.kg.plan(risk="high")
        return made.notes[-1], [e.subject for e in made.blockers.items if "declares none" in e.detail]

    line, tools = lacking()
    assert {"mutation", "security"} <= set(tools)
    bank.write({".kg/project.yaml": f"name: bank\n{line.strip()}\n"}).commit()
    assert lacking()[1] == []
    assert bank.kg.plan_status().policy.checks == ("test",)


def test_a_change_cannot_loosen_its_own_policy(bank):
    quickly(bank, low={"human_approval": True})
    made = bank.write({".kg/project.yaml": "name: bank\nverification: {low: {reviewers: []}}"}).kg.plan()
    assert (made.plan.approval, len(made.jobs)) == ("pending", 1) and "loosens" in made.notes[0]
    bank.commit()
    assert bank.kg.plan().jobs == []


@pytest.mark.parametrize(
    ("policy", "words"),
    [
        ("{hihg: {}}", "did you mean 'high'"),
        ("{low: {reviewer: []}}", "did you mean 'reviewers'"),
        ("{low: {stages: [fuz]}}", "did you mean 'fuzz'"),
        ("{low: {human_approval: perhaps}}", "human_approval"),
        ("[low]", "verification"),
    ],
)
def test_a_mistake_in_the_policy_is_named_and_blocks(bank, policy, words):
    quickly(bank).write({".kg/project.yaml": f"name: bank\nverification: {policy}"})
    assert any(words in each.detail for each in bank.kg.plan().blockers.items if each.kind == "design")


def test_new_blocking_drift_blocks(bank):
    quickly(bank).replace("bank/ledger.py", "def withdraw", "import bank.web\ndef withdraw")
    assert "ledger depends on web" in bank.kg.plan().text()


def test_one_producers_failure_is_not_hidden_by_anothers_pass(bank):
    quickly(bank, low={"stages": ["fuzz"], "reviewers": []}).kg.plan()
    assert blockers(bank.kg.plan_run()) == {"stage fuzz": "missing"}
    with client():
        bank.kg.stages_submit("fuzz", "pass", "ci", "worktree")
    assert blockers(bank.kg.plan_status()) == {"stage fuzz": "missing"}
    order, latest, chance = ["fail", "inconclusive", "pass"], {}, random.Random(8)
    for _ in range(25):
        producer, result = chance.choice("abc"), chance.choice([*order, "pass", "pass"])
        latest[producer] = result
        bank.kg.stages_submit("fuzz", result, producer, "worktree")
        status = bank.kg.plan_status()
        assert blockers(status).get("stage fuzz", "pass") == min(latest.values(), key=order.index)
        assert status.ready == (set(latest.values()) == {"pass"})


def test_a_run_does_only_what_is_left_and_a_missing_program_is_no_pass(bank, tmp_path):
    log = tmp_path / "log"
    quickly(bank, low={"stages": ["property", "fuzz", "mutation"], "reviewers": []})
    executors(
        bank,
        script("pytest", f"open({str(log)!r}, 'a').write('t')"),
        script(
            "props",
            f"open({str(log)!r}, 'a').write('p'); exit(len(open({str(log)!r}).read()) < 3)",
            "property",
        ),
        {"id": "fuzzer", "stage": "fuzz", "program": "no-such-fuzzer"},
        script("mutants", "pass", "mutation"),
    ).commit()
    bank.kg.plan()
    assert blockers(bank.kg.plan_run()) == {"stage props": "fail", "stage fuzzer": "missing"}
    second = bank.kg.plan_run()
    assert (blockers(second), log.read_text()) == ({"stage fuzzer": "missing"}, "tpp")
    assert "fuzzer is unavailable" in second.text()
    bank.kg.stages_submit("fuzz", "pass", "ci", "worktree")
    assert bank.kg.plan_status().ready


def test_a_failure_that_the_plan_did_not_ask_for_blocks_it(bank):
    quickly(bank, low={"reviewers": []}).kg.plan()
    assert bank.kg.plan_run().ready
    with client():
        bank.kg.stages_submit("runtime_canary", "fail", "staging", "worktree")
    assert blockers(bank.kg.plan_status()) == {"stage runtime_canary": "fail"}


def test_a_quick_run_serves_a_quick_plan_only_and_a_skipped_criterion_blocks(bank):
    bank.write({".kg/project.yaml": "name: b\nverification: {medium: {stages: [], reviewers: []}}"})
    bank.replace("tests/test_bank.py", "def test_no", "@pytest.mark.skip\ndef test_no").commit()
    bank.replace("bank/ledger.py", "too little", "not enough").kg.plan()
    assert bank.kg.verify().checks.items[0].depth == "quick"
    assert "check pytest" not in blockers(bank.kg.plan_status())
    assert blockers(bank.kg.plan(risk="medium"))["check pytest"] == "missing"
    left = blockers(bank.kg.plan_run())
    assert left["test tests/test_bank.py::test_no_overdraft (for AC-1)"] == "inconclusive"
    assert "check pytest" not in left


def test_a_submission_shows_nowhere_until_the_last_is_in(bank):
    quickly(bank, low=TWO).kg.plan()
    evidence = "MATCH (e:Evidence) RETURN e"

    def routes():
        kg, query = (
            bank.kg,
            "{ planStatus { jobs { verdict } findings { items { message } } } evidence { evidence { items { summary } } } }",
        )
        answers = [
            kg.plan_status(),
            kg.plan(),
            kg.evidence(),
            kg.problems(),
            kg.cypher(evidence),
            kg.sparql("SELECT * { ?s kg:summary ?o }"),
        ]
        found = review_findings(kg._records, answers[0].revision.id)
        return [*map(repr, answers), bank.run("graphql", query).stdout, str(bank.graph()), str(found)]

    review(bank, "correctness", "fail", summary="A zebra.", findings=[FINDING], risks=["zebra"])
    claimed = bank.kg.plan_claim("second", ["security_review"])
    assert not any(
        "zebra" in each or "'fail'" in each or '"fail"' in each for each in [*routes(), repr(claimed)]
    )
    done = bank.kg.plan_submit(claimed.job.id, "second", PASS)
    assert all("zebra" in each for each in routes())
    assert [(e.path, e.line, e.severity, e.rule) for e in done.findings.items] == [
        ("bank/web.py", 4, "error", "falsy")
    ]


@pytest.mark.parametrize("verdicts", list(itertools.product(["pass", "fail", "inconclusive"], repeat=2)))
def test_only_all_passes_are_ready_and_a_split_is_evidence(bank, verdicts):
    quickly(bank, low=TWO).kg.plan()
    bank.kg.plan_run()
    review(bank, "correctness", verdicts[0])
    assert review(bank, "security", verdicts[1]).ready == (set(verdicts) == {"pass"})
    split = bank.kg.cypher("MATCH (e:Evidence {kind: 'disagreement'}) RETURN e.result").text()
    assert ("disagree" in split) == (set(verdicts) == {"pass", "fail"})


def test_only_its_own_reviewer_revises_a_review_and_the_first_is_kept(bank):
    quickly(bank, low=TWO).kg.plan()
    bank.kg.plan_run()
    with client("one"):
        review(bank, "correctness", "fail", "ana")
        job = review(bank, "security").jobs[0]
    for who, name in (("two", "ana"), ("one", "bo")):
        with client(who), pytest.raises(Refused, match="another reviewer"):
            bank.kg.plan_submit(job.id, name, PASS)
    with client("one"):
        revised = bank.kg.plan_submit(job.id, "ana", PASS)
    assert revised.ready and "not blind" in bank.kg.evidence("correctness").text()
    assert bank.kg.evidence_show(job.evidence).evidence.result == "fail"


def test_a_lease_is_renewed_runs_out_and_passes_to_another(bank):
    quickly(bank).kg.plan()
    job = bank.kg.plan_claim("ana", ["Correctness_Review"], lease_seconds=100).job
    assert bank.kg.plan_claim(" ana ", ["correctness"], lease_seconds=1000).job.lease_ends > job.lease_ends
    with mock.patch("time.time", return_value=time.time() + 500), pytest.raises(NotFound, match="claimed"):
        bank.kg.plan_claim("bo", ["correctness"])
    with mock.patch("time.time", return_value=time.time() + 1001):
        assert bank.kg.plan_claim("bo", ["correctness"]).job.id == job.id
    with pytest.raises(Refused, match="another reviewer"):
        bank.kg.plan_submit(job.id, "ana", PASS)
    with mock.patch("time.time", return_value=time.time() + 9000):  # late, and nobody took it
        assert bank.kg.plan_submit(job.id, "bo", PASS).jobs[0].verdict == "pass"


def test_eight_processes_race_for_one_job(bank):
    quickly(bank).kg.plan()
    racer = """if True:
        import sys
        from kg import Workspace
        from kg.api.cli import run
        import kg.actions.plans.status
        Workspace.open(".").plans()
        print(flush=True), input()
        sys.exit(run(["plan", "claim", sys.argv[1], "correctness_review", "--json"]))
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": bank.root}
    racers = [subprocess.Popen([KG[0], "-P", "-c", racer, f"r{n}"], **pipes) for n in range(8)]
    for each in racers:
        each.stdout.readline()
    for each in racers:
        print(file=each.stdin, flush=True)
    replies = [json.loads(each.communicate()[0]) for each in racers]
    assert [each["job"]["reviewer"] for each in replies if "job" in each] == [
        bank.kg.plan_status().jobs[0].reviewer
    ]
    assert [each["error"]["code"] for each in replies if "error" in each] == ["not_found"] * 7


def test_no_tool_call_approves(bank):
    id = quickly(bank, low={"human_approval": True}).kg.plan().plan.id
    bank.kg.plan_run()

    async def conversation(agent):
        claim = {"reviewer": "operator", "capabilities": ["correctness_review"], "role": "correctness"}
        job = (await text(agent, "verification_claim", **claim)).partition(":")[0]
        await text(agent, "verification_submit", job_id=job, reviewer="operator", submission=PASS)
        assert id in await text(agent, "verification_approvals")
        for name in ("verification_approve", "plan_approve"):
            assert (
                await agent.call_tool("more_tools", {"name": name, "arguments": {"plan_id": id}})
            ).is_error
        assert "Not ready." in await text(agent, "verification_status", plan_id=id)

    talk(bank, conversation, "--allow-write", "--allow-risky-exec")
    for decide in (bank.kg.plan_approve, bank.kg.plan_deny, bank.kg.plan_close):
        with client(), pytest.raises(Refused, match="Only a person"):
            decide(id)
    assert bank.kg.plan_approve(id).ready and not bank.kg.approvals().plans.total
    assert blockers(bank.kg.plan_deny(id, note="Not today.")) == {"approval by a person": "fail"}


def test_over_graphql_only_the_operators_token_approves(bank):
    id = quickly(bank, low={"human_approval": True}).kg.plan().plan.id
    mutation = {"query": f'mutation {{ planApprove(planId: "{id}") {{ plan {{ approval }} }} }}'}
    with bank.serving(KG_TOKEN="c" * 32, KG_OPERATOR_TOKEN="o" * 32) as server:
        for token, words in (("c", "Only a person"), ("o", '"approved"')):
            headers = {"Authorization": "Bearer " + token * 32, "Content-Type": "application/json"}
            request = Request(urljoin(server["url"], "/graphql"), json.dumps(mutation).encode(), headers)
            with urlopen(request) as reply:
                assert words in reply.read().decode()


def test_the_largest_reviews_fit_a_reply_and_are_kept_whole(bank):
    quickly(bank, low=TWO).kg.plan()
    findings = [FINDING | {"message": f"{n} " + "é" * 1990} for n in range(500)]
    for role in TWO["reviewers"]:
        job = review(bank, role, "fail", findings=findings, claims=["word " * 399 + "end"] * 11).jobs[0]
    with called_by(Caller(max_reply_bytes=60_000)):
        status, shown = bank.kg.plan_status(limit=1000), bank.kg.evidence_show(job.evidence)
        assert max(map(size_of, (status, shown, bank.kg.reconcile()))) <= 60_000
    assert (status.findings.total, shown.output.count("end")) == (1000, 11)


def test_a_model_gets_the_true_risk_and_no_hidden_name(bank):
    quickly(bank).write({".aiignore": "bank/vault.py", "bank/vault.py": "def a(): ...\n"}).commit()
    bank.write({"bank/vault.py": "def decrypt_zebra(): ...\n"})
    with client():
        made = bank.kg.perform("plan", {})
        claimed = bank.kg.perform("plan_claim", {"reviewer": "a", "capabilities": ["security"]})
    assert made.plan.risk == "high" and "zebra" not in repr((made, claimed))
    assert "zebra" in bank.kg.plan_status().text()


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"verdict": "ok"}, "verdict"),
        ({"summary": " "}, "blank"),
        ({"claims": ["é" * 2000] * 7}, "24,000 bytes"),
        ({"finding": []}, "unknown field"),
        ({"findings": [FINDING]}, "cannot have"),
        ({"findings": [{"message": "x", "path": "../x.py"}]}, "no file"),
        ({"findings": [{"message": "x", "line": 3}]}, "needs a path"),
    ],
)
def test_a_bad_submission_is_refused_and_the_claim_stays(bank, change, words):
    quickly(bank).kg.plan()
    job = bank.kg.plan_claim("ana", ["correctness"]).job
    with pytest.raises(BadInput, match=words):
        bank.kg.plan_submit(job.id, "ana", PASS | change)
    assert bank.kg.plan_status().jobs[0].state == "claimed"


def test_bad_requests_name_their_cause(bank):
    kg = quickly(bank).kg
    for error, words, call in [
        (NotFound, "no plan for this", kg.plan_status),
        (NotFound, "no plan for this", lambda: kg.plan_claim("a", ["correctness"])),
        (BadInput, "no range", lambda: kg.plan(base="a..b")),
        (Refused, "Claim it first", lambda: kg.plan_submit(kg.plan().jobs[0].id, "a", PASS)),
        (NotFound, "no plan 'x'", lambda: kg.plan_status("x")),
        (NotFound, "no job", lambda: kg.plan_submit("\0", "a", PASS)),
        (BadInput, "no capability", lambda: kg.plan_claim("a", ["style"])),
        (BadInput, "one line", lambda: kg.plan_claim("a\nReady.", ["correctness"])),
        (BadInput, "needs the capability", lambda: kg.plan_claim("a", ["security"], role="correctness")),
        (NotFound, "No queued job", lambda: kg.plan_claim("a", ["security"])),
    ]:
        with pytest.raises(error, match=words):
            call()


def test_a_run_for_a_nearer_base_neither_meets_a_plan_nor_hides_its_failure(bank):
    bank.write({"tests/test_other.py": "def test_other():\n    assert 1\n"}).commit()
    nearer = bank.replace("bank/web.py", "return text", "return text + 1").kg.status().revision.id
    bank.replace("tests/test_other.py", "assert 1", "assert 2").kg.plan()
    review(bank, "correctness")
    assert bank.kg.verify(base=nearer).checks.items[0].result == "pass"
    assert blockers(bank.kg.plan_status()) == {"check pytest": "missing"}
    assert blockers(bank.kg.plan_run()) == {"check pytest": "fail"}
    bank.kg.verify(base=nearer)
    assert blockers(bank.kg.plan_status())["test tests/test_bank.py::test_cash"] == "fail"


def test_a_client_cannot_take_back_the_failure_that_another_reported(bank):
    revision = quickly(bank).kg.plan().revision.id
    for name, result in (("staging", "fail"), ("agent", "pass")):
        with client(name):
            bank.kg.stages_submit("runtime_canary", result, "canary", revision)
    assert blockers(bank.kg.plan_status())["stage runtime_canary"] == "fail"
    bank.kg.stages_submit("runtime_canary", "pass", "canary", revision)
    assert "stage runtime_canary" not in blockers(bank.kg.plan_status())


def test_a_change_that_turns_a_check_off_needs_a_person(bank):
    executors(bank, script("unit", "pass"), script("slow", "exit(1)")).commit()
    made = executors(bank, script("unit", "pass"), {"id": "slow", "enabled": False}).kg.plan()
    assert blockers(made)["approval by a person"] == "missing"
