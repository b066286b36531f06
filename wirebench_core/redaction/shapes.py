"""What a value looks like, whatever its name."""

import re
from collections.abc import Iterator

MIN_SECRET_LENGTH = 8
"""A shorter value turns up in other text by chance."""

_PREFIXES = (
    r"gh[pousr]_|github_pat_|gl(?:pat|ptt|rt|dt|sa|c)[-_]|gt[oa]_|xox[abeprs]-|xapp-|"
    r"[sr]k_(?:live|test)_|whsec_|sk-|AIza|GOCSPX-|npm_|pypi-|hf_|shp(?:at|ca|pa|ss)_|"
    r"do[opr]_v1_|dckr_pat_|sq0(?:atp|csp)-|xkeysib-|lin_api_|ntn_|gsk_|sbp_|nfp_|PMAK-|ATATT|"
    r"sntry[su]_|pscale_(?:tkn|pw)_|AGE-SECRET-KEY-|xprv"
)
_DOTTED_PREFIXES = r"SG|ya29|hv[sbr]"

AFTER_AN_ESCAPE = r"[nrt]|[2-7][0-9A-Fa-f]|u00[0-9A-Fa-f]{2}"
"""What is left of `\\\\n` or `%20` before a word, once the backslash or percent sign is gone."""

FIRST_WORDS = rf"eyJ|-----BEGIN|A[KS]IA|{_PREFIXES}|(?:Bearer|Basic|curl|{_DOTTED_PREFIXES})$"
"""How the self-evident credentials start, but for those in a URL or a netrc file."""

_WORD_START = r"(?:(?<![A-Za-z0-9_-])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))"
# These are compiled at first use, since most commands mask no message.
_PREFIXED = (
    rf"(?a){_WORD_START}(?:(?P<sure>eyJ[\w-]{{8,}}+(?:\.[\w-]*+){{2}}(?:\.[\w-]{{8,}}+){{0,2}}"
    rf"|A[KS]IA[A-Z0-9]{{16}}\b|(?:{_DOTTED_PREFIXES})\.[\w-]{{20,}}+(?:\.[\w-]{{20,}}+)?"
    rf"|(?:{_PREFIXES})[A-Za-z0-9]{{20,}}+[\w-]*+)"
    rf"|(?P<likely>(?:{_PREFIXES})[\w-]{{16,}}+)"
    r"|(?:Bearer|Basic) (?P<scheme>(?!eyJ)[\w.~+/-]{12,}+=*+))"
)
_PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:[\w\s+/=\\:,.]|-(?!----))++"
    r"(?:-----END [A-Z0-9 ]{1,50}-----)?"
)
_IN_A_URL = (
    r"://(?:[^/?#:@\s\"'<>]*+:([^/?#\s\"<>\\]+)@|(?=[A-Za-z]*+\d)([A-Za-z\d]{20,}+):?@"
    r"|(?:hooks\.slack\.com/services/\w++|discord\.com/api/webhooks)/\w++/([\w-]{20,}+))"
)
_SIGN_OF_ONE = f"{FIRST_WORDS.removesuffix('$')}|://|password"
_CURL = r"curl(?:\.exe)?\s(?:[\\^`]\r?\n|.)*+"
_CURL_USER = (
    r"""\s(?:-[a-zA-Z]{0,6}?[uU]|--(?:proxy-)?user[ =]) *+(?:"[^":]*+:((?:[^"\\]|\\.)++)"""
    r"""|'[^':]*+:([^']++)|\\?["']?(?:[^\s:"']++:["']?([^\s"'\\`]++)|([\w-]{16,}+):))"""
)
"""The password, or a key that stands in the user's place."""
_GAP = r"(?:\s|\\[nrt])++"
_ITEM = r"[^\s\\]{1,256}+"
_NETRC = (
    rf"(?m)(?:machine{_GAP}{_ITEM}|default(?={_GAP}login))"
    rf"(?:{_GAP}(?:login|account|port){_GAP}{_ITEM}){{0,3}}{_GAP}password{_GAP}"
    r"""(?:\\?"((?:[^"\\\r\n]|\\[^"])++)\\?"|((?:[^\s"'\\]|\\[^nrt"]|["'](?=\w))++))"""
    rf"""(?=[ \t\r]*+$|["'\\]|{_GAP}(?:login|account|port|machine|default|[#>]))"""
)

