"""Shows a driver to its reader: as an outline, a diagram, or a draft of a sequence to edit."""

import re
from collections.abc import Iterator, Mapping, Sequence

from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.identifiers import unused
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_workflows import names
from wirebench_workflows.machine import Source, values
from wirebench_workflows.machine.checks import More
from wirebench_workflows.machine.composed import Agreed, Array, Each, Maybe
from wirebench_workflows.machine.computed import Converted, Text
from wirebench_workflows.machine.driver import START, TAKEN, Machine, Rule
from wirebench_workflows.machine.stored import Constant, Element, Input, Item, StepReply

_PAGES: dict[str | None, str] = {"first": " (first page)", "unread": " (later pages never read)"}
_TODO = "${TODO}"
"""No sequence has this value, so a draft stops where it was not filled in."""


class Outline:
    """The states that send or loop, in the order of a run, each with its depth in the loops."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._order = list(self._finished(START, set()))[::-1]
        shown = (
            name for name in self._order if machine.states[name].send or machine.states[name].take
        )
        self._numbers = {name: number for number, name in enumerate(shown, 1)}
        bodies = [self._body(name) for name in self._numbers if machine.states[name].take]
        self._depths = {name: sum(name in body for body in bodies) for name in self._numbers}

    def lines(self) -> list[str]:
        return [f"{'  ' * self._depths[name]}{self._line(name)}" for name in self._numbers]

    def draft(self, unexplained: Mapping[str, Sequence[str]]) -> str:
        """A sequence with the same steps. `unexplained` holds each state's unknown arguments."""
        machine, transfers = self._machine, dict[tuple[str, str, bool], str]()
        steps: dict[str, JsonObject] = {}
        for name in self._numbers:
            state = machine.states[name]
            if action := state.send:
                arguments: JsonObject = {}
                for path, source in action.arguments.items():
                    values.put(arguments, path, _placeholder(source, transfers))
                for path in unexplained.get(name, ()):
                    values.put(arguments, path, _TODO)
                steps[name] = {"call": action.ref, "arguments": arguments}
                steps[name] |= {"unchecked": True} if action.unchecked else {}
            else:
                over = machine.loops[str(state.take)].over
                rows = over.at(f"{over.path}/*") if isinstance(over, StepReply) else over
                each = _placeholder(rows, transfers)
                steps[name] = {"each": each.strip("${}"), "as": names.camel(f"{state.take} item")}
        lines = [f"inputs: {jsontext.dump(machine.inputs.get('properties', {}))}", "steps:"]
        for name, step in steps.items():
            state, indent = machine.states[name], "  " + "    " * self._depths[name]
            if taken := [
                {"name": key, "from": "body", "expression": f"${path}", "all": is_list}
                for (label, path, is_list), key in transfers.items()
                if state.send and label == state.send.step
            ]:
                if state.send and state.send.safe and "*" in str(taken):
                    step["pages"] = True
                step["transfers"] = taken
            if self._guards(name, back=False) or (state.take and machine.loops[state.take].skip):
                step["if"] = _TODO
            pairs = [f"{key}: {jsontext.dump(value)}" for key, value in step.items()]
            lines += [f"{indent}# {self._line(name)}", f"{indent}- {pairs[0]}"]
            lines += [f"{indent}  {pair}" for pair in pairs[1:] + ["steps:"] * bool(state.take)]
        return "\n".join(lines) + "\n"

    def _finished(self, name: str, entered: set[str]) -> Iterator[str]:
        """The states from here on, each after all that follow it."""
        entered.add(name)
        following = {rule.go for rule in self._machine.states[name].rules()}
        # The body of a loop comes before what follows the loop.
        others = [other for other in reversed(self._machine.states) if other in following]
        for other in sorted(others, key=lambda other: bool(self._machine.states[other].take)):
            if other not in entered:
                yield from self._finished(other, entered)
        yield name

    def _body(self, loop: str) -> set[str]:
        """The states that are reached only through a loop's state, and that lead back to it."""
        reachable = self._machine.reachable
        outside = reachable(START, avoiding=[loop])
        inside = reachable(loop, avoiding=outside) - outside
        return {
            name for name in inside if {loop, self._head(loop)} & reachable(name, avoiding=outside)
        }

    def _head(self, name: str) -> str:
        """For a loop's state, the one that asks whether there is another item."""
        states = self._machine.states
        silent = (
            other for other in self._order[1:] if states[name].take and other not in self._numbers
        )
        return next((at for at in silent if any(r.go == name for r in states[at].rules())), name)

    def _line(self, name: str) -> str:
        state = self._machine.states[name]
        if action := state.send:
            given = (f"{values.keys_of(at)[-1]} = {of}" for at, of in action.arguments.items())
            text = ", ".join(each for each in given if not each.endswith(" = {}"))
            text += "".join(f"; stops unless {test}" for test in action.requires)
        else:
            loop = self._machine.loops[str(state.take)]
            where = " and ".join(map(str, loop.take))
            rows = f"{loop.over}{loop.order or ''}{' where ' * bool(where)}{where}"
            text = f"for each {state.take}[i] of {rows}"
        before, again = self._guards(name, back=False), self._guards(name, back=True)
        text = f"{text}{'; only if ' * bool(before)}{before}{'; again if ' * bool(again)}{again}"
        head = f"{action.ref}{_PAGES.get(action.pages, '')}: " if action else ""
        line = f"{self._numbers[name]}. {head}{self._numbered(text, self._numbers[name])}"
        return " ".join(line.replace(": ; ", ": ").rstrip(": ").split())

    def _numbered(self, text: str, here: int) -> str:
        """Name each step in a text by its line: the one that is meant, or the nearest before."""
        sends = [(self._machine.states[name].send, n) for name, n in self._numbers.items()]
        for step in {send.step for send, _ in sends if send}:
            own = [n for send, n in sends if send and send.step == step]
            for nth, number in enumerate(own if len(own) > 1 else ()):
                text = text.replace(f"({step})[{nth}]", f"#{number}")
            nearest = max((n for n in own if n < here), default=own[-1])
            text = re.sub(rf"\({re.escape(step)}( \w+)?\)", rf"#{nearest}\1", text)
        return text

    def _guards(self, name: str, *, back: bool) -> str:
        """What leads to a state, or back to it. Empty if a run may get there whatever happens."""
        found, name = [], self._head(name) if not back else name
        for other in self._order:
            outcomes = self._machine.states[other].outcomes
            ways = [(key, r) for key, o in outcomes.items() for r in o.next if r.go == name]
            if (self._order.index(other) >= self._order.index(name)) == back:
                is_any = {key for key, _ in ways} == outcomes.keys()
                for key, rule in ways:
                    tests = [str(t) for t in rule.when if not isinstance(t.value, More)]
                    answer = [] if is_any else [f"#{self._numbers[other]} answers {key}"]
                    found.append(" and ".join(answer + tests))
        is_plain = self._machine.states[name].take if back else "" in found
        return "" if is_plain else ", or ".join(dict.fromkeys(filter(None, found)))


