"""Where what a login took may go: into which arguments, and to which origins."""

import re
from collections.abc import Callable

from wirebench_core.errors import RefusedError, near_names
from wirebench_core.model.auth import Session
from wirebench_core.model.request import Draft
from wirebench_core.toolbox import jsontext

_PLACEHOLDER = re.compile(r"\$\{#Login#([^{}]+)\}")


def value_of(session: Session | None, name: str) -> str:
    if session is None:
        raise RefusedError(
            "placeholder-unresolved",
            f"${{#Login#{name}}} has no value. It needs an auth of the type login, and cannot "
            "stand in a request of that login itself.",
        )
    if name not in session.values:
        raise RefusedError(
            "placeholder-unresolved",
            f"The login took no '{name}'.{near_names(name, session.values)} "
            f"It has: {', '.join(session.values)}.",
        )
    return session.values[name]


def fill_call(text: str, draft: Draft, value: Callable[[str], str], *, agent: bool) -> str:
    """A call's text is literal, apart from these placeholders.

    An agent may have copied one from a stranger's text, so it can put them only into headers.
    """
    if agent:
        arguments = (draft.arguments or {}).items()
        content = [argument for name, argument in arguments if "header" not in name.lower()]
        if _PLACEHOLDER.search(jsontext.dump(content)):
            raise RefusedError(
                "invalid-input", "What the login took can go only into a header. Remove it here."
            )
    return _PLACEHOLDER.sub(lambda found: value(found[1]), text)


def strayed(origin: str) -> RefusedError:
    return RefusedError(
        "login-origin",
        f"What the login took is not sent to {origin}, which is neither the login's address nor "
        "the container's. Give this request an auth of its own, such as `auth: {type: none}`.",
    )
