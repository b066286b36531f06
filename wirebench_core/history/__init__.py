"""History: every send, redacted, in one SQLite file for each project."""

from wirebench_core.history.store import Filter, History, default_folder

__all__ = ["Filter", "History", "default_folder"]
