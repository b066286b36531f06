"""Gives the values in a call's arguments the types that its operation asks for."""

from collections.abc import Callable
from decimal import Decimal

from wirebench_core.contracts.catalog import Target
from wirebench_core.errors import WirebenchError
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_runner.sequences.values import whole_name

_Keys = tuple[str | int, ...]


def retyped(target: Target, arguments: JsonObject) -> JsonObject:
    """One operation may give an id as a number, and the next take it as a string."""
    if target.checker.allows(arguments):
        return arguments
    wrong = _of_wrong_type(target, arguments)

    def as_text(value: Json, keys: _Keys) -> Json:
        is_misfit = type(value) in (int, Decimal) and jsontext.pointer(keys) in wrong
        return jsontext.dump(value) if is_misfit else value

    try:
        return target.checker.accept(_mapped(arguments, as_text))
    except WirebenchError:
        return arguments


def retyped_unchecked(target: Target, arguments: JsonObject, template: JsonObject) -> JsonObject:
    """A cell is always text, so `-1` would be refused as a string, and not as below the minimum.

    What the file itself spells out stays as it is, since its type may be the very test.
    """
    placed: set[str] = set()

    def note(value: Json, keys: _Keys) -> None:
        if whole_name(value):
            placed.add(jsontext.pointer(keys))

    def parsed(places: set[str]) -> JsonObject:
        def parse(value: Json, keys: _Keys) -> Json:
            is_chosen = isinstance(value, str) and jsontext.pointer(keys) in places
            return jsontext.parse_or_text(value) if is_chosen else value

        changed: JsonObject = _mapped(arguments, parse)
        return changed

    _mapped(template, note)
    wrong = placed & _of_wrong_type(target, arguments)
    return parsed(wrong - _of_wrong_type(target, parsed(wrong))) if wrong else arguments


def _of_wrong_type(target: Target, arguments: JsonObject) -> set[str | None]:
    return {each.path for each in target.checker.problems(arguments) if each.code == "type"}


def _mapped(node: Json, change: Callable[[Json, _Keys], Json], keys: _Keys = ()) -> Json:
    if isinstance(node, dict):
        return {key: _mapped(item, change, (*keys, key)) for key, item in node.items()}
    if isinstance(node, list):
        return [_mapped(item, change, (*keys, at)) for at, item in enumerate(node)]
    return change(node, keys)
