"""Names that hide a matched variable. kglite would go on reading the hidden node or relationship."""

from collections.abc import Sequence

from msgspec.structs import replace

from kg.model.errors import Refused
from kg.store.cypher.clauses import Clause, listed
from kg.store.cypher.functions import is_aggregate
from kg.store.cypher.tokens import Token, at, keyword, kinds, quote, regroup, split, walk

_ITERATING = {"ALL", "ANY", "NONE", "SINGLE", "REDUCE"}


def rename_locals(tokens: Sequence[Token], depth: int = 1) -> list[Token]:
    """Gives the variables of `[x IN ...]`, `any(x IN ...)` and `reduce(...)` names of their own."""
    renamed = []
    for index, token in enumerate(tokens):
        if token.inner:
            inner = rename_locals(token.inner, depth + 1)
            if token.kind == "[" or (token.kind == "(" and at(tokens, index - 1).word in _ITERATING):
                inner = _rename_declared(inner, depth)
            token = regroup(token, inner)
        renamed.append(token)
    return renamed


def check_aliases(query: Sequence[Clause]) -> None:
    """Refuses `WITH m AS n WHERE n...` and the like, where `n` was matched before."""
    matched: set[str] = set()
    hiding: dict[str, list[Token]] = {}
    for clause in query:
        if clause.word in ("WHERE", "ORDER"):
            _check_reads(clause, hiding)
        elif clause.word in ("WITH", "RETURN"):
            items = split(listed(clause)[1])
            aliased = {item[-1].name: item[:-2] for item in items if keyword(item, len(item) - 2) == "AS"}
            aggregates = any(is_aggregate(group, index) for _, group, index in walk(clause.tokens))
            hiding = {
                name: value
                for name, value in aliased.items()
                if name in matched and [token.name for token in value] != [name] and not aggregates
            }
            passed = {item[0].name for item in items if len(item) == 1}
            copies = {name for name, value in aliased.items() if len(value) == 1 and value[0].name in matched}
            matched = (matched if "*" in passed else matched & passed) | copies
        elif clause.word not in ("SKIP", "OFFSET", "LIMIT"):
            hiding = {}
            if clause.word == "MATCH":
                matched |= {group[0].name for kind, group, _ in walk(clause.tokens) if kind != "{"}


def _rename_declared(tokens: list[Token], depth: int) -> list[Token]:
    """Renames the declarations and the body. The list between them is in the outer scope."""
    body = next((i for i, t in enumerate(tokens) if t.text == "|" or keyword(tokens, i) == "WHERE"), None)
    starts = [0, *(index + 1 for index, token in enumerate(tokens[:body]) if token.text == ",")]
    if body is None or at(tokens, starts[-1] + 1).word != "IN":
        return tokens
    names = {tokens[start].name: _local(tokens[start], depth) for start in starts if tokens[start].is_name}
    head = [
        replace(names.get(token.name, token), space=token.space) if index in starts else token
        for index, token in enumerate(tokens[:body])
    ]
    return head + _rename(tokens[body:], names, is_map=False)


def _local(variable: Token, depth: int) -> Token:
    name = f"{variable.name}__{depth}"
    return Token(variable.kind, name if variable.kind == "word" else quote(name))


def _rename(tokens: Sequence[Token], names: dict[str, Token], *, is_map: bool) -> list[Token]:
    renamed = []
    for index, token in enumerate(tokens):
        before, after = at(tokens, index - 1), at(tokens, index + 1)
        if token.inner:
            token = regroup(token, _rename(token.inner, names, is_map=token.kind == "{"))
        elif token.is_name and token.name in names and before.text != "." and after.kind != "(":
            new = replace(names[token.name], space=token.space)
            starts_entry = is_map and before.text in ("", ",")
            if starts_entry and after.text in ("", ","):  # the `x` of `n{x}` is also a key
                renamed += [token, Token("mark", ":")]
            if not (starts_entry and after.text == ":"):
                token = new
        renamed.append(token)
    return renamed


def _check_reads(clause: Clause, hiding: dict[str, list[Token]]) -> None:
    for kind, group, index in walk(clause.tokens):
        token, after = group[index], at(group, index + 1)
        if not token.is_name or token.name not in hiding or at(group, index - 1).text == ".":
            continue
        is_sort_key = clause.word == "ORDER" and kind == "{" and (after.text in ("", ",") or after.is_name)
        if not (
            is_sort_key or (after.text == "." and _keeps(hiding[token.name], token, at(group, index + 2)))
        ):
            raise Refused(
                f"{token.text} names both a matched variable and a new value, which is not supported here.",
                ["Give the value another name with AS."],
            )


def _keeps(value: Sequence[Token], variable: Token, key: Token) -> bool:
    """Whether `value` is a projection of `variable` that gives `key` no value of its own."""
    if kinds(value[1:]) != ["{"] or value[0].name != variable.name:
        return False
    return all(at(entry, 0).name != key.name for entry in split(value[1].inner))
