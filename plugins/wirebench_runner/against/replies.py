"""Compares two environments' replies, as if the second one's were the golden."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from urllib.parse import quote, urlsplit

from msgspec.structs import replace

from wirebench_core.checking import goldens
from wirebench_core.checking.golden_file import Golden
from wirebench_core.errors import WirebenchError
from wirebench_core.model.exchange import Message
from wirebench_core.redaction import shown_baseline
from wirebench_core.sending.options import Sent
from wirebench_core.workbench import Workbench
from wirebench_runner.results import Comparison

_DEFAULT_PORTS = {"http": 80, "https": 443}
_END_OF_ORIGIN = r"(?![\w-]|\.\w|(?::|%3A)\d)"


def is_same_request(own: Sent, other: Sent) -> bool:
    """Whether one service was asked the same twice. Credentials alone do not tell them apart."""
    first, second = (
        (each.entry.url, each.entry.request.header_map(), each.entry.request.text)
        for each in (own, other)
    )
    return first == second


def compare(
    bench: Workbench, own: Sent, other: Sent, rules_from: Path | None, ignore: tuple[str, ...]
) -> Comparison:
    """`other` is masked first, as a golden is, so a token of its own is no difference."""
    expected = other.exchange.response
    if expected.text is not None:
        expected = other.entry.response.message()
    actual = own.exchange.response
    origins = (other.exchange.url, own.exchange.url)
    golden = Golden.of(other.exchange.status, _moved(expected, *origins))
    if ruling := rules_from and goldens.read(rules_from, bench.project.root):
        golden = replace(golden, ignore=ruling.ignore, compare=ruling.compare)
    own_rules, golden = golden.ignore, replace(golden, ignore=(*golden.ignore, *ignore))
    diff = partial(bench.pipeline.diff, own.request.container.kind)
    found = goldens.compare_with(golden, own.exchange.status, _moved(actual, *origins), diff)
    found = shown_baseline(found, own.masker)
    if found.status == "too-large":
        raise WirebenchError("not-compared", str(found.error))
    # A rule of the whole run is not meant to fit every reply.
    idle = tuple(f"The ignore rule '{rule}' " for rule in ignore if rule not in own_rules)
    return Comparison(
        status="differs" if found.changes else "matched",
        reason=found.error and f"Compared as text. {found.error}",
        changes=found.changes or (),
        ignored=found.ignored or 0,
        truncated=bool(found.truncated),
        warnings=tuple(each for each in found.warnings if not each.startswith(idle)),
    )


def _moved(message: Message, old_url: str, new_url: str) -> Message:
    """With one origin wherever a body has either, also in JSON's escapes or inside a query."""
    if not message.text:
        return message
    text, new = message.text, next(_origins(new_url), "")
    for origin in (*_origins(old_url), *_origins(new_url)) if new else ():
        for spell in (str, lambda url: url.replace("/", r"\/"), partial(quote, safe="")):
            pattern = re.escape(spell(origin)) + _END_OF_ORIGIN
            text = re.sub(pattern, spell(new).replace("\\", r"\\"), text, flags=re.IGNORECASE)
    return message if text == message.text else Message.of_text(text, message.content_type)


def _origins(url: str) -> Iterator[str]:
    """Its origin, and that again with the port spelled out if it is the usual one."""
    parts = urlsplit(url)
    if parts.scheme in _DEFAULT_PORTS:
        port = f":{_DEFAULT_PORTS[parts.scheme]}"
        origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}".removesuffix(port)
        yield origin
        yield origin + port
