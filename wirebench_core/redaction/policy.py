"""Decides whether a value is a credential. Nothing else in Wirebench does."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from msgspec import Struct

from wirebench_core.redaction import shapes
from wirebench_core.redaction.names import (
    Names,
    code_lengths,
    fold,
    is_of_a_thing,
    is_plural,
    is_qualified_by,
    words_of,
)
from wirebench_core.redaction.vocabulary import FIRST_ARGUMENT, Hint

_LOGIN = (
    r"\b(?:log ?[io]n|sign ?(?:in|on|up)|authenticat(?!ed)\w+|auth|oauth|api ?keys?|credentials?"
    r"|jwt|(?<!by )tokens?(?! (?:price|balance|transfer|holder|supply|usage|count))"
    r"|(?:acquire(?: \w+){0,2}|access|session|sso|clone|granting) ticket"
    r"|(?:create|new|open|start|begin|get|init) session|secrets?$|mfa|totp"
    r"|(?:(?:re)?generate|rotate|roll|reset|reveal|renew)(?: \w+){0,2} (?:keys?|password)$)\b"
)
_VAGUE_NAMES = ("key", "auth", "authentication", "authorization", "credentials")
"""These often hold the name of a setting, a state or a scheme."""

_PHRASES = ("token", "auth", "authentication", "authorization", "cookie")
"""Under these, several words are no credential, unless they speak of one or start with a scheme."""

_CREDENTIAL_WORD = re.compile("(?i)key|secret|token|pass")
_SCHEME = re.compile(r"(?i)(?:bearer|basic|digest|oauth|jwt) \S+$")
_RECORD_ID = re.compile(r"[A-Z]{2}[0-9a-f]{32}")
"""Some services call the id of any record a `sid`, and start it with the record's type."""

_OF_A_STORE = re.compile(r"(?:(/secrets)(?:/[^/]*+){0,2}|[kK]eys(?:/[^/]*+)?/?)$")
_IN_A_SECRET = dict.fromkeys(("value", "data", "text", "plaintext", "payload"), Hint.KEY)
_IN_A_KEY = dict.fromkeys(("key", "Key", "value"), Hint.FAINT)


class Field(NamedTuple):
    """Where a value stands."""

    name: str = ""
    parent: str = ""
    """The name of the object or element that holds it."""
    place: Literal["body", "query", "header", "key"] = "body"
    in_list: bool = False
    label: str = ""
    """The name beside it, as in `{"name": "DB_PASSWORD", "value": ...}`."""


class Policy(Struct, frozen=True):
    names: Names
    marked: Mapping[str, frozenset[str]] = {}
    """The names that a contract or an auth marks, each with the parents where it does not."""
    placed: Mapping[str, str] = {}
    """The short secrets that the request holds under names of its own, by those names."""
    issues_credentials: bool = False
    """The message is the reply of an operation for logins or tokens."""
    implied: Mapping[str, Hint] = {}
    """What the request's path says of names that say nothing themselves."""
    is_reply: bool = False
    met: set[str] = set()
    """The credentials met so far in the exchange, which a field such as `confirm` may repeat."""

    def hint(self, field: Field) -> Hint:
        if field.place == "key":
            return Hint.ORDINARY
        name = field.name.lower() if field.place == "header" else field.name
        is_marked = name in self.marked and field.parent not in self.marked[name]
        if is_marked and fold(name) not in self.names.exempt:
            return Hint.PASSWORD
        hint = self.names.hint(field.name, field.parent, field.place)
        if hint == Hint.NONE and field.name in self.implied and field.place == "body":
            hint = min(self.implied[field.name], Hint.FAINT if field.in_list else Hint.KEY)
        if field.name in self.placed:
            hint = max(hint, Hint.POSSIBLE)
        if field.label:
            hint = max(hint, self.hint(Field(field.label)))
        if hint in (Hint.NONE, Hint.FAINT) and self.issues_credentials and field.place == "body":
            return hint if is_of_a_thing(field.name, field.parent) else Hint.POSSIBLE
        if field.name == "id" and "id" not in self.names.exempt:
            is_expected = self.issues_credentials or self.names.is_field(field.parent)
            return max(hint, Hint.POSSIBLE) if is_expected else hint
        return hint

    def is_credential(self, value: str, field: Field) -> bool:
        """Whether the whole value is one. `shapes.self_evident` finds those inside any text."""
        value = value.strip()
        if self.placed.get(field.name) == value:
            return True
        hint = self.hint(field)
        if hint < Hint.PASSWORD and (shapes.is_public(value) or self._is_id(value, field)):
            return False
        is_code = value.isdigit() and len(value) in code_lengths(field.label or field.name)
        if hint > Hint.EXEMPT and is_code:
            return True
        match hint:
            case Hint.PASSWORD:
                return not _is_no_password(value, field)
            case Hint.KEY:
                is_count = len(value) < 3 and value.isdigit() and "key" not in fold(field.name)
                return not (is_count or shapes.is_flag(value) or _is_no_password(value, field))
            case Hint.TOKEN:
                return not _is_no_token(value, field)
            case Hint.LIKELY:
                return not shapes.is_readable(value)
            case Hint.POSSIBLE if field.name == "id":
                # Some logins call their token `id`. It is then longer than a record's id.
                return len(value) >= 32 and value.isalnum() and shapes.is_random(value)
            case Hint.POSSIBLE if field.name == FIRST_ARGUMENT:
                return value.isalnum() and not value.isdigit() and shapes.is_random(value)
            case Hint.POSSIBLE:
                is_opaque = shapes.is_opaque(value)
                return is_opaque and not (_RECORD_ID.fullmatch(value) or shapes.is_plain(value))
            case Hint.FAINT:
                return shapes.is_long_token(value)
        return False

    def goes_by_looks(self, field: Field) -> bool:
        """Whether `is_credential` takes only an opaque value there. Ask once for many values."""
        is_vague = self.hint(field) in (Hint.FAINT, Hint.POSSIBLE)
        return is_vague and not (
            field.name in self.placed or code_lengths(field.label or field.name)
        )

    def is_harmless(self, header: str, value: str) -> bool:
        """Whether a header holds only cookies that are empty or say a preference."""
        is_named = header in self.marked or fold(header) in self.names.added
        return not is_named and shapes.are_preferences(value, is_set=header == "set-cookie")

    def _is_id(self, value: str, field: Field) -> bool:
        """Whether it names a record or a request, though its own name is a credential's."""
        if field.label or field.place == "header":
            return False
        if field.name in ("clientToken", "ClientToken"):  # It makes a request idempotent.
            is_expected = self.issues_credentials or self.names.is_field(field.parent)
            return not is_expected and shapes.is_uuid(value)
        if self.is_reply and field.place == "body" and fold(field.name) == "apikey":
            # A service generates the keys that it issues. Two words are the name of an API.
            is_name = shapes.is_slug(value) and not _CREDENTIAL_WORD.search(value)
            return is_name and not self.issues_credentials
        return _is_record_id(value, field)


