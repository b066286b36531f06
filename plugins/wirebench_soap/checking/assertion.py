"""The `soap-fault` assertion."""

from typing import Literal, Self

from wirebench_core.checking.assertions import Status, result
from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.checks import Assertion, Subject
from wirebench_core.model.findings import AssertionResult
from wirebench_core.model.shown import Entry


class SoapFault(Assertion, frozen=True, kw_only=True, tag="soap-fault"):
    """The response is no SOAP fault, or with `expect: present`, it is one."""

    expect: Literal["none", "present"] = "none"

    @property
    def label(self) -> str:
        return "no SOAP fault" if self.expect == "none" else "a SOAP fault"

    @classmethod
    def suggested(cls, entry: Entry) -> Self | None:
        if entry.kind != "soap":
            return None
        from wirebench_soap.codec.envelope import Envelope

        envelope = Envelope.within(entry.response.message())
        if envelope is None:
            return None
        return cls(expect="none" if envelope.fault is None else "present")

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
    from wirebench_soap.codec.envelope import Envelope

    envelope = Envelope.within(subject.exchange.response)
    return envelope is not None and envelope.fault is not None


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
