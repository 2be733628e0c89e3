"""Every kind of drift, executable constraints, and traceability."""

import pytest

PEEK = (
    "shop/web.py",
    "def summary",
    "from shop import prices\ndef peek():\n    prices.discount()\ndef summary",
)


def found(project, kind=None, **arguments):
    findings = project.kg.drift(limit=1000, **arguments).findings.items
    return [each for each in findings if kind in (None, each.kind)]


def summary(project, **arguments):
    return {(each.kind, each.subject, each.blocking) for each in found(project, **arguments)}


def test_code_that_keeps_its_design_has_no_drift_whatever_its_comments(shop):
    assert summary(shop.replace("shop/cart.py", "class Cart(Base):", "class Cart(Base):  # Noted.")) == set()


def test_an_undeclared_dependency_shows_its_sites_and_keeps_its_id(shop):
    [finding] = found(shop.replace(*PEEK))
    assert (finding.kind, finding.subject, finding.target, finding.blocking) == (
        "undeclared-dependency",
        "web",
        "pricing",
        True,
    )
    assert [(site.line, site.detail) for site in finding.sites] == [
        (9, "IMPORTS shop/prices.py"),
        (11, "CALLS shop/prices.py::discount"),
    ]
    assert found(shop.replace("shop/web.py", "from flask", "\n\nfrom flask"))[0].id == finding.id
    assert summary(shop, at="HEAD") == set()


def test_a_guessed_dependency_is_advisory(shop):
    shop.replace("shop/prices.py", "RATE = 2", "RATE = 2\ndef f(x):\n    x.total()")
    assert summary(shop) == {("undeclared-dependency", "pricing", False)}


def test_a_symbol_mapping_takes_its_dependencies_from_the_owner_of_its_file(shop):
    shop.write(
        {
            ".kg/design/components/rest.yaml": "{id: rest, name: Rest, implementation: [{kind: file, path: shop/cart.py}]}"
        }
    )
    assert [(each.subject, each.target) for each in found(shop, "undeclared-dependency")] == [
        ("cart", "rest"),
        ("web", "rest"),
    ]


@pytest.mark.parametrize(
    ("path", "text", "ignored"),
    [
        (
            "shop/wa.py",
            "from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import shop.prices\n",
            "type-only",
        ),
        ("shop/w_test.py", "import shop.prices\n", "tests"),
    ],
)
def test_tests_and_type_only_imports_count_unless_ignored(shop, path, text, ignored):
    assert summary(shop.write({path: text})) == {("undeclared-dependency", "web", True)}
    assert summary(shop.write({".kg/project.yaml": f"name: shop\nignore: [{ignored}]\n"})) == set()


def test_typescripts_type_only_imports(folder):
    imports = [
        "import type { A } from",
        "import { type A } from",
        "export type * from",
        "import { type A, b } from",
        "import type from",
    ]
    folder.write({"t.ts": "", **{f"{n}.ts": f"{each} './t';\n" for n, each in enumerate(imports)}})
    assert [row["properties"]["type_only"] for row in folder.graph() if row["label"] == "IMPORTS"] == [
        True,
        True,
        True,
        False,
        False,
    ]


def test_unobserved_dependencies_and_unmapped_code_advise(shop):
    shop.replace(".kg/design/components.yaml", "depends_on: [cart]", "depends_on: [cart, pricing]")
    shop.write({"tools/x.py": "x = 1\n", "tests/test_x.py": "x = 1\n"})
    assert summary(shop) == {("unobserved-dependency", "web", False), ("unmapped-code", "tools", False)}


def test_a_broken_mapping_names_the_new_name_or_place(shop):
    [renamed] = found(shop.replace("tests/test_web.py", "def test_checkout", "def test_paying"))
    assert (renamed.kind, renamed.subject, renamed.blocking) == ("broken-mapping", "AC-1", True)
    assert "tests/test_web.py::test_paying" in renamed.next_step
    shop.git("checkout", ".")
    shop.git("mv", "shop/prices.py", "prices.py")
    shop.commit()
    assert "now at prices.py" in found(shop, "broken-mapping")[0].next_step


