"""Refuses, with its line, a sequence whose values, inputs or arguments cannot fit together."""

from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import contextmanager, suppress

from wirebench_core.checking.assertions import Body, Header, Match
from wirebench_core.errors import UsageError, WirebenchError, near_names
from wirebench_core.sending.options import Sending
from wirebench_core.toolbox import patterns, query
from wirebench_core.toolbox.jsontext import Json
from wirebench_runner.sequences import inputs
from wirebench_runner.sequences.guards import names_read
from wirebench_runner.sequences.shadowing import refuse_shadowed
from wirebench_runner.sequences.steps import Keys, Sequence, Step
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


def check_properties(
    sequence: Sequence,
    sending: Sending,
    expand: Callable[[str], str],
    given: Set[str] = frozenset(),
) -> None:
    """Refuse a name that is no value, property or column, and one that is two of these.

    `given` are the inputs that the caller passes itself.
    """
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
    refuse_shadowed(sequence, sending, expand, given)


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
    # What a script sets for a later request is not known until it runs.
    has_scripts = any(step.request and step.request.scripted for step in sequence.own_steps())
    for step in (step for step in steps if step.spec.enabled):
        spec, reads = step.spec, () if has_scripts else step.reads
        for keys, name in _of_step(step):
            _require_set(sequence, keys, name, known)
        for name in sorted(name for name in reads if name.startswith(SCOPE)):
            _require_set(sequence, (*step.keys, spec.kind), name, known)
        for name in names_read(spec.guard) or ():
            _require_set(sequence, (*step.keys, "if"), SCOPE + name, known)
        for keys, reader in _readers(step):
            with _at(sequence, *step.keys, *keys):
                _check_syntax(reader)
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


def _readers(step: Step) -> Iterator[tuple[Keys, object]]:
    """Each part of a step that may hold an expression or a pattern, with its place."""
    spec = step.spec
    parts: list[tuple[Keys, object]] = [(("if",), spec.guard), (("until",), spec.until)]
    parts += [(("assertions", at), each) for at, each in enumerate(spec.assertions)]
    parts += [(("branches", at, "when"), each.when) for at, each in enumerate(spec.branches)]
    # A plugin's assertion may have keys of these names in a language of its own.
    yield from (part for part in parts if isinstance(part[1], Body | Header | Match))
    yield from ((("transfers", at), each) for at, each in enumerate(spec.transfers))


def _check_syntax(reader: object) -> None:
    """What holds a placeholder has to wait for its value."""
    expression = getattr(reader, "expression", None) or ""
    if expression and "${" not in expression:
        query.require_syntax(expression, getattr(reader, "language", None))
    pattern = getattr(reader, "regex", None) or getattr(reader, "matches", None)
    if pattern and "${" not in pattern:
        patterns.search(pattern, "")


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
