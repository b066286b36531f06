"""What a `masked` sequence may hold. Its author, an agent, must not reach a secret through it."""

import re
from collections.abc import Container, Iterator

from wirebench_core.redaction import MASK
from wirebench_core.sending.secret_names import name_for
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.templates import split
from wirebench_core.workbench import Workbench
from wirebench_runner.sequences.steps import Keys, Sequence, Step
from wirebench_runner.sequences.values import SCOPE, placeholders_in, root_of

_NAME = re.compile(r"[^\W\d][\w-]*")
_SECRET = "secret:"
_CHECKS = ("transfers", "assertions", "branches", "until")


def require_discreet(sequence: Sequence) -> None:
    """Refuse, with its line, each way to anything but the sequence's own values."""
    spec, invalid = sequence.spec, sequence.source.invalid
    if spec.data is not None:
        raise invalid(("data",), "An agent's sequence reads no file. Loop over a list with `each`.")
    if odd := sorted(name for name in sequence.names if not _NAME.fullmatch(name)):
        raise invalid(("steps",), f"'{odd[0]}' cannot name a value. Use letters, digits and _.")
    earlier: list[str] = []
    for name, schema in spec.inputs.items():
        _require_own(sequence, ("inputs", name, "default"), schema.get("default"), earlier)
        earlier.append(name)
    _require_own(sequence, ("outputs",), spec.outputs, sequence.names)
    for step in sequence.own_steps():
        fields = jsontext.plain(step.spec)
        for key in ("if", "each", "with", *_CHECKS):
            _require_own(sequence, (*step.keys, key), fields.get(key), sequence.names)
        for keys, text in _texts(step.spec.arguments, ()):
            place = (*step.keys, "arguments", *keys)
            secrets = _own_secrets(step, keys, text)
            for name in placeholders_in(text):
                if not name.startswith(_SECRET):
                    _require_own(sequence, place, f"${{{name}}}", sequence.names)
                elif name != (own := next(secrets)):
                    problem = f"The only secret for this place is ${{{own}}}, which a person sets."
                    raise invalid(place, problem)


def refuse_properties(bench: Workbench, sequence: Sequence, environment: str | None) -> None:
    """A check reads a property before a value of the same name, and one may hold a secret."""
    used = bench.pipeline.environment(environment)
    properties = {
        *bench.project.properties,
        *(used.spec.enabled_properties if used else ()),
    }
    for step in sequence.own_steps():
        for key in _CHECKS:
            for name in properties.intersection(placeholders_in(getattr(step.spec, key))):
                problem = f"'{name}' is a property too. Write ${{{SCOPE}{name}}}."
                raise sequence.source.invalid((*step.keys, key), problem)


def secrets_of(sequence: Sequence) -> list[str]:
    """The names of those that its calls refer to."""
    names = placeholders_in([step.spec.arguments for step in sequence.own_steps()])
    return sorted({name.removeprefix(_SECRET) for name in names if name.startswith(_SECRET)})


def _require_own(sequence: Sequence, keys: Keys, node: Json, names: Container[str]) -> None:
    for inner, text in _texts(node, keys):
        for name in placeholders_in(text):
            if not (name.startswith(("$", SCOPE)) or root_of(name, names)):
                raise sequence.source.invalid(
                    inner,
                    f"${{{name}}} is no input or transfer, and an agent's sequence reads no "
                    "property, variable or login. Declare it under `inputs`, or write $${ for ${.",
                )


def _own_secrets(step: Step, keys: Keys, text: str) -> Iterator[str]:
    """What each secret in a text must be called. `save` gives the same place the same name."""
    assert step.target is not None, "only a call has arguments"
    around = "".join(
        literal + ("" if name is None else MASK if name.startswith(_SECRET) else f"${{{name}}}")
        for literal, name in split(text)
    )
    label = next((key for key in reversed(keys) if isinstance(key, str)), "secret")
    for number in range(around.count(MASK)):
        place = (step.target.entry.key, keys, around, number)
        yield _SECRET + name_for(step.target.container, label, place)


def _texts(node: Json, keys: Keys) -> Iterator[tuple[Keys, str]]:
    """Each string and each key, with its place."""
    if isinstance(node, str):
        yield keys, node
    elif isinstance(node, dict):
        for key, child in node.items():
            yield keys, key
            yield from _texts(child, (*keys, key))
    elif isinstance(node, list | tuple):
        for at, child in enumerate(node):
            yield from _texts(child, (*keys, at))
