"""Repeats the values of a request in the contract's reply, where the schemas match."""

from functools import cached_property

from msgspec import UNSET

from wirebench_core.model.mocking import Given, Reply, Sample
from wirebench_core.schemas.engine import Engine
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_mock.shapes import Place, Shape, value_at


class Echo:
    """For one reply of one operation."""

    def __init__(self, sample: Sample, engine: Engine) -> None:
        self.sample = sample
        self.shape = Shape(sample.schema, engine)
        self.body = Shape(sample.body_schema, engine)
        self._key_fields: dict[str, str | None] = {}

    @cached_property
    def rows(self) -> tuple[Place, Shape] | None:
        """The list of records, if the reply is one or wraps one."""
        if self.shape.name_for("id"):
            return None
        lists = [(place, shape) for place, shape in self.shape.places() if shape.items]
        return max(
            lists, key=lambda at: len(at[1].items.members if at[1].items else ()), default=None
        )

    @cached_property
    def _match(self) -> tuple[Place, Place, Shape]:
        """The places in the request and the reply that are most alike, and the latter's shape."""
        pairs = [
            (_likeness(given, shape), source, place, shape)
            for source, given in (self.body.places() if self.body.schema else ())
            for place, shape in self.shape.places()
        ]
        best = max(pairs, key=lambda pair: pair[0], default=None)
        if best and best[0]:
            return best[1:]
        with_id = (at for at in self.shape.places() if at[1].name_for("id"))
        return (), *next(with_id, ((), self.shape))

    def reply(self, given: Given) -> Reply | None:
        """None leaves the sample as it is."""
        if not (given.body or given.parameters) or not isinstance(self.sample.value, dict | list):
            return None
        source, place, shape = self._match
        if not (source or place or self.rows) and isinstance(given.body, dict):
            fields = given.body | self._with_key(
                shape, given.parameters, given.body, given.key_name
            )
            # Most often the reply is the same kind of record as the request.
            if whole := shape.overlaid(self.sample.value, fields):
                return self.sample.write(whole)
        body, value = value_at(given.body, source), self.sample.value
        # Beside a record, an envelope may hold its key or other parameters.
        outer = given.parameters
        if source and isinstance(given.body, dict):
            outer = {name: one for name, one in given.body.items() if name != source[0]} | outer
        fields = self._with_key(shape, outer, body, given.key_name)
        if isinstance(body, dict):
            fields = body | fields
        changed: Json = UNSET
        if shape.items if type(body) is list else shape.members:
            changed = shape.filled(value_at(value, place), body if type(body) is list else fields)
        if changed is not UNSET:
            value = self.shape.with_value(value, place, changed)
        if self.rows and type(body) is not list:
            value = self._in_rows(value, *self.rows, fields)
        if value == self.sample.value:
            return None
        is_checked = value is changed and not place
        return self.sample.write(value) if is_checked or self.shape.fits(value) else None

    def _with_key(self, shape: Shape, outer: JsonObject, body: Json, key_name: str) -> JsonObject:
        """`petId` is the reply's `id`, if the reply has no `petId`."""
        key = outer.get(key_name, value_at(body, (key_name,)))
        if key is UNSET:
            return outer
        if key_name not in self._key_fields:
            self._key_fields[key_name] = shape.key_field(key_name)
        field = self._key_fields[key_name]
        if not field or field == key_name or (isinstance(body, dict) and field in body):
            return outer
        return outer | {field: key}

    def _in_rows(self, value: Json, place: Place, shape: Shape, fields: JsonObject) -> Json:
        """The records that are found for `?status=sold` are sold."""
        rows = value_at(value, place)
        if not (shape.items and shape.items.members and isinstance(rows, list)):
            return value
        # A filter that may be repeated is a list, of which a record has one value.
        single = {
            name: one[0]
            if isinstance(one, list) and one and not _is_list(shape.items, name)
            else one
            for name, one in fields.items()
        }
        changed = [shape.items.filled(row, single) for row in rows]
        return value if UNSET in changed else self.shape.with_value(value, place, changed)


def _is_list(record: Shape, name: str) -> bool:
    own = record.name_for(name)
    return bool(own and record.members[own].items)


def _likeness(given: Shape, reply: Shape) -> int:
    """How many members they share."""
    if given.items and reply.items:
        given, reply = given.items, reply.items
    shared = ((one, reply.name_for(name)) for name, one in given.members.items())
    return sum(
        max(1, len(one.members.keys() & reply.members[own].members.keys()))
        for one, own in shared
        if own
    )
