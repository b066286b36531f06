"""`mock` beside Prism."""

from tests.benchmarks import inputs
from tests.benchmarks.lab import free_port, listening, mocking
from tests.benchmarks.load import load_on
from tests.benchmarks.versus.rows import rate_row


def mock_rate(lab):
    contract = lab.file("shop.json", inputs.openapi(lab.url))
    port = free_port()
    prism = [lab.peers.node("prism"), "mock", "-v", "silent", "-p", str(port), contract]
    command = lab.command("mock", lab.project(Shop=contract))
    with mocking(command) as (_, url), listening(prism, port):
        ours, theirs = lab.in_turn(3, load_on(lab, url), load_on(lab, f"http://127.0.0.1:{port}"))
    job = "`mock`, checked POST requests a second"
    yield rate_row(job, 1 / ours.seconds, "Prism", 1 / theirs.seconds, must=2, aim=4)
