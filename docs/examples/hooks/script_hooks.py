"""The hooks between the runner, the script sandbox and the importers.

The first sends a request without its `scripts`. With the other two, the importers lend their
readers of Postman's and Bruno's files to the plugin that runs them; this one has none to lend.
"""

from wirebench_core.hookspecs import hookimpl


@hookimpl
def wirebench_scripted_send(request, sending, send):
    return send(request, sending)


@hookimpl
def wirebench_postman_readers():
    return []


@hookimpl
def wirebench_bruno_readers():
    return []
