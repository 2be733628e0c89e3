"""Ranks files and symbols by how much they have to do with a goal."""

from kg.answers.ranking.files import Ranking, rank
from kg.answers.ranking.history import Past
from kg.answers.ranking.passages import Ranked

__all__ = ["Past", "Ranked", "Ranking", "rank"]
