"""Rewrites a query so that kglite answers it as Neo4j would, and refuses where no rewrite can.

Each rule is a difference found by running both engines. Only the `text` of a rewritten token is meaningful.
"""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from kg.model.errors import BadInput, Refused
from kg.model.vocabulary import EDGE_PROPERTIES, NODE_PROPERTIES
from kg.store.cypher.clauses import OPERATORS, SUBQUERIES, Clause, check_ends_with_return, clauses, flatten
from kg.store.cypher.columns import name_columns, returns_all
from kg.store.cypher.functions import kglite_function
from kg.store.cypher.grouping import check_grouping
from kg.store.cypher.messages import Statement
from kg.store.cypher.scopes import check_aliases, rename_locals
from kg.store.cypher.shortest import SHORTEST, check_shortest_paths, check_subquery, overflow_probes
from kg.store.cypher.tokens import (
    CLOSERS,
    Token,
    at,
    dotted_name,
    is_relationship,
    keyword,
    kinds,
    quote,
    regroup,
    source,
    split,
    walk,
)

# kglite answers these with its own fields where Neo4j has no such property.
VIRTUAL_KEYS = {"type", "label", "node_type", "connection_type", "start", "end", "start_id", "end_id"}
_NODE_KEYS = {"id"}.union(*NODE_PROPERTIES.values())
# No path is this long, because none uses an edge twice. Without a bound kglite stops at 10 hops.
_ALL_HOPS = str(2**31 - 1)
_ESCAPES = {"t": "\t", "b": "\b", "n": "\n", "r": "\r", "f": "\f", "'": "'", '"': '"', "\\": "\\"}


def translate(tokens: Sequence[Token]) -> Statement:
    query = clauses(tokens)
    check_ends_with_return(query)
    query = [Clause(clause.word, rename_locals(clause.tokens)) for clause in name_columns(query)]
    rewritten = _Rewriter(rename_locals(tokens)).query(query)
    # Starting a pattern from its other end reverses the list `r` of `[r*]`.
    binds_list = any(
        is_relationship(group, index) and at(group[index].inner, 0).is_name and "*" in group[index].text
        for _, group, index in walk(tokens)
    )
    return Statement(
        text=source(flatten(rewritten)),
        probes=list(overflow_probes(rewritten)),
        disabled_passes=["optimize_pattern_start_node"] if binds_list else [],
        sort_columns=returns_all(query),
    )


