"""Turns what a reader gives into the containers, properties and sequences of a project."""