def test_design_drift_is_silenced_only_by_the_symbols_own_design(shop):
    base = shop.git("rev-parse", "HEAD")
    drifted = {("design-drift", "cart", True)}
    assert summary(shop.replace("shop/cart.py", "class Cart(Base)", "class Cart(Base, dict)")) == drifted
    assert summary(shop.replace(".kg/design/components.yaml", "name: Web", "name: Site")) == drifted
    shop.commit()
    assert (summary(shop), summary(shop, base=base), summary(shop, base=f"{base}..HEAD")) == (
        set(),
        drifted,
        drifted,
    )
    assert (
        summary(shop.replace(".kg/design/requirements.yaml", "adds up", "maps and adds up"), base=base)
        == set()
    )


def test_design_drift_in_a_mapped_file_advises_and_spares_bodies(shop):
    assert summary(shop.replace("shop/prices.py", "amount * RATE", "amount / RATE")) == set()
    assert summary(shop.replace("shop/prices.py", "coupon):", "coupon, tax):")) == {
        ("design-drift", "pricing", False)
    }


def test_implementation_drift_lasts_until_an_implementer_changes(shop):
    drifted = {("implementation-drift", "REQ-1", False)}
    assert summary(shop.replace(".kg/design/requirements.yaml", "adds up", "rounds")) == drifted
    assert summary(shop.replace("shop/prices.py", "RATE = 2", "RATE = 3")) == drifted
    assert summary(shop.replace("shop/cart.py", "discount(1,", "discount(2,")) == set()


def with_rule(project, rule):
    return project.write(
        {".kg/design/constraints/r.yaml": f"id: R\ntitle: Rule\nstatement: Keep it.\nrule: {rule}\n"}
    )


@pytest.mark.parametrize(
    ("rule", "violations"),
    [
        ("{kind: forbidden, from: cart, to: pricing}", {"cart -> pricing": ["shop/cart.py:8"]}),
        ("{kind: forbidden, from: pricing, to: [cart, web]}", {}),
        ("{kind: forbidden, from: shop, to: 'package:flask'}", {"shop -> package:flask": ["shop/web.py:1"]}),
        (
            "{kind: forbidden, from: 'tests/**', to: web, ignore: [calls]}",
            {"tests/** -> web": ["tests/test_web.py:1"]},
        ),
        ("{kind: forbidden, from: 'tests/**', to: web, ignore: [tests]}", {}),
        ("{kind: layers, layers: [web, cart, pricing]}", {}),
        ("{kind: layers, layers: [web, pricing, cart]}", {"cart -> pricing": ["shop/cart.py:8"]}),
        ("{kind: layers, layers: [web, [cart, pricing]]}", {"cart -> pricing": ["shop/cart.py:8"]}),
        ("{kind: no-cycles}", {}),
        (
            "{kind: max-lines, limit: 12}",
            {"shop/cart.py": ["shop/cart.py:1"], "shop/web.py": ["shop/web.py:1"]},
        ),
        ("{kind: max-lines, limit: 13, among: shop/cart.py}", {}),
        (
            "{kind: cypher, query: \"MATCH (s:Symbol {name: 'FetchAll'}) RETURN s\"}",
            {"": ["shop/cart.py:13"]},
        ),
        ("{kind: cypher, query: \"MATCH (s:Symbol {name: 'none'}) RETURN s.path, s.line\"}", {}),
    ],
)
def test_rules(shop, rule, violations):
    findings = found(with_rule(shop, rule))
    assert shop.kg.design_status().state == "valid"
    assert {
        each.target: [f"{site.path}:{site.line}" for site in each.sites] for each in findings
    } == violations
    assert all((each.kind, each.blocking) == ("rule-violation", True) for each in findings)


def test_a_cycle_has_the_same_id_and_example_in_every_build(shop, monkeypatch, tmp_path):
    shop.replace("shop/prices.py", "RATE = 2", "import shop.web\nRATE = 2")
    [cycle] = found(with_rule(shop, "{kind: no-cycles}"), "rule-violation")
    assert "cart → pricing → web → cart" in cycle.message
    for seed in "12":
        monkeypatch.setenv("KG_HOME", str(tmp_path / seed))
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        again = shop.run("drift", "--json").stdout
        assert cycle.id in again
        assert cycle.message in again