class _Rewriter:
    def __init__(self, tokens: Sequence[Token]) -> None:
        # Scopes are ignored: a name that is ever anything but a node gets the slower, general rewrites.
        self._values: set[str] = set()  # bound to the result of an expression
        self._relationships: set[str] = set()
        self._lists: set[str] = set()  # bound by `[r*]`
        self._has_call = any(keyword(tokens, index) == "CALL" for index in range(len(tokens)))
        for kind, group, index in walk(tokens):
            token, after = group[index], at(group, index + 1)
            if is_relationship(group, index) and at(token.inner, 0).is_name:
                has_hops = any(part.text == "*" for part in token.inner)
                (self._lists if has_hops else self._relationships).add(token.inner[0].name)
            elif token.is_name and at(group, index - 1).text != ".":
                is_local = kind != "{" and (after.word == "IN" or (index == 0 and after.text == "="))
                if is_local or at(group, index - 1).word == "AS":
                    self._values.add(token.name)

    def query(self, query: Sequence[Clause]) -> list[Clause]:
        check_shortest_paths(query)
        check_aliases(query)
        rewritten = []
        for clause in query:
            check_grouping(clause)
            rewrite = self._pattern if clause.word in ("MATCH", "") else self._expression
            rewritten.append(Clause(clause.word, rewrite(clause.tokens)))
        return rewritten

    def _pattern(self, tokens: Sequence[Token]) -> list[Token]:
        rewritten = []
        for index, token in enumerate(tokens):
            if at(tokens, index - 1).word in SHORTEST and token.kind == "(":
                token = regroup(token, self._pattern(token.inner))
            elif token.kind in ("(", "["):
                inner = _bound_hops(token.inner) if token.kind == "[" else token.inner
                token = regroup(token, [self._inline_properties(part, token) for part in inner])
            rewritten.append(token)
        return rewritten

    def _inline_properties(self, token: Token, element: Token) -> Token:
        if token.kind != "{":
            return token
        for entry in split(token.inner):
            key = at(entry, 0).name
            if key in VIRTUAL_KEYS or (key == "id" and element.kind == "["):
                raise BadInput(
                    f"There is no property {key!r} to match in {element.text}.",
                    ["Match a label as (n:Symbol) or [r:CALLS], and a symbol's kind as {kind: 'class'}."],
                )
        return regroup(token, self._expression(token.inner))

    def _expression(self, tokens: Sequence[Token]) -> list[Token]:
        """Also takes several, with the keywords and commas between them."""
        done: list[Token] = []
        index = 0
        while index < len(tokens):
            end, hops = _pattern_end(tokens, index)
            if hops:
                pattern = self._pattern(tokens[index:end])
                done += _as_predicate(pattern) if hops > 1 and _is_predicate(tokens, index, end) else pattern
                index = end
            elif _is_operand(tokens, index):
                operand, index = self._operand(tokens, index)
                done.append(operand)
            else:
                done.append(tokens[index])
                index += 1
        return done

    def _operand(self, tokens: Sequence[Token], index: int) -> tuple[Token, int]:
        """A value with the property reads and subscripts that follow it, and the index past them."""
        first = tokens[index]
        variable = first.name if first.is_name and not _call_end(tokens, index) else None
        text, index = self._atom(tokens, index)
        while True:
            token, after = at(tokens, index), at(tokens, index + 1)
            if token.text == "." and after.is_name:
                text = self._property(text, variable, after.name)
                index += 1
            elif token.kind == "[":
                text = self._subscript(text, variable, token)
            elif token.kind == "{" and variable:
                text = self._projection(text, variable, token)
            else:
                return replace(first, text=text), index
            variable = None
            index += 1

    def _atom(self, tokens: Sequence[Token], index: int) -> tuple[str, int]:
        token, after = tokens[index], at(tokens, index + 1)
        if token.word in SUBQUERIES:
            body = index + (2 if token.word == "CALL" and after.kind == "(" else 1)
            if at(tokens, body).kind == "{" and at(tokens[body].inner, 0).text != ".":
                return source([*tokens[index:body], self._subquery(token.word, tokens[body])]), body + 1
        if end := _call_end(tokens, index):
            return self._call(tokens, index, end), end
        if token.kind == "string":
            return _string(token.text), index + 1
        if token.kind in CLOSERS:
            return regroup(token, self._expression(token.inner)).text, index + 1
        return token.text, index + 1

    def _subquery(self, word: str, body: Token) -> Token:
        if word == "COLLECT":
            raise Refused("COLLECT { } is not supported. Write a pattern comprehension or CALL { }.")
        query = clauses(body.inner)
        if word == "CALL":
            check_ends_with_return(query)
        check_subquery(query)
        inner = flatten(self.query(query))
        if word == "EXISTS" and query and query[-1].word in ("MATCH", ""):
            is_long = any(_pattern_end(body.inner, index)[1] > 1 for index in range(len(body.inner)))
            inner += [_EVERY_MATCH] if is_long else []
        return regroup(body, inner)

    def _call(self, tokens: Sequence[Token], index: int, end: int) -> str:
        name, arguments = dotted_name(tokens, end - 2), tokens[end - 1]
        function = kglite_function(name)
        if function in ("startnode", "endnode") and not _is_only_inspected(tokens, index, end):
            # As a value, kglite would give the node's title.
            raise Refused(
                f"{name}() is supported only to read a property, as in {name}(r).id, or to compare.",
                ["To get the node, name it in the pattern: MATCH (a)-[r]->(b)."],
            )
        inner = arguments.inner
        if function == "exists" and _pattern_end(inner, 0)[1] > 1:
            return source(_as_predicate(self._pattern(inner)))
        if function in ("labels", "id", "elementid", "keys", "properties") and _is_end_node(inner):
            return f"{function}({inner[0].text}({source(self._expression(inner[1].inner))}))"
        return function + regroup(arguments, self._expression(inner)).text

    def _property(self, text: str, variable: str | None, key: str) -> str:
        if key in VIRTUAL_KEYS or key == "title" or (key == "id" and not self._is_node(variable)):
            text = f"properties({text})"  # which holds only what we stored
        # kglite rejects a keyword as a key.
        return f"{text}.{key if key in _NODE_KEYS or key in EDGE_PROPERTIES else quote(key)}"

    def _subscript(self, text: str, variable: str | None, subscript: Token) -> str:
        is_element = variable is not None and variable not in self._values | self._lists
        is_key = kinds(subscript.inner) == ["string"]
        inner = regroup(subscript, self._expression(subscript.inner)).text
        if is_element or is_key:
            return f"properties({text}){inner}"
        if variable and kinds(subscript.inner) in (["word"], ["parameter"]):
            return f"(CASE WHEN {inner[1:-1]} IS :: STRING THEN properties({text}) ELSE {text} END){inner}"
        return text + inner

    def _projection(self, text: str, variable: str, body: Token) -> str:
        """kglite projects a node that a pattern matched, and answers null for anything else."""
        entries = []
        has_all = False
        for entry in split(body.inner):
            if [token.text for token in entry] == [".", "*"]:
                has_all = True
            elif len(entry) == 2 and entry[0].text == "." and entry[1].is_name:
                entries.append(f"{quote(entry[1].name)}: {self._property(text, variable, entry[1].name)}")
            elif len(entry) == 1 and entry[0].is_name:
                entries.append(f"{entry[0].text}: {entry[0].text}")
            else:
                entries.append(source(self._expression(entry)))
        written = ", ".join(entries)
        if not has_all:
            return f"(CASE WHEN {text} IS NULL THEN null ELSE {{{written}}} END)"
        if not entries:
            return f"properties({text})"
        if self._has_call or not self._is_node(variable):
            raise Refused(
                f"{text}{{.*, ...}} is supported only on a matched node, in a query without CALL.",
                [f"List the properties, or return properties({text})."],
            )
        return f"{text}{{.*, {written}}}"

    def _is_node(self, variable: str | None) -> bool:
        return variable is not None and variable not in self._values | self._relationships | self._lists


