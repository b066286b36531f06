"""A step's `if`: a condition on the sequence's values."""

import re
from collections.abc import Callable

from wirebench_core.checking.assertions import evaluate
from wirebench_core.errors import UsageError, WirebenchError
from wirebench_core.model.checks import Assertion, Subject
from wirebench_core.model.exchange import Exchange, Message
from wirebench_core.model.findings import Validation
from wirebench_core.toolbox import jsontext
from wirebench_runner.sequences.values import Values

_ROOT = re.compile(r"""\$(?:\.([\w-]+)|\[['"]([^'"]+)['"]\]|(?!\{))""")
_QUOTED = re.compile(r"""(?<!\$\[)(?:'[^'\]]*'|"[^"\]]*")""")


def names_read(guard: Assertion | str | None) -> list[str] | None:
    """The values that a condition's expression starts from; None if it may read any."""
    expression = _QUOTED.sub("", getattr(guard, "expression", "$"))
    names = [dotted or quoted for dotted, quoted in _ROOT.findall(expression)]
    return names if names and all(names) else None


def allows(guard: Assertion | str, values: Values, expand: Callable[[str], str]) -> bool:
    """Raises if the condition cannot be checked."""
    if isinstance(guard, str):
        answer = jsontext.as_text(values.fill(guard, expand)).lower()
        if answer not in ("true", "false"):
            raise UsageError(
                "not-checked", f"`if` needs true or false, and {guard} is neither. Write a `match`."
            )
        return answer == "true"
    # Only what it reads, or a loop would write out its whole list once for each item.
    names = names_read(guard) or values.typed
    document = {name: values.typed[name] for name in names if name in values.typed}
    exchange = Exchange(
        method="",
        url="",
        request=Message(),
        response=Message(jsontext.encode(document), [("Content-Type", "application/json")]),
        status=200,
        status_text="",
        duration_ms=0,
        ok=True,
    )

    def fill(text: str) -> str:
        return jsontext.as_text(values.fill(text, expand))

    (result,) = evaluate([guard], Subject("", exchange, lambda: Validation(checked=False), fill))
    if result.outcome == "errored":
        raise WirebenchError(result.code or "not-checked", f"`if`: {result.message}")
    return result.outcome == "passed"
