"""`check` beside Schemathesis, on a FastAPI service with ten seeded faults."""

import json
import os

from lxml import etree

from tests.benchmarks.measuring import Cost, process
from tests.benchmarks.versus.rows import row
from tests.plugins.check.test_seeded_services import FAULTS, running

TOKEN = "trial-token"
SEEDED = FAULTS["clinic"]


def seeded_faults(lab):
    """Both start from the contract's URL, on a fresh service. We must find every fault."""
    ours, theirs = lab.in_turn(3, lambda: _check(lab), lambda: _schemathesis(lab))
    job = "`import` and `check` of a REST service with 10 faults"
    yield row(job, ours.seconds, "Schemathesis", theirs.seconds, must=5, aim=10)


def _check(lab):
    project = ("--project", lab.folder())
    with running("clinic", "faulty") as url:
        source = f"{url}/openapi.json"
        imported = lab.wirebench("import", source, "--name", "Svc", *project, empty_cache=True)
        lab.wirebench("auth", "set", "Svc", "bearer", *project)
        checked = lab.wirebench(
            *("check", "--writes", "--seed", "1", "--json", *project),
            env=os.environ | {"WIREBENCH_SECRET_SVC_TOKEN": TOKEN},
            exit_codes=(1,),
            empty_cache=True,
        )
    findings = json.loads(checked.output)["findings"]
    assert {(each["operation"].partition("/")[2], each["kind"]) for each in findings} == SEEDED
    return Cost(imported.seconds + checked.seconds)


def _schemathesis(lab):
    folder = lab.folder()
    with running("clinic", "faulty") as url:
        cost = process(
            *(lab.peers.python("schemathesis", "schemathesis"), "run", f"{url}/openapi.json"),
            *("--header", f"Authorization: Bearer {TOKEN}", "--seed", "1"),
            *("--report", "junit", "--report-junit-path", "junit.xml"),
            cwd=folder,
            exit_codes=(1,),
        )
    failed = etree.parse(folder / "junit.xml").xpath("//testcase[failure]/@name")
    faulty = {operation for operation, _ in SEEDED}
    assert len(faulty.intersection(failed)) > len(faulty) / 2, f"It found faults only in {failed}."
    return cost