# Without a condition, kglite tries one match of an EXISTS pattern and gives up if that repeats an edge.
_EVERY_MATCH = Token("word", "WHERE 1 = 1", " ")


def _as_predicate(pattern: Sequence[Token]) -> list[Token]:
    return [Token("word", f"EXISTS {{ {source([*pattern, _EVERY_MATCH])} }}", " ")]


def _is_predicate(tokens: Sequence[Token], start: int, end: int) -> bool:
    """Whether a pattern in an expression is a condition, not the start of a comprehension."""
    is_first = start == 0 or (start == 2 and tokens[1].text == "=")
    return not (is_first and (at(tokens, end).text == "|" or at(tokens, end).word == "WHERE"))


def _pattern_end(tokens: Sequence[Token], index: int) -> tuple[int, int]:
    """The index past a pattern that starts at `index`, and how many relationships it has."""
    end, hops = index + 1, 0
    while at(tokens, index).kind == "(":
        shape = "".join(token.text[0] for token in tokens[end : end + 6])
        if not (hop := re.match(r"<?-\[?->?\(", shape)):
            break
        end, hops = end + hop.end(), hops + 1
    return end, hops


def _bound_hops(tokens: Sequence[Token]) -> Sequence[Token]:
    star = next((index for index, token in enumerate(tokens) if token.text == "*"), None)
    if star is None:
        return tokens
    end = star + 1
    while at(tokens, end).kind == "number" or at(tokens, end).text == "..":
        end += 1
    hops = "".join(token.text for token in tokens[star + 1 : end]) or ".."
    if not hops.endswith(".."):
        return tokens
    return [*tokens[:star], Token("mark", f"*{hops[:-2] or 1}..{_ALL_HOPS}"), *tokens[end:]]


def _is_operand(tokens: Sequence[Token], index: int) -> bool:
    token = tokens[index]
    if token.kind != "word":
        return token.kind != "mark"
    if index == 0 and token.word in ("SKIP", "OFFSET", "LIMIT") and at(tokens, 1).text != ".":
        return False
    return token.word not in OPERATORS or at(tokens, index + 1).text == "."


def _call_end(tokens: Sequence[Token], index: int) -> int:
    """The index past a function call that starts at `index`, or 0."""
    while tokens[index].is_name and at(tokens, index + 1).text == "." and at(tokens, index + 2).is_name:
        index += 2
    return index + 2 if tokens[index].is_name and at(tokens, index + 1).kind == "(" else 0


def _is_end_node(tokens: Sequence[Token]) -> bool:
    return kinds(tokens) == ["word", "("] and tokens[0].word in ("STARTNODE", "ENDNODE")


def _is_only_inspected(tokens: Sequence[Token], start: int, end: int) -> bool:
    is_compared = start > 2 and tokens[start - 1].text in ("=", "<>")  # not the `s = ` of reduce()
    return is_compared or at(tokens, end).text in (".", "=", "<>")


def _string(literal: str) -> str:
    """kglite drops the backslash of an escape that it does not know, such as the `\\d` of a regex."""
    value = re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[0]), literal[1:-1], flags=re.DOTALL)
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
