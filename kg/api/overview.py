"""The list of commands in `kg --help`."""

from collections.abc import Mapping

from kg.model.operation import OPERATIONS

_FIRST = ("context", "ask", "search", "callers", "impact", "review", "check", "verify", "mcp", "serve")
# By the modules of kg/workspace that declare them.
_TOPICS = {
    "Code and its changes": "code context asking search cypher graph",
    "Architecture and design": "architecture design",
    "Proof": "proof verification plans reconciliation problems",
    "Editing": "changes editing refactoring files",
    "Language servers and other sources": "semantic servers providers documents facts",
}
_GLUE = "\0"  # keeps a command on one line
_REST = "Teams, servers and set-up"


def overview(summaries: Mapping[str, str]) -> str:
    """The usual commands with what they do, and then all by topic."""
    from textwrap import fill

    topic_of = {module: topic for topic, modules in _TOPICS.items() for module in modules.split()}
    modules = {each.command: each.module for each in OPERATIONS.values()}
    topics: dict[str, dict[str, list[str]]] = {topic: {} for topic in (*_TOPICS, _REST)}
    for name in sorted(summaries):
        first, _, rest = name.partition(" ")
        topics[topic_of.get(modules.get(name, ""), _REST)].setdefault(first, []).append(rest)
    lines = ["start with:"]
    lines += [
        fill(summaries[name], 100, initial_indent=f"  {name:9}", subsequent_indent=" " * 11)
        for name in _FIRST
    ]
    for topic, families in topics.items():
        names = ", ".join(_family(*each).replace(" ", _GLUE) for each in families.items())
        lines += [
            "",
            f"{topic}:",
            fill(names, 100, initial_indent="  ", subsequent_indent="  ", break_long_words=False),
        ]
    return "\n".join(lines).replace(_GLUE, " ")


def _family(first: str, rests: list[str]) -> str:
    choices = "|".join(filter(None, rests))
    return f"{first} [{choices}]" if choices and "" in rests else f"{first} {choices}".strip()
