"""Finds operations by a few plain words, with no model."""