@pytest.mark.parametrize(
    "rule",
    [
        "{kind: forbidden, from: crat, to: web}",
        "{kind: cypher, query: 'MATCH (n:Symbl) RETURN n'}",
        "{kind: cypher, query: 'CREATE (n)'}",
    ],
)
def test_a_rule_that_cannot_run_blocks(shop, rule):
    assert summary(with_rule(shop, rule)) == {("broken-rule", "R", True)}


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        ("{kind: no-cycle}", "did you mean 'no-cycles'"),
        ("{kind: forbidden, form: a, to: b}", "did you mean 'from'"),
        ("{kind: max-lines, limit: many}", "'limit'"),
        ("{kind: layers, layers: [a, b], ignore: [test]}", "did you mean 'tests'"),
    ],
)
def test_a_mistake_in_a_rule_has_its_line_and_a_suggestion(shop, rule, words):
    [error] = with_rule(shop, rule).kg.design_status().diagnostics.items
    assert (error.path, error.line) == (".kg/design/constraints/r.yaml", 4)
    assert words in error.message


def state(project):
    [requirement] = project.kg.trace("REQ-1").requirements.items
    return requirement.trace, requirement.state


def test_a_requirements_state_is_the_first_that_applies(shop):
    assert state(shop) == state(shop.replace("shop/prices.py", "= 2", "= 3")) == ("complete", "stable")
    assert state(shop.replace("shop/cart.py", "discount(1,", "discount(2,")) == ("complete", "changing")
    assert state(shop.replace("shop/cart.py", "Cart(Base)", "Cart(Base, dict)")) == (
        "complete",
        "needs_convergence",
    )
    assert state(shop.write({"tests/test_web.py": None})) == ("partial", "incomplete")
    assert state(shop.write({"shop/cart.py": ""})) == ("missing", "incomplete")


def test_the_three_coverage_figures_are_separate(shop):
    shop.write({".kg/design/requirements/2.yaml": "{id: REQ-2, title: Later, intent: Later.}"})
    shop.write({".kg/design/components/2.yaml": "[{id: a, name: A}, {id: b, name: B}]"})
    assert [(each.covered, each.total) for each in shop.kg.trace().coverage] == [(1, 2), (3, 5), (1, 1)]


def test_a_wcode_folder_is_read_as_it_is(shop):
    shop.git("mv", ".kg", ".wcode")
    assert (shop.kg.check().passed, state(shop)) == (True, ("complete", "stable"))
    assert {file.path.partition("/")[0] for file in shop.kg.design_init(infer=True).files} == {".wcode"}


@pytest.mark.parametrize("use", ["class Mine(Cart): ...", "held = [Cart]"])
def test_extending_or_naming_a_mapped_symbol_is_a_dependency(shop, use):
    shop.replace("shop/prices.py", "RATE = 2", f"from shop.cart import Cart\nRATE = 2\n{use}")
    [finding] = found(shop, "undeclared-dependency")
    assert (finding.subject, finding.target, finding.sites[0].line) == ("pricing", "cart", 3)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("github.com/aws/sdk", "rule-violation"),
        ("Flask", "rule-violation"),
        ("flask.json", "broken-rule"),
        ("github.com/aw", None),
    ],
)
def test_a_package_in_a_rule_covers_those_below_it_and_cannot_be_too_fine(shop, name, kind):
    shop.write({"shop/w.go": 'package w\nimport "github.com/aws/sdk/s3"\n', "shop/wx.py": "import flask\n"})
    findings = found(with_rule(shop, f"{{kind: forbidden, from: 'shop/w*', to: 'package:{name}'}}"))
    assert [each.kind for each in findings if each.kind != "unmapped-code"] == [kind] * bool(kind)


def test_a_wide_glob_takes_no_layer_from_a_component_and_a_repeated_layer_is_an_error(shop):
    assert summary(with_rule(shop, "{kind: layers, layers: [pricing, 'shop/**', cart]}")) >= {
        ("rule-violation", "R", True)
    }
    assert summary(with_rule(shop, "{kind: layers, layers: [cart, web, cart]}")) == {
        ("broken-rule", "R", True)
    }
