"""History: every send that got a response, redacted, in one SQLite file for each project."""

from wirebench_core.history.store import History, default_folder

__all__ = ["History", "default_folder"]
