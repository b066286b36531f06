"""An assertion: `{type: size, maxBytes: 2000}`. If `check` raises, that assertion alone errors.

One that asks for a failure, such as an error code, also returns True from
`expects_failure(subject)`.
"""

from wirebench_core.checking.assertions import result
from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.checks import Assertion


class Size(Assertion, frozen=True, kw_only=True, tag="size"):
    max_bytes: int

    def check(self, subject):
        size = len(subject.exchange.response.body)
        return result(
            self, size <= self.max_bytes, expected=f"<= {self.max_bytes}", actual=str(size)
        )


@hookimpl
def wirebench_assertions():
    return [Size]
