"""Routes a question that fits no wording, by the names in it and the ideas that its other words express.

An idea decides only where it explains nearly every word. "How are routes registered" is about a topic, and
asks for no list of routes.
"""

import re
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from kg.answers.ask.phrasings import KINDS

_NAME = "\0"  # stands for a name in the shape of a question

_CHANGE = (
    r"chang\w+|modif\w+|edit\w*|touch\w*|alter\w*|updat\w+|rewr[io]t\w+|tweak\w*|rework\w*|adjust\w*|patch\w*"
)
_PARTS = r"methods?|functions?|class(?:es)?|members?|symbols?|types?|fields?|attributes?|properties"
_CALL = r"call(?:s|ed|ing)?|invok\w+|trigger\w*|execut\w+|instantiat\w+|construct(?:s|ed|ing)?"
_NEED = (
    r"us(?:e|es|ed|ing)|need\w*|requir(?:e|es|ed|ing)|rel(?:y|ies|ied|ying)|depend(?:s|ed|ing)?|import\w*"
    r"|referenc\w+|refers?|consum\w+|pull(?:s|ing)?|buil[dt]s?(?= (?:up)?on)|reach\w*|access\w*"
)
_EXTEND = r"inherit\w*|extend\w*|subclass\w*|subtype\w*|implement(?:s|ed|ing)?|overrid\w+|deriv\w+"
_HARM = r"br[eo]a?k\w*|affect\w*|impact\w*|risk\w*|safe"
_MINE = r"uncommitted|diff|edits|my (?:changes?|work)"
_NOBODY = r"nobody|nothing|no one|never|no longer"
_RISK = (
    r"secur\w+|insecure|vulnerab\w+|inject\w+|exploit\w*|dangerous|unsafe|attack\w*|xss|cves?|leak\w*"
    r"|hard.?coded"
)
# Each is a form with its premise, and the words that express it. The first that is present wins.
_OF_A_NAME = (
    ("security", _RISK),
    (
        "refactor",
        r"(?:can|could|should|may|to|about)(?: i| we)?(?: \w+ly| just)? "
        r"(?P<verb>remov|delet|drop|get rid of|renam|inlin|split|extract|refactor|keep)"
        r"(?:e|ing|ping|ting)?",
    ),
    (
        "impact",
        r"break\w*|impact\w*|affect\w*|blast|rippl\w+|downstream|hurt|fallout|consequences?|knock.on"
        rf"|(?:if|suppose|assuming)\b.* fail\w*"
        rf"|(?:risk\w*|safe\w*|if|about to|going to|plan\w*)\b.* (?:{_CHANGE})",
    ),
    (
        "tested",
        r"test(?:s|ed)?|specs?|cover(?:s|ed|age)?|exercis\w+|proven|verif\w+|after (?:changing|editing)",
    ),
    (
        "history",
        r"histor\w+|commits?|author\w*|blame|whose|own(?:s|ers?)|maintain\w+|wrote|written|old|age|experts?"
        rf"|who\b.* (?:ask|knows?|responsible|talk)|(?:who|when|ha(?:s|ve)|was)\b.* (?:{_CHANGE}|added)",
    ),
    (
        "subtypes",
        r"subclasses|subtypes|implement(?:ations|[eo]rs)|children|descendants|hierarchy|concrete"
        r"|(?:kinds|variants|flavou?rs) of",
    ),
    ("explain", r"arguments|parameters|signature|returns?|parents?|superclass\w*|base class\w*|purpose"),
    ("callers/unused", rf"unused|dead|orphan\w*|(?:{_NOBODY})\b.* (?:{_CALL}|{_NEED})"),
    ("callers", r"callers?|usages?|call ?sites?|dependents|consumers|clients|incoming|inbound"),
    ("callees", r"callees?|outgoing|outbound|call (?:tree|graph)"),
    ("dependencies", r"dependencies|deps|upstream"),
    ("link", rf"(?P<verb>{_CALL}|{_NEED}|{_EXTEND})"),
    (
        "members",
        rf"export\w*|expos\w+|outline|contents|inside|api|(?:{_PARTS})(?<=s) (?:\w+ )?(?:in|of|on|does)",
    ),
    ("history", rf"(?:last|first)\b.* (?:{_CHANGE})"),
    ("impact", rf"(?:to|of|by|on) (?:{_CHANGE}) {_NAME}"),
    (
        "where",
        r"where\w*|which (?:file|module)|locat\w+|defin\w+|declar\w+|lives?|source|jump|point me|open|path",
    ),
)
_OF_THE_PROJECT = (
    ("security", _RISK),
    ("cycles", r"cycl\w+|circular\w*|loops?|each other|one another|mutual\w*"),
    (
        "unused",
        rf"unused|unreferenced|unreachable|uncalled|dead|orphan\w*|obsolete|throw\w* (?:away|out)|delet\w+"
        rf"|(?:{_NOBODY})\b.* (?:{_CALL}|{_NEED})",
    ),
    (
        "impact",
        rf"(?:{_HARM})\b.* (?:{_MINE})|(?:{_MINE})\b.* (?:{_HARM})",
    ),
    (
        "hotspots",
        rf"volatile|unstable|busiest|churn\w*"
        rf"|(?:{_CHANGE})\b.* (?:most|often|frequently|constantly|all the time)"
        rf"|(?:most|often|frequently)\b.* (?:{_CHANGE})",
    ),
    (
        "missing",
        r"missing|unfinished|incomplete|todos?|fixmes?|gaps?|remain\w*|outstanding|left|lack\w*|stub\w*"
        r"|not\b.* (?:built|done|implemented|finished|written)",
    ),
    (
        "priorities",
        r"priorit\w+|urgent\w*|pressing|attention|worst|debt|clean ?up|fix\w*|improv\w+|focus|problems?",
    ),
    ("tested", r"green|red|passing|pass|fail(?:s|ing|ures?)?|coverage"),
    (
        "commands",
        r"commands?|scripts?|targets"
        r"|(?P<verb>build|test|lint|install|format|compile)(?:s|er|ter)?(?= (?:this|it)|$)"
        r"|run",
    ),
    ("routes", r"routes|endpoints|urls"),
    ("dependencies", r"dependencies|deps|libraries|third.party"),
    ("history", r"commits|history|contributors?|authors|recent\w*|lately"),
    (
        "implemented",
        r"overview|big picture|high.level|bird's.eye|tour|architecture|features?|capabilit\w+|purpose|about"
        r"|start\w*|begin|orient\w*|structured?|organi[sz]ed",
    ),
)
# Words that any question may have.
_PLAIN = frozenset(
    f"""
    a about actually after again against all already also am an and any anybody anyone anything anywhere app
    are around as at away be been before being bits but by can check classes code codebase could current
    currently days deserves did diff do does done each else end ends even ever every everything exist exists
    far file files find first for from functions get gets give go goes going got had happens has have here
    hood how i i'm if in into is it its just kind know let library like list longer look lot main make many
    may me methods might module modules more most much must my need needs never new next no nobody not
    nothing now of off ok okay on one or other our out over package packages parts people piece place places
    please program project really reason repo repository right safe say see service shall should show so
    some someone something still stuff such sure symbols take technical tell than that the their them then
    there these they thing things think this those through time times to today top uncommitted under unit up
    upon us want was way we well were what whatever when where whether which who whom why will with within
    work would yet you
    {KINDS.replace("|", " ")}
    """.split()
)
_WORD = re.compile(r"`[^`]+`|[\w$@./:#~^'-]*[\w/~^](?:\(\))?")
_CODE = re.compile(r"[`_/$(]|\w\.\w|::|[a-z][A-Z]|[A-Z]-\d")
_SINCE = re.compile(
    r"\b(?:chang|diff|new|happen)\w*.* (?:since|from|against|compared (?:to|with))"
    r" (\S*[\d~^]\S*|main|master|HEAD)"
    r"(?: (?:to|until)(?: today)?)?$",
    re.IGNORECASE,
)
_ARTICLES = ("the", "a", "an")
_DETERMINERS = (*_ARTICLES, "its", "our", "my", "which", "what", "any", "most")
_MAX_WORDS, _MAX_UNEXPLAINED = 40, 3


