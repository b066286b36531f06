import time
from email.utils import formatdate

import pytest

from tests.plugins.workflows.shop import ORDERS, Shop, order, record_order
from tests.support.mcp import embed


@pytest.mark.parametrize(("seconds", "reason"), [(-60, None), (3600, "cap-reached")])
def test_a_poll_heeds_a_retry_after_that_is_a_date(cli, serve, seconds, reason):
    shop = Shop()

    @shop.app.middleware("http")
    async def ask_to_wait(request, answer):
        response = await answer(request)
        response.headers["Retry-After"] = formatdate(time.time() + seconds, usegmt=True)
        return response

    cli.json("import", f"{serve.asgi(shop.app)}/openapi.json")
    with embed(cli.project, "--allow-send", "--allow-write") as agent:
        for inputs in ORDERS:
            record_order(agent, inputs)
        agent.call("wireframe_compile", protocol="order")
        ran = agent.call("wireframe_run", protocol="order", inputs=order("zed", L1=1))
    assert (ran["reachedGoal"], ran.get("reason", {}).get("code")) == (not reason, reason)
