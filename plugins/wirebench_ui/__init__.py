"""`wirebench ui`: a page in the browser, as one more front over the same verbs."""

from collections.abc import Iterable
from typing import Any

from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.verb import Verb


@hookimpl
def wirebench_verbs() -> Iterable[Verb[Any, Any]]:
    from wirebench_ui.verbs import ui

    return [ui]
