"""Brings in what other tools saved: curl, HAR, `.http`, Postman, Bruno and SoapUI."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from wirebench_core.hookspecs import hookimpl

if TYPE_CHECKING:
    from wirebench_core.model.checks import Assertion
    from wirebench_core.model.collection import Collection
    from wirebench_core.model.contract import Source
    from wirebench_core.workbench import Workbench
    from wirebench_scripts.hookspecs import BrunoReader, PostmanReader


@hookimpl
def wirebench_assertions() -> "Iterable[type[Assertion]]":
    from wirebench_importers.soapui.checks import TYPES

    return TYPES


@hookimpl
def wirebench_postman_readers() -> "Iterable[PostmanReader]":
    from wirebench_importers.postman import reader

    return [reader]


@hookimpl
def wirebench_bruno_readers() -> "Iterable[BrunoReader]":
    from wirebench_importers.bruno import reader

    return [reader]


@hookimpl
def wirebench_import_collection(bench: "Workbench", source: "Source") -> "Collection | None":
    from wirebench_importers import formats

    return formats.read(bench, source)
