"""Opens a saved request for editing, previews an edit, and saves it."""

import hashlib

from wirebench_core.errors import RefusedError, UsageError, WirebenchError
from wirebench_core.model.base import Record
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Failure, Problem, Rules
from wirebench_core.model.request import Draft, FormRows
from wirebench_core.model.verb import Input, Result, verb
from wirebench_core.project.writing import store_attachments
from wirebench_core.sending.options import Sending
from wirebench_core.toolbox import files, jsontext, yamltext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench
from wirebench_ui import guides
from wirebench_ui.browsing import method_of
from wirebench_ui.edits import Edit, SavedRequest
from wirebench_ui.syntax import syntax_problem
from wirebench_ui.wording import failure_of


class ItemInput(Input, frozen=True, kw_only=True):
    item: str


class EditInput(ItemInput, frozen=True, kw_only=True):
    edit: Edit = Edit()
    environment: str | None = None


class Controls(Record, frozen=True, kw_only=True):
    rows: tuple[FormRows, ...]
    methods: tuple[str, ...]
    bodies: JsonObject
    has_arguments: bool


class Opened(Result, frozen=True, kw_only=True):
    name: str
    group: str
    file: str
    method: str
    operation: str | None
    """Its operation's ref, if the contract has one."""
    form: Controls
    fields: JsonObject
    settings: str
    files: dict[str, str]
    body_file: str | None
    assertions: list[str]
    stamps: dict[str, str]
    goldens: bool


@verb("request open", terminal=False, example="POST /api/request/open")
def open_request(bench: Workbench, arguments: ItemInput) -> Opened:
    """Read one saved request, with its credentials masked."""
    saved = SavedRequest(bench, arguments.item)
    request, form, masks = saved.request, saved.form, saved.masks
    settings = masks.shown(saved.settings)
    written = masks.shown(saved.document.get("assertions") or [])
    return Opened(
        name=request.name,
        group=request.group,
        file=saved.file.relative_to(bench.project.root).as_posix(),
        method=method_of(request),
        operation=saved.target.ref if saved.target else None,
        form=Controls(
            rows=form.rows,
            methods=form.methods,
            bodies=jsontext.map_scalars(
                dict(form.bodies), lambda it: it and it.replace("*", request.slug)
            ),
            has_arguments=bool(form.read_arguments and saved.target),
        ),
        fields=masks.shown(saved.fields),
        settings=yamltext.dump(settings, sort_keys=False) if settings else "",
        files={name: masks.shown_text(text) for name, text in saved.files.items()},
        body_file=saved.body_file,
        # As text, since JavaScript would round a long number.
        assertions=[" · ".join(map(_pair, each.items())) for each in written],
        stamps=saved.stamps(),
        goldens=bench.plugins.protocol(request.container.kind).goldens,
    )


def _pair(item: tuple[str, object]) -> str:
    key, value = item
    is_subject = key in ("type", "expression", "header", "name")
    return str(value) if is_subject else f"{key} {jsontext.dump(value)}"


class OperationInput(Input, frozen=True, kw_only=True):
    operation: str


class Guide(Result, frozen=True, kw_only=True):
    summary: str
    description: str
    fields: list[guides.Field]


@verb("request guide", terminal=False, example="POST /api/request/guide")
def guide(bench: Workbench, arguments: OperationInput) -> Guide:
    """Say what the contract says of an operation, and of each field that it takes."""
    part = {"operation": arguments.operation}
    said = bench.invoke("describe", part)
    return Guide(
        summary=said.get("summary", ""),
        description=said.get("description", ""),
        fields=guides.described(said["inputSchema"], said["inputSchema"].get("$defs", {})),
    )


class Preview(Result, frozen=True, kw_only=True):
    destination: str | None
    obstacle: Failure | None
    """Why it cannot be sent."""
    problems: dict[str, list[Problem]]
    """By the part that has them, named as in `stamps`."""


@verb("request preview", terminal=False, example="POST /api/request/preview")
def preview(bench: Workbench, arguments: EditInput) -> Preview:
    """Say where a send would go, and what is wrong with it. Nothing is sent."""
    saved, destination, obstacle = SavedRequest(bench, arguments.item), None, None
    try:
        revision = saved.revised(arguments.edit)
        sending = Sending(environment=arguments.environment, edits=revision.files)
        destination = bench.pipeline.destination(revision.request, sending)
    except WirebenchError as error:
        obstacle = failure_of(bench, error)
    problems = _problems(bench, saved, arguments.edit)
    return Preview(
        destination=destination,
        obstacle=obstacle,
        problems={part: found for part, found in problems.items() if found},
    )


