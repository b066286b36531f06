"""Keeps what scripts do to the addresses that the project names."""

import re
from collections.abc import Mapping
from contextlib import suppress

from wirebench_core.errors import RefusedError, WirebenchError
from wirebench_core.sending.options import Sending
from wirebench_core.toolbox.http import address_of
from wirebench_core.workbench import Workbench

_START = re.compile(r"(?:[^/?#$]*://)?(?:\$\{[^}]*\}|[^/?#])*")


def origin_of(bench: Workbench, url: str, sending: Sending) -> str | None:
    """None if its placeholders give none. What follows the host need not have values."""
    start = _START.match(url.strip())
    with suppress(WirebenchError):
        expand = bench.pipeline.expander(sending, bench.redactor)
        return address_of(expand(start[0] if start else "")).origin
    return None


def named_origins(
    bench: Workbench, properties: Mapping[str, str], sending: Sending
) -> frozenset[str]:
    """By its containers, requests, properties and environment, before any script ran."""
    environment = bench.pipeline.environment(sending.environment)
    endpoints = environment.spec.endpoints if environment else {}
    urls = [text for text in properties.values() if text.startswith(("http:", "https:"))]
    for each in bench.project.containers:
        urls += each.spec.addresses(endpoints.get(each.slug))
    urls += (getattr(each.spec, "url", "") for each in bench.project.readable_requests())
    return frozenset(filter(None, (origin_of(bench, url, sending) for url in set(urls))))


def changed_origin(origin: str | None) -> RefusedError:
    return RefusedError(
        "script-origin-change",
        f"A script would send this request to {origin}. Name that address in the environment.",
    )
