"""`wirebench demo`: a tour of the product against two small services of its own."""

from collections.abc import Iterable
from typing import Any

from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.verb import Verb


@hookimpl
def wirebench_verbs() -> Iterable[Verb[Any, Any]]:
    from wirebench_demo.verbs import demo

    return [demo]
