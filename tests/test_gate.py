"""`kg check`, its baseline and reports, and starting a design."""

import json
from pathlib import Path

import jsonschema
import pytest
from ruamel.yaml import YAML
from shop import REQUIREMENTS, SHOP
from support import split_files

from kg.ingest.design.layout import record_name
from kg.model.errors import BadInput, Refused

ROOT = Path(__file__).parent.parent
VIOLATION = {"shop/wa.py": "import shop.prices\n"}


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({".kg/design/decisions.yaml": "id: D\n"}, "decisions.yaml:1"),
        ({".kg/design/decisions.yaml": "#" * 3_000_000}, "too-large"),
        ({".kg/design/requirements/2.yaml": "{id: R2, title: a, intent: b}"}, "coverage-gap: R2"),
        ({"tests/test_web.py": None}, "broken-mapping"),
        (VIOLATION, "shop/wa.py:1"),
    ],
    ids=["invalid", "unread", "coverage", "mapping", "dependency"],
)
def test_the_gate_fails_closed(shop, files, words):
    assert shop.run("check").returncode == 0
    shop.write(files)
    for arguments in ([], ["--base", "HEAD"]):
        failed = shop.run("check", *arguments)
        assert (failed.returncode, words in failed.stdout) == (1, True)


def test_the_gate_fails_with_no_design(project):
    for arguments in ([], ["--json"], ["--format", "sarif"], ["--format", "markdown"]):
        assert project.write({"a.py": ""}).run("check", *arguments).returncode == 1


def test_against_a_base_only_what_the_change_brought_fails(shop):
    shop.write({"shop/wa.py": "import shop.prices\n\ndef f():\n    pass\n"}).commit()
    assert [shop.kg.check(base=base).passed for base in (None, "HEAD~1", "HEAD")] == [False, False, True]
    shop.git("mv", "shop/wa.py", "shop/wb.py")
    assert (shop.kg.check(base="HEAD").passed, shop.kg.check(base="HEAD").existing) == (True, 1)
    [failure] = shop.write({"shop/wc.py": "import shop.prices\n"}).kg.check(base="HEAD").failures.items
    assert [site.path for site in failure.sites] == ["shop/wc.py"]


def test_a_baseline_accepts_todays_violations_and_no_more(shop):
    shop.write(VIOLATION).kg.baseline()
    saved = shop.root / ".kg/baseline.json"
    assert json.loads(saved.read_text())["accepted"] == {
        "undeclared-dependency web -> pricing": ["shop/wa.py -> shop/prices.py"]
    }
    shop.write(
        {"shop/wa.py": "\n\nimport shop.prices\n", saved: "\ufeff" + saved.read_text().replace("\n", "\r\n")}
    )
    assert (shop.kg.check().passed, shop.kg.check().accepted) == (True, 1)
    checked = shop.write({"shop/wa.py": "", "shop/wb.py": "import shop.prices\n"}).kg.check()
    assert (checked.passed, checked.unneeded.items) == (
        False,
        ["undeclared-dependency web -> pricing: shop/wa.py -> shop/prices.py"],
    )
    shop.kg.baseline(prune=True)
    assert (json.loads(saved.read_text())["accepted"], shop.kg.check().passed) == ({}, False)


def test_a_baseline_lets_a_cycle_shrink_but_not_grow(shop):
    shop.write(
        {
            ".kg/design/constraints/r.yaml": "{id: R, title: a, statement: b, rule: {kind: no-cycles, level: file}}"
        }
    )
    shop.write({"a.py": "import b\n", "b.py": "import c\n", "c.py": "import a, b\n"}).kg.baseline()
    assert shop.write({"a.py": ""}).kg.check().passed
    assert not shop.write({"c.py": "import b, d\n", "d.py": "import b\n"}).kg.check().passed


def test_a_bad_baseline_or_design_is_never_taken_for_an_empty_one(shop):
    with pytest.raises(BadInput, match=r"baseline\.json"):
        shop.write({".kg/baseline.json": "<<<<<<< HEAD"}).kg.check()
    with pytest.raises(Refused, match="invalid"):
        shop.write({".kg/design/decisions.yaml": "id: D\n"}).kg.baseline()


def test_sarif_has_a_rule_a_place_and_a_fingerprint_for_each_result(shop):
    done = shop.write({"shop/w é[1].py": "\nimport shop.prices\n"}).run("check", "--format", "sarif")
    [run] = json.loads(done.stdout)["runs"]
    [result] = run["results"]
    assert (done.returncode, result["level"]) == (1, "error")
    assert result["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "shop/w%20%C3%A9%5B1%5D.py"},
        "region": {"startLine": 2},
    }
    assert result["partialFingerprints"] == {"kgFinding/v1": shop.kg.check().failures.items[0].id}


