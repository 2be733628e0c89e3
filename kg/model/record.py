"""What is kept for good, because it cannot be worked out again from the files."""

import time
from typing import ClassVar

from msgspec import Struct

RECORDS_FILE = "records.db"


class Record(Struct):
    """Stored as JSON, so a field with a default may be added. Any other change needs a migration."""

    KIND: ClassVar[str]
    IN_GRAPH: ClassVar[bool] = False  # a change to one changes the graph

    id: str

    @property
    def group(self) -> str:
        """What records of this kind are listed by, such as their plan or their work tree."""
        return ""


def now() -> str:
    return timestamp(time.time())


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
