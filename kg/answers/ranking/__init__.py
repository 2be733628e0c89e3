"""Ranks files and symbols by how much they have to do with a goal."""

from kg.answers.ranking.files import Ranking, rank
from kg.answers.ranking.history import Activity, activity_of
from kg.answers.ranking.passages import Ranked

__all__ = ["Activity", "Ranked", "Ranking", "activity_of", "rank"]