def _placeholder(source: Source, transfers: dict[tuple[str, str, bool], str]) -> Json:
    """A source as a sequence writes it. What it takes from a reply is added to `transfers`."""
    match source:
        case Constant(value=value):
            return jsontext.map_scalars(value, _literal)
        case Agreed(of=inner) | Converted(of=inner) | Maybe(of=inner):
            return _placeholder(inner, transfers)
        case Array(items=items):
            return [_placeholder(item, transfers) for item in items]
        case Text(pieces=pieces):
            return "".join(
                _literal(p) if isinstance(p, str) else _placeholder(p, transfers) for p in pieces
            )
        case Input(path=path):
            return f"${{{path[1:].replace('/', '.')}}}"
        case Item(loop=loop, path=path):
            return f"${{{names.camel(f'{loop} item')}{path.replace('/', '.')}}}"
        case Each(of=StepReply(path=path) as rows, make=Element(path=field)) if field:
            return _placeholder(rows.at(f"{path}{'' if '*' in path else '/*'}{field}"), transfers)
        case Each(of=inner, make=Element(path="")):
            return _placeholder(inner, transfers)
        case StepReply(step=step, path=path) if "/body" in path[:7]:
            keys = values.keys_of(path.removeprefix("/*"))[1:]
            query = "".join(
                f"[{k or '*'}]" if not k or k.lstrip("-").isdigit() else f"[{k!r}]" for k in keys
            )
            name = names.camel(f"{names.thing(step, '')} {keys[-1] or 'list' if keys else ''}")
            name = unused(name, set(transfers.values()))
            return f"${{{transfers.setdefault((step, query, '*' in path), name)}}}"
    return _TODO


def _literal(scalar: Json) -> Json:
    return scalar.replace("${", "$${") if isinstance(scalar, str) else scalar


def diagram(machine: Machine) -> str:
    ids = {name: "[*]" if name == START else f"s{at}" for at, name in enumerate(machine.states)}
    lines, arrows = ["stateDiagram-v2"], []
    for name, state in machine.states.items():
        title = state.send.step if state.send else name.replace("-", " ")
        lines += [f'    state "{_escaped(title)}" as {ids[name]}'] * (name != START)
        for key, rule in ((key, rule) for key, o in state.outcomes.items() for rule in o.next):
            arrow = f"    {ids[name]} --> {ids[rule.go] if rule.go else '[*]'}"
            arrows.append(f"{arrow}: {_label(key, rule)}".removesuffix(": "))
    return "\n".join(lines + arrows)


def _label(outcome: str, rule: Rule) -> str:
    parts = [outcome] * (outcome != TAKEN) + list(map(str, rule.when))
    return _escaped(", ".join([*parts, f"reached {rule.goal}"] if rule.goal else parts))


def _escaped(text: str) -> str:
    """Whatever Mermaid could read as syntax or markup becomes a character reference."""
    return re.sub(r"[^\w ,./()-]", lambda match: f"#{ord(match[0])};", text)
