"""Peak memory beside the size of a reply."""

import json

from tests.benchmarks import inputs, report
from tests.benchmarks.measuring import MEGABYTE
from tests.benchmarks.versus.rows import row


def large_reply(lab):
    size = (lab.served / "large.json").write_text(json.dumps(inputs.page_of(50 * MEGABYTE)))
    project = lab.folder(
        {
            "wirebench.yaml": "name: Large",
            "apis/Files/api.yaml": f"baseUrl: {lab.url}",
            "apis/Files/requests/Large.request.yaml": "url: /files/large.json",
        }
    )
    sent = lab.wirebench("send", "Large", "--project", project).showing("200 OK")
    job = "`send`, peak memory"
    yield row(job, sent.peak_bytes, "The reply", size, must=1 / 6, aim=1 / 4, show=report.size)
