"""A comparison as text for a terminal, and as Markdown or JSON for a file."""

import re
from collections.abc import Callable

from wirebench_contract_diff.changes import ContractChange, ContractDiff, Severity
from wirebench_core.toolbox import controls, jsontext
from wirebench_core.toolbox.tables import counted

_SEVERITIES: tuple[Severity, ...] = ("breaking", "compatible")
_NAMED = 5
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~#!@$:]|(?<=www)\.")


def as_text(diff: ContractDiff) -> str:
    """A change that many operations share, such as a new endpoint, is told once."""
    lines = []
    for severity in _SEVERITIES:
        operations: dict[str, list[str]] = {}
        for change in _of(diff, severity):
            sentence = f"{change.location}: {change.message}"
            operations.setdefault(sentence, []).append(change.operation)
        sentences: dict[tuple[str, ...], list[str]] = {}
        for sentence, keys in operations.items():
            for sharing in [tuple(keys)] if len(keys) > _NAMED else zip(keys):
                sentences.setdefault(sharing, []).append(sentence)
        if sentences:
            lines.append(f"{severity.capitalize()}:")
        for sharing, told in sentences.items():
            more = f" and {len(sharing) - _NAMED:,} more" if len(sharing) > _NAMED else ""
            lines.append(f"  {', '.join(sharing[:_NAMED])}{more}")
            lines += [f"    {sentence}" for sentence in told]
    for heading, names in _affected(diff):
        lines += [f"{heading}:", *(f"  {name}" for name in names)]
    return "\n".join(map(_one_line, [*lines, _totals(diff)]))


def as_markdown(diff: ContractDiff) -> str:
    lines = ["# Contract changes", "", _totals(diff)]
    for severity in _SEVERITIES:
        if changes := _of(diff, severity):
            lines += ["", f"## {severity.capitalize()}", ""]
            lines += ["| Operation | Location | Change |", "|---|---|---|"]
            for change in changes:
                cells = (change.operation, change.location, change.message)
                lines.append(f"| {' | '.join(map(_escaped, cells))} |")
    for heading, names in _affected(diff):
        lines += ["", f"## {heading}", "", *(f"- {_escaped(name)}" for name in names)]
    return controls.escape_text("\n".join(lines))


def as_json(diff: ContractDiff) -> str:
    return controls.escape_json(jsontext.pretty(diff.to_json()))


REPORTERS: dict[str, Callable[[ContractDiff], str]] = {"markdown": as_markdown, "json": as_json}


def _of(diff: ContractDiff, severity: Severity) -> list[ContractChange]:
    return [change for change in diff.changes if change.severity == severity]


def _affected(diff: ContractDiff) -> list[tuple[str, list[str]]]:
    if diff.affected is None:
        return []
    lists = {
        "Affected requests": diff.affected.requests,
        "Affected sequences": diff.affected.sequences,
        "Affected workflows": diff.affected.workflows,
    }
    return [(heading, names) for heading, names in lists.items() if names]


def _totals(diff: ContractDiff) -> str:
    breaking, compatible = diff.summary.breaking, diff.summary.compatible
    if not breaking and not compatible:
        return "No changes."
    listed = f" {len(diff.changes):,} of them are listed." if diff.truncated else ""
    return f"{counted(breaking, 'breaking change')}, {compatible:,} compatible.{listed}"


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def _escaped(text: str) -> str:
    """A contract's text makes no markup, link or mention where the report is shown."""
    return _MARKUP.sub(r"\\\g<0>", _one_line(text))
