"""Refuses a placeholder that would read a property in place of a sequence's value or column.

A saved request and a check read the property first. A teardown would then delete the record that
the property names, and not the one that the sequence made, and every row would test the same.
"""

from collections.abc import Callable, Set

from wirebench_core.errors import WirebenchError
from wirebench_core.sending.options import Sending
from wirebench_runner.sequences import inputs
from wirebench_runner.sequences.steps import Sequence, Step
from wirebench_runner.sequences.values import SCOPE, placeholders_in, root_of, whole_name

_Expand = Callable[[str], str]


def refuse_shadowed(sequence: Sequence, sending: Sending, expand: _Expand, given: Set[str]) -> None:
    """`given` are the inputs that the caller passes itself."""
    # An input that took the very property or column of its name is no second value.
    alike = {
        name
        for name in inputs.offered(sequence, sending, expand).keys() - given
        if name in sending.variables or not _is_hidden_column(name, expand)
    }
    own = sequence.spec.inputs.keys() - alike
    _check(sequence, (*sequence.steps, *sequence.teardown), own, expand)
    if sequence.spec.data:
        _refuse_hidden_columns(sequence, expand)


def _check(sequence: Sequence, steps: tuple[Step, ...], own: set[str], expand: _Expand) -> None:
    """`own` are the values that the sequence has set so far. It grows with each step."""
    for step in (step for step in steps if step.spec.enabled):
        for name in sorted(step.reads):
            if not name.startswith(SCOPE) and root_of(name, own) and _has_value(name, expand):
                problem = (
                    f"'{name}' is a property or a column, and a value of this sequence too. Rename "
                    f"one, or write ${{{SCOPE}{name}}} for the value and ${{#Env#{name}}}, "
                    f"${{#Project#{name}}} or ${{#Data#{name}}} for the other."
                )
                raise sequence.source.invalid((*step.keys, step.spec.kind), problem)
        if step.body:
            _check(sequence, step.body, own | {step.spec.item}, expand)
        if used := step.used:
            given = step.spec.given.items()
            alike = {name for name, value in given if whole_name(value) == name} - own
            _check(used, (*used.steps, *used.teardown), used.spec.inputs.keys() - alike, expand)
        own.update(step.gives)


def _refuse_hidden_columns(sequence: Sequence, expand: _Expand) -> None:
    for step in sequence.own_steps():
        filled = placeholders_in([step.spec.arguments, step.spec.given, step.spec.set])
        for name in sorted({*step.reads, *filled}):
            if not root_of(name, sequence.names) and _is_hidden_column(name, expand):
                problem = (
                    f"'{name}' is a property and a column, so every row would read the property. "
                    f"Rename one, or write ${{#Data#{name}}} for the column."
                )
                raise sequence.source.invalid((*step.keys, step.spec.kind), problem)


def _is_hidden_column(name: str, expand: _Expand) -> bool:
    in_properties = (_has_value(scope + name, expand) for scope in ("#Env#", "#Project#"))
    return _has_value(f"#Data#{name}", expand) and any(in_properties)


def _has_value(name: str, expand: _Expand) -> bool:
    try:
        expand(f"${{{name}}}")
    except WirebenchError:
        return False
    return True