def implied_by(url: str) -> Mapping[str, Hint]:
    """At `/secrets/db`, a `value` is a secret. At `/keys`, a long and random `key` is one."""
    store = _OF_A_STORE.search(url.partition("?")[0]) if "eys" in url or "/secrets" in url else None
    return {} if not store else _IN_A_SECRET if store[1] else _IN_A_KEY


def is_login(method: str, path: str, *names: str) -> bool:
    """Whether an operation logs in or issues tokens, by the end of its path or by a name."""
    steps = [step for step in path.split("/") if step][-2:]
    if method == "POST" and steps and steps[-1].lower() in ("session", "sessions", "keys"):
        return len(steps) == 1 or not re.search("(?i)checkout|payment|upload", steps[0])
    if steps and fold(steps[-1]) == "publickey":  # As in `/secrets/public-key`.
        return False
    return any(map(_speaks_of_login, (*steps, *names)))


@lru_cache(maxsize=1024)
def _speaks_of_login(name: str) -> bool:
    return re.search(_LOGIN, " ".join(words_of(name))) is not None


def _is_record_id(value: str, field: Field) -> bool:
    """A session or an authorization is also a record, which another refers to by its id."""
    words = words_of(field.name)
    last = words[-1:] if field.place == "body" or len(words) > 1 else []
    if last == ["sid"]:
        return bool(_RECORD_ID.fullmatch(value))
    return last in (["session"], ["authorization"]) and shapes.is_typed_id(value)


def _is_no_password(value: str, field: Field) -> bool:
    if value in ("true", "false"):
        return len(words_of(field.name)) > 1  # As in `generatePassword`.
    # A validation error lists its sentences under the name of the field.
    return field.in_list and shapes.is_sentence(value)


def _is_wording(value: str, field: Field) -> bool:
    """Whether it is a phrase, or the label of the part that holds it: `Profile_1`, `eth0`."""
    if " " in value:
        is_phrase = shapes.is_words(value) and not _SCHEME.match(value)
        return is_phrase and fold(field.name).endswith(_PHRASES)
    if not (is_qualified_by(field.name, field.parent) and shapes.is_label(value)):
        return False
    return len(value) < 5 or words_of(value)[0] in field.parent.lower()


def _is_no_token(value: str, field: Field) -> bool:
    if shapes.is_plain(value) or _is_no_password(value, field):
        return True
    if not _CREDENTIAL_WORD.search(value) and _is_wording(value, field):
        return True
    if fold(field.name) in _VAGUE_NAMES and (field.name.lower(), field.place) != ("key", "body"):
        is_code = len(value) < 4 and field.place == "body"
        return (is_code or shapes.is_identifier(value)) and not _CREDENTIAL_WORD.search(value)
    if fold(field.name).endswith("codes"):
        return False
    # An amount, or one of the pieces into which a text was split.
    is_piece = field.in_list and len(value) < shapes.MIN_SECRET_LENGTH
    is_amount = not field.in_list and len(value) < 15 and value.replace(".", "").isdigit()
    return (is_piece or is_amount) and is_plural(field.label or field.name)
