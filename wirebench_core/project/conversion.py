"""Turns a YAML document into the Structs of its file type, the way a person means it.

msgspec checks each scalar. The walk around it does what msgspec cannot: it keeps the text of an
unquoted value in a string field, reports unknown keys, and picks types that plugins supply.
"""

from collections.abc import Callable, Container, Iterable, Mapping
from decimal import Decimal
from functools import cache, partial
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec
from msgspec import Struct, structs

from wirebench_core.errors import near_names
from wirebench_core.model import places
from wirebench_core.model.auth import Auth
from wirebench_core.model.base import Variant
from wirebench_core.toolbox.jsontext import Json, map_scalars
from wirebench_core.toolbox.yamltext import Unquoted

Steps = tuple[str | int, ...]

_PLAINTEXT_KEYS = {"password", "token", "secret", "clientSecret", "apiKey"}
_SLIP_SIMILARITY = 0.75
"""How alike two keys are when one is taken for a slip: `nmae` is one, and `owner` is none."""


class MismatchError(Exception):
    def __init__(self, steps: Steps, problem: str) -> None:
        super().__init__(problem)
        self.steps = steps
        self.problem = problem


class Context(Struct, frozen=True):
    variants: Callable[[type[Variant]], Mapping[str, type[Variant]]]
    """The members of a family, by tag."""
    unknown_key: Callable[[Steps, str, bool], None]
    """Gets where the key is, a hint for the user, and whether the key is certainly a mistake."""
    stand_in: Callable[[type[Variant], MismatchError], Variant]
    """Gets the error for a member that is not there. It raises, or returns what to use instead."""
    in_check: bool = False
    """The value is part of an assertion or a condition, where every key matters."""
    locate: Callable[[Steps], tuple[str, int]] | None = None
    """Finds the file and the line of a value."""


_Converter = Callable[[Json, Steps, Context], Any]


def convert(document: Json, annotation: Any, context: Context) -> Any:
    return _converter(annotation)(document, (), context)


@cache
def _converter(annotation: Any) -> _Converter:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation is Any:
        return lambda node, steps, context: map_scalars(node, _value)
    if origin is Annotated:
        return _constrained(*arguments)
    if origin in (Union, UnionType):
        return _union(arguments)
    if origin in (tuple, list):
        return _sequence(origin, arguments[0])
    if origin is dict:
        return _mapping(arguments[1])
    if _is_struct(annotation):
        return _family(annotation) if _is_family(annotation) else _struct(annotation)
    return _scalar(annotation)


def _is_struct(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Struct)


def _is_family(struct: type[Struct]) -> bool:
    """A member has a tag of its own. For a base, msgspec fills in the name of the class."""
    return Variant in struct.__bases__ and struct.__struct_config__.tag == struct.__name__


def _value(node: Json) -> Json:
    return node.value if type(node) is Unquoted else node


def _checked(value: Json, annotation: Any, steps: Steps) -> Any:
    try:
        return msgspec.convert(value, annotation)
    except msgspec.ValidationError as error:
        choices = get_args(annotation) if get_origin(annotation) is Literal else ()
        problem = f"Expected one of {', '.join(map(str, choices))}" if choices else str(error)
        raise MismatchError(steps, problem) from None


def _scalar(annotation: Any) -> _Converter:
    texts = [choice for choice in get_args(annotation) if type(choice) is str]
    wants_text = annotation is str or bool(texts)

    def read(node: Json, steps: Steps, context: Context) -> Any:
        if type(node) is Unquoted:
            node = node.text if wants_text else node.value
        if type(node) is annotation or node in texts:
            return node
        return _checked(
            float(node) if annotation is float and type(node) is Decimal else node,
            annotation,
            steps,
        )

    return read


def _constrained(inner: Any, *constraints: Any) -> _Converter:
    if get_origin(inner) in (Union, UnionType, Literal) or _is_struct(inner):
        return _converter(inner)
    if all(map(_only_describes, constraints)):
        return lambda node, steps, context: _converter(inner)(node, steps, context)
    shallow: Any = Annotated[get_origin(inner) or inner, *constraints]
    return lambda node, steps, context: _checked(
        _converter(inner)(node, steps, context), shallow, steps
    )


