"""The arguments that several questions take."""

from typing import Annotated

from msgspec import Meta


def text(description: str) -> Meta:
    return Meta(description=description, max_length=2000)


Name = Annotated[str, Meta(max_length=2000)]  # in a list, which has the description
Symbol = Annotated[str, text("name, Class.name or path::Class.name")]
Target = Annotated[str, text("a symbol or file; default: the present change")]
At = Annotated[str, text("a commit, or an id from the history; default: the work tree")]
Base = Annotated[str, text("revision to compare with, or A..B; default: HEAD")]
Scope = Annotated[str, text("declared scopes, comma-separated")]
Limit = Annotated[int, Meta(description="most items in a list", ge=1, le=100_000)]
Offset = Annotated[int, Meta(description="items to skip", ge=0, le=10**9)]
