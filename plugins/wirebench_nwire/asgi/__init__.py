"""Gives a Starlette or FastAPI app the `/_nwire` surface. It imports little else of Wirebench."""

from wirebench_nwire.asgi.activity import current_envelope, emit
from wirebench_nwire.asgi.middleware import NwireMiddleware
from wirebench_nwire.serving.journal import Envelope

__all__ = ["Envelope", "NwireMiddleware", "current_envelope", "emit"]
