"""Goldens: finding one, comparing a response with it, and replacing it."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal

from msgspec import structs

from wirebench_core import limits
from wirebench_core.checking import assertions, golden_file
from wirebench_core.checking.golden_file import Golden
from wirebench_core.errors import ProjectError, RefusedError, UsageError, WirebenchError
from wirebench_core.model.base import Record
from wirebench_core.model.checks import Subject
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Baseline, Change, Diff, Rules, Validation
from wirebench_core.model.request import Request
from wirebench_core.model.shown import Entry, Mask, ShownMessage
from wirebench_core.project.conversion import Steps
from wirebench_core.project.layout import GOLDEN_SUFFIX
from wirebench_core.project.reading import YamlFile
from wirebench_core.toolbox import files, media, yamltext

__all__ = [
    "Update",
    "compare",
    "compare_with",
    "name_of",
    "of_rows",
    "path_of",
    "read",
    "row_path",
    "set_ignore_rules",
    "subject_of",
    "update",
]


class Update(Record, frozen=True, kw_only=True):
    status: Literal["created", "updated", "unchanged"]
    file: str
    """Relative to the project, with `/`."""
    redacted: tuple[str, ...] = ()
    """The paths that were saved as `<redacted>`."""


def path_of(request: Request) -> Path:
    assert request.file is not None, "only a saved request has a golden"
    return request.file.with_name(request.slug + GOLDEN_SUFFIX)


def row_path(shared: Path, row_slug: str) -> Path:
    """Where a row of data has its own golden, in place of the `shared` one."""
    folder = shared.with_name(shared.name.removesuffix(GOLDEN_SUFFIX) + ".goldens")
    return folder / (row_slug + GOLDEN_SUFFIX)


def of_rows(shared: Path) -> list[Path]:
    """The goldens that rows of data have in place of the `shared` one."""
    return sorted(row_path(shared, "any").parent.glob(f"*{GOLDEN_SUFFIX}"))


def name_of(path: Path, root: Path) -> str:
    """A golden's path as results show it."""
    return path.relative_to(root).as_posix()


def read(path: Path, root: Path) -> Golden | None:
    """None if there is no golden. Raises `golden-unreadable`."""
    if path.is_symlink() or path.is_dir():
        raise RefusedError(
            "golden-unreadable",
            f"{path} is a {'link' if path.is_symlink() else 'folder'}. "
            "Remove it, or put the golden itself there.",
        )
    if not path.exists():
        return None
    try:
        return YamlFile(files.inside(root, path)).as_type(Golden, unknown_key=_refuse_slip)
    except ProjectError as error:
        raise RefusedError(
            "golden-unreadable", f"{error.message.rstrip('.')}. Repair the file, or delete it."
        ) from None


def _refuse_slip(file: YamlFile, steps: Steps, hint: str) -> None:
    """A mistyped key would switch its check off."""
    if hint:
        raise file.invalid(steps, f"This key is unknown.{hint}")


def compare(
    path: Path,
    root: Path,
    status: int | None,
    response: Message,
    diff: Callable[[Message, Message, Rules], Diff],
) -> Baseline:
    """Compare the true response with a golden. The changes are whole, and not yet redacted."""
    try:
        golden = read(path, root)
    except WirebenchError as error:
        return Baseline(status="unreadable", error=error.message)
    if golden is None:
        return Baseline(status="missing")
    return compare_with(golden, status, response, diff)


def compare_with(
    golden: Golden,
    status: int | None,
    response: Message,
    diff: Callable[[Message, Message, Rules], Diff],
) -> Baseline:
    """As `compare`, with a golden that need not be in a file."""
    try:
        found = diff(golden.message(), golden_file.comparable(response), golden.rules)
    except WirebenchError as error:
        if error.code != "too-large":
            raise
        return Baseline(status="too-large", error=error.message)
    changes = (*_changes_beside_body(golden, status, response), *found.changes)
    return Baseline(
        status="differs" if changes else "matched",
        format=found.format,
        changes=changes or None,
        ignored=found.ignored,
        error=found.error,
        warnings=found.warnings,
    )


