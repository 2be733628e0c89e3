"""What a caller asks to have changed."""

from typing import Annotated

from msgspec import Meta, Struct

MAX_EDITS = 10_000  # of one file; each takes time in proportion to its size

Path = Annotated[str, Meta(description="from the root", max_length=2000)]
Hash = Annotated[str, Meta(description="of the file as you read it", max_length=100)]


class Edit(Struct, forbid_unknown_fields=True):
    old: str
    new: str
    all: bool = False  # every occurrence, where otherwise there must be just one


class FileRequest(Struct, forbid_unknown_fields=True):
    path: Path
    sha256: Annotated[str, Meta(description="of the file as you read it; none for a new file")] | None = None
    edits: Annotated[list[Edit], Meta(max_length=MAX_EDITS)] = []
    content: Annotated[str, Meta(description="the whole text, in place of edits")] | None = None
    move_to: str | None = None
    delete: bool = False


class NewFile(Struct, forbid_unknown_fields=True):
    path: str
    content: str


class Move(Struct, forbid_unknown_fields=True):
    path: str
    to: str
    sha256: str | None = None
