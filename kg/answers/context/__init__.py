"""What an agent needs to know before it edits: for a task, for a behaviour and for one symbol."""

from kg.answers.context.budget import BYTES_PER_TOKEN
from kg.answers.context.reply import Context

__all__ = ["BYTES_PER_TOKEN", "Context"]
