"""Takes a step's transfers from the true response."""

from wirebench_core.errors import WirebenchError
from wirebench_core.model.checks import Subject
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import AssertionResult
from wirebench_core.redaction import MASK, MIN_SECRET_LENGTH, Masker, Redactor
from wirebench_runner.sequences.files import FromBody, FromCookie, FromHeader, Transfer

_SHOWN_CHARACTERS = 200


class Transfers:
    """The transfers of one step, and the values that its last response gave them."""

    def __init__(self, transfers: tuple[Transfer, ...], redactor: Redactor) -> None:
        self._transfers = transfers
        self._redactor = redactor
        self._found: list[tuple[Transfer, str]] = []

    def take(self, subject: Subject) -> list[AssertionResult]:
        """Call this before the response is redacted, so that a secret one is masked there too."""
        self._found = []
        return [result for each in self._transfers if (result := self._take(each, subject))]

    def hand_on(self, values: dict[str, str], masker: Masker) -> dict[str, str]:
        """Put what was found into the sequence's values, and return it as a report may show it."""
        shown = {}
        for transfer, value in self._found:
            name = transfer.name
            is_secret = transfer.secret or isinstance(transfer, FromCookie)
            masked = MASK if is_secret else masker.finding(value, name)
            # What was masked in this response must stay masked wherever a later step puts it.
            if masked != value and len(value) >= MIN_SECRET_LENGTH:
                self._redactor.conceal(value)
            values[name] = value
            shown[name] = masked[:_SHOWN_CHARACTERS]
        return shown

    def withdraw(self, values: dict[str, str]) -> None:
        """A value that the step must give, and did not, is not left over from an earlier step."""
        for transfer in self._transfers:
            if not transfer.optional:
                values.pop(transfer.name, None)

    def _take(self, transfer: Transfer, subject: Subject) -> AssertionResult | None:
        label = f"transfer {transfer.name}"
        try:
            value, missing = _look_up(transfer, subject)
        except WirebenchError as error:
            return AssertionResult(
                type="transfer",
                label=label,
                outcome="errored",
                message=error.message,
                code=error.code,
            )
        if value is None:
            failed = AssertionResult(
                type="transfer", label=label, outcome="failed", message=missing
            )
            return None if transfer.optional else failed
        if transfer.secret:
            self._redactor.conceal(value)
        self._found.append((transfer, value))
        return None


def _look_up(transfer: Transfer, subject: Subject) -> tuple[str | None, str]:
    """The value, and what to say if there is none."""
    response = subject.exchange.response
    match transfer:
        case FromBody():
            missing = f"{transfer.expression} found nothing."
            if not response.body:
                return None, f"{missing} The response has no body."
            found = subject.find(transfer.expression, transfer.language, transfer.namespaces)
            return next(iter(found.texts), None), f"{missing} {found.hint or ''}".strip()
        case FromHeader():
            name = subject.expand(transfer.header)
            return response.header(name), f"The response has no {name} header."
        case FromCookie():
            name = subject.expand(transfer.cookie)
            return _cookies(response).get(name), f"The response sets no cookie '{name}'."
    return str(subject.exchange.status), ""


def _cookies(response: Message) -> dict[str, str]:
    lines = (value for name, value in response.headers if name.lower() == "set-cookie")
    pairs = (line.partition(";")[0].partition("=") for line in lines)
    return {name.strip(): value.strip() for name, _, value in pairs}
