"""`ops`: a fulfilment terminal in this process, to try workflows on with no service at hand.

It keeps its own rules, and refuses a command that comes out of turn.
"""

import os
from collections.abc import Callable

from wirebench_core.model.targets import Command, Reply, Target
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_workflows.targets import lines

_VOCABULARY = (
    "LOGIN [operator]",
    "START_ORDER [customer]",
    "ADD_ITEM [sku [quantity]]",
    "SUBSTITUTE [sku]",
    "SET_FIELD [name [value]]",
    "REVIEW",
    "VALIDATE",
    "CORRECT [name [value]]",
    "SUBMIT [order]",
    "FINALIZE [confirmation]",
)


def ops_target() -> Target:
    return Target(
        name="ops",
        description=(
            "A practice terminal that takes orders. A SKU that ends in 0 is out of stock, and a "
            "field whose value is not in capitals needs a fix. What is left out is made up."
        ),
        connect=lambda environment: Terminal(),
        read=_read,
        commands=_VOCABULARY,
        safe=frozenset({"REVIEW"}),
        sandbox=True,
    )


def _read(line: str, arguments: JsonObject) -> Command:
    verb, *words = line.split(maxsplit=2) or [""]
    usage = next((usage for usage in _VOCABULARY if usage.partition(" ")[0] == verb.upper()), "")
    keys = [key.strip("[]") for key in usage.split()[1:]]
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
        return lines.read_reply([self._answer(command.operation, given)])

    def close(self) -> None:
        self.stage = "closed"

    def _answer(self, verb: str, given: dict[str, str]) -> str:
        handlers: dict[str, tuple[tuple[str, ...], Callable[[dict[str, str]], tuple[str, str]]]] = {
            "LOGIN": (("new",), lambda _: ("ready", f"OK session={_new('SES')}")),
            "START_ORDER": (("ready",), lambda _: ("empty", f"OK order={self.order}")),
            "ADD_ITEM": (("empty", "filling"), self._add_item),
            "SUBSTITUTE": (("short",), self._substitute),
            "SET_FIELD": (("filling",), self._set_field),
            "REVIEW": (("filling",), lambda _: ("reviewed", f"OK items={len(self.items)}")),
            "VALIDATE": (("reviewed",), self._validate),
            "CORRECT": (("faulty",), self._correct),
            "SUBMIT": (("valid",), self._submit),
            "FINALIZE": (("submitted",), self._finalize),
        }
        if verb not in handlers:
            return "ERR UNKNOWN_COMMAND"
        stages, handle = handlers[verb]
        if self.stage not in stages:
            return f"ERR OUT_OF_TURN stage={self.stage}"
        self.stage, answer = handle(given)
        return answer

    def _add_item(self, given: dict[str, str]) -> tuple[str, str]:
        sku = given.get("sku", f"SKU-{109 + len(self.items)}")
        quantity = given.get("quantity", "1")
        if sku.endswith("0"):
            self._offer = (_new("ALT"), quantity)
            return "short", f"ERR OUT_OF_STOCK sku={sku} substitute={self._offer[0]}"
        self.items.append((sku, quantity))
        return "filling", f"OK line={len(self.items)}"

    def _substitute(self, given: dict[str, str]) -> tuple[str, str]:
        if given.get("sku", self._offer[0]) != self._offer[0]:
            return "short", "ERR NOT_OFFERED"
        self.items.append(self._offer)
        return "filling", f"OK line={len(self.items)}"

    def _set_field(self, given: dict[str, str]) -> tuple[str, str]:
        name = given.get("name", f"field{len(self.fields) + 1}")
        self.fields[name] = given.get("value", "SET" if self.fields else "draft")
        return "filling", f"OK field={name}"

    def _faulty_field(self) -> str | None:
        return next((name for name, value in self.fields.items() if value != value.upper()), None)

    def _validate(self, given: dict[str, str]) -> tuple[str, str]:
        if name := self._faulty_field():
            return (
                "faulty",
                f'ERR FIX_REQUIRED field={name} suggestion="{self.fields[name].upper()}"',
            )
        return "valid", "OK"

    def _correct(self, given: dict[str, str]) -> tuple[str, str]:
        name = str(self._faulty_field())
        if given.get("name", name) != name:
            return "faulty", "ERR WRONG_FIELD"
        self.fields[name] = given.get("value", self.fields[name].upper())
        return "reviewed", f"OK field={name}"

    def _submit(self, given: dict[str, str]) -> tuple[str, str]:
        if given.get("order", self.order) != self.order:
            return "valid", "ERR UNKNOWN_ORDER"
        return "submitted", f"OK confirmation={self.confirmation}"

    def _finalize(self, given: dict[str, str]) -> tuple[str, str]:
        if given.get("confirmation", self.confirmation) != self.confirmation:
            return "submitted", "ERR UNKNOWN_CONFIRMATION"
        return "done", f"OK order={self.order} state=final"
