"""Hides from a grammar what it cannot parse."""

_SPACES = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def blank(code: bytes | bytearray) -> bytes:
    """Spaces in its place, so that every other byte and line stays where it is."""
    return bytes(code).translate(_SPACES)
