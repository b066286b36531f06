"""What is wrong with one reply, and the assertion that keeps a finding as a test."""

import re
from collections.abc import Iterator
from http import HTTPStatus
from typing import Literal, NamedTuple

from wirebench_core.checking.assertions import result
from wirebench_core.errors import UsageError
from wirebench_core.model.checks import Assertion, Subject
from wirebench_core.model.exchange import Exchange
from wirebench_core.model.findings import AssertionResult
from wirebench_core.toolbox import jsontext

Kind = Literal[
    "crash",
    "departure",
    "undeclared-status",
    "undeclared-media-type",
    "accepted",
    "unsecured",
    "not-found",
    "wrong-record",
]

TURNED_AWAY = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_REFUSED = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)
_GONE = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
_BEFORE_THE_OPERATION = (*TURNED_AWAY, 402, 405, 406, 407, 408, 421, 423, 426, 428, 429, 451)
_DUPLICATE = re.compile(r"(?i)already (?:exist|been taken|taken|in use|regist)|duplicate|be unique")
_NOT_FOUND = re.compile(r"(?i)not[ _-]?found|no[ _-]?such|(?:not|n't)[ _-]?exist")
_VALUES = re.compile(r"""\"[^"]*"|\d+|(?:got|value) '[^']*'|^.*\bElement '[^']*': '[^']*'""")
_INDEXES = re.compile(r"/\d+(?=/|$)|\[\d+\]")


class Symptom(NamedTuple):
    kind: Kind
    message: str
    cause: str = ""
    """The same for replies that are wrong in the same way, whatever their values."""
    field: str = ""
    """Where in the reply a departure is."""


def symptoms(
    subject: Subject, *, lists_refusals: bool = True, is_routed: bool = False
) -> Iterator[Symptom]:
    """Those that a reply has by itself. A contract that lists no 4xx describes only successes.

    Unless the request `is_routed` to the operation, a 404 may be a page of the framework's.
    """
    exchange = subject.exchange
    status, fault = exchange.status, exchange.fault or {}
    if exchange.crashed or (status >= 500 and not fault):
        said = (
            f"{fault.get('code')}: {fault.get('reason')}"
            if fault
            else f"{status} {exchange.status_text}"
        )
        yield Symptom("crash", f"The service answered {said.strip()}.")
        return
    try:
        validation = subject.validate()
    except UsageError as error:
        yield Symptom("departure", error.message, error.code)
        return
    is_excused = status in (
        *TURNED_AWAY,
        HTTPStatus.NOT_FOUND,
        *(() if lists_refusals else _REFUSED),
    )
    if validation.undeclared == "status" and not is_excused:
        yield Symptom("undeclared-status", validation.notes[0], str(status))
    if validation.undeclared == "media-type" and (is_routed or status != HTTPStatus.NOT_FOUND):
        yield Symptom("undeclared-media-type", validation.notes[0], str(status))
    # What stands in front of a service turns callers away in its own words.
    for problem in () if status in TURNED_AWAY and validation.undeclared else validation.problems:
        if problem.severity == "error":
            field = _INDEXES.sub("", problem.path or "").rpartition("/")[2]
            message = (
                f"The reply departs from the contract at {problem.path or '/'}: {problem.message}"
            )
            cause = f"{field} {_VALUES.sub('', problem.message)}"
            yield Symptom("departure", message, cause, field.rpartition(":")[2])


def says_not_found(exchange: Exchange) -> bool:
    if exchange.ok or exchange.crashed or exchange.status in TURNED_AWAY:
        return False
    return exchange.status in _GONE or bool(_NOT_FOUND.search(jsontext.dump(exchange.fault)))


def holds(exchange: Exchange, key: str | int) -> bool:
    """Whether a JSON or XML reply has the key as a whole value. A saved request has no `result`."""
    whole = rf"""(?i)(?:^|[:\[,>"'])\s*{re.escape(str(key))}\s*(?:[,\]}}<"']|$)"""
    return re.search(whole, exchange.response.text or "") is not None


class Conformance(Assertion, frozen=True, kw_only=True, tag="conformance"):
    """Fails while the service crashes on the request, or has the fault that `check` found."""

    without: Kind = "crash"
    absent: bool = False
    """The request names no record, so a 404 is the right answer."""
    succeeds: bool = False
    """The request is valid, and the fault is in its success, so no refusal is a repair."""
    status: int | None = None
    """A refusal that counts as a repair, unless the fault is in it."""
    key: str | int | None = None
    """The key of the record that the request names, which the reply must hold."""

    @property
    def label(self) -> str:
        return f"conformance, without {self.without}"

    def check(self, subject: Subject) -> AssertionResult:
        shown = symptoms(subject, is_routed=self.absent)
        found = [each.message for each in shown if each.kind in ("crash", self.without)]
        if self.without in ("accepted", "unsecured") and subject.exchange.ok:
            found.append("The service accepted a request that it must refuse.")
        if self.without == "not-found" and says_not_found(subject.exchange):
            found.append("The service does not find the record. If it is gone, name another.")
        if self.key is not None and subject.exchange.ok and not holds(subject.exchange, self.key):
            found.append(f"The reply is not the record {self.key}.")
        if not found and (reason := self._other_refusal(subject.exchange)):
            found.append(reason)
        return result(self, not found, why=" ".join(found[:3]))

    def expects_failure(self, subject: Subject) -> bool:
        """Its own check tells a refusal that is the repair from one that hides the fault."""
        return True

    def _other_refusal(self, exchange: Exchange) -> str | None:
        """Why a reply without the fault does not show that it is repaired."""
        status = exchange.status
        if exchange.ok or status == self.status:
            return None
        if status in _GONE and not self.absent:
            return "Its record is gone, so the fault cannot show. Name one that exists."
        hidden = f"It was refused with {status} for another reason, so the fault cannot show."
        if self.without == "unsecured":
            is_turned_away = status in TURNED_AWAY or 300 <= status < 400 or exchange.fault
            return None if is_turned_away else f"{hidden} It must get a 401 or a 403."
        if status in _BEFORE_THE_OPERATION or 300 <= status < 400:
            return f"{hidden} Check the address and the credentials."
        is_clash = status == HTTPStatus.CONFLICT or _DUPLICATE.search(exchange.response.text or "")
        if is_clash and not self.absent:
            return (
                f"{hidden} Delete the record that it clashes with, or give it a new key. "
                f"If this refusal is the repair, give the assertion `status: {status}`."
            )
        if self.succeeds:
            return f"{hidden} It was found in a success, so correct the request."
        return None
