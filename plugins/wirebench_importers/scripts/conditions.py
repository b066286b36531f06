"""The assertions that say what a chain of chai's words says.

chai compares types too, and stops at a missing parent. So one chain may take several assertions.
"""

import re
from decimal import Decimal

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_importers.scripts.subjects import Subject, Template, value_of
from wirebench_importers.scripts.syntax import Chain, Expression, NotPlainError, Pattern

FILLERS = ("to", "be", "been", "is", "that", "which", "and", "has", "have", "with", "at", "does")

_WORDS = {
    word: meaning
    for meaning, words in {
        "same": "equal equals eq",
        "equals": "eql eqls",
        "contains": "include includes contain contains",
        "greaterThan": "above gt greaterThan",
        "atLeast": "least gte",
        "lessThan": "below lt lessThan",
        "atMost": "most lte",
        "is": "a an",
        "length": "length lengthOf",
        "matches": "match matches",
        "oneOf": "oneOf",
        "property": "property",
    }.items()
    for word in words.split()
}
_SIGNS = {"equals": "==", "greaterThan": ">", "atLeast": ">=", "lessThan": "<", "atMost": "<="}
_TYPES = {bool: "boolean", int: "number", Decimal: "number", str: "string", list: "array"}
_TYPES |= {dict: "object", type(None): "null"}
_CONSTANTS = {"true": True, "false": False, "null": None}


def of_chain(subject: Subject, chain: Chain) -> list[JsonObject]:
    checks: list[JsonObject] = []
    negated = is_deep = False
    steps: Chain = [*chain, ""]
    while word := steps.pop(0):
        arguments = steps.pop(0) if isinstance(steps[0], tuple) else None
        meaning = _WORDS.get(word) if isinstance(word, str) else None
        if arguments is None and word in (*FILLERS, "not", "deep"):
            negated, is_deep = negated or word == "not", is_deep or word == "deep"
        elif arguments is None and word == "length":
            subject = Subject(subject.part, (*subject.path, "length"))
        elif arguments is None:
            checks += _of_word(subject, word, negated)
        elif meaning == "property" and len(arguments) in (1, 2):
            if subject.part not in ("json", "data") or (negated and arguments[1:]):
                raise NotPlainError
            if (name := _text(arguments[0])).isdigit():  # It may be an index.
                raise NotPlainError
            subject = Subject("json", (*subject.path, name))
            if arguments[1:]:
                checks += check(subject, "equals" if is_deep else "same", value_of(arguments[1]))
            else:
                checks += _of_word(subject, "undefined", not negated)
        elif meaning and len(arguments) == 1:
            meaning = "equals" if meaning == "same" and is_deep else meaning
            checks += _of_call(subject, meaning, arguments[0], negated)
        else:
            raise NotPlainError
    if not checks:
        raise NotPlainError
    return checks


def check(subject: Subject, key: str, value: Json, negated: bool = False) -> list[JsonObject]:
    """`key` is a condition, or `same`: chai's `equal`, which no two objects meet."""
    values = value if key == "oneOf" else [value]
    if not isinstance(values, list) or not values or (key == "contains" and value == ""):
        raise NotPlainError
    if key not in ("equals", "contains") and any(isinstance(v, dict | list) for v in values):
        raise NotPlainError
    key = "equals" if key == "same" else key
    types = {_TYPES.get(type(each), "any") for each in values}
    if key in _SIGNS and key != "equals" and types - {"number", "any"}:
        raise NotPlainError
    if subject.part == "data":
        subject = Subject("text" if types <= {"string", "any"} and key != "is" else "json")
    if subject.part == "json" and subject.path[-1:] == ("length",):
        return _of_length(subject.parent, key, value, negated)
    condition = {key: "null" if value is None else value, **({"not": True} if negated else {})}
    if subject.part == "json":
        return _of_json(subject, key, values, types, condition)
    if subject.part == "time" and key in ("lessThan", "atMost") and type(value) is int:
        if not negated and value > 0:
            return [{"type": "sla", "maxMs": value}]
    elif subject.part == "status" and key in (*_SIGNS, "oneOf") and types <= {"number", "any"}:
        if all(isinstance(v, str) or type(v) is int for v in values):
            return [{"type": "status", **condition}]
    elif subject.part in ("header", "text") and key != "is" and types <= {"string", "any"}:
        own = {"type": "header", "header": subject.path[0]} if subject.path else {"type": "body"}
        return [{**own, **condition}]
    raise NotPlainError


