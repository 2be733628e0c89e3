"""Ruby."""

from kg.ingest.syntax.languages import Dialect

DIALECTS = [Dialect("ruby", (".rb", ".rake", ".gemspec", ".ru", "Rakefile"), "tree_sitter_ruby:language")]
