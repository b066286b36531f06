"""`check` against three services, each sound and then with ten faults."""

import json
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

import pytest

pytestmark = pytest.mark.system

FAULTS = {
    "clinic": {
        ("GET /owners", "crash"),
        ("GET /owners/{owner_id}", "departure"),
        ("PUT /owners/{owner_id}", "crash"),
        ("GET /pets", "crash"),
        ("POST /pets", "crash"),
        ("POST /pets/{pet_id}/visits", "accepted"),
        ("GET /pets/{pet_id}", "undeclared-media-type"),
        ("DELETE /pets/{pet_id}", "unsecured"),
        ("POST /pets/{pet_id}/visits", "crash"),
        ("DELETE /visits/{visit_id}", "undeclared-status"),
    },
    "helpdesk": {
        ("GET /queues/{slug}/", "unsecured"),
        ("POST /queues/", "accepted"),
        ("PUT /queues/{slug}/", "accepted"),
        ("GET /queues/{slug}/load/", "crash"),
        ("GET /tickets/", "departure"),
        ("GET /tickets/{id}/", "departure"),
        ("POST /tickets/", "crash"),
        ("PATCH /tickets/{id}/", "accepted"),
        ("DELETE /tickets/{id}/", "undeclared-status"),
        ("GET /tickets/search/", "undeclared-media-type"),
    },
    "freight": {
        ("CreateShipment", "crash"),
        ("GetShipment", "departure"),
        ("UpdatePickup", "crash"),
        ("CancelShipment", "crash"),
        ("TrackShipment", "departure"),
        ("GetQuote", "crash"),
        ("CountPallets", "crash"),
        ("IsServed", "crash"),
        ("GetDuty", "accepted"),
        ("FindDepots", "accepted"),
    },
}


def state_of(url):
    with urlopen(f"{url}/_state") as reply:
        tables = json.load(reply)
    return {(name, key): row for name, rows in tables.items() for key, row in rows.items()}


@contextmanager
def running(name, version):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    file, url = Path(__file__).parent / f"services/{name}.py", f"http://127.0.0.1:{port}"
    command = [sys.executable, file, str(port), version]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as service:
        try:
            while service.poll() is None:
                try:
                    state_of(url)
                    break
                except URLError:
                    time.sleep(0.05)
            yield url
        finally:
            service.terminate()


@pytest.mark.parametrize("version", ["sound", "faulty"])
@pytest.mark.parametrize("name", FAULTS)
def test_it_finds_every_fault_and_changes_only_its_own_records(cli, monkeypatch, name, version):
    is_soap, is_faulty = name == "freight", version == "faulty"
    if is_soap:
        pytest.importorskip("spyne")
    monkeypatch.setenv("WIREBENCH_SECRET_SVC_TOKEN", "trial-token")
    with running(name, version) as url:
        before = state_of(url)
        cli.json("import", url + ("/?wsdl" if is_soap else "/openapi.json"), "--name", "Svc")
        if not is_soap:
            cli.json("auth", "set", "Svc", "bearer")
            cli.json("check", code=int(is_faulty))
            assert state_of(url) == before
        checked = cli.json("check", "--writes", "--seed", "1", code=int(is_faulty))
        after = state_of(url)
        for number, finding in enumerate(checked["findings"]):
            cli.json("save", finding["historyId"], "--name", f"Found{number}")
            cli.json("run", ".", f"Found{number}", code=1)
    found = [(each["operation"].partition("/")[2], each["kind"]) for each in checked["findings"]]
    assert set(found) == (FAULTS[name] if is_faulty else set())
    assert len(found) == len(set(found))
    assert (checked["neverSucceeded"], {key: after[key] for key in before}) == ([], before)
    assert len(after) - len(before) <= sum(checked.get("leftBehind", {}).values())
