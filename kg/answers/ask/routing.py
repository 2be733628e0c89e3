"""From a question's words to its form. It reads no graph, so the same words always take the same route."""

import re
from typing import NamedTuple

from kg.answers.ask.cues import by_cues, is_plain
from kg.answers.ask.phrasings import CUES, HERE, RULES, WORDS
from kg.model.errors import BadInput

# The first form of an intent is the one taken when a caller names the intent.
FORMS = {
    "locate": ("where", "callers", "callees", "subtypes", "routes"),
    "understand": ("explain", "members", "dependencies", "relation", "implemented", "missing", "commands"),
    "impact": ("impact",),
    "refactor": ("refactor", "priorities", "unused", "cycles"),
    "security": ("security",),
    "history": ("history", "changes", "hotspots"),
    "verify": ("tested", "defined_in", "is_kind"),
}
_INTENTS = {form: intent for intent, forms in FORMS.items() for form in forms}


class Route(NamedTuple):
    form: str
    rule: str  # what chose the form, for the trace
    subject: str = ""
    other: str = ""
    verb: str = ""
    premise: str = ""  # what the question takes for granted

    @property
    def intent(self) -> str:
        return _INTENTS[self.form]


_OPENING = re.compile(
    r"(?:(?:please|hey|hi|ok|okay|so|and|(?:can|could|would) you|do you know|(?:tell|show|give) me|help"
    r" me understand"
    r"|i (?:want|need|would like) to (?:know|see|understand|find)|(?:i )?need(?= the)|i wonder"
    r"|show|list(?: out)?|find(?: out"
    r"| me)?"
    r"|check(?= (?:if|whether))|all(?: of)?|every)[ ,:]+)*",
    re.IGNORECASE,
)
_CLOSING = re.compile(
    rf"(?:,? (?:please|thanks|for me|exactly|(?:right )?now|currently|these days|nowadays"
    rf"|any ?more|again|here|(?:in|across|within) {HERE}))*$",
    re.IGNORECASE,
)
_CLAUSE = re.compile(
    r" (?:of|for|from|to|by|that|on|since) |^(?:the )?(?:most|worst|biggest) |\S \w+ing(?: \w\w)?$",
    re.IGNORECASE,
)
_SPELLINGS = (
    (r"[\u2018\u2019]", "'"),
    (r"\b(what|where|who|how|there)'?s\b", r"\1 is"),
    (r"\b(does|do|is|are|has|have|was|did)n'?t\b", r"\1 not"),
    (r"\bi'd\b", "i would"),
)
# A question inside a request has another order of words: "tell me where X is defined".
_INDIRECT = (
    (r"^why (is|are|was|were) not (.{1,200}) (\w+ed)\b", r"why \1 \2 not \3"),
    (
        r"^(where|when|why) (?!(?:is|are|was|were|does|do|did|has)\b)(.{1,200}?) (is|are|was|were)\b",
        r"\1 \3 \2",
    ),
    (r"^(?:if|whether) (?!(?:i|we|you)\b|.*\bwhat\b)(.{1,200}?) (is|are)\b", r"\2 \1"),
    (r"^(?:if|whether) (?!(?:i|we|you)\b|.*\bwhat\b)", "does "),
    (
        r"^(what|how) (?!(?:is|does|do|else)\b)(.{1,200}?) (call|work|depend(?=s on)|do(?=es))e?s( on)?$",
        r"\1 does \2 \3\4",
    ),
)


def route(question: str, intent: str | None) -> Route:
    text = _plain(question)
    if not re.search(r"\w", text):
        raise BadInput("Ask a question, as in: who calls Cart.total?")
    found = _best(text)
    if intent is None or found.intent == intent:
        return found
    return Route(FORMS[intent][0], f"the intent {intent} was named", found.subject)


def _best(text: str) -> Route:
    worded = _by_wording(text)
    if worded and not _is_doubtful(worded):
        return worded
    if cued := by_cues(text, strictly=worded is not None):
        return Route(cued.form, f"the words {cued.cue!r}", *cued[2:])
    # "I am new here. Where do I start?"
    last = re.split(r"[,.;:?!] | - ", text)[-1]
    asked = _by_wording(_plain(last)) if not worded and last != text else None
    return worded or (asked if asked and not asked.subject else _by_cue(text))


def _is_doubtful(found: Route) -> bool:
    """A wording takes anything for a name, and the widest ones then swallow the question itself."""
    if found.form == "relation":
        return not found.subject or is_plain(found.subject) or is_plain(found.other)
    if found.form == "defined_in":
        return " " in found.subject
    is_wide = found.form in ("explain", "where") and _CLAUSE.search(found.subject)
    return bool(is_wide) or is_plain(found.subject)


def _plain(question: str) -> str:
    text = " ".join(question.lstrip("\ufeff").split()).rstrip("?!.\uff1f ")
    for pattern, spelling in _SPELLINGS:
        text = re.sub(pattern, spelling, text, flags=re.IGNORECASE)
    text = _CLOSING.sub("", _OPENING.sub("", text, count=1), count=1) or text
    for pattern, direct in _INDIRECT:
        text = re.sub(pattern, direct, text, flags=re.IGNORECASE)
    return text


def _by_wording(text: str) -> Route | None:
    for number, (form, premise, wording) in enumerate(RULES, 1):
        if found := re.fullmatch(_expanded(wording), text, re.IGNORECASE):
            parts = {name: value for name, value in found.groupdict().items() if value}
            if re.fullmatch(HERE, parts.get("subject", ""), re.IGNORECASE):
                del parts["subject"]
            parts["verb"] = parts.get("verb", "").lower()
            return Route(form, f"wording {number}", premise=premise, **parts)
    return None


def _by_cue(text: str) -> Route:
    for form, cue in CUES:
        if found := re.search(rf"(?<![\w`./])(?:{cue})(?![\w`./(])", text, re.IGNORECASE):
            return Route(form, f"the word {found[0]!r}", text)
    return Route("explain", "no wording fits", text)


def _expanded(wording: str) -> str:
    """A word in capitals stands for its entry in `WORDS`."""
    return re.sub(r"\{([AB])\}|\b([A-Z]{3,}|I)\b", lambda each: _expanded(WORDS[each[1] or each[2]]), wording)
