import json

import pytest

from tests.support.raw_http import OK
from wirebench_core.toolbox.http import CookieJar, address_of

LONG_AGO = "Expires=Thu, 01-Jan-1970 00:00:01 GMT"


@pytest.mark.parametrize(
    ("source", "attributes", "target", "is_sent"),
    [
        ("http://shop.test", "", "http://shop.test:81/a", True),
        ("http://shop.test", "", "http://api.shop.test", False),
        ("http://shop.test", "Domain=.SHOP.test", "http://api.shop.test", True),
        ("http://api.shop.test", "Domain=shop.test", "http://shop.test", True),
        ("http://shop.test", "Domain=shop.test", "http://myshop.test", False),
        ("http://shop.test", "Domain=other.test", "http://other.test", False),
        ("http://shop.test", "Domain=test", "http://other.test", False),
        ("http://shop.co.uk", "Domain=co.uk", "http://other.co.uk", False),
        ("http://ada.github.io", "Domain=github.io", "http://bob.github.io", False),
        ("http://co.uk", "Domain=co.uk", "http://shop.co.uk", False),
        ("http://api.shop.co.uk", "Domain=shop.co.uk", "http://www.shop.co.uk", True),
        ("http://localhost", "Domain=localhost", "http://localhost", True),
        ("http://intranet", "", "http://intranet.local", False),
        ("http://127.0.0.1", "Domain=0.0.1", "http://127.0.0.1", False),
        ("http://[::1]:1", "", "http://[::1]:2", True),
        ("http://shop.test/a/login?b=/c", "", "http://shop.test/a?x", True),
        ("http://shop.test/a/login", "", "http://shop.test/ab", False),
        ("http://shop.test/a/login", "Path=/b/", "http://shop.test/b/c", True),
        ("https://shop.test", "Secure", "http://shop.test", False),
        ("https://shop.test", "secure; HttpOnly; SameSite=Lax", "https://shop.test", True),
        ("http://shop.test", LONG_AGO, "http://shop.test", False),
        ("http://shop.test", f"Max-Age=60; {LONG_AGO}", "http://shop.test", True),
        ("http://shop.test", "Expires=Fri, 31 Dec 9999 23:59:59 GMT", "http://shop.test", True),
        ("http://shop.test", "Expires=never; Max-Age=soon", "http://shop.test", True),
    ],
)
def test_a_cookie_goes_only_where_it_belongs(source, attributes, target, is_sent):
    jar = CookieJar()
    jar.store(address_of(source), [f'id="a=b"; {attributes}'])
    assert jar.header(address_of(target)) == ('id="a=b"' if is_sent else "")


def test_cookies_are_replaced_deleted_and_ordered():
    jar, address = CookieJar(), address_of("http://shop.test/cart/1")
    jar.store(address, ["a=1; Path=/", "b=1; Path=/", "gone=1", "a=deep", "malformed", "=x"])
    jar.store(address, ["a=2; Path=/", "gone=; Max-Age=0"])
    assert jar.header(address) == "a=deep; a=2; b=1"


def test_a_run_sends_back_a_cookie_for_localhost(cli, raw):
    server = raw(OK.replace(b"OK\r\n", b"OK\r\nSet-Cookie: visit=abc123; Domain=localhost\r\n"))
    url = server.url.replace("127.0.0.1", "localhost")
    request = json.dumps({"kind": "rest", "url": url, "settings": {"sendCookies": True}})
    cli.write(
        {
            "wirebench.yaml": "formatVersion: 11\nname: Cookies\n",
            "apis/Depot/api.yaml": "kind: rest\n",
            "apis/Depot/requests/1.request.yaml": request,
            "apis/Depot/requests/2.request.yaml": request,
        }
    )
    cli("run", ".")
    assert [b"Cookie: visit=abc123\r\n" in sent for sent in server.requests] == [False, True]
