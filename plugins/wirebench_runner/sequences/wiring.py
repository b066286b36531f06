"""Refuses, with its line, a sequence whose values, inputs or arguments cannot fit together."""

from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import contextmanager, suppress

from wirebench_core.errors import UsageError, WirebenchError, near_names
from wirebench_core.model.exchange import Message
from wirebench_core.toolbox import query
from wirebench_core.toolbox.jsontext import Json
from wirebench_runner.sequences import inputs
from wirebench_runner.sequences.guards import names_read
from wirebench_runner.sequences.steps import Keys, Sequence, Step, enabled_in
from wirebench_runner.sequences.values import SCOPE, UNRESOLVED, placeholders_in, root_of

_ABOUT_KEYS = ("required", "additionalProperties")
"""The problems of arguments that no placeholder's value can mend."""


def check_wiring(sequence: Sequence) -> None:
    """All that can be known without an environment."""
    spec = sequence.spec
    for name, schema in spec.inputs.items():
        with _at(sequence, "inputs", name):
            inputs.require_sound(name, schema)
    # A branch may lead back to a step, which then reads what a later one has set.
    jumps = any(step.spec.branches or step.spec.goto for step in sequence.own_steps())
    known = set(sequence.names if jumps else spec.inputs)
    _check_steps(sequence, (*sequence.steps, *sequence.teardown), known)
    for keys, name in _placed(spec.outputs, ("outputs",)):
        _require_set(sequence, keys, name, known)


def check_properties(sequence: Sequence, expand: Callable[[str], str]) -> None:
    """Refuse a name in `arguments`, `with` or `outputs` that is no value, property or column."""
    for each in sequence.with_used():
        for keys, name in templated(each):
            if name.startswith(("$", "secret:", "#System#")) or root_of(name, each.names):
                continue
            try:
                expand(f"${{{name}}}")
            except WirebenchError as error:
                if error.code == UNRESOLVED and SCOPE not in error.message:
                    hint = near_names(name, each.names)
                    problem = f"${{{name}}} is no input, transfer, property or column.{hint}"
                    raise each.source.invalid(keys, problem) from None
        for loop in (step for step in each.own_steps() if step.body):
            _refuse_hidden_item(each, loop, expand)


def _refuse_hidden_item(sequence: Sequence, loop: Step, expand: Callable[[str], str]) -> None:
    """A saved request reads a property first, so each round would send the same one."""
    name = loop.spec.item
    if not any(name in step.reads for step in enabled_in(loop.body)):
        return
    try:
        expand(f"${{{name}}}")
    except WirebenchError:
        return
    problem = f"'{name}' is a property or a column too. Rename it, or write ${{{SCOPE}{name}}}."
    raise sequence.source.invalid((*loop.keys, "as"), problem)


def templated(sequence: Sequence) -> Iterator[tuple[Keys, str]]:
    """Each placeholder that the sequence fills itself, with its place."""
    yield from _placed(sequence.spec.outputs, ("outputs",))
    for step in sequence.own_steps():
        yield from _of_step(step)


def _of_step(step: Step) -> Iterator[tuple[Keys, str]]:
    spec = step.spec
    parts = {"arguments": spec.arguments, "with": spec.given, "each": spec.items, "set": spec.set}
    return _placed(parts | ({"if": spec.guard} if isinstance(spec.guard, str) else {}), step.keys)


def _placed(node: Json, keys: Keys) -> Iterator[tuple[Keys, str]]:
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from ((keys, name) for name in placeholders_in(key))
            yield from _placed(child, (*keys, key))
    else:
        yield from ((keys, name) for name in placeholders_in(node))


def _check_steps(sequence: Sequence, steps: Iterable[Step], known: set[str]) -> None:
    """`known` are the values that can be set so far. It grows by those that the steps give."""
    for step in (step for step in steps if step.spec.enabled):
        spec = step.spec
        for keys, name in _of_step(step):
            _require_set(sequence, keys, name, known)
        for name in sorted(name for name in step.reads if name.startswith(SCOPE)):
            _require_set(sequence, (*step.keys, spec.kind), name, known)
        for name in names_read(spec.guard) or ():
            _require_set(sequence, (*step.keys, "if"), SCOPE + name, known)
        for key, condition in (("if", spec.guard), ("until", spec.until)):
            with _at(sequence, *step.keys, key):
                _check_expression(getattr(condition, "expression", ""))
        if step.target and not spec.unchecked:
            with _at(sequence, *step.keys, "arguments" if spec.arguments else "call"):
                _check_arguments(step)
        if step.used:
            _check_given(sequence, step, step.used)
        is_new = spec.item not in known
        known.update([spec.item] if step.body else step.gives)
        _check_steps(sequence, step.body, known)
        if step.body and is_new:
            known.remove(spec.item)


def _require_set(sequence: Sequence, keys: Keys, name: str, known: Set[str]) -> None:
    is_value = root_of(name, sequence.names)
    if root_of(name, known) or not (is_value or name.startswith(SCOPE)):
        return
    name = name.removeprefix(SCOPE)
    hint = "" if is_value else near_names(name, known)
    problem = f"It reads '{name}', which is no input, and which no step sets before it.{hint}"
    raise sequence.source.invalid(keys, problem)


def _check_expression(expression: str) -> None:
    if expression.lstrip().startswith("$") and "${" not in expression:
        query.evaluate(expression, Message.of_text("{}"), language="jsonpath")


def _check_arguments(step: Step) -> None:
    assert step.target is not None
    checker, arguments = step.target.checker, step.spec.arguments
    if not any(placeholders_in(arguments)):
        checker.accept(arguments)
        return
    with suppress(UsageError):
        checker.accept(arguments)
        return
    for problem in checker.request_problems(arguments):
        if problem.code in _ABOUT_KEYS and "${" not in problem.message:
            raise UsageError("invalid-input", f"{problem.path}: {problem.message}")


def _check_given(sequence: Sequence, step: Step, used: Sequence) -> None:
    declared, given = used.spec.inputs, step.spec.given
    for name, value in given.items():
        with _at(sequence, *step.keys, "with", name):
            inputs.require_declared(used, name)
            if not any(placeholders_in(value)):
                inputs.typed(name, declared[name], value)
    for name, schema in declared.items():
        if name not in given and "default" not in schema:
            problem = f"'{used.spec.name}' needs the input '{name}'. Give it under `with`."
            raise sequence.source.invalid((*step.keys, "use"), problem)


@contextmanager
def _at(sequence: Sequence, *keys: str | int) -> Iterator[None]:
    try:
        yield
    except UsageError as error:
        raise sequence.source.invalid(keys, error.message) from None
