"""Puts handles in place of credentials, so that a value can go back only to where it came from."""

from collections.abc import Callable

from msgspec import UNSET

from wirebench_core import redaction
from wirebench_core.checking.comparisons import Found
from wirebench_core.checking.discretion import has_mask, is_plain_path
from wirebench_core.errors import RefusedError
from wirebench_core.model.checks import Subject
from wirebench_core.redaction import HANDLE, MASK
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.http import origin
from wirebench_core.toolbox.jsontext import Json
from wirebench_core.workbench import Workbench
from wirebench_runner.sequences.files import FromBody, FromCookie, Transfer
from wirebench_runner.sequences.steps import Step
from wirebench_runner.sequences.transfers import look_up
from wirebench_runner.sequences.values import SCOPE, Values


def look_up_masked(bench: Workbench, transfer: Transfer, true: Subject) -> tuple[list[Found], str]:
    """What a transfer finds in the masked response. A masked value is taken whole, as a handle."""
    is_cookie = isinstance(transfer, FromCookie)
    found, missing = ([], "") if is_cookie else look_up(transfer, true.with_masks())
    is_secret = is_cookie or (transfer.secret and bool(found))
    if not (is_secret or any(has_mask(each.text) for each in found)):
        return found, missing
    if transfer.regex or (
        isinstance(transfer, FromBody) and not is_plain_path(transfer.expression or "")
    ):
        raise RefusedError(
            "not-checked",
            "An agent's sequence takes a masked value only whole. Use a path with no filter or "
            "function, and no `regex`.",
        )

    def handle(value: Json) -> str:
        name = str(getattr(transfer, "expression", "")).rpartition(".")[2]
        credential = redaction.Found(f"/{name}", "name", jsontext.as_text(value))
        credential = credential._replace(is_number=type(value) is int)
        (issued,) = bench.handles.issue([credential], origin(true.exchange.url)).values()
        return issued

    real, missing = look_up(transfer, true)
    shown = [MASK] * len(real) if is_secret else list(map(_value, found))
    return list(map(Found.of, _sealed(shown, list(map(_value, real)), handle))), missing


def with_handles(bench: Workbench, shown: Json, real: Json) -> Json:
    """Masked outputs, with a handle for each value that a response gave. The others stay masked."""
    issued = bench.handles.by_value()

    def handle(value: Json) -> str:
        text = jsontext.as_text(value)
        return text if HANDLE.fullmatch(text) else issued.get(text, MASK)

    return _sealed(shown, real, handle)


def refuse_handles(step: Step, values: Values) -> None:
    """Only a call puts the value in a handle's place. A saved request would send the handle."""
    for name in step.request_reads:
        if HANDLE.search(values.get(name.removeprefix(SCOPE), "")):
            raise RefusedError(
                "invalid-input",
                f"${{{name}}} is a masked value, which only a `call` step can send. Use one.",
            )


def _value(found: Found) -> Json:
    return found.text if found.json is UNSET else found.json


def _sealed(shown: Json, real: Json, handle: Callable[[Json], str]) -> Json:
    if isinstance(shown, dict) and isinstance(real, dict):
        return {
            key: _sealed(item, real[key], handle) if key in real else item
            for key, item in shown.items()
        }
    if isinstance(shown, list) and isinstance(real, list) and len(shown) == len(real):
        return [_sealed(*pair, handle) for pair in zip(shown, real, strict=True)]
    return handle(real) if isinstance(shown, str) and has_mask(shown) else shown
