"""`auth: {type: login}` and shared headers, against a server that counts its logins."""

import base64
import json
import time

import pytest
from werkzeug import Response

from tests.support.suites import reply
from wirebench_core.errors import WirebenchError
from wirebench_core.model.gates import Gates
from wirebench_core.workbench import Workbench

LOGIN = {"type": "login", "request": "Shop/Login", "token": "$.pass_"}


class Service:
    """Gives the tokens `granted-0001` and on, and takes only the newest."""

    def __init__(self, shop):
        self.shop, self.logins, self.valid, self.extra = shop, 0, None, {}
        shop.script("/Login", self._log_in)
        shop.request("Login", '{"password": "${secret:shop_password}"}', assertions=[])
        for name in "abcd":
            shop.script(f"/{name}", self._guarded)
            shop.request(name)
        self.configure()

    def configure(self, auth=LOGIN, **keys):
        text = json.dumps({"baseUrl": self.shop.url, "auth": auth, **keys})
        self.shop.cli.write({"apis/Shop/api.yaml": text})

    def _log_in(self, request):
        self.logins += 1
        self.valid = f"granted-{self.logins:04}"
        return reply({"pass_": self.valid, **self.extra})

    def _guarded(self, request):
        given = request.headers.get("Authorization")
        return reply({"saw": given}, 200 if given == f"Bearer {self.valid}" else 401)


@pytest.fixture
def service(shop, monkeypatch):
    monkeypatch.setenv("WIREBENCH_SECRET_SHOP_PASSWORD", "open sesame")
    return Service(shop)


@pytest.fixture
def bench(service):
    with Workbench(service.shop.cli.project) as bench:
        yield bench


def test_jobs_share_one_login_that_is_no_test_and_is_masked(shop, service):
    ran = shop.run("--jobs", "4", "--json", "--verbose")
    assert (ran.code, service.logins) == (0, 1)
    assert [row["name"] for row in ran.json["requests"]] == list("abcd")
    assert "authorization" not in shop.seen[0]["headers"]
    sent = shop.cli("send", "Shop/a").out
    assert "granted-" not in ran.out + sent
    assert "saw" in sent


def test_the_login_can_be_sent_by_its_name(shop, service):
    assert (shop.cli("send", "Shop/Login").code, service.logins) == (0, 1)


def test_a_401_brings_one_new_login_and_one_more_try(shop, service, bench):
    bench.send("Shop/a")
    service.valid = None
    assert bench.send("Shop/b")["status"] == 200
    shop.script("/c", reply({}, 401))
    assert bench.send("Shop/c")["status"] == 401
    assert shop.paths == ["/Login", "/a", "/b", "/Login", "/b", "/c", "/Login", "/c"]


def test_a_request_with_a_token_of_its_own_is_not_tried_again(shop, service):
    shop.request("a", headers=[{"name": "Authorization", "value": "Bearer wrong"}])
    assert (shop.cli("send", "Shop/a").code, shop.paths.count("/a")) == (1, 1)


def test_a_write_that_was_redirected_is_not_repeated(shop, service):
    shop.script("/a", Response("", 303, {"Location": "/gone"}))
    shop.script("/gone", reply({}, 401))
    shop.request("a", "{}")
    assert (shop.cli("send", "Shop/a").code, shop.paths.count("/a")) == (1, 1)


@pytest.mark.parametrize("told_by", ["expires_in", "jwt"])
def test_a_token_is_renewed_before_it_expires(shop, service, bench, monkeypatch, told_by):
    now = time.time()
    claims = base64.urlsafe_b64encode(json.dumps({"exp": now + 600}).encode()).decode()
    answers = {"expires_in": {"pass_": "t0", "expires_in": 600}, "jwt": {"pass_": f"e.{claims}.s"}}
    shop.script("/Login", reply(answers[told_by]))
    shop.script("/a", reply({}))
    for elapsed, logins in ((0, 1), (560, 1), (580, 2)):
        monkeypatch.setattr(time, "time", lambda at=now + elapsed: at)
        bench.send("Shop/a")
        assert shop.paths.count("/Login") == logins


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (reply({"detail": "No such account"}, 401), "401 UNAUTHORIZED. Its reply"),
        (reply({"other": 1}), "has no token"),
        (reply({"pass_": None}), "has no token"),
        (reply({"pass_": ""}), "no token"),
    ],
)
def test_a_failed_login_errors_each_request_and_is_sent_once(shop, service, answer, said):
    shop.script("/Login", answer)
    rows = shop.rows("--jobs", "2", "--retry", "2", code=3)
    assert [row["error"]["code"] for row in rows] == ["login-failed"] * 4
    assert all(said in row["error"]["message"] for row in rows)
    assert shop.paths == ["/Login"]


