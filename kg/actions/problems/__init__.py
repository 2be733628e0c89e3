"""Keeping what producers find, and what people decide about it."""
