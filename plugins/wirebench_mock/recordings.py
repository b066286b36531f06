"""Writes recorded responses as ordinary mock files."""

import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Operation
from wirebench_core.model.exchange import Headers, Message
from wirebench_core.project.project import Project
from wirebench_core.project.writing import edit_file
from wirebench_core.toolbox import files, media, yamltext
from wirebench_core.toolbox.identifiers import snake, unused
from wirebench_core.toolbox.slugs import Slugs
from wirebench_core.workbench import Workbench
from wirebench_mock import plans
from wirebench_mock.files import MockFile, MockSource
from wirebench_mock.plans import EXTENSIONS, RESPONSE_SUFFIX, Plan, Stub
from wirebench_mock.verbs import RecordInput

MAX_RESPONSES = 500
"""Of one operation."""
_OWN_URL = "mockUrl"
_OWN_LINK = "{{" + _OWN_URL + "}}"


class Recording(Struct, frozen=True):
    status: int
    headers: Headers
    text: str
    requests: frozenset[str] = frozenset()
    """The fingerprints of those that got it."""

    @classmethod
    def of(cls, status: int, message: Message, requests: frozenset[str]) -> Self:
        return cls(status, message.headers, message.text or "", requests)

    def with_own_links(self, target: str) -> Self:
        """Links to the target become links to the mock, or its clients would go on to the target.

        An XML body stays as it is, since a namespace may be spelt like the target's URL.
        """
        link = re.compile(re.escape(target).replace("/", r"\\?/") + r"(?![\w.:@%~-])")
        headers = [(name, link.sub(_OWN_LINK, value)) for name, value in self.headers]
        is_json = media.format_of(self.text) == "json"
        text = link.sub(_OWN_LINK, self.text) if is_json else self.text
        return replace(self, headers=headers, text=text)

    def covers(self, other: "Recording") -> bool:
        """Whether it already gives the other's answer to the other's requests."""
        return self.is_like(other) and (not self.requests or other.requests <= self.requests)

    def is_like(self, other: "Recording") -> bool:
        """Headers such as a request's id differ each time, so only `Location` counts."""
        return (self.status, self.text, self._place) == (other.status, other.text, other._place)

    @property
    def _place(self) -> str | None:
        return Message(b"", self.headers).header("location")


def plan_for(project: Project, name: str | None, container: str | None) -> Plan:
    """The mock to record into. If it is new, it has no folder yet."""
    found = plans.plans(project, ())
    wanted = (name or "").casefold()
    names = {id(one): (one.spec.name, one.spec.id, one.slug) for one in found}
    named = [one for one in found if wanted in map(str.casefold, filter(None, names[id(one)]))]
    source = project.container(container) if container else None
    if source is None and not named and (api := project.find_container(name or "")):
        source, name = api, None
    if named:
        if source and source.file != named[0].container.file:
            message = f"{name} is a mock of {named[0].container.name}. Record into another name."
            raise UsageError("invalid-input", message)
        return named[0]
    fitting = [one for one in found if source is None or one.container.file == source.file]
    if len({one.container.file for one in fitting} if name else fitting) != 1:
        known = ", ".join(one.spec.name for one in found) or "none"
        raise UsageError(
            "mock-not-found",
            f"Name the mock to record into, and for a new one --from. The project has: {known}.",
        )
    if name is None:
        return fitting[0]
    api = fitting[0].container
    return Plan(MockFile(name=name, source=MockSource(container=api.id)), name, api)