def test_a_login_that_needs_itself_is_refused(shop, service):
    shop.request("Login", "{}", auth=LOGIN | {"request": "Shop/b"})
    assert shop.cli("send", "Shop/a").error_code == "login-loop"
    shop.request("Login", '["${#Login#token}"]')
    assert "login itself" in shop.cli("send", "Shop/a").err
    assert shop.seen == []


def test_what_it_took_goes_to_no_other_origin(shop, service, serve):
    seen = []
    other = serve.function(lambda request: seen.append(request.headers) or reply({}))
    shop.request("a", url=f"{other}/a")
    assert (shop.cli("send", "Shop/a").error_code, seen) == ("login-origin", [])
    shop.script("/b", Response("", 302, {"Location": other}))
    shop.request("b", settings={"followRedirects": True})
    assert shop.cli("send", "Shop/b").code == 0
    assert "granted" not in str(seen[0])


def test_a_login_at_another_host_serves_the_containers_address(shop, service, serve):
    shop.request("Login", "{}", url=serve.function(service._log_in))
    assert shop.cli("send", "Shop/a").code == 0


def test_an_edit_of_the_address_ends_the_session(shop, service, bench, serve):
    bench.send("Shop/a")
    bench.reload()
    bench.send("Shop/a")
    assert service.logins == 1
    shop.url = serve.function(shop._answer)
    service.configure()
    bench.reload()
    bench.send("Shop/a")
    assert shop.paths[-2:] == ["/Login", "/a"]


def test_each_environment_has_its_own_session(shop, service, bench):
    shop.cli.write({f"environments/{name}.yaml": f"name: {name}" for name in ("one", "two")})
    shop.script("/a", reply({}))
    for name in ("one", "two", "one"):
        bench.send("Shop/a", environment=name)
    assert service.logins == 2


def test_a_read_only_agent_is_logged_in_but_cannot_send_the_login(shop, service):
    with Workbench(shop.cli.project, gates=Gates(agent=True, read_only=True)) as bench:
        assert bench.send("Shop/a")["status"] == 200
        with pytest.raises(WirebenchError, match="read-only"):
            bench.send("Shop/Login")


def test_a_sequence_logs_in_with_cookies_and_values(shop, service):
    cookies = [("Set-Cookie", "sessionid=first-session"), ("Set-Cookie", "csrftoken=form-token-1")]
    shop.script("/Login", reply({"user": {"tenant": "tenant-77"}}, headers=cookies))
    transfers = [{"name": "tenant", "from": "body", "expression": "$.user.tenant"}]
    shop.sequence({"request": "Login", "transfers": transfers}, name="Sign in")
    headers = [{"name": "X-Tenant", "value": "${#Login#tenant}"}]
    service.configure({"type": "login", "sequence": "Sign in"}, headers=headers)
    shop.request("write", "{}")
    ran = shop.cli("send", "Shop/write")
    sent = shop.seen[-1]["headers"]
    assert sent["cookie"] == "sessionid=first-session; csrftoken=form-token-1"
    assert (sent["x-csrftoken"], sent["x-tenant"]) == ("form-token-1", "tenant-77")
    assert not any(each in ran.out for each in ("first-session", "form-token-1", "tenant-77"))
    assert "SHOP_PASSWORD" in shop.cli("secrets", "list", ".", "Shop/a").out


def test_its_secrets_are_listed_and_a_dry_run_sends_nothing(shop, service):
    shop.request("a", query=[{"name": "key", "value": "${#Login#token}"}])
    assert "SHOP_PASSWORD" in shop.cli("secrets", "list", ".", "Shop/a").out
    assert (shop.run("--dry-run").code, shop.seen) == (0, [])


def test_the_nearest_header_wins(shop):
    def rows(**values):
        return [{"name": name, "value": value} for name, value in values.items()]

    shop.cli.write(
        {
            "apis/Shop/api.yaml": json.dumps(
                {"baseUrl": shop.url, "headers": rows(A="${tenant}", B="api", C="api")}
            ),
            "apis/Shop/requests/In/folder.yaml": json.dumps({"headers": rows(b="in", c="in")}),
        }
    )
    shop.request("In/a", headers=rows(C="own"))
    assert shop.run("--var", "tenant=t1").code == 0
    assert [shop.seen[0]["headers"][name] for name in "abc"] == ["t1", "in", "own"]
