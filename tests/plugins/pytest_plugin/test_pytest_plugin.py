import subprocess
import sys

import pytest

from tests.support.suites import Shop, contents, reply


@pytest.fixture
def shop(cli, serve):
    shop = Shop(cli, serve)
    shop.script("/bad", reply({"why": "sold out"}, 409))
    shop.request("good", tags=["smoke"])
    shop.request("orders/bad")
    shop.sequence("good", "good")
    return shop


@pytest.fixture
def run_pytest(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-rA"]
        command += ["-p", "wirebench", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8")

    return run


def outcomes(done):
    lines = (line.partition(" - ")[0] for line in done.stdout.splitlines())
    return sorted(line for line in lines if line.startswith(("PASSED ", "FAILED ")))


def test_each_request_and_sequence_is_a_test(shop, run_pytest, project, tmp_path):
    (tmp_path / "test_other.py").write_text("def test_other(): pass")
    before = contents(project)
    done = run_pytest("--wirebench", "project")
    assert (done.returncode, contents(project)) == (1, before)
    assert outcomes(done) == [
        "FAILED project/wirebench.yaml::Shop/orders/bad",
        "PASSED project/wirebench.yaml::Shop/good",
        "PASSED project/wirebench.yaml::sequences/Flow",
    ]
    assert "expected 200, actual 409" in done.stdout
    assert "sold out" in done.stdout


def test_k_selects_by_name_or_tag_beside_other_tests(shop, run_pytest, tmp_path):
    (tmp_path / "test_other.py").write_text("def test_other(): pass")
    done = run_pytest("--wirebench", "project", ".", "-onorecursedirs=project", "-ksmoke or other")
    assert outcomes(done) == [
        "PASSED project/wirebench.yaml::Shop/good",
        "PASSED test_other.py::test_other",
    ]
    assert shop.paths == ["/good"]


def test_options_reach_the_run_and_a_test_id_selects_one_row(shop, run_pytest, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_KEY", "planted-secret")
    shop.cli.write({"environments/ci.yaml": "properties: {a: 1}", "rows.csv": "c\n3\n4\n"})
    shop.request("good", url="/${a}/${b}/${c}/${secret:key}")
    done = run_pytest(
        "--wirebench=project",
        "--wirebench-env=ci",
        "--wirebench-var=b=2",
        "--wirebench-data=project/rows.csv",
        "--wirebench-baseline",
        "--wirebench-require-baseline",
        "--showlocals",
        "project/wirebench.yaml::Shop/good (2)",
    )
    assert (done.returncode, shop.paths) == (1, ["/1/2/4/planted-secret"])
    assert "baseline-missing" in done.stdout
    assert "planted-secret" not in done.stdout


def test_xdist_keeps_requests_that_share_cookies_on_one_worker(shop, run_pytest):
    shop.script("/login", reply({}, headers=[("Set-Cookie", "visit=1")]))
    shop.script("/mine", lambda request: reply({}, 200 if request.cookies else 401))
    shop.request("login", settings={"sendCookies": True})
    for number in range(6):
        shop.request(f"mine{number}", url="/mine", settings={"sendCookies": True})
    done = run_pytest("--wirebench", "project", "-p", "xdist", "-n", "2", "-k", "not bad")
    assert (done.returncode, len(outcomes(done))) == (0, 9), done.stdout


def test_a_broken_project_is_a_usage_error(shop, run_pytest):
    shop.cli.write({"apis/Shop/requests/z.request.yaml": "url: ["})
    done = run_pytest("--wirebench", "project")
    assert (done.returncode, shop.seen) == (4, [])
    assert "project-file-invalid" in done.stderr


def test_without_the_option_nothing_of_wirebench_is_loaded(run_pytest, tmp_path):
    (tmp_path / "test_loaded.py").write_text(
        "import sys\n"
        "def test_loaded():\n"
        "    assert [name for name in sys.modules if 'wirebench' in name] == ['wirebench_pytest']\n"
    )
    assert run_pytest().returncode == 0


@pytest.mark.parametrize("flags", [(), ("-p", "xdist", "-n", "1")])
def test_it_does_not_pass_when_every_chosen_test_is_skipped(shop, run_pytest, tmp_path, flags):
    (tmp_path / "test_other.py").write_text("def test_other(): pass")
    shop.sequence({"request": "good", "if": "${go}"}, inputs={"go": {"default": False}})
    assert shop.run("sequences/Flow").code == 2
    done = run_pytest("--wirebench", "project", ".", "-k", "Flow or other", *flags)
    assert (done.returncode, "every Wirebench test was skipped" in done.stdout) == (5, True)
    assert run_pytest("--wirebench", "project", "-k", "Flow or good", *flags).returncode == 0
