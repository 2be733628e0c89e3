"""Plain text helpers."""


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


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
