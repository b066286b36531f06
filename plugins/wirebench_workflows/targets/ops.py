"""`ops`: a fulfilment terminal in this process, to try workflows on with no service at hand.

It keeps its own rules, and refuses a command that comes out of turn.
"""

import os

from wirebench_core.model.targets import Command, Reply, Target
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_workflows.targets import lines

_COMMANDS = {
    "LOGIN": "[operator]",
    "START_ORDER": "[customer]",
    "ADD_ITEM": "[sku [quantity]]",
    "SUBSTITUTE": "[sku]",
    "SET_FIELD": "[name [value]]",
    "REVIEW": "",
    "VALIDATE": "",
    "CORRECT": "[name [value]]",
    "SUBMIT": "[order]",
    "FINALIZE": "[confirmation]",
}


def _read(line: str, arguments: JsonObject) -> Command:
    verb, *words = line.split(maxsplit=2) or [""]
    keys = [key.strip("[]") for key in _COMMANDS.get(verb.upper(), "").split()]
    return Command(verb.upper(), {**dict(zip(keys, words, strict=False)), **arguments})


def _new(prefix: str) -> str:
    return f"{prefix}-{int.from_bytes(os.urandom(4)):010}"


class Terminal:
    def __init__(self) -> None:
        self.stage = "new"
        self.order = _new("ORD")
        self.confirmation = _new("CNF")
        self.items: list[tuple[str, str]] = []
        self.fields: dict[str, str] = {}
        self._offer = ("", "")

    def send(self, command: Command) -> Reply:
        given = {key: str(value) for key, value in command.arguments.items()}
        self.stage, answer = self._answer(command.operation, given)
        return lines.read_reply([answer])

    def close(self) -> None:
        self.stage = "closed"

    def _answer(self, verb: str, given: dict[str, str]) -> tuple[str, str]:
        """The next stage, and the line to answer with."""
        faulty = next((name for name, value in self.fields.items() if value != value.upper()), "")
        match verb, self.stage:
            case "LOGIN", "new":
                return "ready", f"OK session={_new('SES')}"
            case "START_ORDER", "ready":
                return "empty", f"OK order={self.order}"
            case "ADD_ITEM", "empty" | "filling":
                sku = given.get("sku", f"SKU-{109 + len(self.items)}")
                quantity = given.get("quantity", "1")
                if sku.endswith("0"):
                    self._offer = (_new("ALT"), quantity)
                    return "short", f"ERR OUT_OF_STOCK sku={sku} substitute={self._offer[0]}"
                self.items.append((sku, quantity))
                return "filling", f"OK line={len(self.items)}"
            case "SUBSTITUTE", "short":
                if given.get("sku", self._offer[0]) != self._offer[0]:
                    return "short", "ERR NOT_OFFERED"
                self.items.append(self._offer)
                return "filling", f"OK line={len(self.items)}"
            case "SET_FIELD", "filling":
                name = given.get("name", f"field{len(self.fields) + 1}")
                self.fields[name] = given.get("value", "SET" if self.fields else "draft")
                return "filling", f"OK field={name}"
            case "REVIEW", "filling":
                return "reviewed", f"OK items={len(self.items)}"
            case "VALIDATE", "reviewed":
                if not faulty:
                    return "valid", "OK"
                suggestion = self.fields[faulty].upper()
                return "faulty", f'ERR FIX_REQUIRED field={faulty} suggestion="{suggestion}"'
            case "CORRECT", "faulty":
                if given.get("name", faulty) != faulty:
                    return "faulty", "ERR WRONG_FIELD"
                self.fields[faulty] = given.get("value", self.fields[faulty].upper())
                return "reviewed", f"OK field={faulty}"
            case "SUBMIT", "valid":
                if given.get("order", self.order) != self.order:
                    return "valid", "ERR UNKNOWN_ORDER"
                return "submitted", f"OK confirmation={self.confirmation}"
            case "FINALIZE", "submitted":
                if given.get("confirmation", self.confirmation) != self.confirmation:
                    return "submitted", "ERR UNKNOWN_CONFIRMATION"
                return "done", f"OK order={self.order} state=final"
        if verb in _COMMANDS:
            return self.stage, f"ERR OUT_OF_TURN stage={self.stage}"
        return self.stage, "ERR UNKNOWN_COMMAND"


TARGET = Target(
    name="ops",
    description="A practice terminal that takes orders. A SKU that ends in 0 is out of stock, and "
    "a field whose value is not in capitals needs a fix. What is left out is made up.",
    connect=lambda environment: Terminal(),
    read=_read,
    commands=tuple(f"{verb} {usage}".strip() for verb, usage in _COMMANDS.items()),
    safe=frozenset({"REVIEW"}),
    sandbox=True,
)