def _changes_beside_body(golden: Golden, status: int | None, response: Message) -> list[Change]:
    """Their paths have no leading slash, so no rule hides them."""
    kept, came = (media.media_type(each.content_type).name for each in (golden, response))
    # A golden with a status also says that its response had no media type. An older one may not.
    media_type = kept or (None if golden.status is None else "")
    facts = [("status", golden.status, status), ("content-type", media_type, came)]
    return [
        Change(kind="changed", path=name, expected=str(expected), actual=str(actual))
        for name, expected, actual in facts
        if expected not in (None, actual)
    ]


def subject_of(request: Request, entry: Entry) -> Subject:
    """A response from History, as the assertions of a request would see it."""
    unchecked = Validation(checked=False)
    checks = request.spec.assertions
    return Subject(
        entry.kind, entry.exchange(), lambda: unchecked, str, checks, None, entry.exchange
    )


def prepare(entry: Entry, subject: Subject) -> Golden:
    """The golden that a redacted response would be. Raises if it may not be one."""
    # An entry from before a 4xx was a failure is not `broken`, so `ok` is asked too.
    is_failure = entry.broken or not (entry.ok or subject.exchange.status // 100 == 3)
    if is_failure and not assertions.expect_failure(subject):
        raise RefusedError(
            "response-failed",
            f"The response is a failure ({entry.status} {entry.status_text}), so it cannot be a "
            "golden. If it is the expected one, say so with an assertion of the request.",
        )
    refuse_secrets(entry.response)
    response = entry.response.message()
    if response.text is not None and len(response.body) > limits.MESSAGE_BYTES:
        raise RefusedError(
            "too-large",
            f"The response is over {limits.MESSAGE_BYTES // limits.MIB} MiB, so no later one "
            "could be compared with it. Ask the service for a smaller one.",
        )
    return Golden.of(subject.exchange.status, response)


def update(
    path: Path, root: Path, entry: Entry, subject: Subject, rules_from: Path | None = None
) -> Update:
    """Make a redacted response the golden, keeping the rules and comments of the old one.

    A new golden takes those of `rules_from`. Each refusal leaves the file alone.
    """
    file, old, new = name_of(path, root), read(path, root), prepare(entry, subject)
    if old and new == structs.replace(old, saved_at="", ignore=(), compare=new.compare):
        return Update(status="unchanged", file=file)
    if old and _is_malformed(new.message()) and not _is_malformed(old.message()):
        raise RefusedError(
            "response-failed",
            "The response is not well-formed, so it does not replace the golden. "
            "If that is intended, delete the golden first.",
        )
    model = path if old else rules_from
    text = files.read_text(model) if model and read(model, root) else None
    content = golden_file.with_response(text, new).encode()
    if len(content) > limits.FILE_BYTES:
        raise RefusedError(
            "too-large",
            f"The golden would be over {limits.FILE_BYTES // limits.MIB} MiB. "
            "Ask the service for a smaller response.",
        )
    files.write_atomically(files.inside(root, path), content)
    redacted = tuple(mask.path for mask in _body_masks(entry.response))
    return Update(status="updated" if old else "created", file=file, redacted=redacted)


def _is_malformed(message: Message) -> bool:
    """Whether it claims to be JSON or XML, and is not."""
    name = media.media_type(message.content_type).name
    try:
        if message.body and name.endswith(("/json", "+json", "/xml", "+xml")):
            _ = message.xml if name.endswith("xml") else message.json
    except UsageError:
        return True
    return False


def set_ignore_rules(path: Path, golden: Golden, rules: list[str]) -> None:
    def change(document: Any) -> None:
        # The list is edited in place, so that the rules which stay keep their comments.
        listed = document["ignore"] = document.get("ignore") or []
        for position in reversed(range(len(listed))):
            if listed[position] not in rules:
                del listed[position]
        if list(listed) != rules[: len(listed)]:
            listed.clear()
        listed.extend(rules[len(listed) :])

    text = yamltext.with_text(files.read_text(path), "body", golden.body, change)
    files.write_atomically(path, text.encode())


def refuse_secrets(response: ShownMessage) -> None:
    """The hash of a binary body would never match again once any part of it is masked."""
    masks = _body_masks(response)
    places = [mask.path for mask in masks if mask.kind == "secret" or response.text is None]
    if places:
        raise RefusedError(
            "golden-holds-secret",
            f"The response holds a secret value at {', '.join(places[:5])}, so it cannot be a "
            "golden. Check it with assertions instead.",
        )


def _body_masks(response: ShownMessage) -> list[Mask]:
    return [mask for mask in response.masks if mask.path.startswith("/")]
