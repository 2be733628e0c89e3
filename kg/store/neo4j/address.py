"""Which server, repository and branch a store's URL names."""

from typing import NamedTuple
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from kg.model.errors import BadInput
from kg.model.revision import Revision

_SCHEMES = ("neo4j", "neo4j+s", "neo4j+ssc", "bolt", "bolt+s", "bolt+ssc")
_OPTIONS = ("branch", "database")
_FORM = "neo4j://HOST[:PORT][/REPOSITORY][?branch=NAME&database=NAME]"
MAX_NAME = 250


class Address(NamedTuple):
    server: str
    repository: str | None = None
    branch: str | None = None
    database: str | None = None

    def of(self, repository: str) -> str:
        return f"{self.server}/{quote(repository)}"


def parse_address(url: str) -> Address:
    """No message quotes the URL, which may hold a password."""
    try:
        parts = urlsplit(url.strip())
        parts.port  # noqa: B018 (reading it checks it)
    except ValueError:
        raise BadInput(f"The store's host or port is not valid. Give {_FORM}.") from None
    options = dict(parse_qsl(parts.query))
    if "@" in parts.netloc:
        raise BadInput("Leave credentials out of the URL: set NEO4J_USERNAME and NEO4J_PASSWORD.")
    if parts.scheme not in _SCHEMES or not parts.hostname or parts.fragment or options.keys() - _OPTIONS:
        raise BadInput(f"Give the store as {_FORM}. The schemes are {', '.join(_SCHEMES)}.")
    names = [unquote(parts.path.strip("/")), *(options.get(option) for option in _OPTIONS)]
    return Address(
        f"{parts.scheme}://{parts.netloc}", *(checked_name(name) if name else None for name in names)
    )


def whole_store(address: Address) -> Revision:
    """What an answer about no one repository names."""
    return Revision("latest", "store", None, address.server)


def checked_name(name: str) -> str:
    if not name.strip() or len(name) > MAX_NAME or not name.isprintable():
        raise BadInput(f"The name of a repository or branch has 1 to {MAX_NAME} printable characters.")
    return name.strip()
