"""The coded errors of connecting, for protocols that open their own sockets."""

from wirebench_core.errors import SendError
from wirebench_core.toolbox.deadline import Deadline


def connect_error(error: OSError, deadline: Deadline, origin: str) -> SendError:
    """Name a failure to connect or to set up TLS, as an HTTP send would. Nothing was delivered."""
    from wirebench_core.toolbox.http.connections import Attempt
    from wirebench_core.toolbox.http.failures import translate

    return translate(error, Attempt(deadline, ""), origin)
