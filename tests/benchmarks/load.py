"""Loads a mock of the generated shop with wrk."""

import json
import re

import requests

from tests.benchmarks import inputs
from tests.benchmarks.measuring import Cost, process

SCRIPT = f"""
wrk.method = "POST"
wrk.headers["Content-Type"] = "application/json"
wrk.body = '{json.dumps(inputs.record(1))}'
"""


def load_on(lab, url, seconds=2):
    """A job that posts valid requests on 16 connections. Its cost is the time for each."""
    target = f"{url}/add/1"
    assert requests.post(target, json=inputs.record(1)).json().keys() == inputs.FIELDS.keys()
    refused = requests.post(target, json={"id": "none"})
    assert refused.status_code in (400, 422), "The mock does not check requests."
    script = lab.file("post.lua", SCRIPT)

    def job():
        output = process("wrk", "-t1", "-c16", f"-d{seconds}s", "-s", script, target).output
        assert not re.search("Non-2xx|Socket errors", output), output
        return Cost(1 / float(re.search(r"Requests/sec:\s*(\S+)", output)[1]))

    return job
