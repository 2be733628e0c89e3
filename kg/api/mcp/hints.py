"""What a reply needs besides its text for a model that has tools, and no shell."""

import re
from functools import cache

from kg.api.mcp.finding import outline
from kg.model.errors import BadInput, KgError
from kg.model.operation import OPERATIONS, Offer, Operation

_COMMAND = re.compile(r"`kg ([a-z][a-z ]*)")
_QUOTED = re.compile(r"\d+\t")  # a line of a file


def with_tools(text: str, offer: Offer) -> str:
    """Answers advise commands, since they are written once for people and models. This adds their tools."""
    if "`kg " not in text:
        return text
    own = (line for line in text.split("\n") if not _QUOTED.match(line))
    advised = dict.fromkeys(_operation(words) for line in own for words in _COMMAND.findall(line))
    tools = [
        f"`kg {each.command}` is {each.tool}"
        for each in advised
        if each and each.tool and not each.operator and offer.includes(each) and each.tool not in text
    ]
    if not tools:
        return text
    hint = f"As a tool, {', '.join(tools)}."
    body, _, last = text.rpartition("\n")
    return f"{body}\n{hint}\n{last}" if last.startswith("revision ") else f"{text}\n{hint}"


def explain(error: KgError, operation: Operation, arguments: dict[str, object], offer: Offer) -> str:
    """Most tools are not listed, so a model guesses their arguments. One reply must mend that."""
    try:
        operation.checked(arguments)
    except BadInput as slip:
        if slip.message == error.message:
            return f"{error.message.partition(' The arguments are: ')[0]}\n{outline(operation.tool or '')}"
    return with_tools(str(error), offer)


def _operation(words: str) -> Operation | None:
    parts = words.split()
    commands = (" ".join(parts[:count]) for count in range(len(parts), 0, -1))
    return next(filter(None, map(_by_command().get, commands)), None)


@cache
def _by_command() -> dict[str, Operation]:
    return {each.command: each for each in OPERATIONS.values()}