class Cued(NamedTuple):
    form: str
    cue: str
    subject: str = ""
    other: str = ""
    verb: str = ""
    premise: str = ""


def by_cues(text: str, *, strictly: bool) -> Cued | None:
    """`strictly`, each word must be a name, a cue or plain."""
    words = _WORD.findall(text)
    if not 1 < len(words) <= _MAX_WORDS:
        return None
    if since := _SINCE.search(text):
        return Cued("changes", "since", other=since[1])
    names, rest = _code_among(words), _unexplained(words)
    if not names and (found := _of_the_project(words, rest, strictly)):
        return found
    names = names or _names_among(words, rest)
    if not names or (strictly and set(rest) - set(names)):
        return None
    # "Does Parser cover comments" is about what it does, and "cover" is no cue there.
    after = words[words.index(names[0]) + 2 :]
    is_statement = len(names) == 1 and _search(rf"(?:does|do) {re.escape(names[0])}", text)
    if len(set(rest) - set(names)) > _MAX_UNEXPLAINED or (is_statement and _unexplained(after[:1])):
        return None
    return _of_names(words, names)


def sole_name(phrase: str, *, may_be_a_word: bool) -> str | None:
    """The name in a phrase that says little else: "a rundown of Cart"."""
    words = _WORD.findall(phrase)[:_MAX_WORDS]
    names, rest = _code_among(words), _unexplained(words)
    if len(names) == 1 and len(set(rest) - set(names)) <= 1:
        return names[0]
    is_bare = may_be_a_word and len(rest) == 1 and set(_ARTICLES).isdisjoint(words)
    return rest[0] if is_bare else None


