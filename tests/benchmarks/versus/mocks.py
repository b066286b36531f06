"""`mock` beside Prism."""

from tests.benchmarks import inputs
from tests.benchmarks.lab import free_port, listening, mocking
from tests.benchmarks.load import load_on
from tests.benchmarks.versus.rows import rate_row

PRISM_WARM_UP_SECONDS = 30
"""Node compiles it as it runs, and it takes this long to reach its full rate."""


def mock_rate(lab):
    contract = lab.file("shop.json", inputs.openapi(lab.url))
    port = free_port()
    prism = [lab.peers.node("prism"), "mock", "-v", "silent", "-p", str(port), contract]
    command = lab.command("mock", lab.project(Shop=contract))
    with mocking(command) as (_, url), listening(prism, port):
        their_url = f"http://127.0.0.1:{port}"
        load_on(lab, their_url, seconds=PRISM_WARM_UP_SECONDS)()
        ours, theirs = lab.in_turn(3, load_on(lab, url), load_on(lab, their_url))
    job = "`mock`, checked POST requests a second"
    yield rate_row(job, 1 / ours.seconds, "Prism", 1 / theirs.seconds, must=3, aim=6)
