"""The envelopes that an operation's contract describes: its sample, and its faults."""

from contextlib import suppress
from functools import cached_property
from typing import Literal

from msgspec.structs import replace

from wirebench_core.console import printable
from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract, Operation
from wirebench_core.model.exchange import Message
from wirebench_core.model.mocking import Reply, Sample
from wirebench_core.schemas.sample import sample
from wirebench_core.toolbox.identifiers import words_of
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.toolbox.xmlnames import local_name
from wirebench_soap.binding import Binding, Payload
from wirebench_soap.checking.validation import validate
from wirebench_soap.codec.faults import write_fault
from wirebench_soap.codec.messages import write_message
from wirebench_soap.sampling import keeping_identities
from wirebench_soap.versions import VERSIONS, Number
from wirebench_soap.xsd.catalog import Catalog

ACCEPTED = 202
SENDER_FAULT = {"1.1": 500, "1.2": 400}

_SIGNS = {404: ("notfound", "nosuch", "unknown", "notexist"), 409: ("duplicate", "already")}
"""What the name of a declared fault holds, if it means the same as an HTTP status."""


def reply_of(status: int, version: Number, envelope: str) -> Reply:
    return Reply(status, [*VERSIONS[version].headers(None, "utf-8").items()], envelope.encode())


class Replies:
    def __init__(self, contract: Contract, operation: Operation) -> None:
        self._contract = contract
        self._operation = operation
        self._binding = Binding.of(contract, operation)
        self._catalog = Catalog.of(contract)

    @cached_property
    def usual(self) -> tuple[Reply, Sample]:
        """XML Schema forbids more than its JSON form can, so a full sample may have to shrink."""
        operation, payload = self._operation, self._binding.response
        if payload is None:
            return Reply(ACCEPTED), Sample(None, {}, operation.input, lambda _: Reply(ACCEPTED))
        reply = None
        with suppress(UsageError):
            reply = self._checked(value := self._value(payload, "all"))
        reply = reply or self._written(value := self._value(payload, "required"))
        return reply, Sample(value, operation.outputs["result"], operation.input, self._checked)

    def fault(self, version: Number, reason: str, status: int | None = None) -> Reply:
        """With no status it blames the client, in whose version it is so that it can be read."""
        blames_sender = status is None or status < 500
        binding = replace(self._binding, version=version)
        text = write_fault(
            self._catalog, binding, printable(reason), {}, blames_sender=blames_sender
        )
        return reply_of(status or SENDER_FAULT[version], version, text)

    def asked_fault(self, name: str, status: int | None) -> Reply:
        """A declared fault, by its own name or that of its element."""
        faults = self._binding.declared_faults
        for fault in faults:
            if name in (fault.name, local_name(fault.tag)):
                return self._declared(fault.tag, fault.name, status or 500, blames_sender=False)
        known = ", ".join(fault.name for fault in faults) or "none"
        reason = f"{self._operation.name} declares no fault '{name}'. It declares: {known}."
        return self.fault(self._binding.version, reason)

    def failure(self, status: int, reason: str) -> Reply:
        version = self._binding.version
        for fault in self._binding.declared_faults:
            name = "".join(words_of(fault.name + local_name(fault.tag)))
            if any(sign in name for sign in _SIGNS.get(status, ())):
                return self._declared(fault.tag, reason, SENDER_FAULT[version], blames_sender=True)
        return self.fault(version, reason, 500 if status >= 500 else None)

    def _declared(self, tag: str, reason: str, status: int, *, blames_sender: bool) -> Reply:
        binding = self._binding
        key = next((element.key for element in binding.faults if element.tag == tag), None)
        schema = self._operation.outputs.get(f"fault:{key}", {}) | {"required": [key]}

        def written(optional: Literal["required", "all"]) -> Reply:
            detail = sample(schema, self._contract.definitions, optional=optional) if key else {}
            text = write_fault(
                self._catalog, binding, printable(reason), detail, blames_sender=blames_sender
            )
            return reply_of(status, binding.version, text)

        with suppress(UsageError):
            if self._fits(full := written("all")):
                return full
        return written("required")

    def _value(self, payload: Payload, optional: Literal["required", "all"]) -> JsonObject:
        schema = self._operation.outputs["result"]
        value = sample(schema, self._contract.definitions, optional=optional)
        return keeping_identities(self._catalog, VERSIONS[self._binding.version], payload, value)

    def _written(self, value: Json) -> Reply:
        version, payload = self._binding.version, self._binding.response
        assert payload is not None
        text = write_message(self._catalog, VERSIONS[version], payload, value)
        return reply_of(200, version, text)

    def _checked(self, value: Json) -> Reply | None:
        with suppress(UsageError):
            if self._fits(reply := self._written(value)):
                return reply
        return None

    def _fits(self, reply: Reply) -> bool:
        message = Message(reply.body, reply.headers)
        return not validate(self._contract, self._operation, message, "response").problems
