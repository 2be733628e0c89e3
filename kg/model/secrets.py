"""Finds credentials in text: by an issuer's format, or by a telling name beside a value that is no word.

Every pattern starts with a literal, and runs only on text that holds it, so ordinary code costs little.
"""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache

from kg.model.text import clean_source, is_binary

REDACTED = "[REDACTED]"

_WORD, _URL_SAFE = "[A-Za-z0-9]", "[A-Za-z0-9_-]"
# A token's literal start, what else belongs to its prefix, its alphabet, and its least length after that.
_TOKENS = (
    *((start, "", "[A-Z2-7]", 16) for start in ("AKIA", "ASIA")),
    ("gh", "[pousr]_", _WORD, 30),
    ("github_pat_", "", _URL_SAFE, 22),
    ("gl", "(?:pat|ptt|rt|dt|oas|cbt)-", "[A-Za-z0-9_.-]", 20),
    ("xox", "[abeprs]-", _URL_SAFE, 20),
    ("xapp-", "", _URL_SAFE, 20),
    ("hooks.slack.com/", "(?:services|workflows|triggers)/", "[A-Za-z0-9/]", 30),
    ("/api/webhooks/", r"\d{17,}/", _URL_SAFE, 40),
    ("sk-", "", _URL_SAFE, 32),
    *((start, "(?:live|test|prod)_", _WORD, 16) for start in ("sk_", "rk_")),
    ("whsec_", "", _WORD, 24),
    ("AIza", "", _URL_SAFE, 35),
    ("GOCSPX-", "", _URL_SAFE, 24),
    ("ya29.", "", "[A-Za-z0-9_.-]", 30),
    ("npm_", "", _WORD, 36),
    ("pypi-AgE", "", _URL_SAFE, 40),
    ("rubygems_", "", "[a-f0-9]", 48),
    ("dckr_pat_", "", _URL_SAFE, 24),
    ("hf_", "", _WORD, 34),
    ("SG.", "", "[A-Za-z0-9_.-]", 60),
    ("shp", "(?:at|ca|pa|ss)_", "[a-fA-F0-9]", 32),
    ("_v1_", "", "[a-f0-9]", 64),
    ("hvs.", "", _URL_SAFE, 24),
    ("dapi", "", "[a-f0-9]", 32),
    ("lin_api_", "", _WORD, 40),
    ("AGE-SECRET-KEY-1", "", "[A-Z0-9]", 58),
)
_CUT = 6  # of a token that a shortened text ends in, so many characters are already too many
_FORMATS = [
    *(
        (start, rf"{re.escape(start)}{more}(?P<v>{letters}{{{least},}}|{letters}{{{_CUT},}}(?=…))")
        for start, more, letters, least in _TOKENS
    ),
    ("eyJ", rf"eyJ(?<![\w-]eyJ)(?P<v>{_URL_SAFE}{{10,}}+(?:\.ey[\w.-]{{20,}}+|[\w.-]*+(?=…)))"),
    ("Bearer ", r"Bearer (?P<v>[A-Za-z0-9._~+/-]{20,}=*)"),
    ("Basic ", r"Basic (?P<v>[A-Za-z0-9+/]{16,}=*)"),
]
_KEY_START = r"PRIVATE KEY(?: BLOCK)?-----"
# Base64 lines, with whatever quotes, escapes, comment marks and headers a program puts between them.
_KEY_LINE = (
    r"(?:Proc-Type: \S{11}|DEK-Info: [\w,-]+|(?:Version|Comment): [^\n\\]*|\\[nr]|b(?=[\"'])"
    r"|[\s\"'`+,.;#*/\\>&]){0,200}?(?P<v>[A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/=]++(?=\W{0,40}?n?\W{0,40}?-----END|…))"
)
_URL_PASSWORD = r"""://[^\s:/@"'`]{0,100}:(?P<v>[^\s/@"'`]{3,200})@[\w\[]"""

_LITERAL_TYPE = r"""(?m)(?:Literal\[b?['"]|'"|: ")(?P<v>[^\s"'`]{1,4000}+)(?:['"]\]|"(?=[';]|$))"""

_PASSWORDS = ("password", "passwd", "passphrase", "pwd", "_pass", "secret")
_KEYS = ("key", "token", "credential", "auth")
_ASSIGNED = (
    r"(?P<suffix>[\w.-]{0,24})\\?[\"'`\]]{0,2}(?:[ \t]*:[ \t]*[&\w' \[\]]{1,16}?| string)?"
    r"(?P<sign>[ \t]*(?::=|=>|[=:])(?:\s{0,40}\()?\s{0,40}|[ \t]+(?=\")|[\"'],[ \t]*|>(?=[^<\s]+</))"
    r"(?:[rbu@]?(?P<escape>\\)?(?P<quote>[\"'`])"  # escaped in code inside JSON, as a notebook has it
    r"(?P<v>(?(escape)[^\s\"'`…\\]{6,4000}+|[^\s\"'`…]{6,4000}+))(?:\\?(?P=quote)|…)"
    r"|(?P<bare>[^\s\"'`<>()\[\]{},;&…\\]{6,4000}+)(?![(\[{]))"
)
_CONTINUED = r"""["'`][\s+\\]{1,80}b?["'`](?P<v>[^\s"'`]{1,4000}+)(?=["'`])"""
_KEY_NAME = r"(?:api|access|secret|private|signing|encryption|account|app|auth|client|master|license)[_.-]?$"
_NOT_ITS_VALUE = (
    r"(?!$|s$|[_.-]?(?:\d+|key|key[_.-]?base|token|value|string|prod|production|live|hex|b64|base64)$)"
)
_PLACEHOLDER = r"(?i)\$[{(]|^\$\w+$|\{\{|\{\w*\}|%[s(]|^%\w+%$|<\w.*>|xxxx|\*\*\*|\.\.\.|example|redacted"
_REGEX = r"\(\?(?:[imsx]+\)|<[=!]|P<)"  # its start, as in a pattern that finds secrets
_WORDS = r"[_./:@$#-]*+(?:(?:[A-Z]?[a-z]{2,}+|[A-Z]{2,}+(?![a-z])|[A-Za-z](?![A-Za-z0-9]))DIGITS[_./:-]*+)+"


