"""The `soap-fault` assertion."""

from typing import Literal, Self

from wirebench_core.checking.assertions import Status, result
from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.checks import Assertion, Subject
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import AssertionResult
from wirebench_core.model.shown import MASK, Entry


class SoapFault(Assertion, frozen=True, kw_only=True, tag="soap-fault"):
    """The response is no SOAP fault, or with `expect: present`, it is one."""

    expect: Literal["none", "present"] = "none"
    code: str | None = None
    """The fault's code, or its last subcode, with no prefix. `save` writes it."""
    detail: str | None = None
    """The name of the first element in its detail, with no prefix."""
    reason: str | None = None
    """Its whole reason. `save` writes this only if nothing else tells the fault from a crash."""

    def __post_init__(self) -> None:
        if self._wanted and self.expect == "none":
            raise ValueError("code, detail and reason describe a fault, so add `expect: present`")

    @property
    def _wanted(self) -> dict[str, str]:
        keys = {"code": self.code, "detail": self.detail, "reason": self.reason}
        return {key: value for key, value in keys.items() if value is not None}

    @property
    def label(self) -> str:
        return "no SOAP fault" if self.expect == "none" else "a SOAP fault"

    @classmethod
    def suggested(cls, entry: Entry) -> Self | None:
        if entry.kind != "soap":
            return None
        from wirebench_soap.codec.envelope import Envelope

        if Envelope.within(entry.response.message()) is None:
            return None
        marks = _marks(entry.response.message())
        if marks is None:
            return cls()
        is_like_a_crash = marks["code"] in ("Server", "Receiver") and not marks["detail"]
        has_reason = is_like_a_crash and MASK not in marks["reason"]
        return cls(
            expect="present",
            code=marks["code"] or None,
            detail=marks["detail"] or None,
            reason=marks["reason"] if has_reason else None,
        )

    def check(self, subject: Subject) -> AssertionResult:
        if subject.kind != "soap":
            raise UsageError(
                "unsupported-kind", "soap-fault is for SOAP requests. Use a status assertion here."
            )
        fault = subject.exchange.fault
        # An exchange from History has only its messages.
        has_fault = fault is not None or (not subject.exchange.ok and _holds_fault(subject))
        if not has_fault and subject.exchange.broken and (why := _why_not_soap(subject)):
            return result(self, False, expected=self.expect, actual="no SOAP message", why=why)
        if self._wanted and (marks := _marks(subject.exchange.response)):
            for key, wanted in self._wanted.items():
                if marks[key] != wanted:
                    why = f"It is another fault: {marks['code']}: {marks['reason']}"
                    return result(self, False, expected=wanted, actual=marks[key], why=why)
        return result(
            self,
            has_fault == (self.expect == "present"),
            expected=self.expect,
            actual="present" if has_fault else "none",
            why=None if fault is None else f"{fault['code']}: {fault['reason']}",
        )

    def expects_failure(self, subject: Subject) -> bool | None:
        has_fault = _holds_fault(subject)
        if self.expect == "present":
            return has_fault
        return False if has_fault else None


def _holds_fault(subject: Subject) -> bool:
    return _marks(subject.exchange.response) is not None


def _marks(response: Message) -> dict[str, str] | None:
    """What tells the response's fault from another, if it has one."""
    from wirebench_core.toolbox.xmlnames import local_name
    from wirebench_soap.codec import faults
    from wirebench_soap.codec.envelope import Envelope

    envelope = Envelope.within(response)
    if envelope is None or envelope.fault is None:
        return None
    summary, detail = faults.summary(envelope.fault), faults.detail_of(envelope.fault)
    entry = None if detail is None else detail.find("*")
    return {
        "code": summary.get("subcodes", [summary["code"]])[-1].rpartition(":")[2],
        "detail": "" if entry is None else local_name(str(entry.tag)),
        "reason": summary["reason"],
    }


def _why_not_soap(subject: Subject) -> str | None:
    """None for an envelope, and for an error page whose status the request asserts."""
    from wirebench_soap.codec.envelope import Envelope

    response = subject.exchange.response
    try:
        Envelope.of(response)
    except UsageError as error:
        if "Envelope" in (response.text or "")[:1000]:
            raise WirebenchError(
                "not-checked", f"The envelope cannot be read, and may hold a fault. {error.message}"
            ) from None
        statuses = (check for check in subject.assertions if isinstance(check, Status))
        if not any(status.expects_failure(subject) for status in statuses):
            return f"The response ({subject.exchange.status}) is not SOAP. Check the service."
    return None
