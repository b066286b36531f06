"""Sequences: saved requests sent in turn, with transfers between them and branches."""
