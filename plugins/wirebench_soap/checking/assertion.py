"""The `soap-fault` assertion."""

from typing import Literal, Self

from wirebench_core.checking.assertions import result
from wirebench_core.errors import UsageError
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
        return cls(expect="none" if envelope is None or envelope.fault is None else "present")

    def check(self, subject: Subject) -> AssertionResult:
        if subject.kind != "soap":
            raise UsageError(
                "unsupported-kind", "soap-fault is for SOAP requests. Use a status assertion here."
            )
        fault = subject.exchange.fault
        return result(
            self,
            (fault is None) == (self.expect == "none"),
            expected=self.expect,
            actual="none" if fault is None else "present",
            why=None if fault is None else f"{fault['code']}: {fault['reason']}",
        )
