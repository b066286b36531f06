"""Makes a suite of requests that were pasted or recorded, and so have no names."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from wirebench_core.model.findings import Defect
from wirebench_importers.conversion import addresses
from wirebench_importers.saved import Folder, Request, Row, Suite

_OF_THE_CONNECTION = ("connection", "content-length", "keep-alive", "te", "transfer-encoding")
_READABLE_ENCODINGS = ("gzip", "deflate", "br", "identity")


def suite_of(format_: str, requests: Sequence[Request], losses: Sequence[Defect]) -> Suite:
    """It is named for the host that it calls most, and each request for its method and path."""
    urls = [addresses.split(request.url, {}) for request in requests]
    items = [
        replace(
            request,
            name=" ".join([request.method, *re.findall(r"[^/]+", _readable(path))[-3:]]),
            headers=list(_headers(request, _host(base))),
        )
        for request, (base, path, _) in zip(requests, urls, strict=True)
    ]
    name = re.sub(r":\d+$", "", _readable(_host(addresses.usual_base(urls)))) or format_
    root = Folder(name=name, items=items)
    return Suite(format=format_, root=root, losses=losses, is_traffic=True)


def _host(base: str) -> str:
    return base.rpartition("://")[2].rpartition("@")[2]


def _readable(text: str) -> str:
    return re.sub(r"[${}<>]|;[^/]*", "", text)


def _headers(request: Request, host: str) -> Iterator[Row]:
    """A `Host` that repeats the URL would stay behind when an environment names another."""
    for row in request.headers:
        name = row.name.lower()
        if name == "accept-encoding":
            offered = (each.strip() for each in row.value.split(","))
            kept = [each for each in offered if each.partition(";")[0] in _READABLE_ENCODINGS]
            yield from [replace(row, value=", ".join(kept))] if kept else []
        elif (
            name[:1] != ":"
            and name not in _OF_THE_CONNECTION
            and (name, row.value) != ("host", host)
        ):
            yield row
