"""A large reply is checked and printed without being copied many times."""

import json
import tracemalloc

from werkzeug import Response

from tests.support.suites import Shop

BODY = json.dumps([{"n": number % 1000, "tags": []} for number in range(100_000)]).encode()


def shop_answering(cli, serve, body):
    shop = Shop(cli, serve)
    shop.script("/a", Response(body, content_type="application/json"))
    shop.request("a", assertions=[])
    return shop


def test_a_reply_with_no_assertions_is_not_built_into_values(cli, serve):
    shop = shop_answering(cli, serve, BODY)
    shop.run()  # The imports are no part of the measure.
    tracemalloc.start()
    code = shop.run().code
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert code == 0
    assert peak < 8 * len(BODY)  # The server, in this process, takes part of it.


def test_one_that_is_cut_short_still_fails(cli, serve):
    ran = shop_answering(cli, serve, BODY[:-1]).run()
    assert (ran.code, "well-formed JSON" in ran.out) == (1, True)


def test_send_prints_all_of_it(cli, serve):
    text = json.dumps(json.loads(BODY), indent=1)
    shop_answering(cli, serve, text)
    out = cli("send", "a").out
    assert (text in out, out.endswith("\n"), out.endswith("\n\n")) == (True, True, False)