def save(
    bench: Workbench,
    plan: Plan,
    recorded: list[tuple[Operation, list[Recording]]],
    arguments: RecordInput,
    passed_over: Counter[str],
) -> list[str]:
    """Returns the response files that it wrote."""
    if not recorded:
        return []
    root, saved = bench.project.root, []
    with bench.editing():
        stubs = {
            operation.key: stub
            for stub in reversed(plans.stubs(bench.project, plan))
            for operation in plans.operations(bench, plan, stub)
            if operation.key == stub.spec.operation or len(plans.operations(bench, plan, stub)) == 1
        }
        folder = plan.folder or _new_folder(root / plans.FOLDER, plan.slug)
        if plan.folder is None:
            head = {"kind": "mock", "name": plan.spec.name}
            _write(root, folder / "mock.yaml", head | {"source": {"container": plan.container.id}})
        for operation, recordings in recorded:
            stub = stubs.get(operation.key)
            slug = snake(operation.name).replace("_", "-")
            place = stub.file.parent if stub else _new_folder(folder / "operations", slug)
            fresh = _fresh(recordings, None if arguments.replace else stub, arguments, passed_over)
            written = _write_responses(root, place, stub, fresh, is_alone=arguments.replace)
            if stub is None:
                spec = {"operation": operation.key, "dispatch": "sequence", "default": written[0]}
                _write(root, place / "operation.yaml", spec)
            elif arguments.replace:
                _retire(root, stub, written[0])
            saved += [(place / (one + RESPONSE_SUFFIX)).relative_to(root) for one in written]
    return [path.as_posix() for path in saved]


def _fresh(
    recordings: list[Recording], stub: Stub | None, arguments: RecordInput, passed: Counter[str]
) -> list[Recording]:
    kept = [
        Recording(
            old.spec.status,
            [(row.name, row.value) for row in old.spec.headers],
            old.text,
            frozenset(old.spec.recorded_for),
        )
        for old in (stub.responses if stub else ())
    ]
    old_count = len(kept)
    for recording in recordings:
        if not arguments.no_dedupe and any(old.covers(recording) for old in kept):
            passed["duplicate"] += 1
        elif len(kept) >= MAX_RESPONSES:
            passed["too many"] += 1
        else:
            kept.append(recording)
    return kept[old_count:]


def _write_responses(
    root: Path, folder: Path, stub: Stub | None, recordings: list[Recording], *, is_alone: bool
) -> list[str]:
    """Returns their slugs. A body comes before its response, so that a running mock finds it."""
    old = [response.spec for response in stub.responses] if stub else []
    slugs = Slugs(
        [*(path.name.partition(".")[0] for path in folder.glob("*")), *(o.id for o in old)]
    )
    old = [] if is_alone else old
    names, written = {spec.name for spec in old}, []
    first = max((spec.order or 0 for spec in old), default=-1) + 1
    for order, recording in enumerate(recordings, first):
        names.add(name := unused(f"Recorded {recording.status}", names, " "))
        written.append(slug := slugs.claim(f"recorded-{recording.status}"))
        body = media.format_of(recording.text) if recording.text else "none"
        if body != "none":
            path = files.inside(root, folder / f"{slug}.body.{EXTENSIONS[body]}")
            files.write_atomically(path, recording.text.encode())
        headers = [{"name": name, "value": value} for name, value in recording.headers]
        spec = {"name": name, "order": order, "status": recording.status, "body": body}
        spec["headers"] = headers
        if _OWN_LINK in recording.text or any(_OWN_LINK in text for _, text in recording.headers):
            spec["values"] = {_OWN_URL: {"from": "mock"}}
        if recording.requests:
            spec["recordedFor"] = sorted(recording.requests)
        _write(root, folder / (slug + RESPONSE_SUFFIX), spec)
    return written


def _retire(root: Path, stub: Stub, default: str) -> None:
    """Remove an operation's old responses, now that the new ones are there."""
    edit_file(root, stub.file, lambda spec: spec.update(dispatch="sequence", default=default))
    for response in stub.responses:
        slug, body = response.file.name.removesuffix(RESPONSE_SUFFIX), response.spec.body
        response.file.unlink()
        if body != "none":
            response.file.with_name(f"{slug}.body.{EXTENSIONS[body]}").unlink(missing_ok=True)


def _new_folder(parent: Path, name: str) -> Path:
    return parent / Slugs(path.name for path in parent.glob("*")).claim(name.lstrip("."))


def _write(root: Path, path: Path, document: Mapping[str, object]) -> None:
    text = yamltext.dump(document, sort_keys=False)
    files.write_atomically(files.inside(root, path), text.encode())
