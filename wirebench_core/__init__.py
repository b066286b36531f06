"""Wirebench."""
