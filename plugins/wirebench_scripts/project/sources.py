"""Finds the scripts of a request, and reads them."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
from msgspec import Meta

from wirebench_core.errors import ProjectError, RefusedError
from wirebench_core.limits import MIB
from wirebench_core.model.base import Record
from wirebench_core.model.request import Request, ScriptLevel
from wirebench_core.project.project import Project
from wirebench_core.toolbox import files
from wirebench_scripts.project.typescript import as_javascript
from wirebench_scripts.sandbox import Limits, Script

APIS = ("wirebench", "postman", "bruno", "jetbrains")
SOURCE_BYTES = 256 * 1024

Phase = Literal["pre", "post"]


class Settings(Record, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The `scripts` key."""

    pre: str = ""
    """A `.js` or `.ts` file beside this one, as `post` is.

    Types need the `typescript` extra, and are not checked.
    """
    post: str = ""
    api: str = "wirebench"
    """`wirebench`, `postman`, `bruno` or `jetbrains`."""
    enabled: bool = True
    secrets: tuple[Annotated[str, Meta(pattern=r"^[A-Za-z_]\w*$")], ...] = ()
    """The secrets that it may read. Any other errors the request."""
    timeout_ms: Annotated[int, Meta(ge=1, le=10_000)] | None = None
    """Its computing time. By default, 1,000 for the `wirebench` API."""
    post_response_order: Literal["outer-first", "inner-first"] = "outer-first"


class Source(NamedTuple):
    script: Script
    owner: str
    settings: Settings

    @property
    def limits(self) -> Limits:
        """Those of another tool's scripts are as in a run of its collection."""
        given = self.settings.timeout_ms
        if self.settings.api == "wirebench":
            return Limits(compute_ms=given or 1000, memory_bytes=64 * MIB)
        return Limits(compute_ms=given) if given else Limits()


def sources_of(project: Project, request: Request) -> dict[Phase, list[Source]]:
    """In the order in which they run. All are read first, so that a missing one stops the send."""
    levels = [(level, _settings(level)) for level in request.scripts if level.enabled]
    found: dict[Phase, list[Source]] = {"pre": [], "post": []}
    for level, settings in levels:
        for phase, sources in found.items():
            if path := _path(level, phase, getattr(settings, phase)):
                script = _read(project.reader.inside(path), path.name)
                sources.append(Source(script, level.name, settings))
    if any(settings.post_response_order == "inner-first" for _, settings in levels):
        found["post"].reverse()
    return found


def _settings(level: ScriptLevel) -> Settings:
    given = level.settings
    if isinstance(given, dict):
        given = {key: value for key, value in given.items() if value not in (None, "")}
    try:
        settings = msgspec.convert(given, Settings, strict=False)
    except msgspec.ValidationError as error:
        problem = str(error).replace("`", "").replace(" - at $", " at scripts")
        raise ProjectError(
            "project-file-invalid", f"The scripts of '{level.name}': {problem}. Correct it."
        ) from None
    if settings.api not in APIS:
        raise RefusedError(
            "script-unsupported",
            f"The scripts of '{level.name}' use the API '{settings.api}'. "
            f"Rewrite them for one of {', '.join(APIS)}.",
        )
    return settings


def _path(level: ScriptLevel, phase: Phase, named: str) -> Path | None:
    """A file that is named for its level comes first, since a rename may leave the key behind."""
    if not named:
        return None
    endings = (".js", ".ts") if named.endswith(".js") else (".ts", ".js")
    names = [*(f"{level.stem}.{phase}{ending}" for ending in endings), named]
    if path := next(filter(Path.is_file, (level.folder / name for name in names)), None):
        return path
    raise ProjectError(
        "script-file-missing",
        f"A script of '{level.name}' is missing. Put '{names[0]}' in {level.folder}, "
        f"or remove `{phase}` from `scripts`.",
    )


def _read(path: Path, name: str) -> Script:
    if path.stat().st_size > SOURCE_BYTES:
        raise ProjectError("script-too-large", f"{path} is over 256 KiB. Split or shorten it.")
    text = files.read_text(path)
    return as_javascript(text, name) if path.suffix == ".ts" else Script(text, name)
