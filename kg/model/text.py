"""Plain text helpers."""

import re

PROBLEM_ID = re.compile(r"\bP-[0-9a-f]{12}\b")


def clean_source(data: bytes) -> bytes:
    """The same code whichever editor saved it. A lone CR ends a line only in a file with no LF."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    if b"\r" not in data:  # one byte is ten times as quick to find
        return data
    return data.replace(b"\r\n" if b"\n" in data else b"\r", b"\n")


def is_binary(data: bytes) -> bool:
    return b"\0" in data[:8000]  # as git tells


def is_document(path: str) -> bool:
    return path.lower().endswith((".md", ".markdown", ".mdx"))


def split_lines(text: str) -> list[str]:
    """As an editor and git count them. `splitlines` also cuts at a form feed, or at U+2028 in a string."""
    return text.removesuffix("\n").split("\n") if text else []


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def gist(message: str) -> str:
    """A tool's message on one line. A heading such as `Test suite failed to run` needs the line after it."""
    lines = [line.strip() for line in message.split("\n") if line.strip()]
    return shorten(" | ".join(lines[:2]), 300)


def whole_word(name: str) -> re.Pattern[str]:
    """Finds a name where it is no part of a longer one."""
    return re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def is_about_problems(query: str) -> bool:
    """Whether it names their label, their edge or one of them."""
    return "Problem" in query or "FOUND_IN" in query or bool(PROBLEM_ID.search(query))
