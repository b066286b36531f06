"""Every mock answers 503 to a request with `X-Outage`, and `mock --inspect` writes a log.

A protocol implements `wirebench_mock` itself, by returning a `Service` of `model.mocking`. If that
is also a `DataService`, its mock echoes values, keeps state and has its files checked.
"""

from wirebench_core.hookspecs import hookimpl
from wirebench_core.model.mocking import Inspector, Reply


@hookimpl(wrapper=True)
def wirebench_mock():
    service = yield
    usual = service.route
    service.route = lambda request: (
        Reply(503) if request.message.header("X-Outage") else usual(request)
    )
    return service


@hookimpl
def wirebench_inspect(app):
    def observe(seen):
        with open("seen.log", "a") as log:
            print(seen.method, seen.url, seen.status, file=log)

    return Inspector(app=app, path="/", observe=observe)