def is_plain(phrase: str) -> bool:
    """Whether it is a pronoun or the like, and so cannot be what a question is about."""
    return bool(
        re.fullmatch(
            rf"{_NOBODY}|any(?:one|body)|each other|my (?:\S+ )?(?:work|diff|changes?|edits?)",
            phrase,
            re.IGNORECASE,
        )
    )


def _code_among(words: list[str]) -> list[str]:
    return [word for at, word in enumerate(words) if _is_code(word, at)]


def _is_code(word: str, at: int) -> bool:
    is_capital = re.fullmatch(r"[A-Z][a-z]\w*('s)?", word) and (at or not _is_known(word))
    return bool(_CODE.search(word) or is_capital) and word.lower() not in _PLAIN


@cache
def _any_cue() -> str:
    return "|".join([_CHANGE, *(cue for _, cue in (*_OF_A_NAME, *_OF_THE_PROJECT))]).replace("?P<verb>", "")


def _is_known(word: str) -> bool:
    return word.lower() in _PLAIN or _search(_any_cue(), word) is not None


def _unexplained(words: list[str]) -> list[str]:
    return [word for word in words if not _is_known(word)]


def _is_topic(words: list[str], rest: list[str]) -> bool:
    """Whether the unexplained words make a phrase: "the event loop", "shell completion"."""
    return any(
        word in rest and (before in rest or before.lower() in _ARTICLES) for before, word in pairwise(words)
    )


def _names_among(words: list[str], rest: list[str]) -> list[str]:
    """Ordinary words that stand where a name would."""
    bare = [
        word
        for before, word in pairwise(["", *words])
        if word in rest and before.lower() not in _DETERMINERS and not word.endswith(("ed", "ing", "ly"))
    ]
    return bare if len(bare) <= 2 < len(words) and not _is_topic(words, rest) else []


def _of_the_project(words: list[str], unexplained: list[str], strictly: bool) -> Cued | None:
    text = " ".join(words)
    for form, cue in _OF_THE_PROJECT:
        # In "the source of delete", the cue is a name.
        if not (found := _search(cue, text)) or text.endswith(f" of {found[0]}"):
            continue
        rest = [word for word in unexplained if word not in found[0].split()[:3]]
        # A participle tells of what the code does: "where are routes registered".
        is_aside = len(rest) == 1 and not (strictly or rest[0].endswith("ed") or _is_topic(words, rest))
        if not rest or (is_aside and not _names_among(words, rest)):
            return Cued(form, found[0], verb=found.groupdict().get("verb") or "")
    return None


def _of_names(words: list[str], names: list[str]) -> Cued | None:
    shape = " ".join(_NAME if word in names else word for word in words)
    names = [name.removesuffix("'s") for name in names]
    for entry, cue in _OF_A_NAME:
        if not (found := _search(cue, shape)):
            continue
        form, _, premise = entry.partition("/")
        said, verb = found[0].replace(_NAME, "…"), (found.groupdict().get("verb") or "").lower()
        if form == "link":
            return _link(shape, found, names)
        return Cued(form, said, names[0], verb=verb, premise=premise)
    return None


def _link(shape: str, verb: re.Match[str], names: list[str]) -> Cued:
    """Who does it to whom follows from the order of the words, and from the voice."""
    before, after, said = shape[: verb.start()], shape[verb.end() :], verb[0].lower()
    is_passive = said.endswith("ed") and not after.startswith((" on", " upon"))
    is_passive &= not (_search(_EXTEND, said) and after.startswith(" from"))
    if _NAME in before and _NAME in after:
        user, used = names[before.count(_NAME) - 1], names[before.count(_NAME)]
        return Cued("relation", said, *((used, user) if is_passive else (user, used)), verb=said)
    acts = _NAME in after if is_passive else _NAME in before
    if _search(_EXTEND, said):
        return Cued("explain" if acts else "subtypes", said, names[0])
    if acts:
        return Cued("callees" if _search(_CALL, said) else "dependencies", said, names[0])
    asks_whether = re.match(r"(?:is|are|do|does)\b", shape, re.IGNORECASE)
    return Cued("callers", said, names[0], premise="used" if asks_whether else "")


def _search(cue: str, text: str) -> re.Match[str] | None:
    return re.search(rf"(?<![\w-])(?:{cue})(?![\w-])", text, re.IGNORECASE)
