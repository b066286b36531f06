"""`--stateful`: the collections that a contract implies keep what clients put in them."""

from collections.abc import Iterator
from uuid import UUID

from msgspec import UNSET
from msgspec.structs import replace

from wirebench_core import limits
from wirebench_core.model.mocking import Call, DataService, Given, Reply
from wirebench_core.schemas.engine import Engine
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_mock import pages, store
from wirebench_mock.echo import Echo
from wirebench_mock.records import Records, merged
from wirebench_mock.shapes import Shape, plain, value_at
from wirebench_mock.store import Store, StoreFullError

_OTHER_KEYS = ("slug", "name", "username", "login")
_KEY_TRIES = store.MAX_RECORDS + 1
_FULL = (
    f"The mock keeps at most {store.MAX_RECORDS:,} records and {store.MAX_BYTES // limits.MIB} MiB."
    " Delete some, or restart it."
)


class _FailureError(Exception):
    def __init__(self, status: int, message: str) -> None:
        self.status = status
        self.message = message


class State:
    def __init__(self, service: DataService, engine: Engine) -> None:
        self._service = service
        self._engine = engine
        self._store = Store()
        self._settable: dict[tuple[str, ...], set[str]] = {}

    def reply(self, call: Call, echo: Echo, given: Given) -> Reply | None:
        """None if the call is about no collection."""
        access = self._service.access(call)
        if access is None:
            return None
        settable = self._settable.setdefault((access.key_name, *access.collection[-1:]), set())
        records = Records(echo, access, settable)
        try:
            if self._store.is_under_deleted(access.collection):
                raise _FailureError(404, "What this belongs to was deleted.")
            if access.action == "list":
                return self._list(records, given)
            if access.action == "create":
                return self._create(records, given, records.key_in(given, is_new=True))
            return self._on_record(records, given)
        except _FailureError as failure:
            return self._service.failure(call, failure.status, failure.message)
        except StoreFullError:
            return self._service.failure(call, 507, _FULL)

    def _create(self, records: Records, given: Given, key: Json) -> Reply | None:
        access, fields = records.access, records.fields_in(given)
        if fields is None:
            return None
        if key is UNSET:
            key = self._new_key(records)
        elif self._store.records(access.collection).get(jsontext.as_text(key)) is not None:
            raise _FailureError(409, f"There already is a record with this {access.key_name}.")
        if id_shape := records.other_id:
            # Beside a key such as a name, each record still needs an id of its own.
            numbered = _keys(self._store.next_number(("id",)), [id_shape])
            if fitting := [one for one in numbered if _takes(id_shape, one)]:
                fields = {"id": id_shape.filled(UNSET, fitting[0])} | fields
        record = records.completed(records.defaults | fields, key)
        reply = _written(records, records.reply_value(record, key))
        self._store.put(access.collection, jsontext.as_text(key), record)
        if access.location and reply.status == 201:
            headers = [header for header in reply.headers if header[0].lower() != "location"]
            location = ("Location", access.location(jsontext.as_text(key)))
            return replace(reply, headers=[*headers, location])
        return reply

    def _on_record(self, records: Records, given: Given) -> Reply | None:
        access, key = records.access, records.key_in(given)
        text, old = self._find(records, given, key)
        if old is None and access.action == "save":
            return self._create(records, given, records.key_in(given, is_new=True))
        if key is UNSET and not text:
            return None
        if old is None:
            if access.can_create or text in self._store.records(access.collection):
                raise _FailureError(404, f"There is no record with this {access.key_name}.")
            if access.action == "read":
                return None
            old = records.imagined(given, key)
        record, key = old, old.get(records.key_field(old), key)
        if access.action not in ("read", "delete"):
            fields = records.fields_in(given)
            if fields is None and access.action == "update" and isinstance(given.body, list):
                raise _FailureError(501, "The mock applies no JSON Patch. Send the new fields.")
            if fields is None:
                return None
            if access.action == "update":
                record = merged(old, fields)
            else:
                kept = {name: one for name, one in old.items() if not records.is_settable(name)}
                record = kept | records.defaults | fields
            record = records.with_key(record, key)
        reply = _written(records, records.reply_value(record, key))
        if access.action == "delete":
            self._store.delete(access.collection, text, must_remember=not access.can_create)
        elif access.action != "read":
            self._store.put(access.collection, text, record)
        return reply

    def _find(self, records: Records, given: Given, key: Json) -> tuple[str, JsonObject | None]:
        """By its key, or else by another member that names it, as in `getBookByTitle`."""
        kept = self._store.records(records.access.collection)
        text = "" if key is UNSET else jsontext.as_text(key)
        if text in kept:
            return text, kept[text]
        if key is not UNSET:
            is_id = plain(records.access.key_name).endswith(("id", "pk"))
            wanted = {} if is_id else dict.fromkeys(_OTHER_KEYS, key)
        elif records.access.action in ("read", "delete") and isinstance(given.body, dict):
            wanted = {plain(name): one for name, one in given.body.items()}
        else:
            return "", None
        fits = any if text else all
        for other, record in kept.items() if wanted else ():
            tests = [
                wanted[plain(n)] == one for n, one in (record or {}).items() if plain(n) in wanted
            ]
            if tests and fits(tests):
                return other, record
        if not text and wanted and records.access.can_create:
            raise _FailureError(404, "No record has these values.")
        return text, None

    def _list(self, records: Records, given: Given) -> Reply | None:
        echo, access = records.echo, records.access
        if echo.rows is None or (row := echo.rows[1].items) is None:
            return None
        place, kept = echo.rows[0], self._store.records(access.collection)
        if not access.can_create:
            if not kept:
                return None
            samples = value_at(echo.sample.value, place)
            field = row.key_field(access.key_name) or ""
            objects = (one for one in samples or () if isinstance(one, dict))
            kept = {jsontext.as_text(one.get(field)): one for one in objects} | kept
        filters = given.body if isinstance(given.body, dict) else {}
        parameters = filters | given.parameters
        found = [record for record in kept.values() if record is not None]
        # What the path says is in the collection's name already.
        asked = {
            n: v for n, v in parameters.items() if jsontext.as_text(v) not in access.collection
        }
        found = pages.matching(found, row, asked)
        value = pages.page_of(
            echo.shape, echo.sample.value, place, found, parameters, lambda r: records.row(row, r)
        )
        if value_at(value, place) == [] and not echo.shape.fits(value):
            value = echo.shape.with_value(value, place, UNSET)
            if value is UNSET or not echo.shape.fits(value):
                raise _FailureError(404, "There are no records, and the list may not be empty.")
        return _written(records, value)

    def _new_key(self, records: Records) -> Json:
        access = records.access
        in_path = Shape(access.key_schema, self._engine)
        shapes = [shape for shape in (records.key_shape, in_path) if shape]
        taken = self._store.records(access.collection)
        for _ in range(_KEY_TRIES):
            options = _keys(self._store.next_number(access.collection), shapes)
            fitting = (one for one in options if all(_takes(shape, one) for shape in shapes))
            if (key := next(fitting, UNSET)) is UNSET:
                break
            if jsontext.as_text(key) not in taken:
                return shapes[0].filled(UNSET, key)
        raise _FailureError(507, f"The mock cannot make up a new {access.key_name}. Send one.")


def _takes(shape: Shape, key: Json) -> bool:
    return shape.filled(UNSET, key) is not UNSET


def _keys(number: int, shapes: list[Shape]) -> Iterator[Json]:
    """The number, a UUID, and then what is most like the schema's own sample."""
    yield number
    yield str(UUID(int=number, version=4))
    for like in (shape.least for shape in shapes):
        if type(like) is int:
            yield like + number - 1
        elif isinstance(like, str):
            digits = str(number - 1) if number > 1 else ""
            for tail in (digits, "".join(chr(97 + int(digit)) for digit in digits)):
                yield like[: len(like) - len(tail)] + tail
                yield like[: len(like) - len(tail)] + tail.upper()


def _written(records: Records, value: Json) -> Reply:
    """Nothing is stored unless its reply fits the contract."""
    sample = records.echo.sample
    is_valid = value is sample.value or (value is not UNSET and records.echo.shape.fits(value))
    if reply := is_valid and sample.write(value):
        return reply
    raise _FailureError(500, "The contract's reply cannot hold these records. Use a mock file.")