def test_markdown_has_a_diagram_and_keeps_the_repositorys_text_as_text(shop):
    report = shop.write({"shop/w<img>[a](b)@c.py": "import shop.prices\n"}).kg.check(format="markdown").report
    assert "```mermaid\nflowchart LR" in report
    assert '  c2["web"]\n  c2 == undeclared ==> c1' in report
    assert r"w\<img\>\[a\](b)@&#8203;c.py" in report


CODE = {
    "src/app/__init__.py": "from app.web import views\n",
    "src/app/web/views.py": "from app.db import rows\n" + "x = 1\n" * 40,
    "src/app/db/rows.py": "import typing\nif typing.TYPE_CHECKING:\n    import app.web.views\n"
    + "x = 1\n" * 40,
    "src/app/[odd]: name/a.py": "import app.db.rows\n" + "x = 1\n" * 40,
    "setup.py": "import app\n",
    "tests/test_all.py": "import app.db.rows\n",
}


def test_an_inferred_design_passes_at_once_and_then_guards(project):
    assert project.write(CODE).run("design", "init", "--infer").returncode == 0
    components = YAML(typ="safe").load(project.root / ".kg/design/components.yaml")
    dependencies = {each["id"]: each.get("depends_on") for each in components}
    assert dependencies == {
        "root": ["app"],
        "app": ["app.web"],
        "app.-odd-name": ["app.db"],
        "app.db": None,
        "app.web": ["app.db"],
    }
    assert (project.kg.check().passed, project.kg.drift().findings.total) == (True, 0)
    assert not project.write({"src/app/db/bad.py": "import app.web.views\n"}).kg.check().passed


def test_starting_a_design_overwrites_nothing(project, tmp_path):
    project.write(CODE).kg.design_init(name="No: 1", description="Ünï")
    before = {path: path.read_bytes() for path in (project.root / ".kg").rglob("*.yaml")}
    assert [file.state for file in project.kg.design_init(infer=True).files] == ["kept", "kept", "written"]
    assert [file.state for file in project.kg.design_init(infer=True).files] == ["kept"] * 3
    assert {path: path.read_bytes() for path in before} == before
    assert project.kg.cypher("MATCH (r:Repository) RETURN r.name, r.description").rows == [["No: 1", "Ünï"]]


def test_nothing_is_written_through_a_link(project, tmp_path):
    (tmp_path / "outside").mkdir()
    (project.root / ".kg").symlink_to(tmp_path / "outside")
    with pytest.raises(Refused, match="symbolic link"):
        project.kg.design_init()
    assert list((tmp_path / "outside").iterdir()) == []


def test_the_json_schemas_accept_valid_design_files_and_reject_mistakes():
    own = {str(path.relative_to(ROOT)): path.read_text() for path in (ROOT / ".kg").rglob("*.yaml")}
    assert own
    for path, text in [*own.items(), *(split_files(SHOP) | split_files(REQUIREMENTS)).items()]:
        if path.endswith(".yaml"):
            validator = jsonschema.Draft202012Validator(
                json.loads((ROOT / f"schema/design/{record_name(path).lower()}.json").read_text())
            )
            items = YAML(typ="safe").load(text)
            first = items[0] if isinstance(items, list) else items
            validator.validate(items)
            assert validator.is_valid(first | {"schema_version": 1})
            assert not any(
                validator.is_valid(first | mistake)
                for mistake in ({"nmae": "x"}, {"schema_version": 2}, {"id": "a b"})
            )


def test_the_gate_says_what_it_could_not_judge(shop):
    shop.write({".kg/design/constraint.yaml": "id: R\n", "shop/wa.py": "def f(:\n"})
    shop.write({".kg/design/requirements/2.yaml": "{id: R2, title: a, intent: b, implemented_by: [web]}"})
    assert [each.kind for each in shop.kg.check().advisories.items] == [
        "design-warning",
        "unread-code",
        "coverage-gap",
    ]


def test_odd_names_are_inferred_and_an_ignored_design_folder_is_refused(project):
    project.write(
        {"Rakefile": "a = 1\n", **{f"{name}/a.py": "a = 1\n" for name in ("~", "c:", " x", "a\\b")}}
    )
    with pytest.raises(Refused, match="ignores"):
        project.write({".gitignore": ".*\n"}).kg.design_init(infer=True)
    project.write({".gitignore": ".*\n!/.kg/\n"}).kg.design_init(infer=True)
    assert (project.kg.check().passed, project.kg.drift().findings.total) == (True, 0)
