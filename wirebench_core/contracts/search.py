"""Ranks operations by how well they fit a few words."""

from wirebench_core.contracts.catalog import Listed
from wirebench_core.contracts.naming import snake


def ranked(operations: list[Listed], text: str) -> list[Listed]:
    """The operations that fit, the best first."""
    wanted = set(snake(text).split("_"))

    def score(listed: Listed) -> int:
        entry = listed.entry
        return len(wanted & set(snake(f"{entry.key} {entry.name} {entry.summary}").split("_")))

    return sorted(filter(score, operations), key=score, reverse=True)
