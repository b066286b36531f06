"""A one-request project for trying auth, and a check that a secret went nowhere."""

import base64
import json
from urllib.parse import quote

SECRET = "pl4nted/s3cret+v&lue"


def write_api(cli, url, auth=None, **settings):
    """An API named Shop, with the request `Shop/Get`."""
    request = {"kind": "rest", "method": "GET", "url": url, "settings": settings}
    cli.write(
        {
            "wirebench.yaml": "formatVersion: 11\nname: Secured\n",
            "apis/Shop/api.yaml": json.dumps({"kind": "rest", "baseUrl": "", "auth": auth}),
            "apis/Shop/requests/Get.request.yaml": json.dumps(request),
        }
    )


def assert_hidden(cli, *shown, secret=SECRET):
    """The secret is not in what was shown, in the project, in History or in the cache."""
    stored = [path.read_bytes() for path in cli.project.parent.rglob("*") if path.is_file()]
    forms = (secret, quote(secret, safe=""), base64.b64encode(secret.encode()).decode())
    for content in (*stored, *(repr(each).encode() for each in shown)):
        for form in (*forms, secret.replace("&", "&amp;")):
            assert form.encode() not in content
