"""`run` beside newman and Bruno."""

from tests.benchmarks import report, suites
from tests.benchmarks.measuring import process
from tests.benchmarks.suites import our_run
from tests.benchmarks.versus.rows import row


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


def parallel_requests(lab):
    jobs = our_run(lab, 1000, "--jobs", 32, route="slow"), _bruno(lab, 1000, route="slow")
    ours, bruno = lab.in_turn(3, *jobs, warm_up=False)
    job = "`run --jobs 32`, 1,000 requests, 20 ms service"
    yield row(job, ours.seconds, "Bruno, in series", bruno.seconds, must=15, aim=25)


def _newman(lab, requests):
    flags = ("suite.json", "-r", "junit", "--reporter-junit-export")
    return _peer_run(lab, suites.postman(lab.url, requests), requests, "newman", flags)


def _bruno(lab, requests, route="fast"):
    flags = ("--sandbox", "developer", "--reporter-junit")
    return _peer_run(lab, suites.bruno(lab.url, requests, route), requests, "bru", flags)


def _peer_run(lab, files, requests, program, flags):
    folder = lab.folder(files)
    junit = lab.folder() / "junit.xml"

    def job():
        cost = process(lab.peers.node(program), "run", *flags, junit, cwd=folder)
        suites.check_report(junit, cases=2 * requests)  # They report each assertion as a case.
        return cost

    return job
