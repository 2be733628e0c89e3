"""A small bank whose tests really run, for the tests of plans and reconciliations."""

import json

import pytest
from proving import executors, script

from kg.model.caller import Caller, called_by

BANK = """
    --- pytest.ini
    [pytest]
    pythonpath = .
    --- bank/__init__.py
    --- bank/ledger.py
    def withdraw(balance, amount):
        if amount > balance:
            raise ValueError("too little money")
        return balance - amount
    --- bank/web.py
    from bank.ledger import withdraw

    def notify(text):
        return text

    def cash(balance):
        return withdraw(balance, 20)
    --- tests/test_bank.py
    import pytest
    from bank.ledger import withdraw
    from bank.web import cash, notify

    def test_no_overdraft():
        with pytest.raises(ValueError):
            withdraw(10, 20)

    def test_cash():
        assert notify(cash(50)) == 30
    --- .kg/project.yaml
    name: bank
    --- .kg/design/components.yaml
    - {id: ledger, name: Ledger, implementation: [{kind: file, path: bank/ledger.py}]}
    - {id: web, name: Web, depends_on: [ledger], implementation: [{kind: file, path: bank/web.py}]}
    --- .kg/design/requirements.yaml
    id: REQ-1
    title: No overdrafts
    intent: A balance never goes below zero.
    implemented_by: [ledger]
    acceptance: [AC-1]
    --- .kg/design/acceptance.yaml
    id: AC-1
    title: Too large a withdrawal is refused
    statement: Withdrawing more than the balance raises an error.
    verification:
      - {kind: test, path: tests/test_bank.py, symbol: test_no_overdraft}
"""


@pytest.fixture
def bank(trusting):
    return trusting.write(BANK).write({".gitignore": "__pycache__/\n.pytest_cache/\n"})


def quickly(project, **policy):
    """Commits it with tests that are only an exit status, and this policy. Then makes a harmless change."""
    executors(project, script("pytest", "pass"))
    project.write({".kg/project.yaml": json.dumps({"name": "bank", "verification": policy})}).commit()
    return project.replace("bank/web.py", "return text", "return text or 0")


def client(name="agent"):
    return called_by(Caller(name, is_operator=False, is_model=True))


def review(project, role, verdict="pass", reviewer=None, **more):
    job = project.kg.plan_claim(reviewer or role + "-bot", [role]).job
    return project.kg.plan_submit(job.id, job.reviewer, {"verdict": verdict, "summary": "Seen.", **more})


def blockers(status):
    return {f"{each.kind} {each.subject}": each.result for each in status.blockers.items}
