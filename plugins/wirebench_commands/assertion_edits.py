"""The work of `assertions set`. Nothing is written until each new assertion is known to work."""

import re

from msgspec import Struct, structs

from wirebench_commands import judging
from wirebench_commands.assertions import AssertionsSet, SetInput
from wirebench_core.checking import goldens
from wirebench_core.checking.assertions import Match
from wirebench_core.checking.discretion import reads_content, reads_mask
from wirebench_core.errors import RefusedError, UsageError, near_names
from wirebench_core.model.checks import Assertion
from wirebench_core.model.exchange import Message
from wirebench_core.model.request import Request
from wirebench_core.model.shown import Entry
from wirebench_core.project.selection import find_item
from wirebench_core.toolbox import files, jsontext, patterns, query, yamltext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench


class _Listed(Struct):
    assertions: tuple[Assertion, ...]


def apply(bench: Workbench, arguments: SetInput) -> AssertionsSet:
    if not (arguments.assertions or arguments.replace):
        raise UsageError(
            "invalid-input", 'Give at least one assertion, as in [{"type": "schema"}].'
        )
    request, root = find_item(bench.project, arguments.item), bench.project.root
    assert request.file is not None
    text = files.read_text(files.inside(root, request.file))
    old = yamltext.load(text).get("assertions") or []
    given = list(arguments.assertions)
    checks = _parsed(bench, given)
    if bench.gates.agent:
        # On the true response, a verdict could spell out a secret letter by letter.
        given = [
            {**fields, "masked": True} if reads_content(check) and fields not in old else fields
            for fields, check in zip(given, checks, strict=True)
        ]
    newest = bench.history.newest_of(request, root)
    entry = None if newest is None or newest.error else newest
    for fields, check in zip(given, checks, strict=True):
        if fields not in old:
            _require_sound(check, is_tried=entry is not None)
            if bench.gates.agent:
                _require_discreet(fields, check, request, entry)
    results = judging.judge(bench, request, entry, checks) if entry else []
    for result in results:
        if result.outcome == "errored" and result.code != judging.UNKNOWN:
            raise _unusable(judging.in_one_line(result))
    dropped = [at for at, each in enumerate(old) if arguments.replace and each not in given]
    added = [each for each in given if each not in old]
    kept = [each for at, each in enumerate(old) if at not in dropped] + added
    if dropped or added:
        edited = yamltext.with_items(text, "assertions", dropped, added)
        files.write_atomically(request.file, edited.encode())
    bench.reload()
    notes = []
    if given and not entry:
        notes.append("History has no response to try them on. Send the request to see them hold.")
    elif any(each.outcome == "failed" for each in results):
        notes.append("They are stored, but the newest response fails them.")
    shown = bench.masker().message(Message.of_text(jsontext.dump(kept), "application/json"))
    return AssertionsSet(
        item=request.path,
        assertions=shown.message().json,
        history_id=entry.id if entry else None,
        results=results,
        notes=notes,
    )


def _parsed(bench: Workbench, given: list[JsonObject]) -> tuple[Assertion, ...]:
    """They are read from the text that the file will hold, as a run will read them."""
    members = bench.plugins.variants(Assertion)
    for fields in given:
        member = members.get(str(fields.get("type")))
        known = ["type", *(each.encode_name for each in structs.fields(member))] if member else []
        if member and member.is_stub:
            raise _unusable(f"The type {fields['type']} is not supported.")
        if unknown := next((key for key in fields if known and key not in known), None):
            hint = near_names(unknown, known) or f" Its keys are {', '.join(known)}."
            raise _unusable(f"A {fields['type']} assertion has no key '{unknown}'.{hint}")
    document = yamltext.load(yamltext.dump({"assertions": given}), by_hand=True)
    return bench.project.reader.convert(document, _Listed).assertions


def _require_sound(check: Assertion, *, is_tried: bool) -> None:
    """What can be told with no response: that a pattern and an expression can be read."""
    try:
        if (pattern := getattr(check, "matches", None)) and "${" not in pattern:
            patterns.search(pattern, "")
        if isinstance(check, Match) and not is_tried and "${" not in check.expression:
            is_json = check.language == "jsonpath" or (
                not check.language and re.match(r"\s*(\$|\.\w)", check.expression)
            )
            # A response may declare the prefixes that the assertion leaves out.
            prefixes = set(re.findall(r"([A-Za-z_][\w-]*):(?=[\w*])", check.expression))
            namespaces = dict.fromkeys(prefixes - {"fn", "xml", "xs"}, "urn:any") | check.namespaces
            empty = Message.of_text("{}" if is_json else "<empty/>")
            query.evaluate(check.expression, empty, language=check.language, namespaces=namespaces)
    except UsageError as error:
        raise _unusable(error.message) from None


def _require_discreet(
    fields: JsonObject, check: Assertion, request: Request, entry: Entry | None
) -> None:
    """Refuse now what each send would refuse to judge."""
    if "${" in jsontext.dump(fields).replace("$${", ""):
        raise RefusedError(
            "invalid-input", "An agent's assertion cannot hold a placeholder. Write $${ for ${."
        )
    if entry and reads_mask(check, goldens.subject_of(request, entry)):
        raise RefusedError(
            "invalid-input",
            f"'{check.label}' could read a value that is masked in this response. Use a path with "
            "no filter or function, and of a masked value ask only that it `exists`.",
        )


def _unusable(cause: str) -> UsageError:
    return UsageError("invalid-input", f"No assertion was stored. {cause}")
