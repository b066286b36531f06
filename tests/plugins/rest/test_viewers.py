"""`import` of a page that only shows a contract."""

import json

import pytest
from fastapi import FastAPI
from werkzeug import Response

SPEC = json.dumps({"openapi": "3.1.0", "servers": [{"url": "/v1"}], "paths": {"/a": {"get": {}}}})
STOCK = (
    'SwaggerUIBundle({url: "https://petstore.swagger.io/v2/swagger.json", configUrl: "/config"})'
)


@pytest.fixture
def site(serve):
    def start(page, **others):
        texts = {"ui/": f"<!-- Ours -->\n<!DOCTYPE html>{page}", "api-docs": SPEC, **others}

        def respond(request):
            text = texts.get(request.path[1:])
            return Response(text, 200 if text else 404)

        return serve.function(respond)

    return start


@pytest.mark.parametrize(
    ("page", "others"),
    [
        ('<div id="swagger-ui" data-source="/api-docs"></div>', {}),
        ("<redoc spec-url='../api&#45;docs'></redoc>", {}),
        ('<script>Redoc.init("/api-docs", {})</script>', {}),
        ('<script>SwaggerUIBundle({url: "/api\\u002Ddocs", validatorUrl: "/no"})</script>', {}),
        (
            '<script src="./swagger-ui.js"></script><script src="swagger-initializer.js"></script>',
            {"ui/swagger-initializer.js": STOCK, "config": '{"url": "\\/api-docs"}'},
        ),
        (
            '<script src="./swagger-ui-init.js"></script>',
            {"ui/swagger-ui-init.js": f'var options = {{"swaggerDoc": {SPEC}}};'},
        ),
        (f'<script>const __redoc_state = {{"spec":{{"data":{SPEC}}}}};</script>', {}),
    ],
)
def test_a_page_leads_to_its_document(cli, site, page, others):
    url = site(page, **others)
    assert cli.json("import", f"{url}/ui/", "--name", "It")["added"][0]["operations"] == 1
    assert f"baseUrl: {url}/v1" in (cli.project / "apis/It/api.yaml").read_text()
    (kept,) = (cli.project / "apis/It/definition").glob("[!m]*")
    assert kept.read_text() == SPEC


@pytest.mark.parametrize("page", ["docs", "redoc"])
def test_fastapis_pages(cli, serve, page):
    app = FastAPI(title="Shelter")
    app.get("/cats", operation_id="cats")(lambda: ["Tom"])
    cli.json("import", f"{serve.asgi(app)}/{page}")
    assert cli.json("call", "shelter_cats")["result"] == ["Tom"]


@pytest.mark.parametrize(
    ("page", "said"),
    [
        ('<script>SwaggerUIBundle({urls: [{url: "/a"}, {url: "/b"}]})</script>', "2 contracts"),
        ('<redoc spec-url="/gone"></redoc>', "/gone answered 404"),
        ('<redoc spec-url="file:///contract.json"></redoc>', "may not refer to"),
        ('<redoc spec-url="/ui/"></redoc>', "is a web page"),
        ('<form data-url="/api-docs">Log in</form>', "is a web page"),
    ],
)
def test_a_page_that_names_no_one_document_is_refused(cli, site, page, said):
    ran = cli("import", f"{site(page)}/ui/")
    assert ran.code != 0
    assert said in ran.err
