"""The replies that an operation's contract describes."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from msgspec import UNSET

from wirebench_core.errors import UsageError
from wirebench_core.model.contract import Contract, Operation, Schema
from wirebench_core.model.exchange import Message
from wirebench_core.model.mocking import Reply, Sample
from wirebench_core.schemas.check import Checker
from wirebench_core.schemas.keywords import UNCHECKED, Definitions
from wirebench_core.schemas.merge import flatten
from wirebench_core.schemas.sample import sample
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.toolbox.media import media_type
from wirebench_rest.codecs.decoding import decode
from wirebench_rest.codecs.encoding import Bytes, Text, as_bytes, encode
from wirebench_rest.codecs.shapes import Shape, json_or_text
from wirebench_rest.drafting import with_sample_files
from wirebench_rest.response_headers import Header, declared_headers
from wirebench_rest.validation import check_body
from wirebench_rest.wire import Media, kind_of, wire_of

_TEXT = frozenset({"string"})
_NOWHERE = "http://redirect.invalid/"
_QUALITY = re.compile(r"0(\.[0-9]{0,3})?")


class Answer(NamedTuple):
    reply: Reply
    sample: Sample | None = None


class Responses:
    """Each reply is made once."""

    def __init__(self, contract: Contract, operation: Operation) -> None:
        self._contract = contract
        self._operation = operation
        self._wire = wire_of(contract, operation)
        self._statuses = _statuses(list(self._wire.responses))
        self._usual = self._statuses[0]
        self.answer = lru_cache(maxsize=32)(self._answer)

    def likely_status(self, response: Message) -> int:
        """The first status whose schema the body fits, or else the usual one."""
        for status in self._statuses:
            outcome = check_body(self._contract, self._operation, response, status).outcome
            if outcome == "ok" or (status == self._usual and outcome != "violation"):
                return status
        return self._usual

    def _answer(self, accept: str | None, status: int | None) -> Answer:
        """`accept` is the request's header. With no status, the usual one."""
        status = status or self._usual
        key = self._wire.response_key(status)
        if key is None and status >= 400:
            message = f"The request asked for {status}, which the operation does not declare."
            return Answer(Reply.error(status, "status-not-declared", message))
        headers = self.headers(status)
        if key is None or not (offered := self._wire.responses[key]):
            bare = Reply(status, headers)
            return Answer(bare, self._sample(status, None, {}, lambda _: bare))
        media = max(offered, key=lambda form: _quality(form, accept or "*/*"))
        schema, value, body = self._example(key, status, media)
        headers = [("Content-Type", body.content_type), *headers]
        shape = Shape([schema], self._contract.definitions)
        is_json = kind_of(body.content_type) == "json"

        def write(changed: Json) -> Reply | None:
            if is_json:
                return Reply(status, headers, jsontext.pretty(changed).encode())
            with suppress(UsageError):
                other = as_bytes(encode(with_sample_files(changed, shape), media, shape))
                if self._fits(status, other):
                    typed = ("Content-Type", other.content_type)
                    return Reply(status, [typed, *headers[1:]], other.content)
            return None

        reply = Reply(status, headers, body.content)
        return Answer(reply, self._sample(status, value, schema, write))

    def _sample(
        self, status: int, value: Json, schema: Schema, write: Callable[[Json], Reply | None]
    ) -> Sample | None:
        body_schema = self._operation.input["properties"].get("body", {})
        return Sample(value, schema, body_schema, write) if status < 300 else None

    def _example(self, key: str, status: int, media: Media) -> tuple[Schema, Json, Bytes]:
        """The schema of one form of a response, a value of it, and that value on the wire."""
        definitions, first = self._contract.definitions, self._wire.responses[key][0]
        schema = self._operation.outputs[key]
        # Another form's example will do if it is data, which can be written in any form.
        is_shared = media.schema == first.schema and Shape([schema], definitions).types - _TEXT
        if media is not first and not (media.schema and is_shared):
            schema = media.schema or ({} if media.kind == "json" else {"type": "string"})
        shape = Shape([schema], definitions)
        for example in media.examples:
            with suppress(UsageError):
                if media.kind == "xml" and isinstance(example, str):
                    body = as_bytes(Text(media.content_type, example))
                    message = Message(body.content, content_type=body.content_type)
                    value = decode(message, body.content_type, shape, {})
                else:
                    value = json_or_text(example) if media.kind == "json" else example
                    body = as_bytes(encode(value, media, shape))
                if not shape.is_bytes and self._fits(status, body):
                    return schema, value, body

        def make() -> tuple[Schema, Json, Bytes]:
            value = _value(schema, definitions)
            return schema, value, as_bytes(encode(with_sample_files(value, shape), media, shape))

        # Hundreds of operations may answer with one type.
        return self._contract.once(("mock body", jsontext.dump([schema, media])), make)

    def _fits(self, status: int, body: Bytes) -> bool:
        message = Message(body.content, content_type=body.content_type)
        return check_body(self._contract, self._operation, message, status).outcome != "violation"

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
