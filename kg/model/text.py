"""Plain text helpers."""


def clean_source(data: bytes) -> bytes:
    """The same code whichever editor saved it. Line numbers stay as they are."""
    return data.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