def redact(text: str) -> str:
    """The same object if there is no secret. A secret never spans lines, so line numbers stay."""
    pieces, done = [], 0
    for start, end in sorted(secret_spans(text)):
        if start >= done:
            pieces += [text[done:start], REDACTED]
        done = max(done, end)
    return "".join([*pieces, text[done:]]) if pieces else text


def redact_literal_types(text: str) -> str:
    """A type checker gives a string's value as its type, far from the name by which a secret is told."""

    def shown(found: re.Match[str]) -> str:
        is_secret = len(value := found["v"]) >= 7 and _is_password(value)
        return found[0].replace(value, REDACTED) if is_secret else found[0]

    return re.sub(_LITERAL_TYPE, shown, text)


def secret_spans(text: str) -> Iterator[tuple[int, int]]:
    for literal, pattern in _FORMATS if _may_have_format()(text.encode(errors="replace")) else ():
        if literal in text:
            for found in re.finditer(pattern, text):
                starts_a_word = literal[0] in "/_" or not _follows_a_word(text, found.start())
                if starts_a_word and _is_random(found["v"], needs_digit=literal[-1] in " -"):
                    yield found.span("v")
    if "PRIVATE KEY" in text:
        yield from _private_keys(text)
    if "://" in text:
        yield from (each.span("v") for each in re.finditer(_URL_PASSWORD, text) if _is_password(each["v"]))
    yield from _assigned(text)


@cache
def _may_have_format() -> Callable[[bytes], object]:
    """One pass for the starts of all formats is several times as quick as one for each."""
    import re2

    tokens = (f"{re.escape(start)}{more}{letters}{{{_CUT}}}" for start, more, letters, _ in _TOKENS)
    others = (re.escape(start) for start, _ in _FORMATS[len(_TOKENS) :])
    search: Callable[[bytes], object] = re2.compile("|".join([*tokens, *others]).encode()).search
    return search


def _follows_a_word(text: str, at: int) -> bool:
    return text[at - 1 : at].isalnum() and text[max(at - 2, 0) : at - 1] != "\\"


def _private_keys(text: str) -> Iterator[tuple[int, int]]:
    for start in re.finditer(_KEY_START, text):
        if "BEGIN" in text[max(start.start() - 30, 0) : start.start()].rpartition("-----")[2]:
            at = start.end()
            while line := re.compile(_KEY_LINE).match(text, at):
                yield line.span("v")
                at = line.end()


def _assigned(text: str) -> Iterator[tuple[int, int]]:
    lower = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
    for name in (*_PASSWORDS, *_KEYS):
        for found in re.finditer(name + _ASSIGNED, lower) if name in lower else ():
            if re.match(_NOT_ITS_VALUE, found["suffix"]):  # as in `password_field` and `token_url`
                continue
            before = lower[max(found.start() - 12, 0) : found.start()]
            if "," in found["sign"] and not found["quote"]:  # the next argument of a call
                continue
            if name == "key" and not re.search(_KEY_NAME, before):
                continue
            start, end = found.span("v" if found["quote"] else "bare")
            value = text[start:end]
            # A bare word is a variable, unless the line is one of a shell or an environment file.
            is_literal = (found["quote"] and "," not in found["sign"]) or (
                found["sign"] == "=" and text[found.start() : found.end("suffix")].isupper()
            )
            if name in _PASSWORDS and is_literal:
                is_secret = len(value) >= 7 and _is_password(value)
            else:
                is_secret = len(value) >= (10 if name in _PASSWORDS else 16) and _is_random(value)
            while is_secret:  # with the literals that continue it
                yield start, end
                if not (more := found["quote"] and re.compile(_CONTINUED).match(text, end)):
                    break
                start, end = more.span("v")


def _is_password(value: str) -> bool:
    """Words alone are names, messages and examples. A digit or a sign among them makes a password."""
    return not (
        re.search(_PLACEHOLDER, value)
        or re.match(_REGEX, value)
        or re.fullmatch(_WORDS.replace("DIGITS", ""), value)
        or re.fullmatch(r"(?i)(?:new|old|my|test)?_?(?:pass(?:word)?|secret)\d?|[\W\d]{,7}|\W+", value)
        or not value.isascii()
    )


def _is_random(value: str, *, needs_digit: bool = True) -> bool:
    if re.search(_PLACEHOLDER, value) or not value.isascii():
        return False
    if needs_digit and (
        not re.search(r"\d", value)
        or re.fullmatch(r"(?:\d{1,14}_)?" + _WORDS.replace("DIGITS", r"\d{0,4}+") + r"\d{0,4}", value)
    ):
        return False
    shares = [count / len(value) for count in Counter(value).values()]
    return -sum(share * math.log2(share) for share in shares) >= min(2.8, math.log2(len(value)) - 1)


def keyed(digest: str, key: bytes) -> str:
    """It stands for a SHA-256, and cannot be worked out from a guess at the text."""
    return hashlib.blake2b(digest.encode(), key=key, digest_size=32).hexdigest()


def shown_sha256(data: bytes, key: bytes) -> str:
    """What a model is given as the hash of these bytes."""
    plain = hashlib.sha256(data).hexdigest()
    text = "" if is_binary(data) else clean_source(data).decode(errors="replace")
    return plain if redact(text) is text else keyed(plain, key)