_FLAGS = frozenset(
    {"true", "false", "yes", "no", "on", "off", "none", "null", "0", "1"}
    | {"required", "optional", "enabled", "disabled"}
)
_USUAL_PASSWORDS = frozenset(
    {"password", "changeme", "changeit", "postgres", "administrator", "localhost", "wirebench"}
    | {"username", "database", "internal", "developer", "development", "production", "000000"}
    | {"111111", "123123", "123456", "654321", "1234567", "12345678", "123456789", "1234567890"}
)
_WORD = re.compile(r"[A-Z]?[a-z]{1,14}|[A-Z]{1,12}")
_UNSPEAKABLE = re.compile(r"(?i)[^aeiouy]{6}|^[^aeiouy]{5}|^[a-f]{8}")
_UNUSUAL = re.compile(r"(?i)q[^ul]|j[^aeiouysw]|[^aeiouy][xz][^aeiouy]")
_IDENTIFIER = re.compile(
    r"[A-Z][A-Z0-9_]{1,15}-\d{1,9}|[A-Za-z]{2,30}+(?:[_.-][A-Za-z]{2,30}+)*+(?:[_-]v?\d{1,4})?"
    r"|(?i:oauth|saml) ?\d(?:\.\d)?|[\w/.-]{1,200}\.[a-z]{2,4}"
)
_OTHER_PLAIN = re.compile(
    r"[a-z\d][a-z]{0,2}[A-Z]{3,4}|[A-Z]{3,4}\.[a-z]|0x[0-9A-Fa-f]{40}"
    r"|\d{4}-\d\d-\d\d(?:[T ][\d:.+Z-]+)?|https?://[^?#@\s]*"
    r"|/(?:[a-z\d_.-]{3,}|v\d)/[\w./{}-]*"
)
_PUBLIC = (
    r"(?:-----BEGIN (?P<kind>(?:\w++ )?PUBLIC KEY|CERTIFICATE(?: REQUEST)?)-----[\w\s+/=]++"
    r"-----END (?P=kind)-----\s*+)++|(?:ssh|ecdsa)-[\w-]++ AAAA.*"
    r"|arn:[\w-]++:[\w-]++:[\w-]*+:\d{12}:[\w:/+=.@!-]++"
    r"|projects/[\w-]++/(?:secrets|locations)/[\w/-]++"
)
_SENTENCE = re.compile(r"(?:[A-Z][a-z]*+(?: [\w,'-]++){2,}\. ?)++")
_SHORTEST_OPAQUE = 10
_OPAQUE = re.compile(
    r"(?a)(?!\w+://|0x[\dA-Fa-f]{1,40}$|urn:|.*@[\w.-]*$)"
    rf"[\w+/=.~:!|*$%#@^-]{{{_SHORTEST_OPAQUE},}}"
)
_CARD = re.compile(r"[2-6](?:[ -]?\d){12,18}")
_LONG_RUN = re.compile(r"[\w-]{12}|Bearer |Basic ")
_CHUNK = re.compile(r"[A-Za-z0-9]{8,}")
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_UUID = re.compile(r"(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_SERIAL = re.compile(r"(?=.*\d)(?=.*[A-Z])[A-Z\d]{4,6}(?:-[A-Z\d]{4,6}){3,}")
_LONG_TOKEN = re.compile(
    r"(?![\d_]+$|[0-9a-f]{24}$|0[0-9A-Z]{25}$|.{22}==$|.*\.\w{2,4}$)[\w+/=.~-]{16,}"
)
"""Not a number, the id of a MongoDB document, a ULID, a UUID in base64 or a file's name."""
_TYPED_ID = re.compile(
    r"(?![a-z]*(?:k|sec|pat|api|pw|pass)|[ar]t_|auth_|live_|test_)[a-z]{2,8}_[A-Za-z\d]{14,27}"
)
"""Tokens have prefixes too, but those speak of keys and secrets, and more follows them."""
_PREFERENCE = (
    r'(?ai)([\w.-]++)=(?:"")?|(?:[a-z]*+[_.-]){0,3}'
    r"(?:lang|language|locale|theme|tz|timezone|currency|country)=([a-z][a-z/_-]{1,31})"
)
_COOKIE_ATTRIBUTE = (
    r"(?ai)secure|httponly|partitioned|(?:path|domain|expires|max-age|samesite)=[\w ,:./-]*+"
)
_JUDGED_CHARACTERS = 200


def may_be_evident(text: str) -> bool:
    """A quick test that each text passes in which `self_evident` finds something."""
    return re.search(_SIGN_OF_ONE, text) is not None


def self_evident(text: str) -> Iterator[tuple[int, int]]:
    """Where a text holds a JWT, a private key, a token with a known prefix or a login."""
    for match in re.finditer(_PREFIXED, text) if has_long_run(text) else ():
        if match["sure"] or is_random(match[match.lastindex or 0]):
            yield match.span(match.lastindex or 0)
    if "PRIVATE KEY" in text:
        yield from (match.span() for match in re.finditer(_PRIVATE_KEY, text))
    yield from in_urls(text)
    for match in _logins(text):
        if not re.fullmatch(r"\$[A-Z_][A-Z\d_]*", match[match.lastindex or 0]):  # A variable.
            yield match.span(match.lastindex or 0)


def _logins(text: str) -> Iterator[re.Match[str]]:
    """Those of curl commands and netrc files."""
    for command in re.finditer(_CURL, text) if "curl" in text else ():
        yield from re.compile(_CURL_USER).finditer(text, *command.span())
    if "password" in text:
        yield from re.finditer(_NETRC, text)


def has_long_run(text: str) -> bool:
    """Whether it could hold a token at all."""
    return _LONG_RUN.search(text) is not None


def in_urls(text: str) -> Iterator[tuple[int, int]]:
    if "@" in text or "hooks" in text:
        yield from (match.span(match.lastindex or 0) for match in re.finditer(_IN_A_URL, text))


def is_flag(value: str) -> bool:
    return value.lower() in _FLAGS


def is_word(value: str) -> bool:
    return bool(_WORD.fullmatch(value)) and not _UNSPEAKABLE.search(value)


def is_words(value: str) -> bool:
    return all(map(is_word, value.split(" ")))


def is_sentence(value: str) -> bool:
    return bool(_SENTENCE.fullmatch(value))


def is_public(value: str) -> bool:
    """Whether it is a public key, a certificate, or the name under which a cloud keeps a secret."""
    starts = ("-----", "ssh-", "ecdsa-", "arn:", "projects/")
    return value.startswith(starts) and bool(re.fullmatch(_PUBLIC, value))


def is_plain(value: str) -> bool:
    """Whether it is a flag, a small number, a word, a ticker, a date or a place."""
    is_small = len(value) <= 4 and value.lstrip("-").isdigit()
    return is_small or is_flag(value) or is_word(value) or bool(_OTHER_PLAIN.fullmatch(value))


def is_identifier(value: str) -> bool:
    """Whether it names something, as `PROJ-12345`, `pre_approved` and `images/a.png` do."""
    return bool(_IDENTIFIER.fullmatch(value)) and not is_random(value)


def is_label(value: str) -> bool:
    """Whether it is a name, perhaps with a number, as `eth0` and `VideoSource_1` are."""
    return is_identifier(value.rstrip("0123456789_-")) and not is_random(value)


def is_readable(value: str) -> bool:
    """Whether it is a number, a text, or one or more names, such as `forms/NewUser`."""
    if is_plain(value) or " " in value or value.replace(".", "").isdigit():
        return True
    return all(map(is_identifier, value.split("/")))


def is_common(value: str) -> bool:
    """Whether ordinary text holds it so often that masking it there would give it away."""
    if len(value) < 4 or value.lower() in _USUAL_PASSWORDS:
        return True
    return len(value) < 6 if value.isdigit() else len(value) < MIN_SECRET_LENGTH and is_word(value)


def is_distinctive(value: str) -> bool:
    """Whether a text that holds it, even inside a word, must have got it from the secret."""
    return len(value) >= MIN_SECRET_LENGTH and not (is_common(value) or is_word(value))


def is_random(value: str) -> bool:
    """Whether it looks generated: it has a long run of letters and digits that spells nothing."""
    value = value[:_JUDGED_CHARACTERS]
    if not _OPAQUE.fullmatch(value):
        return False
    if _UUID.search(value) or _SERIAL.fullmatch(value):
        return True
    return any(map(_spells_nothing, _CHUNK.findall(value)))


def is_typed_id(value: str) -> bool:
    """Whether it starts with the type of a record, as `cus_NffrFeUfNV2Hib` does."""
    return bool(_TYPED_ID.fullmatch(value))


def is_uuid(value: str) -> bool:
    return bool(_UUID.fullmatch(value))


def is_slug(value: str) -> bool:
    """Whether it is two words, as `oa_citations` is. More of them may be a passphrase."""
    words = re.split("[ _-]", value, maxsplit=2)
    return len(words) == 2 and all(map(is_word, words)) and not is_random(value)


def are_preferences(cookies: str, *, is_set: bool) -> bool:
    """Whether each cookie in a header is empty, or a setting such as `lang=en-US`."""
    for number, part in enumerate(map(str.strip, cookies.split(";"))):
        if is_set and number and re.fullmatch(_COOKIE_ATTRIBUTE, part):
            continue
        # A token in base64 with no name looks like a name with no value.
        if not (match := re.fullmatch(_PREFERENCE, part)) or is_random(match[1] or match[2]):
            return False
    return True


def is_opaque(value: str) -> bool:
    """Whether it looks generated, or like a card's number."""
    return len(value) >= _SHORTEST_OPAQUE and bool(is_random(value) or _CARD.fullmatch(value))


def is_long_token(value: str) -> bool:
    """Whether it looks generated, and unlike the usual ids of records."""
    return is_random(value) and bool(_LONG_TOKEN.fullmatch(value)) and not _UUID.search(value)


def _spells_nothing(chunk: str) -> bool:
    if chunk.isdigit():
        return len(chunk) >= 15  # Dates and timestamps are shorter.
    pieces = _PIECE.findall(chunk)
    numbers = [piece for piece in pieces if piece.isdigit()]
    letters = len(chunk) - sum(map(len, numbers))
    words = [piece for piece in pieces if len(piece) > 2 and is_word(piece)]
    in_words = sum(len(word) for word in words if not _UNUSUAL.search(word))
    return len(numbers) > 1 or in_words < 0.75 * letters or len(pieces) > 1 + len(chunk) // 4