def _only_describes(constraint: Any) -> bool:
    if not isinstance(constraint, msgspec.Meta):
        return True
    bounds = ("gt", "ge", "lt", "le", "multiple_of", "pattern", "min_length", "max_length", "tz")
    return all(getattr(constraint, name) is None for name in bounds)


def _sequence(collection: type, item: Any) -> _Converter:
    def read(node: Json, steps: Steps, context: Context) -> Any:
        if type(node) not in (list, tuple):
            raise MismatchError(steps, "Expected a list")
        each = _converter(item)
        return collection([each(child, (*steps, at), context) for at, child in enumerate(node)])

    return read


def _mapping(value: Any) -> _Converter:
    def read(node: Json, steps: Steps, context: Context) -> Any:
        each = _converter(value)
        children = _keys(node, steps).items()
        return {key: each(child, (*steps, key), context) for key, child in children}

    return read


def _keys(node: Json, steps: Steps) -> dict[str, Json]:
    if type(node) is not dict:
        raise MismatchError(steps, "Expected keys with values")
    return node


def _struct(struct: type[Struct]) -> _Converter:
    """A Struct that lists its `known_kinds` is read for only the `kind` of any other.

    In one with `strict_keys`, an unknown key is a mistake unless its value is a plain remark.
    """
    fields = {field.encode_name: field for field in structs.fields(struct)}
    required = [key for key, field in fields.items() if field.required]
    tag_field = struct.__struct_config__.tag_field
    known_kinds = getattr(struct, "known_kinds", None)
    ignored = (tag_field, *getattr(struct, "ignored_keys", ()))
    is_check = issubclass(struct, Variant) and not issubclass(struct, Auth)
    is_strict = getattr(struct, "strict_keys", False)
    keeps_place = struct.__struct_config__.dict
    # By key, since an annotation is slow to hash; at first use, since a Struct may hold itself.
    converter_of = cache(lambda key: _converter(fields[key].type))

    def read(node: Json, steps: Steps, context: Context) -> Any:
        if known_kinds and (kind := _tag(node, "kind", steps)) and kind not in known_kinds:
            node = {"kind": kind}
        if is_check:
            context = structs.replace(context, in_check=True)
        values = {}
        for key, child in _keys(node, steps).items():
            if field := fields.get(key):
                may_be_blank = (type(child) is Unquoted or child == "") and key not in required
                if not (may_be_blank and _is_left_blank(child, field, context)):
                    values[field.name] = converter_of(key)(child, (*steps, key), context)
            elif f"{key}Ref" in fields or (key in _PLAINTEXT_KEYS and issubclass(struct, Auth)):
                raise MismatchError(
                    (*steps, key),
                    f"A secret never goes in a project file. Write '{key}Env: NAME' instead, "
                    "and set WIREBENCH_SECRET_NAME",
                )
            elif key not in ignored:
                misplaced = _where_it_belongs(key, child, fields)
                hint, is_mistake = (
                    (misplaced, True) if misplaced else _classify_key(key, fields, context)
                )
                if is_strict and not (is_mistake or _is_remark(key, child)):
                    hint, is_mistake = f" The keys here are {', '.join(fields)}.", True
                context.unknown_key((*steps, key), hint, is_mistake)
        for key in required:
            if key not in node:
                raise MismatchError(steps, f"The key '{key}' is missing")
        try:
            record = struct(**values)
        except ValueError as error:
            raise MismatchError(steps, str(error)) from None
        if keeps_place and context.locate:
            places.remember(record, partial(context.locate, steps))
        return record

    return read


def _is_remark(key: str, value: Json) -> bool:
    """`owner: ada` asks for nothing, whereas `skip: true` and `expect: {...}` would be ignored."""
    return key.startswith("x-") or (type(_value(value)) is str and "${" not in _value(value))


def _where_it_belongs(key: str, value: Json, known: Container[str]) -> str | None:
    """Advice for an unknown key whose value is plainly that of a known one."""
    if key.startswith("x-"):
        return None
    rows = value if type(value) is list else []
    if "assertions" in known and any(type(row) is dict and "type" in row for row in rows):
        return " Did you mean 'assertions'?"
    if "tags" in known and key in ("enabled", "disabled", "skip"):
        return " To leave this out of a run, give it a tag and pass --skip-tag."
    texts = value.values() if type(value) is dict else [value]
    if "endpoints" in known and any(type(text) is str and "://" in text for text in texts):
        return " An address goes under 'endpoints', as CONTAINER: URL."
    return None


