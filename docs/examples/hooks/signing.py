"""Signs each request of Shop with the secret WIREBENCH_SECRET_SIGNING_KEY."""

import hmac

from wirebench_core.hookspecs import hookimpl


@hookimpl
def wirebench_sign(send, request):
    if send.request.container.name != "Shop":
        return None
    key = send.secret(None, "SIGNING_KEY", "the signature")  # WIREBENCH_SECRET_SIGNING_KEY
    signed = f"{request.method} {request.url}\n".encode() + (request.body or b"")
    return [("X-Signature", hmac.new(key.encode(), signed, "sha256").hexdigest())]
