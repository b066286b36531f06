"""How long a login's token lasts, as far as the token or the reply says."""

import base64
import math
import time
from contextlib import suppress

from wirebench_core.errors import WirebenchError
from wirebench_core.model.exchange import Exchange
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import Json

RENEWAL_SECONDS = 30
"""A token is renewed this long before it expires, or when a tenth of its life is left if less."""

_LIFETIME_KEYS = ("expires_in", "expiresIn")


def seconds_until_renewal(token: str | None, exchanges: list[Exchange]) -> float:
    if token is None:
        return math.inf
    stated = (_stated(each) for each in exchanges if token in (each.response.text or ""))
    lifetime = min([_of_jwt(token), *stated])
    return lifetime - min(RENEWAL_SECONDS, lifetime / 10)


def _of_jwt(token: str) -> float:
    with suppress(ValueError, TypeError, KeyError, WirebenchError):
        _, payload, _ = token.split(".")
        claims = jsontext.parse(base64.urlsafe_b64decode(payload + "=="))
        expiry = float(claims["exp"])
        whole = expiry - float(claims.get("iat", -math.inf))
        # Either clock may be wrong. A token that seems dead on arrival must not cause a login for
        # each request.
        return min((each for each in (expiry - time.time(), whole) if each > 0), default=math.inf)
    return math.inf


def _stated(exchange: Exchange) -> float:
    with suppress(ValueError, TypeError, WirebenchError):
        body: Json = exchange.response.json
        for holder in (body, *body.values()) if isinstance(body, dict) else ():
            for key in _LIFETIME_KEYS if isinstance(holder, dict) else ():
                if (seconds := float(holder.get(key, 0))) > 0:
                    return seconds
    return math.inf
