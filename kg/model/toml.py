"""Reads a repository's TOML. tomllib takes time and memory that grow with the square of a key's parts."""

import re
import tomllib
from typing import Any

MAX_KEY_PARTS = 100
_PART = r"""\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_LONG_KEY = re.compile(f"(?:{_PART}){{{MAX_KEY_PARTS}}}")


def read_toml(text: str) -> dict[str, Any]:
    """Raises ValueError."""
    if _LONG_KEY.search(text):
        raise ValueError(f"a key has over {MAX_KEY_PARTS} parts")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("values are nested too deeply") from None
