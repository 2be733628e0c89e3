"""The gate's result as SARIF, and as Markdown with a diagram."""

import re
from typing import Any
from urllib.parse import quote

import msgspec

from kg.answers.design.dependencies import ComponentDependency
from kg.answers.design.findings import Finding, Place
from kg.answers.design.gate import Check

_SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
_RULES = {
    "missing-design": "The repository has no design files",
    "invalid-design": "A design file has an error",
    "broken-mapping": "A mapped file, symbol or test is gone",
    "broken-rule": "An executable constraint cannot be checked",
    "coverage-gap": "A requirement, component or criterion is not traced",
    "missing-proof": "A criterion has not passed at this revision",
    "design-drift": "A mapped symbol changed and its design did not",
    "implementation-drift": "A design item changed and its implementation did not",
    "rule-violation": "An executable constraint is violated",
    "undeclared-dependency": "A component depends on one that it does not declare",
    "unobserved-dependency": "A declared dependency is not seen in the code",
    "unread-code": "Source that could not be read in full",
    "design-warning": "A design file may not do what is meant",
    "unmapped-code": "Source that no component owns",
}
_MAX_ARROWS = 60  # a diagram with more is unreadable
_MAX_ROWS = 50  # a pull request's comment holds 65,536 characters


def sarif(check: Check) -> str:
    results = []
    if check.design == "missing":
        results.append(
            _result("missing-design", "error", check.verdict(), [Place(".kg/project.yaml", 1, "")])
        )
    results += [
        _result("invalid-design", "error", each.message, [Place(each.path, each.line, each.code)])
        for each in check.errors.items
    ]
    for finding in (*check.failures.items, *check.advisories.items):
        result = _result(
            finding.kind,
            "error" if finding.blocking else "note",
            f"{finding.message}. {finding.next_step}",
            finding.sites,
        )
        results.append(result | {"partialFingerprints": {"kgFinding/v1": finding.id}})
    pages = (check.errors, check.failures, check.advisories)
    left_out = sum(page.total - len(page.items) for page in pages)
    warning = {"level": "warning", "message": {"text": f"{left_out} results are left out: raise the limit."}}
    notes = [warning] if left_out else []
    run = {
        "tool": {
            "driver": {
                "name": "kg",
                "rules": [{"id": id, "shortDescription": {"text": text}} for id, text in _RULES.items()],
            }
        },
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notes}],
        "results": results,
        "properties": {"revision": check.revision.id, "passed": check.passed},
    }
    return msgspec.json.format(
        msgspec.json.encode({"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]})
    ).decode()


def _result(rule: str, level: str, text: str, sites: list[Place]) -> dict[str, Any]:
    locations = [
        {
            "id": number,
            "physicalLocation": {
                "artifactLocation": {"uri": quote(site.path)},
                "region": {"startLine": max(site.line, 1)},
            },
            "message": _message(site.detail or site.path),
        }
        for number, site in enumerate(sites)
        if site.path
    ]
    return {
        "ruleId": rule,
        "level": level,
        "message": _message(text),
        "locations": locations[:1],
        "relatedLocations": locations[1:],
    }


def _message(text: str) -> dict[str, str]:
    """In SARIF, brackets make a link."""
    return {"text": re.sub(r"([\[\]])", r"\\\1", text)}


def markdown(check: Check, dependencies: list[ComponentDependency]) -> str:
    lines = ["## kg check", "", f"**{_plain(check.verdict())}**", ""]
    if check.design != "missing":
        lines += [
            "| Coverage | Covered |",
            "|---|--:|",
            *(f"| {each.name} | {each.covered} of {each.total} |" for each in check.coverage),
            "",
        ]
    lines += _section(
        "Design errors", [_plain(each.text()) for each in check.errors.items], check.errors.total
    )
    for heading, page in (("Blocking", check.failures), ("Advisory", check.advisories)):
        lines += _section(heading, list(map(_finding, page.items)), page.total)
    lines += _section(
        "No longer needed in the baseline", list(map(_plain, check.unneeded.items)), check.unneeded.total
    )
    return "\n".join([*lines, *_diagram(dependencies), f"Revision {check.revision.text()}"])


def _finding(finding: Finding) -> str:
    sites = [
        f"  - {_plain(f'{site.path}:{site.line} {site.detail}')}"
        for site in finding.sites[:3]
        if finding.blocking
    ]
    return "\n".join([f"**{finding.kind}**: {_plain(finding.message)}. {_plain(finding.next_step)}", *sites])


def _section(heading: str, entries: list[str], total: int) -> list[str]:
    shown = [f"- {entry}" for entry in entries[:_MAX_ROWS]]
    more = [f"- … {total - len(shown):,} more"] * (total > len(shown))
    return [f"### {heading}", "", *shown, *more, ""] if total else []


def _diagram(dependencies: list[ComponentDependency]) -> list[str]:
    shown = sorted(dependencies, key=lambda each: (each.state == "aligned", -each.edges))[:_MAX_ARROWS]
    if not shown:
        return []
    # An id has only letters, digits and `-_:.`, so it is safe between quotes.
    names = {
        name: f"c{n}"
        for n, name in enumerate(sorted({end for each in shown for end in (each.source, each.target)}))
    }
    arrows = {"aligned": "-->", "undeclared": "== undeclared ==>", "unobserved": "-. unobserved .->"}
    choice = f"Of {len(dependencies)} dependencies, these are the drifting and the heaviest."
    note = [choice, ""] if len(shown) < len(dependencies) else []
    return [
        *("### Components", "", "```mermaid", "flowchart LR"),
        *(f'  {node}["{name}"]' for name, node in names.items()),
        *(f"  {names[each.source]} {arrows[each.state]} {names[each.target]}" for each in shown),
        *(f"  linkStyle {n} stroke:#d33" for n, each in enumerate(shown) if each.state == "undeclared"),
        *("```", "", *note),
    ]


def _plain(text: str) -> str:
    """Text from the repository makes no markup, link or mention."""
    escaped = re.sub(r"([\\`*_\[\]<>|~&#$])", r"\\\1", " ".join(text.split()))
    return escaped.replace("@", "@&#8203;").replace("://", ":&#8203;//")
