"""A small REST service with its contract, for trying the MCP server on."""

import json
import threading
from textwrap import dedent

from werkzeug import Response

TOKEN = "tok/3n+with=signs-0123456789"

CONTRACT = """
openapi: 3.0.3
info: {title: Shop, version: "1"}
paths:
  /orders/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: integer, format: int64}}]
    get:
      operationId: getOrder
      summary: Get an order
      tags: [orders]
      responses:
        "200":
          description: ""
          content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
    delete: {operationId: getRidOfOrder, tags: [orders], responses: {"204": {description: ""}}}
  /orders:
    post:
      operationId: createOrder
      summary: Create an order
      tags: [orders]
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Order"}}}
      responses: {"200": {description: ""}}
  /login:
    post: {operationId: logIn, tags: [users], responses: {"200": {description: ""}}}
  /me:
    get:
      operationId: whoAmI
      tags: [users]
      parameters: [{name: X-Session, in: header, schema: {type: string}}]
      responses: {"200": {description: ""}}
  /hang:
    get: {operationId: hang, tags: [other], responses: {"200": {description: ""}}}
components:
  schemas:
    Order:
      type: object
      required: [item]
      additionalProperties: false
      properties:
        item: {type: string}
        id: {type: integer, format: int64}
        price: {type: number, minimum: 0, exclusiveMinimum: true}
        note: {type: string, nullable: true}
        counts: {type: array, items: {type: integer}}
        anything: {type: array}
        parent: {$ref: "#/components/schemas/Order"}
"""


class Shop:
    """It answers as `answer` last said, except at /login, /me and /hang."""

    def __init__(self, cli, serve, name="Shop"):
        self.cli = cli
        self.received = []
        self.hanging = threading.Semaphore(0)
        self.release = threading.Event()
        self.answer({"item": "tea"})
        self.url = serve.function(self._respond)
        serve.callback(self.release.set)
        self.contract = cli.project.parent / f"{name}.yaml"
        self.contract.write_text(f"{CONTRACT}servers: [{{url: '{self.url}'}}]\n")
        cli.json("import", self.contract, "--name", name)

    def answer(self, body, content_type="application/json", status=200, headers=None):
        content = body if isinstance(body, str | bytes) else json.dumps(body)
        self._reply = (content, status, headers, None, content_type)

    def save(self, text="url: /orders/1", name="Mine"):
        """Write the saved request `Shop/NAME`."""
        self.cli.write({f"apis/Shop/requests/{name}.request.yaml": dedent(text)})

    def _respond(self, request):
        request.get_data()
        self.received.append(request)
        if request.path == "/login":
            body = json.dumps({"user": "ann", "accessToken": TOKEN})
            return Response(body, 200, {"Set-Cookie": "sid=c00kie-value-1"}, "application/json")
        if request.path == "/me":
            seen = {"seen": request.headers.get("X-Session")}
            return Response(json.dumps(seen), content_type="application/json")
        if request.path == "/hang":
            self.hanging.release()
            self.release.wait()
        return Response(*self._reply)
