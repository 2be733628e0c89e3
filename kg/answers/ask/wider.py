"""The bounded searches that follow weak support. What they find is a lead, and is marked as one."""

import re
from collections.abc import Collection, Iterator

from kg.answers.ask.inquiry import Inquiry, core_first
from kg.answers.ask.subjects import Subject, bare_name, find_subject, tell_of_namesakes
from kg.answers.ask.wording import (
    first_sentence,
    kind_of,
    listed,
    named,
)
from kg.answers.derived import files_of
from kg.answers.naming import suggestions
from kg.answers.ranking import rank
from kg.model.graph import Node
from kg.model.text import counted, shorten, whole_word
from kg.model.words import count_words

MAX_FILES = 60  # whose text one search reads
_ASKING = frozenset(
    count_words(
        b"a about all an and any are be by can code did do does done for from get gets handled happen"
        b" has have how if implemented in into is it its me of on or our that the there this to was we what"
        b" when where which who why with work works you"
    )
)


def paths_with(inquiry: Inquiry, name: str) -> list[str]:
    """The source files that have every word of a name, tests last."""
    counts = inquiry.reader.word_counts(list(count_words(name.encode())))
    having = [set(paths) for paths in counts.counts.values()]
    return sorted(
        set.intersection(*having) if having else (),
        key=lambda path: (path in counts.tests, -min(each[path] for each in counts.counts.values()), path),
    )


def lines_matching(inquiry: Inquiry, paths: Collection[str], pattern: str) -> Iterator[tuple[str, int, str]]:
    for path in paths:
        text, line, done = inquiry.source(path), 1, 0
        for found in re.finditer(pattern, text, re.MULTILINE):
            if (ahead := text.count("\n", done, found.start())) or not done:
                line, done = line + ahead, found.start() or 1
                start = text.rfind("\n", 0, found.start()) + 1
                yield path, line, shorten(text[start : start + 2000].partition("\n")[0].strip(), 140)


def mentions(inquiry: Inquiry, name: str, apart_from: Collection[Node] = ()) -> None:
    """Where a name is written, as in a string that reflection or a setting resolves."""
    paths, own = paths_with(inquiry, name), {(node.path, node.line) for node in apart_from}
    found = lines_matching(inquiry, paths[:MAX_FILES], whole_word(name).pattern)
    hits = inquiry.ran("text", name, [each for each in found if each[:2] not in own])
    where = "the source files"
    if len(paths) > MAX_FILES:
        where = f"the {MAX_FILES} likeliest of {len(paths):,} source files"
    if hits:
        inquiry.say(f"A search of {where} finds the name on {counted(len(hits), 'line')}:", "inference")
    elif apart_from:
        inquiry.say(f"A search of {where} finds the name nowhere else.", "inference")
    for path, line, text in inquiry.first(hits, "lines with the name", share=2):
        inquiry.detail(f"`{text}`", "source-bound", inquiry.place(path, line))


def not_found(inquiry: Inquiry, phrase: str) -> None:
    """For a phrase that had to name something, and does not."""
    if not phrase:
        inquiry.doubt("what the question is about. Name a symbol, a file or a folder.")
        return
    name = bare_name(phrase)

    def search() -> None:
        if " " in name:
            by_words(inquiry, phrase)
            return
        if similar := inquiry.ran("names like", name, suggestions(inquiry.reader, name)):
            refs = (f"`{each.rpartition(' (')[0]}`" for each in similar[:3])
            inquiry.say(f"You may mean {' or '.join(refs)}.", "conjecture")
        mentions(inquiry, name)

    inquiry.doubt(f"what {shorten(name, 100)!r} is. No definition with that name is indexed.")
    inquiry.wider_search = search


def by_words(inquiry: Inquiry, text: str) -> None:
    """The code whose names, documentation and text are closest to some words."""
    words = [word for word in count_words(text.encode()) if word not in _ASKING][:60]
    forms = {word: _forms(word) for word in words}
    counts = inquiry.reader.word_counts([each for word in words for each in forms[word]])
    used = {
        word: [each for each in forms[word] if counts.counts.get(each) or counts.in_path.get(each)]
        for word in words
    }
    absent = [word for word in words if not used[word]]
    wider = " ".join([text, *(each for word in words for each in used[word] if each != word)])
    ranking = rank(inquiry.reader, wider, None) if len(absent) * 2 < len(words) else None
    files = inquiry.ran("ranking for", wider, ranking.files if ranking else [])
    if absent:
        inquiry.doubt(f"anything about {listed(map(repr, absent))}. No source file has such a word.")
    if not (ranking and files):
        if not absent:
            inquiry.doubt("what the question is about. Name a symbol, a file or a topic.")
        return
    files = [each for each in files if core_first(each.node) == (False, False)] or files
    shown = [
        each.node for each in files[: max(inquiry.window.limit // 2, 1)] if each.score > files[0].score / 2
    ]
    for file in shown:
        lead = "The best match for these words is" if file is shown[0] else "Also see"
        inquiry.say(f"{lead} {named(file)}.", "conjecture", inquiry.cite(files_of(inquiry.reader)[file.ref]))
        for each in ranking.symbols.get(file.ref, [])[: 3 if file is shown[0] else 1]:
            inquiry.detail(described(each.node), "source-bound", inquiry.cite(each.node))
    inquiry.doubt("that this code answers the question. It was found by its words; `kg context` quotes it.")


def _forms(word: str) -> list[str]:
    """A question says routing, and the code says route and router."""
    stem = re.sub(r"(?<=\w{3})(ing|ed)$", "", word)
    return [word] if stem == word else [word, stem, stem + "e", stem + "er"]


def described(node: Node) -> str:
    doc = first_sentence(node.doc)
    return f"The {kind_of(node)} {named(node)}" + (f": “{doc}”" if doc else ".")


def required(inquiry: Inquiry, phrase: str | None = None) -> Subject | None:
    """The one thing that the question is about. If there is none, the answer says so."""
    phrase = inquiry.route.subject if phrase is None else phrase
    if subject := find_subject(inquiry, phrase):
        tell_of_namesakes(inquiry, subject)
    else:
        not_found(inquiry, phrase)
    return subject


def named_or_topic(inquiry: Inquiry) -> Subject | None:
    """The subject, or else a search for the phrase's words."""
    phrase = inquiry.route.subject
    if subject := find_subject(inquiry, phrase, loosely=False):
        return subject
    name = bare_name(phrase)
    if " " in name or (name.isalpha() and name.islower()):
        inquiry.wider_search = lambda: by_words(inquiry, phrase)
    else:
        not_found(inquiry, phrase)
    return None
