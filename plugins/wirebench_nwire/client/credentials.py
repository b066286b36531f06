"""An input travels as a body, but some of its fields become headers and query parameters.

Those have credential names of their own, which the redaction of a body does not look for.
"""

from wirebench_core.redaction import MASK, MIN_SECRET_LENGTH, Redactor
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_nwire.client import replies


def shown_input(redactor: Redactor, manifest: JsonObject, asked: JsonObject) -> JsonObject:
    """The input as History may hold it. What is masked here is also masked where it comes back."""
    secret_fields = replies.secret_fields(manifest, asked["action"])

    def shown(value: Json, key: str, holder: str | None) -> Json:
        if isinstance(value, dict):
            return {name: shown(member, name, key) for name, member in value.items()}
        if isinstance(value, list):
            return [shown(item, key, holder) for item in value]
        is_credential = (
            redactor.names.is_header(key)
            or (holder == "query" and redactor.names.is_query(key))
            or (holder is None and key in secret_fields)
        )
        # A field's name is left to the redaction of the body, which also notes where it stood.
        if not value or not is_credential or redactor.names.is_field(key):
            return value
        if len(str(value)) >= MIN_SECRET_LENGTH:
            redactor.conceal(str(value))
        return MASK

    return {key: shown(value, key, None) for key, value in asked["input"].items()}
