"""What a name says about the value under it. Names are read as words, in any case or style."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache


class Hint(IntEnum):
    """How strongly a name suggests a credential."""

    ORDINARY = 0
    """It says that the value is something else: `token_type`, `nextPageToken`, `orderId`."""
    NONE = 1
    FAINT = 2
    """A credential if the value is long, random and unlike an id: `stripe_key`, `ticket`."""
    POSSIBLE = 3
    """A credential if the value looks random: `session`, `?code=`."""
    TOKEN = 4
    """A credential unless the value is a count, a flag or a plain word."""
    KEY = 5
    """A credential unless the value is a flag: `clientSecret`, `apiKey`."""
    PASSWORD = 6

    @property
    def is_suspect(self) -> bool:
        return self > Hint.NONE


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_PASSWORD_ENDINGS = ("password", "passwd", "passwort", "passphrase", "passcode", "pwd")
_LAST_WORDS = {
    **dict.fromkeys(_set("pass pw pin psk cvv cvc otp totp mnemonic"), Hint.KEY),
    **dict.fromkeys(_set("auth authentication bearer cred xsrf csrf"), Hint.TOKEN),
    **dict.fromkeys(_set("session sess sid oauth refresh"), Hint.POSSIBLE),
}
"""These count only as whole words: `bypass` is no password."""

_IN_A_URL = {
    **dict.fromkeys(_set("key sig"), Hint.TOKEN),
    **dict.fromkeys(_set("code ticket"), Hint.POSSIBLE),
}

_ENDINGS = (
    (
        Hint.ORDINARY,
        "(?:page|paging|pagination|next|prev|previous|continuation|continue|cursor|sync|resume"
        "|resumption|skip|delta|scroll|marker|start|starting|after|before|offset|idempotency)token"
        "|^(?:public|publishable).*key",
    ),
    (
        Hint.KEY,
        "(?:api|secret|private|priv|access|auth|authentication|authorization|signing|encryption"
        "|decryption|master|consumer|shared|subscription|webhook|hmac|crypto|cipher|aes|security"
        "|jwt)key(?:base)?|secret|(?:secret|security)answer|(?:pin|security)code|seedphrase",
    ),
    (
        # Cameras call the id of a profile, a port or a track its token.
        Hint.POSSIBLE,
        "(?:profile|preset|interface|input|output|(?<!re)source|configuration|track)token",
    ),
    (
        Hint.TOKEN,
        "token|authori[sz]ation|credential|jwt|cookie|sess(?:ion)?(?:id|handle|ticket)"
        "|(?:auth|login|access)ticket|(?:recovery|backup|otp|mfa)code"
        "|(?:licen[cs]e|session|recovery|activation)key|dockerconfigjson",
    ),
    (
        Hint.POSSIBLE,
        "(?:app|application|client|server|service|account|admin|user|stream|partner|developer"
        "|transaction|functions|token|write)key|secretid|access(?:code|licen[cs]enumber)",
    ),
    (
        Hint.NONE,
        # These keys are public, or say which record is meant.
        "tokenid|(?:checkout|payment)session|(?:^|public|pub|publishable|site|host|socket|cache"
        "|idempotency|partition|sort|range|hash|row|shard|foreign|unique|lookup|search|dedupe?"
        "|deduplication|change|object|file|blob|image|item|record|entity|instance|location|message"
        "|thread|group|next|start|evaluated|page|continuation|correlation|surrogate)key",
    ),
    (
        Hint.FAINT,
        "key|ticket|verifier|(?:device|auth|authori[sz]ation|reset|verification|invite)code",
    ),
)
"""How a name ends once its words are joined. The first that fits decides."""

_HOLDERS = _set(
    "value val string str text data raw plain plaintext cleartext encrypted hash hashed base hex "
    "pem header material new old current confirm confirmation repeat again"
)
"""Words that only say how a value is held: `SecretString` is a secret."""

_DESCRIPTIONS = _set(
    "id uuid guid uid ref reference arn name username user login email type kind format "
    "status state url uri href link endpoint host domain address path file dir at on date time "
    "timestamp expires expiry expiration ttl in seconds count length size limit version scope "
    "method mode algorithm alg policy label title description message detail error reason hint "
    "prefix fingerprint thumbprint checksum digest etag cursor marker nonce kid jti sub subject "
    "issuer audience public namespace nil required enabled pattern placeholder provider owner by"
)
_QUESTIONS = _set(
    "is has use uses require requires required need needs enable allow can must should show "
    "force change reset forgot remember with include"
)
_COUNTS = _set("max min total num number count remaining used")

STEMS = (
    *("pass", "pw", "psk", "cv", "otp", "pin", "mnemonic", "secret", "answer", "key", "token"),
    *("auth", "cred", "jwt", "cookie", "bearer", "srf", "sess", "sid", "sig", "ticket", "code"),
    *("refresh", "phrase", "verifier", "licen", "dockerconfig"),
)
"""Each name that hints at a credential holds one of these."""

_ALWAYS_MASKED_HEADERS = ("authorization", "proxyauthorization", "cookie", "setcookie")
_WORD = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_LONGEST = 200


def fold(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def words_of(name: str) -> list[str]:
    """`X-APIKey2` gives x, api and key."""
    return [word.lower() for word in _WORD.findall(name[-_LONGEST:])]


def is_plural(name: str) -> bool:
    """Whether it names several things or an amount of them, as `maxTokens` does."""
    words = words_of(name)
    return bool(words) and (words[-1] != _singular(words[-1]) or words[0] in _COUNTS)


class Names:
    """The usual names, with those that a project adds or exempts."""

    def __init__(self, add: Iterable[str] = (), exempt: Iterable[str] = ()) -> None:
        self.exempt = frozenset(map(fold, exempt))
        self.added = frozenset(map(fold, add)) - {""} - self.exempt
        self.hint = lru_cache(maxsize=4096)(self._hint)

    def is_field(self, name: str) -> bool:
        """Whether a field of this name is meant for a credential, whatever it holds."""
        return self.hint(name) >= Hint.TOKEN

    def is_query(self, name: str) -> bool:
        return self.hint(name, "", "query") >= Hint.TOKEN

    def is_header(self, name: str) -> bool:
        return self.hint(name, "", "header") >= Hint.TOKEN

    def _hint(self, name: str, parent: str = "", place: str = "body") -> Hint:
        """`parent` names the object or element that holds the field."""
        folded = fold(name)
        if folded in self.exempt:
            return Hint.ORDINARY
        if folded in self.added or (place == "header" and folded in _ALWAYS_MASKED_HEADERS):
            return Hint.PASSWORD
        words = words_of(name)
        if place == "query" and (folded in _IN_A_URL or folded.endswith("signature")):
            return _IN_A_URL.get(folded, Hint.TOKEN)
        own = _own_hint(words)
        # `keyMaterial` is a key, and so is a variable such as `MAILER_KEY`.
        is_key = name.endswith("_KEY") or (words[:1] == ["key"] and _HOLDERS & {*words[1:2]})
        if own in (Hint.NONE, Hint.FAINT) and is_key:
            own = Hint.POSSIBLE
        if own >= Hint.TOKEN or not parent or (above := self.hint(parent)) < Hint.TOKEN:
            return own
        return _inherited_hint(words, own, parent, above)


def _own_hint(words: list[str]) -> Hint:
    while len(words) > 1 and words[-1] in _HOLDERS:
        words = words[:-1]
    if not words:
        return Hint.NONE
    if (hint := _hint_of_ending(words)) not in (Hint.NONE, Hint.FAINT):
        return hint
    # A credential's name with more after it, as in `apiKeyProd` or `password_for_admin`.
    inner = max(_hint_of_ending(words[: end + 1]) for end in range(len(words)))
    return Hint.POSSIBLE if inner >= Hint.TOKEN else hint


def _hint_of_ending(words: list[str]) -> Hint:
    last = _singular(words[-1])
    joined = "".join(words[:-1]) + last
    if joined.endswith(_PASSWORD_ENDINGS):
        return Hint.TOKEN if words[0] in _QUESTIONS else Hint.PASSWORD
    for hint, ending in _ENDINGS:
        if re.search(f"(?:{ending})$", joined):
            return min(hint, Hint.TOKEN) if last != words[-1] else hint
    if last in _LAST_WORDS:
        return min(_LAST_WORDS[last], Hint.TOKEN) if last != words[-1] else _LAST_WORDS[last]
    return Hint.ORDINARY if last in _DESCRIPTIONS or words[-1] in _DESCRIPTIONS else Hint.NONE


def _inherited_hint(words: list[str], own: Hint, parent: str, above: Hint) -> Hint:
    """An object under a credential's name is judged field by field."""
    if _HOLDERS.issuperset(words):
        return above
    if words in (["key"], ["access"], ["refresh"]):
        return Hint.TOKEN
    if own == Hint.ORDINARY:
        return own
    if not is_plural(parent):
        return Hint.TOKEN if above >= Hint.KEY else Hint.POSSIBLE
    # Its keys may be anything, as in `{"passwords": {"ann": ...}}`.
    if above == Hint.PASSWORD:
        return above
    return Hint.POSSIBLE if "token" in parent.lower() else Hint.TOKEN


def _singular(word: str) -> str:
    return word if word.endswith(("ss", "us")) else word.removesuffix("s")