def _problems(bench: Workbench, saved: SavedRequest, edit: Edit) -> dict[str, list[Problem]]:
    """They are sought in what the page shows, so that none can quote a credential."""
    target, masks, found = saved.target, saved.masks, {}
    fields = masks.shown(saved.fields) | edit.fields
    body = fields.get("body") or {}
    main = body.get("file") if "body" in fields else saved.body_file
    texts = {name: masks.shown_text(text) for name, text in saved.files.items()} | edit.files
    for name, text in texts.items():
        like = {"json": "{}", "xml": "<a/>"}.get(name.rpartition(".")[2])
        typo = syntax_problem(text, like=like) if like else None
        found[f"files/{name}"] = [typo] if typo else []
        if target and not typo and name == main and "variables" not in body:
            found[f"files/{name}"] = guides.body_problems(bench, target, text)
    if target and edit.arguments is not None:
        typo = syntax_problem(edit.arguments, like="{}")
        found["arguments"] = [typo] if typo else guides.argument_problems(target, edit.arguments)
        found.pop(f"files/{main}", None)
    lists = [(rows.key, rows.argument, fields[rows.key]) for rows in saved.form.rows]
    lists += [("body", "body", rows) for rows in body.values() if isinstance(rows, list)]
    for key, argument, rows in lists:
        if target and argument:
            found[f"fields/{key}"] = list(guides.row_problems(target, argument, rows))
    return found


class Text(Result, frozen=True, kw_only=True):
    text: str
    is_lossy: bool = False
    """The body holds something that its arguments lack."""


@verb("request arguments", terminal=False, example="POST /api/request/arguments")
def arguments_of(bench: Workbench, arguments: EditInput) -> Text:
    """Read the body as the JSON arguments of its operation."""
    saved = SavedRequest(bench, arguments.item)
    read, target, name = saved.form.read_arguments, saved.target, saved.body_file
    if not (read and target and name):
        raise UsageError("invalid-input", "This request has no arguments. Edit its body.")
    body = arguments.edit.files.get(name, saved.masks.shown_text(saved.files[name]))
    text = jsontext.pretty(read(target.contract, target.operation, body))
    try:
        both = Message.of_text(body), Message.of_text(saved.body_of(text))
        is_lossy = bool(bench.pipeline.diff(target.container.kind, *both, Rules()).changes)
    except WirebenchError:
        is_lossy = True
    return Text(text=text, is_lossy=is_lossy or "<!--" in body)


@verb("request body", terminal=False, example="POST /api/request/body")
def body_of(bench: Workbench, arguments: EditInput) -> Text:
    """Write the body that the edited arguments stand for."""
    return Text(text=SavedRequest(bench, arguments.item).body_of(arguments.edit.arguments or ""))


class SaveInput(ItemInput, frozen=True, kw_only=True):
    edit: Edit
    stamps: dict[str, str | None]
    """Of each edited part, from when its edit began. Leave one out to overwrite that part."""


class Done(Result, frozen=True, kw_only=True):
    notes: list[str] = []


@verb("request save", terminal=False, gate="write", example="POST /api/request/save")
def save(bench: Workbench, arguments: SaveInput) -> Done:
    """Write an edit to the request's files. Parts that it leaves alone stay as they now are."""
    saved = SavedRequest(bench, arguments.item)
    revision, edit = saved.revised(arguments.edit), arguments.edit
    stamps = saved.stamps()
    for name in revision.files.keys() - saved.files.keys():
        if saved.sibling(name) not in ("", revision.files[name]):
            stamps[f"files/{name}"] = "taken"
    require_unchanged(stamps, arguments.stamps)
    root, folder = bench.project.root, saved.file.parent
    for name, text in revision.files.items():
        files.write_atomically(files.inside(root, folder / name), text.encode())
    if revision.text != saved.text:
        files.write_atomically(saved.file, revision.text.encode())
    bench.reload()
    is_exposed = saved.masks.shown(edit.fields) != edit.fields or any(
        saved.masks.shown_text(text) != text for text in edit.files.values()
    )
    note = "The file holds a credential as you typed it. ${secret:name} would keep it out."
    return Done(notes=[note] * is_exposed)


def require_unchanged(now: dict[str, str], seen: dict[str, str | None]) -> None:
    if changed := [part.rpartition("/")[2] for part in seen if now.get(part) != seen[part]]:
        raise RefusedError(
            "changed-on-disk", f"Since you began, '{changed[0]}' has changed on disk."
        )


class RemovalInput(ItemInput, frozen=True, kw_only=True):
    position: int
    stamp: str


@verb("assertions remove", terminal=False, gate="write", example="POST /api/assertions/remove")
def remove_assertion(bench: Workbench, arguments: RemovalInput) -> Done:
    """Remove one assertion, unless the list has changed since it was shown."""
    saved = SavedRequest(bench, arguments.item)
    require_unchanged(saved.stamps(), {"assertions": arguments.stamp})
    text = yamltext.with_items(saved.text, "assertions", [arguments.position], [])
    files.write_atomically(saved.file, text.encode())
    bench.reload()
    return Done()


class AttachInput(Input, frozen=True, kw_only=True):
    content: bytes


class Attached(Result, frozen=True, kw_only=True):
    source: JsonObject


@verb("attach", terminal=False, gate="write", example="POST /api/attach")
def attach(bench: Workbench, arguments: AttachInput) -> Attached:
    """Keep a chosen file among the project's attachments, for a body to name."""
    digest = hashlib.sha256(arguments.content).hexdigest()
    store_attachments(bench.project.root, Draft(fields={}, attachments={digest: arguments.content}))
    return Attached(source={"kind": "cache", "sha256": digest})
