"""A request and a digest of its result as one word, so that a later step needs no stored state."""

import base64
import hashlib
import zlib
from typing import TypeVar

import msgspec

from kg.model.errors import BadInput

T = TypeVar("T")

_MAX_BYTES = 20_000


def digest_of(value: object) -> str:
    return hashlib.sha256(msgspec.json.encode(value)).hexdigest()


def handle_of(value: object) -> str:
    """Only letters and digits, so that no part of it looks like an option or a credential."""
    return base64.b32encode(zlib.compress(msgspec.msgpack.encode(value), 9)).decode().rstrip("=").lower()


def read_handle(handle: str, shape: type[T], what: str) -> T:
    handle = handle.strip()
    try:  # zlib's checksum shows a slip in copying
        inflater = zlib.decompressobj()
        data = inflater.decompress(
            base64.b32decode(handle + "=" * (-len(handle) % 8), casefold=True), _MAX_BYTES
        )
        if inflater.eof:
            return msgspec.msgpack.decode(data, type=shape)
    except (ValueError, zlib.error, RecursionError):
        pass
    raise BadInput(f"This is not {what}, or it was not copied whole.")
