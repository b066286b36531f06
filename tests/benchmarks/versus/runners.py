"""`run` beside newman, Bruno and k6."""

from tests.benchmarks import report, suites
from tests.benchmarks.measuring import process
from tests.benchmarks.suites import our_run
from tests.benchmarks.versus.rows import row

K6_SCRIPT = """
import http from "k6/http";
import execution from "k6/execution";
import {check} from "k6";
export const options = {thresholds: {checks: ["rate==1"], http_reqs: [`count==${__ENV.COUNT}`]}};
export default function () {
  check(http.get(`${__ENV.URL}/${execution.scenario.iterationInTest}`), {
    status: (reply) => reply.status === 200,
    shop: (reply) => reply.json("shop") === "Teapots",
  });
}
"""


def one_request(lab):
    ours, newman = lab.in_turn(11, our_run(lab, 1), _newman(lab, 1))
    job = "`run`, 1 request, cold process"
    yield row(job, ours.seconds, "newman", newman.seconds, must=3, aim=4)


def many_requests(lab):
    ours, bruno = lab.in_turn(5, our_run(lab, 1000), _bruno(lab, 1000))
    newman = _newman(lab, 1000)()  # Once, as it is slow and only its memory is compared.
    job = "`run`, 1,000 requests, 2 assertions each, JUnit, empty cache"
    yield row(job, ours.seconds, "Bruno", bruno.seconds, must=7, aim=12)
    job = "The same, peak memory"
    yield row(job, ours.peak_bytes, "newman", newman.peak_bytes, must=3, aim=4, show=report.size)


def scripted_requests(lab):
    folder, junit = lab.folder(suites.postman(lab.url, 1000)), lab.folder() / "junit.xml"

    def job():
        cost = lab.wirebench("run", folder / "suite.json", "--reporter", f"junit={junit}")
        suites.check_report(junit, cases=1000)
        return cost

    ours, newman = lab.in_turn(3, job, _newman(lab, 1000), warm_up=False)
    job_name = "`run` of a Postman collection, 1,000 requests, 2 scripted tests each"
    yield row(job_name, ours.seconds, "newman", newman.seconds, must=3)


def added_requests(lab):
    job = "`run`, the time that 1,000 checked requests add to one"
    ours, k6 = _added(lab, "fast", at_once=1)
    yield row(job, ours, "k6", k6, must=0.6, aim=1)


def parallel_requests(lab):
    job = "The same with `--jobs 32`, 20 ms service"
    ours, k6 = _added(lab, "slow", at_once=32)
    yield row(job, ours, "k6, 32 users", k6, must=0.8, aim=1)


def _added(lab, route, at_once):
    """Each runner's time without its start, in which no Python process can match k6."""
    ours = [our_run(lab, count, "--jobs", at_once, route=route) for count in (1001, 1)]
    k6 = [_k6(lab, count, route, at_once) for count in (1001, 1)]
    many, one, k6_many, k6_one = lab.in_turn(5, *ours, *k6)
    return many.seconds - one.seconds, k6_many.seconds - k6_one.seconds


def _k6(lab, requests, route, users):
    quiet = ("--quiet", "--no-usage-report", "--address", "")
    load = ("--iterations", requests, "--vus", min(users, requests))
    variables = ("--env", f"URL={lab.url}/{route}", "--env", f"COUNT={requests}")
    script = lab.file("suite.js", K6_SCRIPT)
    return lambda: process(lab.peers.conda("k6"), "run", *quiet, *load, *variables, script)


def _newman(lab, requests):
    flags = ("suite.json", "-r", "junit", "--reporter-junit-export")
    return _peer_run(lab, suites.postman(lab.url, requests), requests, "newman", flags)


def _bruno(lab, requests):
    flags = ("--sandbox", "developer", "--reporter-junit")
    return _peer_run(lab, suites.bruno(lab.url, requests), requests, "bru", flags)


def _peer_run(lab, files, requests, program, flags):
    folder = lab.folder(files)
    junit = lab.folder() / "junit.xml"

    def job():
        cost = process(lab.peers.node(program), "run", *flags, junit, cwd=folder)
        suites.check_report(junit, cases=2 * requests)  # They report each assertion as a case.
        return cost

    return job
