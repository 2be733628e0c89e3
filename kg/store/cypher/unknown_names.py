"""Warnings about labels that are not in the vocabulary. As on Neo4j, they match nothing and are no error."""

from collections.abc import Sequence

from kg.model.vocabulary import EDGE_TYPES, NODE_PROPERTIES
from kg.store.cypher.tokens import Token, at, is_relationship, walk


def unknown_names(tokens: Sequence[Token]) -> list[str]:
    warnings = []
    for _, group, index in walk(tokens):
        if is_relationship(group, index):
            noun, known = "relationship type", list(EDGE_TYPES)
        elif group[index].kind == "(":
            noun, known = "label", list(NODE_PROPERTIES)
        else:
            continue
        for name in _labels(group[index].inner):
            if name not in known:
                warnings.append(f"There is no {noun} {name}. There are: {', '.join(known)}.")
    return list(dict.fromkeys(warnings))


def _labels(element: Sequence[Token]) -> list[str]:
    index = 1 if at(element, 0).is_name else 0
    labels = []
    while at(element, index).text in (":", "|") and at(element, index + 1).is_name:
        labels.append(element[index + 1].name)
        index += 2
    return labels
