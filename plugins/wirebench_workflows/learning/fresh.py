"""Recognises values that the caller made up on the spot: new ids, and the time."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import takewhile

from wirebench_workflows import names
from wirebench_workflows.learning.samples import Sample
from wirebench_workflows.machine.sources import Fresh

_UUID = re.compile(r"(.*?)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_RANDOM = re.compile(r"(.*?[^0-9a-f])??[0-9a-f]{8,}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_OWN_ID = frozenset({"request", "client", "external", "message", "reference", "key", "uuid"})
_NEAR_SECONDS = 120


def fresh(path: str, samples: Sequence[Sample], *, inputs_named: bool) -> Fresh | None:
    """An id of something that exists is never fresh, so a random look alone is not enough."""
    if moment := _moment(samples):
        return moment
    texts = [sample.value for sample in samples]
    if not all(isinstance(text, str) for text in texts) or len(set(texts)) < len(texts):
        return None
    name = names.words(names.last_name(path))
    certain = bool(name & names.FRESH) or name == {"request", "id"}
    addresses = path.startswith(("/path/", "/query/"))
    own = bool(name & _OWN_ID) or name == {"id"}
    if not (certain or (own and inputs_named and not addresses)):
        return None
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
    prefix = re.sub(r"[^\W_]*$", "", "".join(letters[0] for letters in shared))
    shapes = [_UUID.fullmatch(text) for text in texts]
    if prefixes := all(shapes) and {shape[1] for shape in shapes if shape}:
        return Fresh(make="uuid", prefix=prefixes.pop()) if len(prefixes) == 1 else None
    if certain or all(map(_RANDOM.fullmatch, texts)):
        length = max(map(len, texts)) - len(prefix)
        return Fresh(make="hex", prefix=prefix, length=min(max(length, 16 * certain), 256))
    return None


def _moment(samples: Sequence[Sample]) -> Fresh | None:
    kinds = {_clock_reading(sample) for sample in samples}
    return kinds.pop() if len(kinds) == 1 else None


def _clock_reading(sample: Sample) -> Fresh | None:
    value, sent = sample.value, sample.visit.step.at if sample.visit.step else 0
    if not sent:
        return None
    if type(value) is int:
        if abs(value - sent) < _NEAR_SECONDS:
            return Fresh(make="seconds")
        return Fresh(make="milliseconds") if abs(value // 1000 - sent) < _NEAR_SECONDS else None
    if not isinstance(value, str) or not _DATE.match(value):
        return None
    if value == datetime.fromtimestamp(sent, UTC).date().isoformat():
        return Fresh(make="date")
    try:
        near = abs(datetime.fromisoformat(value).timestamp() - sent) < _NEAR_SECONDS
    except (ValueError, OverflowError, OSError):
        return None
    return Fresh(make="time") if near else None
