"""Servers that only this machine can reach, and that no web page can drive."""

from wirebench_core.toolbox.loopback.guard import Guard, host_is_local, new_token, refuse
from wirebench_core.toolbox.loopback.serving import listen, running, serve, url_of

__all__ = ["Guard", "host_is_local", "listen", "new_token", "refuse", "running", "serve", "url_of"]
