"""Markdown and decision records: `parse` cuts one into sections, and `link` finds what they mention."""

MARKDOWN = "markdown"  # what a worker is told in place of a dialect