def _of_json(
    subject: Subject, key: str, values: list[Json], types: set[str], condition: JsonObject
) -> list[JsonObject]:
    checks = [_match(subject, **condition)]
    # An assertion takes 7 for "7", and fails on a missing field even when it is negated.
    # It also looks for a text in a value's JSON, where JavaScript has other spellings.
    if "not" in condition or "any" in types or key == "matches":
        raise NotPlainError
    spells_more = any(type(v) is not str or jsontext.parse_or_text(v) != v for v in values)
    if key == "contains":
        if spells_more or values[0] in "true false" or re.fullmatch(r"[-+.\deE]+", values[0]):
            raise NotPlainError
        return [*checks, _is_not(subject, "object")]
    if key in (*_SIGNS, "oneOf") and spells_more and not types & {"array", "object"}:
        if len(types) > 1:
            raise NotPlainError
        typed = _match(subject, **{"is": min(types)})
        return [typed] if types == {"null"} else [*checks, typed]
    return checks


def _is_not(subject: Subject, kind: str) -> JsonObject:
    return _match(subject, **{"is": kind, "not": True})


def _of_word(subject: Subject, word: object, negated: bool) -> list[JsonObject]:
    is_json = subject.part == "json" and subject.path[-1:] != ("length",)
    if word in ("exist", "undefined") and subject.part == "header":
        exists = (word == "exist") != negated
        return [{"type": "header", "header": subject.path[0], "exists": exists}]
    if word in _CONSTANTS and is_json:
        return check(subject, "same", _CONSTANTS[str(word)], negated)
    if word == "undefined" and is_json and subject.path:
        if negated:
            return [_match(subject, exists=True)]
        return [_is_not(subject.parent, "null"), _match(subject, exists=False)]
    if word == "exist" and is_json and not negated:
        return [_is_not(subject, "null")]
    if word == "empty" and is_json:
        return _of_size(subject, "greaterThan" if negated else "equals", 0, False)
    raise NotPlainError


def _of_call(subject: Subject, key: str, argument: Expression, negated: bool) -> list[JsonObject]:
    if key == "matches":
        # These mean something else to Python, or nothing.
        if not isinstance(argument, Pattern) or re.search(r"\[\^?\]|\\[ck]|\{\{", argument.source):
            raise NotPlainError
        flags = "".join(flag for flag in argument.flags if flag in "ims")
        return check(subject, key, f"(?{flags})" * bool(flags) + argument.source, negated)
    if key == "is" and _text(argument).lower() not in _TYPES.values():
        raise NotPlainError
    if key == "length" and subject.part in ("json", "data"):
        return _of_length(Subject("json", subject.path), "equals", value_of(argument), negated)
    if key == "length":
        raise NotPlainError
    return check(
        subject, key, _text(argument).lower() if key == "is" else value_of(argument), negated
    )


def _of_length(subject: Subject, key: str, value: Json, negated: bool) -> list[JsonObject]:
    """An object has a size, but no `length`."""
    checks = _of_size(subject, key, value, negated)
    return [*checks, _is_not(subject, "object")] if subject.path else checks


def _of_size(subject: Subject, key: str, value: Json, negated: bool) -> list[JsonObject]:
    """JSONPath can measure only in a filter."""
    if key not in _SIGNS or type(value) is not int or negated:
        raise NotPlainError
    if subject.path:
        measure = f"$[?length({subject.expression}) {_SIGNS[key]} {value}]"
        return [{"type": "match", "expression": measure, "exists": True}]
    checks = [_match(subject, **{"is": "array"})]
    if key == "equals":
        return [*checks, {"type": "match", "expression": "$[*]", "count": value}]
    index = value if key in ("greaterThan", "atMost") else value - 1
    if index < 0:
        raise NotPlainError
    return [*checks, _match(Subject("json", (index,)), exists=key in ("greaterThan", "atLeast"))]


def _match(subject: Subject, **condition: Json) -> JsonObject:
    return {"type": "match", "expression": subject.expression, **condition}


def _text(expression: Expression) -> str:
    value = value_of(expression)
    if not isinstance(value, str) or isinstance(value, Template):
        raise NotPlainError
    return value
