"""Peak memory beside the size of a reply."""

import json
from functools import partial

from tests.benchmarks import inputs, report
from tests.benchmarks.agents import StdioAgent
from tests.benchmarks.measuring import MEGABYTE, memory_of
from tests.benchmarks.versus.rows import row

SIZE = 50 * MEGABYTE

_row = partial(row, must=1 / 6, aim=1 / 4, show=report.size)


def large_reply(lab):
    page = inputs.page_of(SIZE)
    size = (lab.served / "large.json").write_text(json.dumps(page))
    project = lab.folder(
        {
            "wirebench.yaml": "name: Large",
            "apis/Files/api.yaml": f"baseUrl: {lab.url}",
            "apis/Files/requests/Large.request.yaml": "url: /files/large.json",
        }
    )
    sent = lab.wirebench("send", "Large", "--project", project).showing("200 OK")
    yield _row("`send`, peak memory", sent.peak_bytes, "The reply", size)

    project = lab.project(Shop=lab.file("shop.json", inputs.openapi(lab.url)))
    peak = _peak_of_call(lab, project, "shop_files", {"path": {"id": "large.json"}})
    yield _row("The same, an MCP REST call", peak, "The reply", size)

    with_token = json.dumps({"accessToken": "q8Zr2LmX0vB7nK4tY1wP", **page})
    size = (lab.served / "token.json").write_text(with_token)
    peak = _peak_of_call(lab, project, "shop_files", {"path": {"id": "token.json"}})
    yield _row("The same, with a credential to mask", peak, "The reply", size)

    records = SIZE // 231
    size = (lab.served / "large.xml").write_text(inputs.envelope(inputs.page(records)))
    project = lab.project(Shop=lab.file("shop.wsdl", inputs.wsdl(lab.url, "files/large.xml")))
    peak = _peak_of_call(lab, project, "shop_go", {"id": 1})
    yield _row("The same, an MCP SOAP call", peak, "The reply", size)


def _peak_of_call(lab, project, tool, arguments):
    with StdioAgent(lab.command("mcp", "--project", project, "--allow-send")) as agent:
        agent.call(tool, arguments, inputs.LAST_NAME)
        return memory_of(agent.server.pid, "VmHWM")
