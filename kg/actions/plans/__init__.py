"""Verification plans and reconciliations, as they are kept in the records."""
