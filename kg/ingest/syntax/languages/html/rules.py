"""A page finds files and style rules as a style sheet does."""

from kg.ingest.syntax.languages.css.rules import CssRules


class HtmlRules(CssRules):
    NAME = "html"


RULES = HtmlRules
