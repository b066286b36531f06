"""Goldens: finding one, comparing a response with it, and replacing it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from wirebench_core import limits
from wirebench_core.checking import golden_file
from wirebench_core.checking.golden_file import Golden
from wirebench_core.errors import ProjectError, RefusedError, WirebenchError
from wirebench_core.model.base import Record
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Baseline, Diff, Rules
from wirebench_core.model.request import Request
from wirebench_core.model.shown import Entry, Mask, ShownMessage
from wirebench_core.project.layout import GOLDEN_SUFFIX
from wirebench_core.project.reading import read_file
from wirebench_core.toolbox import files


class Update(Record, frozen=True, kw_only=True):
    status: Literal["created", "updated", "unchanged", "skipped"]
    """`skipped`: the response has no text body."""
    file: str
    """Relative to the project, with `/`."""
    redacted: tuple[str, ...] = ()
    """The paths that were saved as `<redacted>`."""


def path_of(request: Request) -> Path:
    assert request.file is not None, "only a saved request has a golden"
    return request.file.with_name(request.slug + GOLDEN_SUFFIX)


def name_of(request: Request, root: Path) -> str:
    """The golden's path as results show it."""
    return path_of(request).relative_to(root).as_posix()


def read(request: Request, root: Path) -> Golden | None:
    """None if there is no golden. Raises `golden-unreadable`."""
    if request.file is None:
        return None
    path = path_of(request)
    if path.is_symlink() or path.is_dir():
        raise RefusedError(
            "golden-unreadable",
            f"{path} is a {'link' if path.is_symlink() else 'folder'}. "
            "Remove it, or put the golden itself there.",
        )
    try:
        return read_file(files.inside(root, path), Golden) if path.exists() else None
    except ProjectError as error:
        raise RefusedError(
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


def update(
    request: Request, root: Path, response: ShownMessage, compared: Baseline | None = None
) -> Update:
    """Make a redacted response the golden, keeping the rules and comments of the old one.

    A golden is left as it is if `compared` says that it matches, or if it has this very body.
    Each refusal leaves the file alone.
    """
    path, file = path_of(request), name_of(request, root)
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
        raise RefusedError(
            "too-large",
            f"The golden would be over {limits.FILE_BYTES // limits.MIB} MiB. "
            "Ask the service for a smaller response.",
        )
    files.write_atomically(files.inside(root, path), content)
    redacted = tuple(mask.path for mask in _body_masks(response))
    return Update(status="updated" if old else "created", file=file, redacted=redacted)


def set_ignore_rules(request: Request, root: Path, rules: list[str]) -> None:
    def change(document: Any) -> None:
        # The list is edited in place, so that the rules which stay keep their comments.
        listed = document["ignore"] = document.get("ignore") or []
        for position in reversed(range(len(listed))):
            if listed[position] not in rules:
                del listed[position]
        if list(listed) != rules[: len(listed)]:
            listed.clear()
        listed.extend(rules[len(listed) :])

    path = files.inside(root, path_of(request))
    text = golden_file.with_rest_edited(files.read_text(path), change)
    files.write_atomically(path, text.encode())


def refuse_secrets(response: ShownMessage) -> None:
    places = [mask.path for mask in _body_masks(response) if mask.kind == "secret"]
    if places:
        raise RefusedError(
            "golden-holds-secret",
            f"The response holds a secret value at {', '.join(places[:5])}, so it cannot be a "
            "golden. Check it with assertions instead.",
        )


def response_failed(entry: Entry) -> RefusedError:
    return RefusedError(
        "response-failed",
        f"The response is a failure ({entry.status} {entry.status_text}), so it is no golden. "
        "If it is the expected one, say so with an assertion of the request.",
    )


def _body_masks(response: ShownMessage) -> list[Mask]:
    return [mask for mask in response.masks if mask.path.startswith("/")]
