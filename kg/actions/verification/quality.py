"""For each language, what checks it: what the project declares, what is only installed, and the gaps."""

from collections import Counter
from collections.abc import Iterator

from kg.actions.verification.catalogue import catalogue
from kg.actions.verification.checks import Check
from kg.actions.verification.discovery import Project
from kg.answers.proof.runs import Capability, LanguageQuality, Provider
from kg.ingest.lsp import registry
from kg.ingest.syntax.languages import dialects
from kg.model.evidence import DIMENSIONS

_ALIASES = {"tsx": "typescript", "c-header": "c", "ocaml-interface": "ocaml"}
_MAX_PROVIDERS = 10


def matrix(project: Project) -> Iterator[LanguageQuality]:
    checks, counts, parsed = project.checks(), Counter[str](), set()
    for file in project.files.values():
        if (dialect := dialects().get(file.get("language"))) and dialect.grammar:
            language = _ALIASES.get(dialect.name, dialect.name)
            counts[language] += 1
            parsed.update([language] * (file.get("status") != "skipped"))
    for language in sorted(counts, key=lambda each: (-counts[each], each)):
        providers = {
            "syntax": [Provider("tree-sitter", language in parsed, language in parsed)],
            "semantic": _servers(project, language),
        }
        for dimension in DIMENSIONS:
            providers[dimension] = list(_providers(project, checks, language, dimension))
        yield LanguageQuality(language, counts[language], [_capability(*each) for each in providers.items()])


def _servers(project: Project, language: str) -> list[Provider]:
    """No project declares a language server, so it is available or missing."""
    if language not in registry.languages():
        return []
    if found := registry.find(project.root, language):
        return [Provider(found.server.name, False, True)]
    return [Provider(each.name, False, False) for each in registry.servers_for(language)]


def _providers(project: Project, checks: list[Check], language: str, dimension: str) -> Iterator[Provider]:
    own = [
        each
        for each in checks
        if each.dimension == dimension and (language in each.languages or not each.languages)
    ]
    yield from (Provider(each.id, True, each.installed, each.declared_by) for each in own)
    for name, tool in catalogue().tools.items():
        is_for_it = language in catalogue().ecosystems[tool.ecosystem].languages
        if is_for_it and tool.dimension == dimension and all(each.tool != name for each in own):
            # That `mvn` or `pytest` is installed says nothing of a plugin or a library for it.
            yield Provider(name, False, _has_own_program(name) and project.is_installed(tool))


def _has_own_program(name: str) -> bool:
    tool = catalogue().tools[name]
    return bool(tool.needs) or any(name.startswith(each.lower()) for each in tool.command[:1])


def _capability(dimension: str, providers: list[Provider]) -> Capability:
    installed = [each for each in providers if each.installed]
    declared = [each for each in providers if each.declared]
    # A declared tool that is not installed is a gap, whatever else there is.
    is_missing = not installed or any(not each.installed for each in declared)
    state = "missing" if is_missing else "declared" if declared else "available"
    providers = sorted(providers, key=lambda each: (not each.declared, each.declared == each.installed))
    return Capability(dimension, state, providers[:_MAX_PROVIDERS])
