"""Draws a machine as a Mermaid state diagram."""

import re

from wirebench_workflows import names
from wirebench_workflows.machine.driver import START, TAKEN, Machine, Rule
from wirebench_workflows.machine.sources import Compared, Derived, Field, More, Source


def diagram(machine: Machine) -> str:
    ids = {name: "[*]" if name == START else f"s{at}" for at, name in enumerate(machine.states)}
    lines = ["stateDiagram-v2"]
    for name, state in machine.states.items():
        if name != START:
            title = state.send.step if state.send else name.replace("-", " ")
            lines.append(f'    state "{_escaped(title)}" as {ids[name]}')
    for name, state in machine.states.items():
        for key, outcome in state.outcomes.items():
            for rule in outcome.next:
                label = _escaped(_label(key, rule))
                arrow = f"    {ids[name]} --> {ids[rule.go] if rule.go else '[*]'}"
                lines.append(f"{arrow}: {label}" if label else arrow)
    return "\n".join(lines)


def _label(outcome: str, rule: Rule) -> str:
    parts = [] if outcome == TAKEN else [outcome]
    parts += [
        f"{_subject(each.value)} is {' or '.join(str(value).lower() for value in each.among)}"
        for each in rule.when
    ]
    return ", ".join([*parts, f"reached {rule.goal}"] if rule.goal else parts)


def _subject(source: Source) -> str:
    kind = str(source.__struct_config__.tag)
    if isinstance(source, Compared):
        return f"{_subject(source.of)} against {_subject(source.to)}"
    if isinstance(source, Derived):
        return f"{_subject(source.of)} {kind}"
    if isinstance(source, More):
        return f"more {source.loop}"
    return (isinstance(source, Field) and names.last_name(source.path)) or kind


def _escaped(text: str) -> str:
    """Whatever Mermaid could read as syntax or markup becomes a character reference."""
    return re.sub(r"[^\w ,./()-]", lambda match: f"#{ord(match[0])};", text)
