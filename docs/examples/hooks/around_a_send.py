"""Adds a header and `${tenant}` to every send, and fails a response with a stack trace."""

import uuid

from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.findings import AssertionResult
from wirebench_core.model.send import Additions


@hookimpl
def wirebench_before_send(send):
    return Additions(headers=[("X-Request-Id", str(uuid.uuid4()))], variables={"tenant": "acme"})


@hookimpl
def wirebench_after_send(exchange):
    outcome = "failed" if "Traceback" in (exchange.response.text or "") else "passed"
    return [AssertionResult(type="team", label="no stack trace", outcome=outcome)]
