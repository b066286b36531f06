"""Goldens: finding one, comparing a response with it, and replacing it."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

from wirebench_core import limits
from wirebench_core.checking import golden_file
from wirebench_core.checking.golden_file import Golden
from wirebench_core.errors import ProjectError, WirebenchError
from wirebench_core.model.base import Record
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import AssertionResult, Baseline, Diff, Rules
from wirebench_core.model.request import Request
from wirebench_core.model.shown import Mask, ShownMessage
from wirebench_core.project.reading import read_file
from wirebench_core.toolbox import files

SUFFIX = ".golden.yaml"

_LABEL = "matches the baseline"


class Update(Record, frozen=True, kw_only=True):
    status: Literal["created", "updated", "unchanged", "skipped"]
    """`skipped`: the response has no text body."""
    file: str
    """Relative to the project, with `/`."""
    redacted: tuple[str, ...] = ()
    """The paths that were saved as `<redacted>`."""


def path_of(request: Request) -> Path | None:
    """Where a request's golden belongs; None for a request that is not saved."""
    return request.file and request.file.with_name(request.slug + SUFFIX)


def read(request: Request, root: Path) -> Golden | None:
    """None if there is no golden. Raises `golden-unreadable`, which is exit code 3."""
    path = path_of(request)
    if path is None:
        return None
    if path.is_symlink() or path.is_dir():
        raise WirebenchError(
            "golden-unreadable",
            f"{path} is a {'link' if path.is_symlink() else 'folder'}. "
            "Remove it, or put the golden itself there.",
        )
    try:
        return read_file(files.inside(root, path), Golden) if path.exists() else None
    except ProjectError as error:
        raise WirebenchError(
            "golden-unreadable", f"{error.message.rstrip('.')}. Repair the file, or delete it."
        ) from None


def baseline(
    request: Request, root: Path, response: Message, diff: Callable[[Message, Message, Rules], Diff]
) -> Baseline:
    """Compare the true response with its golden. The changes are whole, and not yet redacted."""
    try:
        golden = read(request, root)
    except WirebenchError as error:
        return Baseline(status="unreadable", error=error.message)
    if golden is None:
        return Baseline(status="missing")
    try:
        found = diff(golden.message(), response, golden.rules)
    except WirebenchError as error:
        if error.code != "too-large":
            raise
        return Baseline(status="too-large", error=error.message)
    return Baseline(
        status="differs" if found.changes else "matched",
        format=found.format,
        changes=found.changes or None,
        ignored=found.ignored,
        error=found.error,
        warnings=found.warnings,
    )


def as_assertion(baseline: Baseline) -> AssertionResult | None:
    """What a comparison adds to a request's assertions; nothing if there was no golden."""
    if baseline.status in ("missing", "unsupported"):
        return None
    if baseline.status in ("unreadable", "too-large"):
        return AssertionResult(
            type="baseline", label=_LABEL, outcome="errored", message=baseline.error
        )
    if baseline.status == "matched":
        label = f"{_LABEL} ({baseline.ignored} ignored)" if baseline.ignored else _LABEL
        return AssertionResult(type="baseline", label=label, outcome="passed")
    return AssertionResult(
        type="baseline", label=_LABEL, outcome="failed", message=summary(baseline)
    )


def summary(baseline: Baseline) -> str:
    """Such as `2 differences (1 ignored)`. It names no value, so it needs no redaction."""
    count = len(baseline.changes or ())
    counted = f"{'More than ' if baseline.truncated else ''}{count} difference{'s' * (count != 1)}"
    return f"{counted} ({baseline.ignored} ignored)" if baseline.ignored else counted


def update(
    request: Request, root: Path, response: ShownMessage, compared: Baseline | None = None
) -> Update:
    """Make a redacted response the golden, keeping the rules and comments of the old one.

    A golden is left as it is if `compared` says that it matches, or if it has this very body.
    Each refusal has exit code 3, and leaves the file alone.
    """
    path = path_of(request)
    assert path is not None, "only a saved request has a golden"
    file = path.relative_to(root).as_posix()
    old = read(request, root)
    if not response.text:
        return Update(status="skipped", file=file)
    if compared is not None and compared.status == "matched":
        return Update(status="unchanged", file=file)
    refuse_secrets(response)
    body = golden_file.reviewable(response.text, response.content_type)
    if old and (old.body, old.content_type) == (body, response.content_type):
        return Update(status="unchanged", file=file)
    text = files.read_text(path) if old else None
    content = golden_file.with_body(text, body, response.content_type).encode()
    if len(content) > limits.FILE_BYTES:
        raise WirebenchError(
            "too-large",
            f"The golden would be over {limits.FILE_BYTES // limits.MIB} MiB. "
            "Ask the service for a smaller response.",
        )
    files.write_atomically(files.inside(root, path), content)
    redacted = tuple(mask.path for mask in _body_masks(response))
    return Update(status="updated" if old else "created", file=file, redacted=redacted)


def refuse_secrets(response: ShownMessage) -> None:
    places = [mask.path for mask in _body_masks(response) if mask.kind == "secret"]
    if places:
        raise WirebenchError(
            "golden-holds-secret",
            f"The response holds a secret value at {', '.join(places[:5])}, so it cannot be a "
            "golden. Check it with assertions instead.",
        )


def _body_masks(response: ShownMessage) -> list[Mask]:
    return [mask for mask in response.masks if mask.path.startswith("/")]
