"""What a project is for, and what it is made of."""

import re

from kg.answers.architecture.overview import fan_in, overview
from kg.answers.ask.inquiry import Inquiry
from kg.answers.ask.understanding import most_used
from kg.answers.ask.verifying import proof
from kg.answers.ask.wider import described
from kg.answers.ask.wording import agreeing, first_sentence, listed
from kg.answers.derived import files_of
from kg.answers.design.state import design_of
from kg.model.graph import Node
from kg.model.text import counted

_PRIORITIES = ("critical", "high", "medium", "low")
_CENTRAL_FILES = 30
_NOT_PROSE = re.compile(r"^\s*(?:[<#=~|>:]|[*-] |```|\[?!\[|\[[^]]*\]:|\.\. )|\n[=-]{3}")
_LINK = r"\[([^][]*)\](?:\([^)]*\)|\[[^]]*\])?"


def implemented(inquiry: Inquiry) -> None:
    reader, design = inquiry.reader, design_of(inquiry.reader)
    _purpose(inquiry)
    found = overview(reader, inquiry.window)
    inquiry.counted("overview", "", found.components.total)
    if not found.languages:
        inquiry.say("No source code is indexed outside tests.", "inference")
        return
    sizes = listed((f"{each.count:,} lines of {each.label}" for each in found.languages), 3)
    others = [counted(found.test_files, "test file")]
    if found.routes:
        others.append(counted(found.routes, "HTTP route"))
    inquiry.say(f"It has {sizes}, with {listed(others)}.", "inference")
    if requirements := by_priority(design.labelled("Requirement")):
        built = [
            item
            for item in requirements
            if design.targets(design.targets([item.id], "IMPLEMENTED_BY"), "MAPS_TO")
        ]
        inquiry.say(
            f"Of {counted(len(requirements), 'requirement')}, {agreeing(len(built), 'is', 'are')} mapped"
            " to code.",
            "inference",
        )
        for item in inquiry.first(built, "requirements", "trace"):
            proof(inquiry, item, is_detail=True)
    parts = found.components.items
    if found.inferred and len(parts) > 1:
        inquiry.say(
            "By its folders, the largest parts are"
            f" {listed(f'`{each.id}` ({each.lines:,} lines)' for each in parts)}.",
            "inference",
        )
    elif not found.inferred:
        inquiry.say(
            f"Its design has {counted(found.components.total, 'component')}, the largest first:", "inference"
        )
        for part in parts:
            item = design.items[f"design:{part.id}"]
            duties = "; ".join(item.get("responsibilities") or ()) or item.name
            inquiry.detail(
                f"`{part.id}`, in {counted(part.files, 'file')}: “{duties}”",
                "source-bound",
                inquiry.cite(item),
            )
        inquiry.left_out(found.components.total - len(parts), "components", "overview")
    if found.inferred:
        users = fan_in(reader)
        central = sorted(inquiry.own_code(), key=lambda path: (-users[path], path))[:_CENTRAL_FILES]
        symbols = [
            node
            for node in reader.nodes_in(central)
            if node.label == "Symbol" and node.qualified_name == node.name
        ]
        if symbols:
            inquiry.say("The most used definitions of its central files are:", "inference")
        for node in most_used(inquiry, symbols)[: inquiry.window.limit]:
            inquiry.detail(described(node), "source-bound", inquiry.cite(node))
    if not requirements:
        inquiry.doubt("that any of it works as intended. No requirement is declared to prove it against.")


def _purpose(inquiry: Inquiry) -> None:
    for product in design_of(inquiry.reader).labelled("Product"):
        if vision := first_sentence(product.get("vision")):
            inquiry.say(
                f"The design describes {product.name} so: “{vision}”", "source-bound", inquiry.cite(product)
            )
            return
    for path in sorted(
        path for path in files_of(inquiry.reader) if re.fullmatch(r"(?i)readme(\.\w+)?", path)
    ):
        text = inquiry.source(path)[:20_000]
        found = [
            (first_sentence(re.sub(_LINK, r"\1", each[0])), each)
            for each in re.finditer(r"(?m)(?:^[ \t]*\S.*\n?)+", text)
            if not _NOT_PROSE.search(each[0]) and len(each[0].split()) > 4
        ][:6]
        # A definition says more than the news that may come before it.
        for sentence, paragraph in (
            [each for each in found if re.search(" is (an?|the) ", each[0])] or found
        )[:1]:
            line = text.count("\n", 0, paragraph.start()) + 1
            cited = inquiry.place(path, line, line + paragraph[0].rstrip().count("\n"))
            inquiry.say(f"Its README says: “{sentence}”", "source-bound", cited)
            return


def by_priority(items: list[Node]) -> list[Node]:
    return sorted(items, key=lambda item: (*_PRIORITIES, None).index(item.get("priority")))
