"""Compares the requests and verdicts of `wirebench run` with those of newman and of Bruno."""
