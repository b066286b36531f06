"""Reading, checking and comparing in one process, beside the libraries that do each."""

import json
import sys
from functools import partial

import requests
import zeep
from openapi_schema_validator import OAS30Validator

from tests.benchmarks import inputs
from tests.benchmarks.measuring import MEGABYTE, timed
from tests.benchmarks.versus.rows import row
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Rules
from wirebench_core.schemas.check import Checker
from wirebench_core.toolbox.diff import compare
from wirebench_core.workbench import Workbench
from wirebench_soap.sending.incoming import read_outcome


def soap_reply(lab):
    wsdl = str(lab.file("shop.wsdl", inputs.wsdl(lab.url)))
    body = inputs.envelope(inputs.page(1000)).encode()
    with Workbench() as bench:
        _, contract = bench.read_contract(wsdl)
    client = zeep.Client(wsdl)
    binding = client.service._binding
    response = requests.Response()
    response.status_code, response._content = 200, body

    def with_wirebench():
        message = Message(body, content_type="text/xml")
        return read_outcome(message, 200, (contract, contract.operations["Go"])).result["items"]

    def with_zeep():
        reply = binding.process_reply(client, binding.get("Go"), response)
        return zeep.helpers.serialize_object(reply)

    def is_whole(items):
        return [item["id"] for item in items] == list(range(1000))

    jobs = (partial(timed, read, is_whole) for read in (with_wirebench, with_zeep))
    ours, theirs = lab.in_turn(15, *jobs)
    job = "SOAP reply of 1,000 records to JSON"
    yield row(job, ours.seconds, "zeep", theirs.seconds, must=5, aim=10)


def schema_check(lab):
    page = inputs.page_of(MEGABYTE)
    parsed = _parsed(json.dumps(page), "json").json
    checker, validator = Checker(inputs.PAGE_SCHEMA, {}), OAS30Validator(inputs.PAGE_SCHEMA)
    wrong = {**page, "items": [*page["items"], {**inputs.record(0), "id": "none"}]}
    assert len(checker.problems(wrong)) == len(list(validator.iter_errors(wrong))) == 1
    ours, theirs = lab.in_turn(
        7,
        partial(timed, lambda: checker.problems(parsed), _numbering(0)),
        partial(timed, lambda: list(validator.iter_errors(page)), _numbering(0)),
    )
    job = "Schema check of 1 MB of parsed JSON"
    yield row(job, ours.seconds, "openapi-schema-validator", theirs.seconds, must=50, aim=150)


def diffs(lab):
    sys.path.append(str(lab.peers.libraries))
    from deepdiff import DeepDiff
    from xmldiff.main import diff_trees

    page = inputs.page_of(2 * MEGABYTE)
    pages = page, inputs.changed(page)
    messages = [_parsed(json.dumps(each), "json") for each in pages]
    yield _diff_row(lab, "JSON", messages, "deepdiff", lambda: DeepDiff(*pages)["values_changed"])

    page = inputs.page(2 * MEGABYTE // 220)
    messages = [_parsed(inputs.envelope(each), "xml") for each in (page, inputs.changed(page))]
    trees = [message.xml for message in messages]
    xmldiff = partial(diff_trees, *trees, diff_options={"fast_match": True})
    yield _diff_row(lab, "XML", messages, "xmldiff", xmldiff)


def _diff_row(lab, kind, messages, peer, their_diff):
    ours, theirs = lab.in_turn(
        3,
        partial(timed, lambda: compare(*messages, Rules()).changes, _numbering(3)),
        partial(timed, their_diff, lambda changes: len(changes) >= 3),
        warm_up=False,
    )
    job = f"Diff of 2 MB of parsed {kind}, three changes"
    return row(job, ours.seconds, peer, theirs.seconds, must=50, aim=150)


def _parsed(text, form):
    message = Message(text.encode())
    getattr(message, form)
    return message


def _numbering(count):
    return lambda found: len(found) == count