def _classify_key(key: str, known: Iterable[str], context: Context) -> tuple[str, bool]:
    """The hint for an unknown key, and whether it is certainly a mistake."""
    from difflib import get_close_matches

    hint = near_names(key, known)
    if context.in_check:
        return hint or f" The keys here are {', '.join(known)}.", True
    if key.startswith("x-"):
        return "", False
    by_folded = {"assertions": ""} | {name.casefold(): name for name in known}
    folded = key[:200].casefold().replace("_", "").replace("-", "")
    close = get_close_matches(folded, by_folded, n=1, cutoff=_SLIP_SIMILARITY)
    if not close:
        return hint, False
    if meant := by_folded[close[0]]:
        return f" Did you mean '{meant}'?", True
    return " Assertions belong at the top level of a request or a step.", True


def _is_left_blank(node: Json, field: structs.FieldInfo, context: Context) -> bool:
    """A null means the default, and so does an empty text where the key cannot take one."""
    if type(node) is Unquoted:
        if field.encode_name == "is":  # In a condition, null is the name of a type.
            return False
        # In a row, `value: null` is four letters to send.
        return node.value is None and not (field.name == "value" and field.type is str)
    try:
        _converter(field.type)(node, (), context)
    except MismatchError:
        return True
    return False


def _tag(node: Json, tag_field: str, steps: Steps) -> str:
    return str(_value(_keys(node, steps).get(tag_field, "")))


def _unknown_tag(tag: str, tag_field: str, known: Mapping[Any, Any], steps: Steps) -> MismatchError:
    return MismatchError(
        (*steps, tag_field),
        f"Expected one of {', '.join(sorted(known))}.{near_names(tag, known)}",
    )


def _family(base: type[Variant]) -> _Converter:
    def read(node: Json, steps: Steps, context: Context) -> Any:
        tag = _tag(node, "type", steps)
        members = context.variants(base)
        if tag in members:
            return _converter(members[tag])(node, steps, context)
        error = _unknown_tag(tag, "type", members, steps)
        if not tag:
            raise error
        return context.stand_in(base, error)

    return read


def _union(members: tuple[Any, ...]) -> _Converter:
    by_shape: dict[type, list[Any]] = {dict: [], list: [], str: []}
    for member in members:
        bare = get_args(member)[0] if get_origin(member) is Annotated else member
        if _is_struct(bare) or get_origin(bare) is dict:
            by_shape[dict].append(member)
        elif bare not in (NoneType, msgspec.UnsetType):
            by_shape[list if get_origin(bare) in (tuple, list) else str].append(member)
    # An unquoted number is a number where one is allowed, so text is tried last.
    by_shape[str].sort(key=lambda member: member is str)
    every = [member for shape in by_shape.values() for member in shape]
    is_optional, takes_text = NoneType in members, str in members
    converters: dict[int, _Converter] = {}

    def converter_of(member: Any) -> _Converter:
        """By identity, since an annotation is slow to hash."""
        return converters.get(id(member)) or converters.setdefault(id(member), _converter(member))

    def read(node: Json, steps: Steps, context: Context) -> Any:
        if is_optional and _value(node) is None:
            return None
        candidates = (
            by_shape.get(list if type(node) is tuple else type(node), by_shape[str]) or every
        )
        if type(node) is str and takes_text:
            return node
        if type(node) is dict and len(candidates) > 1:
            candidates = [_tagged(candidates, node, steps)]
        for member in candidates[:-1]:
            try:
                return converter_of(member)(node, steps, context)
            except MismatchError:
                continue
        return converter_of(candidates[-1])(node, steps, context)

    return read


def _tagged(structs: list[type[Struct]], node: Json, steps: Steps) -> type[Struct]:
    tag_field = structs[0].__struct_config__.tag_field or "type"
    by_tag = {struct.__struct_config__.tag: struct for struct in structs}
    tag = _tag(node, tag_field, steps)
    chosen = by_tag.get(tag) or next(filter(_is_family, structs), None)
    if chosen is None:
        raise _unknown_tag(tag, tag_field, by_tag, steps)
    return chosen
