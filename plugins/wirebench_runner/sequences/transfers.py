"""Takes a step's transfers from the true response."""

from collections.abc import Callable, Iterator
from urllib.parse import urljoin

from msgspec import UNSET

from wirebench_core.checking.comparisons import Found, found_in
from wirebench_core.errors import WirebenchError
from wirebench_core.model.checks import Subject
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import AssertionResult
from wirebench_core.redaction import HANDLE, MASK, MIN_SECRET_LENGTH, Masker, Redactor
from wirebench_core.sending.paging import links
from wirebench_core.toolbox import jsontext, patterns, query
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_runner.sequences.files import FromBody, FromCookie, FromHeader, FromLink, Transfer

_SHOWN_CHARACTERS = 200


class Transfers:
    """The transfers of one step, and the values that its last response gave them."""

    def __init__(
        self,
        transfers: tuple[Transfer, ...],
        redactor: Redactor,
        *,
        finder: Callable[[Transfer, Subject], tuple[list[Found], str]],
        paged: bool = False,
    ) -> None:
        """If `paged`, one page need not have a value, and `hand_on` gathers those of all."""
        self._transfers = transfers
        self._redactor = redactor
        self._paged = paged
        self._look_up = finder
        self._found: list[tuple[Transfer, Json]] = []

    def take(self, subject: Subject) -> list[AssertionResult]:
        """Call this before the response is redacted, so that a secret one is masked there too."""
        self._found = []
        return [result for each in self._transfers if (result := self._take(each, subject))]

    def hand_on(self, values: JsonObject, masker: Masker) -> dict[str, str]:
        """Put what was found into the sequence's values, and return it as a report may show it."""
        shown = {}
        for transfer, value in self._found:
            name, text = transfer.name, jsontext.as_text(value)
            is_secret = transfer.secret or isinstance(transfer, FromCookie)
            masked = MASK if is_secret else masker.finding(text, name)
            if masked != text:
                self._keep_masked(value, masked)
            if not self._paged:
                values[name] = value
            elif transfer.all:
                values.setdefault(name, []).extend(value)
            else:
                values.setdefault(name, value)
            shown[name] = masked[:_SHOWN_CHARACTERS]
        return shown

    def withdraw(self, values: JsonObject) -> None:
        """A value that the step must give, and did not, is not left over from an earlier step."""
        for transfer in self._transfers:
            if not transfer.optional:
                values.pop(transfer.name, None)

    def absent_from(self, values: JsonObject) -> list[AssertionResult]:
        """A failure for each value that no page had."""
        wanted = (each for each in self._transfers if not each.optional)
        return [_failed(each, "No page has it.") for each in wanted if each.name not in values]

    def _keep_masked(self, value: Json, masked: str) -> None:
        """What was masked in this response must stay masked wherever a later step puts it."""
        readable = set(_scalars(jsontext.parse_or_text(masked)))
        for text in _scalars(value):
            if text not in readable and len(text) >= MIN_SECRET_LENGTH and not HANDLE.match(text):
                self._redactor.conceal(text)

    def _take(self, transfer: Transfer, subject: Subject) -> AssertionResult | None:
        try:
            found, missing = self._look_up(transfer, subject)
            slip = None if found else _slip_in(transfer, subject)
        except WirebenchError as error:
            label = f"transfer {transfer.name}"
            return AssertionResult.of_error("transfer", label, error).written_at(transfer)
        if slip or not (found or transfer.all):
            missing = f"{missing} {slip}" if slip else missing
            return None if transfer.optional or self._paged else _failed(transfer, missing)
        values = [each.text if each.json is UNSET else each.json for each in found]
        value = values if transfer.all else values[0]
        for text in _scalars(value) if transfer.secret and not subject.masked else ():
            self._redactor.conceal(text)
        self._found.append((transfer, value))
        return None


def _slip_in(transfer: Transfer, subject: Subject) -> str | None:
    """With `all`, a mistyped path would be an empty list, and a loop over that checks nothing."""
    if not (transfer.all and isinstance(transfer, FromBody)) or transfer.optional:
        return None
    if not (transfer.expression or "").startswith("$") or not subject.exchange.response.body:
        return None
    seen = subject.with_masks() if subject.masked else subject
    slip = query.absent_field(transfer.expression or "", seen.find("$", "jsonpath", {}).json[0])
    return slip and f"{slip} If it may be absent, add `optional: true`."


def _failed(transfer: Transfer, message: str) -> AssertionResult:
    label = f"transfer {transfer.name}"
    failed = AssertionResult(type="transfer", label=label, outcome="failed", message=message)
    return failed.written_at(transfer)


def _scalars(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _scalars(item)
    elif value is not None and not isinstance(value, bool):
        yield jsontext.as_text(value)


def look_up(transfer: Transfer, subject: Subject) -> tuple[list[Found], str]:
    """Every value that a transfer finds, and what to say if there is none."""
    found, missing = _at_source(transfer, subject)
    if transfer.regex is None or not found:
        return found, missing
    pattern = subject.expand(transfer.regex)
    captured = [Found(text) for each in found for text in patterns.captures(pattern, each.text)]
    return captured, f"The regex {transfer.regex} found nothing."


def _at_source(transfer: Transfer, subject: Subject) -> tuple[list[Found], str]:
    response, http = subject.exchange.response, subject.http
    match transfer:
        case FromBody(expression=None):
            return _texts(response.text or None), "The response has no text."
        case FromBody(expression=str(expression)):
            missing = f"{expression} found nothing."
            if not response.body:
                return [], f"{missing} The response has no body."
            found = subject.find(expression, transfer.language, transfer.namespaces)
            return found_in(found), f"{missing} {found.hint or ''}".strip()
        case FromHeader():
            name = subject.expand(transfer.header)
            return _texts(*_values(response, name)), f"The response has no {name} header."
        case FromCookie():
            name = subject.expand(transfer.cookie)
            earlier = [line for hop in (http.redirects if http else ()) for line in hop.set_cookies]
            cookies = _cookies([*earlier, *_values(response, "set-cookie")])
            return _texts(cookies.get(name)), f"The response sets no cookie '{name}'."
        case FromLink():
            rel = subject.expand(transfer.rel)
            target = links(response.headers).get(rel.lower())
            url = target and _resolved(target, http.final_url if http else "")
            return _texts(url), f"The response has no Link header with the relation '{rel}'."
    return [Found.of(subject.exchange.status)], ""


def _texts(*texts: str | None) -> list[Found]:
    return [Found(text) for text in texts if text is not None]


def _values(response: Message, header: str) -> list[str]:
    return [value for name, value in response.headers if name.lower() == header.lower()]


def _cookies(lines: list[str]) -> dict[str, str]:
    pairs = (line.partition(";")[0].partition("=") for line in lines)
    return {name.strip(): value.strip() for name, _, value in pairs}


def _resolved(target: str, base: str) -> str:
    """A link may be relative to the URL that gave it."""
    try:
        return urljoin(base, target)
    except ValueError:
        raise WirebenchError("invalid-url", "The target of the Link header is no URL.") from None
