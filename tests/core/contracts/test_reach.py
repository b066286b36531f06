"""A contract from a public address cannot make `import` fetch from a private one.

All servers are on loopback. `::1` is called public, in place of the true classifier.
"""

import json
import socket

import pytest
from werkzeug import Request, Response
from werkzeug.serving import make_server

from wirebench_core.errors import RefusedError
from wirebench_core.toolbox.http import address_of, reach

SCHEMA = {"type": "object", "properties": {"inside": {"type": "string"}}}


def contract(*references):
    schema = {"allOf": [{"$ref": each} for each in references]}
    post = {"requestBody": {"content": {"application/json": {"schema": schema}}}, "responses": {}}
    info = {"title": "Api", "version": "1"}
    return {"openapi": "3.0.3", "info": info, "paths": {"/a": {"post": post}}}


class Site:
    """Serves `pages` by path. A text is where the path redirects to."""

    def __init__(self, serve, host):
        self.pages, self.asked = {"/schema": SCHEMA}, []
        server = make_server(host, 0, Request.application(self._answer), threaded=True)
        serve.run(server)
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{server.port}"

    def _answer(self, request):
        self.asked.append(request.path)
        page = self.pages[request.path]
        if isinstance(page, str):
            return Response(status=302, headers={"Location": page})
        return Response(json.dumps(page), content_type="application/json")


@pytest.fixture
def public(serve, monkeypatch):
    monkeypatch.setattr(reach, "is_public", "::1".__eq__)
    return Site(serve, "::1")


@pytest.fixture
def private(serve):
    return Site(serve, "127.0.0.1")


@pytest.mark.parametrize("options", [(), ("--header", "X-Key: 1")])
@pytest.mark.parametrize("way", ["address", "name", "redirect", "root", "nested"])
def test_a_public_contract_gets_nothing_private(cli, public, private, way, options):
    inside = f"{private.url}/schema"
    public.pages |= {"/moved": inside, "/part": {"$ref": inside}}
    public.pages["/api"] = {
        "address": contract(inside),
        "name": contract(inside.replace("127.0.0.1", "localhost")),
        "redirect": contract("/moved"),
        "root": inside,
        "nested": contract("/part"),
    }[way]
    ran = cli("import", f"{public.url}/api", *options)
    assert "private network" in ran.out + ran.err
    assert private.asked == []


def test_a_local_contract_does_not_lend_its_reach_to_a_public_part(cli, public, private):
    public.pages["/part"] = {"$ref": f"{private.url}/schema"}
    cli.write({"api.json": json.dumps(contract(f"{public.url}/part"))})
    ran = cli("import", "api.json")
    assert "private network" in ran.out + ran.err
    assert private.asked == []


@pytest.mark.parametrize("start", ["file", "private", "public"])
def test_a_contract_reaches_its_own_side_and_what_is_public(cli, public, private, start):
    sites = [public] if start == "public" else [public, private]
    document = contract(*(f"{site.url}/schema" for site in sites))
    public.pages["/api"] = private.pages["/api"] = document
    cli.write({"api.json": json.dumps(document)})
    cli.json("import", "api.json" if start == "file" else f"{sites[-1].url}/api")
    assert all("/schema" in site.asked for site in sites)


@pytest.mark.parametrize(
    "ip",
    [
        *("127.0.0.1", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.0.1", "169.254.0.1"),
        *("100.64.0.1", "224.0.0.1", "::", "::1", "fd00::1", "fe80::1%eth0"),
        *("::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
    ],
)
def test_these_are_not_public(ip):
    assert not reach.is_public(ip)


@pytest.mark.parametrize("ip", ["1.2.3.4", "2a00::1", "::ffff:1.2.3.4", "64:ff9b::102:304"])
def test_these_are_public(ip):
    assert reach.is_public(ip)


@pytest.mark.parametrize("host", ["inside.example", "intranet", "a.localhost", "10.0.0.1"])
def test_behind_a_proxy_the_name_is_looked_up(monkeypatch, host):
    def look_up(name, port):
        return [(0, 0, 0, "", ("10.0.0.1" if "inside" in name else "1.2.3.4", 0))]

    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    chain = reach.Reach(went_public=False)
    chain.approach(address_of("http://outside.example"), by_proxy=True)
    with pytest.raises(RefusedError, match="private network"):
        chain.approach(address_of(f"http://{host}"), by_proxy=True)
