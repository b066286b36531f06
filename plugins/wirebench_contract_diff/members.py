"""Compare the fields of two flattened object schemas, or the items of two array schemas."""

from collections.abc import Iterator

from wirebench_contract_diff.differences import (
    BOTH,
    NARROWED,
    NEITHER,
    WIDENED,
    Difference,
    Found,
    Inner,
)
from wirebench_core.model.contract import Schema
from wirebench_core.schemas.argument_names import own_spellings
from wirebench_core.schemas.keywords import ANY_CASE, CREDENTIAL, Subschema
from wirebench_core.toolbox.jsontext import Json

_NAMES_SHOWN = 8


def fields_of(flat: Schema) -> dict[str, Subschema]:
    """The declared fields that may be present, and those that are only required.

    An argument for a credential follows from the operation's security, which is compared itself.
    """
    declared = {
        name: each
        for name, each in flat.get("properties", {}).items()
        if each is True or (each is not False and CREDENTIAL not in each)
    }
    return declared | {name: True for name in flat.get("required", ()) if name not in declared}


def with_names(schema: Schema, names: dict[str, str]) -> Schema:
    """An object's schema, with other names for some of its fields."""
    properties = schema.get("properties", {})
    return schema | {
        "properties": {names.get(name, name): each for name, each in properties.items()},
        "required": [names.get(name, name) for name in schema.get("required", ())],
    }


def compare_fields(old: Schema, new: Schema) -> Iterator[Found]:
    if old.get(ANY_CASE):
        new = with_names(new, own_spellings(fields_of(new), fields_of(old)))
    before, after = fields_of(old), fields_of(new)
    was_required, is_required = set(old.get("required", ())), set(new.get("required", ()))
    for name in before | after:
        step = f".{name}"
        is_undeclared = name in old.get("properties", ()) and name not in new.get("properties", ())
        if name not in after or is_undeclared:
            # A client that sends it is refused or ignored, and one that reads it finds nothing.
            message = f"The field was removed{_holding(before[name])}."
            yield Difference("field-removed", BOTH, message, step)
        elif name not in before and name in is_required:
            message = f"A required field was added{_holding(after[name])}."
            yield Difference("field-added", NARROWED, message, step)
        elif name not in before:
            message = f"An optional field was added{_holding(after[name])}."
            yield Difference("field-added", NEITHER, message, step)
        else:
            if name in is_required and name not in was_required:
                yield Difference("field-required", NARROWED, "The field is now required.", step)
            if name in was_required and name not in is_required:
                yield Difference("field-optional", WIDENED, "The field is now optional.", step)
            yield Inner(step, before[name], after[name])
    yield from _other_fields(_rest(old), _rest(new))


def _holding(field: Subschema) -> str:
    """An operation's first header arrives as a new `headers`, whose own name says too little."""
    names = [] if isinstance(field, bool) else list(fields_of(field))
    shown = names[:_NAMES_SHOWN] + ["more"] * (len(names) > _NAMES_SHOWN)
    return f", with {', '.join(shown)}" if shown else ""


def _rest(flat: Schema) -> Json:
    return flat.get("additionalProperties", flat.get("unevaluatedProperties", True))


def _other_fields(old: Subschema, new: Subschema) -> Iterator[Found]:
    if old is not False and new is not False:
        yield Inner(".*", old, new)
    elif old is not False:
        yield Difference("constraint-changed", NARROWED, "Undeclared fields are now refused.")
    elif new is not False:
        yield Difference("constraint-changed", NEITHER, "Undeclared fields are now allowed.")


def compare_items(old: Schema, new: Schema) -> Iterator[Found]:
    old_rest, new_rest = old.get("items", True), new.get("items", True)
    before, after = old.get("prefixItems", []), new.get("prefixItems", [])
    for index in range(max(len(before), len(after))):
        yield Inner(
            f"[{index}]",
            before[index] if index < len(before) else old_rest,
            after[index] if index < len(after) else new_rest,
        )
    yield Inner("[]", old_rest, new_rest)
