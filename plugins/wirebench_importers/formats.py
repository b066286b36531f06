"""Tells which tool saved a source, and has that tool's reader read it."""

import re
from functools import partial
from pathlib import Path
from urllib.parse import unquote, urlsplit

from wirebench_core.errors import UsageError
from wirebench_core.model.collection import Collection
from wirebench_core.model.contract import Source
from wirebench_core.toolbox import files, jsontext, media
from wirebench_core.workbench import Workbench
from wirebench_importers import har, http_file, postman_suite, soapui
from wirebench_importers.bruno import reader as bruno
from wirebench_importers.conversion.context import content_beside
from wirebench_importers.curl import reader as curl
from wirebench_importers.postman import reader as postman
from wirebench_importers.saved import Suite, broken

_HAR = re.compile(r'\s*\{\s*"log"\s*:')
_CONTRACT = re.compile(r'"(?:openapi|swagger|asyncapi|__schema)"\s*:')
_POSTMAN = re.compile(r'"(?:_postman_\w+|item|requests|values)"\s*:|schema\.(?:get)?postman\.com')
_NAMED_POSTMAN = re.compile(r'"_postman_\w+"\s*:|schema\.(?:get)?postman\.com')


def read(bench: Workbench, source: Source) -> Collection | None:
    if source.root and soapui.is_project(source.root.content):
        from wirebench_importers.soapui.project import read as read_project

        return read_project(bench, source.root)
    if not (suite := _suite(bench, source)):
        return None
    from wirebench_importers.conversion.suite import convert

    return convert(bench, source, suite)


def _suite(bench: Workbench, source: Source) -> Suite | None:
    path = files.local_path(source.location) if source.location.startswith("file:") else None
    if source.root is None:
        is_bruno = path and any((path / marker).is_file() for marker in bruno.MARKERS)
        return bruno.read_collection(path, bench.readable) if path and is_bruno else None
    text = media.text_of(source.root.content) or ""
    name = Path(unquote(urlsplit(source.location).path)).name
    if path and (name in bruno.MARKERS or re.search(r"(?m)^opencollection:", text[:4096])):
        return bruno.read_collection(path, bench.readable)
    if path and path.suffix == ".bru":
        raise UsageError("unknown-format", f"{name} is one file of a collection. Name its folder.")
    beside = partial(content_beside, source)
    if curl.is_command(text):
        return curl.read_commands(text, name, beside)
    if http_file.is_http_file(text, name):
        return http_file.read_requests(text, name, beside)
    if _HAR.match(text) or name.lower().endswith(".har"):
        try:
            document = jsontext.parse(text)
        except UsageError as error:
            raise broken(name, error.message) from None
        return har.read_archive(document, name)
    return _postman(text, name)


def _postman(text: str, name: str) -> Suite | None:
    """A contract may be large, so only what could be Postman's is parsed."""
    head = text[:4096].lstrip()
    if head[:1] == "[" and "globals" in name.lower():
        return postman_suite.of_environment(postman.read_environment(text, name), name)
    if head[:1] != "{" or _CONTRACT.search(head) or not _POSTMAN.search(text):
        return None
    kind = postman.kind_of(postman.parse(text, name))
    if kind == "environment":
        file = name.partition(".")[0]
        return postman_suite.of_environment(postman.read_environment(text, name), file)
    if kind or _NAMED_POSTMAN.search(head):
        return postman_suite.of_collection(postman.read_collection(text, name))
    return None
