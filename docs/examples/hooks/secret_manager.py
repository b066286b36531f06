"""Answers `{kind: file, path: ...}` among a workspace's secret sources."""

from pathlib import Path

from wirebench_core.hookspecs import hookimpl


@hookimpl
def wirebench_fetch_secret(source):
    return Path(source["path"]).read_text().strip() if source["kind"] == "file" else None
