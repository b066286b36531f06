"""The replies that an operation's contract describes."""

import re
from collections.abc import Iterator
from functools import lru_cache

from msgspec import UNSET

from wirebench_core.model.contract import Contract, Operation, Schema
from wirebench_core.model.exchange import Message
from wirebench_core.model.mocking import Reply
from wirebench_core.schemas.check import Checker
from wirebench_core.schemas.keywords import UNCHECKED, Definitions
from wirebench_core.schemas.merge import flatten
from wirebench_core.schemas.sample import sample
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.media import media_type
from wirebench_rest.codecs.encoding import Bytes, as_bytes, encode
from wirebench_rest.codecs.shapes import Shape
from wirebench_rest.drafting import with_sample_files
from wirebench_rest.response_headers import Header, declared_headers
from wirebench_rest.validation import check_body
from wirebench_rest.wire import Media, wire_of

_PREFERRED_CODE = re.compile(r'\bcode\s*=\s*"?([2-5][0-9][0-9])\b')
_NOWHERE = "http://redirect.invalid/"
_QUALITY = re.compile(r"0(\.[0-9]{0,3})?")


class Responses:
    """Each reply is made once."""

    def __init__(self, contract: Contract, operation: Operation) -> None:
        self._contract = contract
        self._operation = operation
        self._wire = wire_of(contract, operation)
        self._statuses = _statuses(list(self._wire.responses))
        self._usual = self._statuses[0]
        self.reply = lru_cache(maxsize=32)(self._reply)

    def likely_status(self, response: Message) -> int:
        """The first status whose schema the body fits, or else the usual one."""
        for status in self._statuses:
            outcome = check_body(self._contract, self._operation, response, status).outcome
            if outcome == "ok" or (status == self._usual and outcome != "violation"):
                return status
        return self._usual

    def _reply(self, accept: str | None, prefer: str | None) -> Reply:
        """`accept` and `prefer` are the request's headers. `Prefer: code=404` picks a status."""
        preferred = _PREFERRED_CODE.search(prefer or "")
        status = int(preferred[1]) if preferred else self._usual
        key = self._wire.response_key(status)
        if key is None and preferred:
            declared = ", ".join(self._wire.responses) or "none"
            message = f"The operation declares no status {status}. It declares: {declared}."
            return Reply.error(400, "status-not-declared", message)
        headers = self.headers(status)
        if key is None or not (offered := self._wire.responses[key]):
            return Reply(status, headers)
        media = max(offered, key=lambda form: _quality(form, accept or "*/*"))
        # The examples are kept with the first form of the body.
        is_alike = media is offered[0] or (media.schema and media.schema == offered[0].schema)
        schema = self._operation.outputs[key] if is_alike else media.schema or {"type": "string"}
        # Hundreds of operations may answer with one type.
        body = self._contract.once(
            ("mock body", jsontext.dump([schema, media])), lambda: self._body(schema, media)
        )
        return Reply(status, [("Content-Type", body.content_type), *headers], body.content)

    def headers(self, status: int, *, only_required: bool = False) -> list[tuple[str, str]]:
        return [
            (header.name, text)
            for header in declared_headers(self._contract, self._operation, status)
            if header.key != "date"  # The server sends the true one.
            if header.is_required or not only_required
            if (value := self._header_value(header, status)) is not UNSET
            for text in header.texts_of(value)
        ]

    def _header_value(self, header: Header, status: int) -> Json:
        """Clients follow a redirect's Location, so a sample would lead them astray or in a loop."""
        schema, definitions = header.schema, self._contract.definitions
        if header.key != "location" or status // 100 != 3:
            return _value(schema, definitions)
        if header.is_required:
            return _value(schema, definitions, _NOWHERE)
        return next(_examples(schema, definitions), UNSET)

    def _body(self, schema: Schema, media: Media) -> Bytes:
        shape = Shape([schema], self._contract.definitions)
        value = _value(schema, self._contract.definitions)
        return as_bytes(encode(with_sample_files(value, shape), media, shape))


def _value(schema: Schema, definitions: Definitions, *spares: Json) -> Json:
    """A valid example is served as its author wrote it, where a sample would add to it."""
    for example in _examples(schema, definitions, *spares):
        return example
    says_anything = schema.keys() - {UNCHECKED}
    return sample(schema if says_anything else {"type": "object"}, definitions, optional="all")


def _examples(schema: Schema, definitions: Definitions, *spares: Json) -> Iterator[Json]:
    """The valid ones, of the author's and then of the spares."""
    examples = flatten(schema, definitions)[0].get("examples", ())
    checker = Checker(schema, definitions)
    return (example for example in (*examples, *spares) if not checker.problems(example))


def _statuses(keys: list[str]) -> list[int]:
    """A status for each response, the usual one first. Beside a success, `default` is an error."""
    statuses = sorted(int(key.replace("X", "0")) for key in keys if key[0] in "2345")
    if statuses and statuses[0] < 400:
        return statuses + [500] * ("default" in keys)
    return [200, *statuses]


def _quality(media: Media, accept: str) -> float:
    """How much a client wants a media type, by the most exact of its ranges that holds it."""
    name = media_type(media.content_type).name
    ranges = {wanted.name: wanted for wanted in map(media_type, accept.split(","))}
    for held_by in (name, name.partition("/")[0] + "/*", "*/*"):
        if held_by in ranges:
            quality = ranges[held_by].parameters.get("q", "")
            return float(quality) if _QUALITY.fullmatch(quality) else 1
    return 0
