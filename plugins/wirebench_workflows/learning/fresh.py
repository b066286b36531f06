"""Recognises a value that the caller made up on the spot: a new id, or the time."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

from wirebench_workflows import names
from wirebench_workflows.learning.indexes import shared_start
from wirebench_workflows.learning.samples import Sample
from wirebench_workflows.machine import values
from wirebench_workflows.machine.stored import Fresh

_UUID = re.compile(r"(.*?)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_RANDOM = re.compile(r"(.*?[^0-9a-f])??[0-9a-f]{8,}")
_OWN_ID = frozenset({"request", "client", "external", "message", "reference", "key", "uuid"})
_NEAR_SECONDS = 120


def fresh(path: str, samples: Sequence[Sample], *, inputs_named: bool) -> Fresh | None:
    """Ids of things that exist look random too, so the name must also suggest a new one."""
    clocks = {_clock_reading(sample) for sample in samples}
    if len(clocks) == 1 and None not in clocks:
        return clocks.pop()
    texts = [sample.value for sample in samples]
    if not all(isinstance(text, str) for text in texts) or len(set(texts)) < len(texts):
        return None
    name = names.key_words(path)
    certain = bool(name & names.FRESH) or name == {"request", "id"}
    addresses = path.startswith(("/path/", "/query/"))
    own = bool(name & _OWN_ID) or name == {"id"}
    if not (certain or (own and inputs_named and not addresses)):
        return None
    prefix = re.sub(r"[^\W_]*$", "", texts[0][: shared_start(texts)])
    shapes = [_UUID.fullmatch(text) for text in texts]
    if prefixes := all(shapes) and {shape[1] for shape in shapes if shape}:
        return Fresh(make="uuid", prefix=prefixes.pop()) if len(prefixes) == 1 else None
    if certain or all(map(_RANDOM.fullmatch, texts)):
        length = max(map(len, texts)) - len(prefix)
        return Fresh(make="hex", prefix=prefix, length=min(max(length, 16 * certain), 256))
    return None


def _clock_reading(sample: Sample) -> Fresh | None:
    value, sent = sample.value, sample.visit.step.at if sample.visit.step else 0
    if not sent or (size := values.magnitude(value)) is None:
        return None
    if value == datetime.fromtimestamp(sent, UTC).date().isoformat():
        return Fresh(make="date")
    if abs(int(size) - sent) < _NEAR_SECONDS:
        return Fresh(make="time" if values.number_of(value) is None else "seconds")
    return Fresh(make="milliseconds") if abs(int(size) // 1000 - sent) < _NEAR_SECONDS else None
