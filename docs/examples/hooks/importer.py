"""With this, `wirebench import smoke.urls` saves a request for each line: `GET ${host}/health`.

A collection may also bring folders, contracts, sequences, mocks, the secrets to set, and a list
of what was not carried over. All of it is written, or none.
"""

from wirebench_core.hookspecs import hookimpl
from wirebench_core.model import collection
from wirebench_core.model.request import Draft


@hookimpl
def wirebench_import_collection(source):
    if not source.location.endswith(".urls"):
        return None
    requests = []
    for line in source.root.content.decode().splitlines():
        method, url = line.split()
        draft = Draft(fields={"method": method, "url": url})
        requests.append(collection.CollectedRequest(name=url.rpartition("/")[2], draft=draft))
    api = collection.CollectedContainer(kind="rest", name="Smoke", items=requests)
    host = {"host": "http://127.0.0.1:8000"}
    local = collection.CollectedEnvironment(name="local", properties=host)
    return collection.Collection(format="urls", containers=[api], environments=[local])
