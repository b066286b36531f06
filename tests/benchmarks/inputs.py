"""Generated contracts and messages of any size. They describe one shop that lists customers."""

import json

from tests.plugins.soap import contracts

RECORDS_IN_A_KILOBYTE = 6
LAST_NAME = "Customer 5"
"""A page of the default size was read to its end if this came out of it."""

SOAP_REPLIES = {"kilobyte": 3, "short": 1}
"""The records in the reply of each SOAP route."""

FIELDS = {
    "id": ("integer", "int"),
    "name": ("string", "string"),
    "email": ("string", "string"),
    "balance": ("number", "decimal"),
    "active": ("boolean", "boolean"),
    "created": ("string", "dateTime"),
    "visits": ("integer", "long"),
    "city": ("string", "string"),
}
RECORD_SCHEMA = {
    "type": "object",
    "required": list(FIELDS),
    "properties": {name: {"type": kind} for name, (kind, _) in FIELDS.items()},
}
PAGE_SCHEMA = {
    "type": "object",
    "required": ["shop", "items"],
    "properties": {"shop": {"type": "string"}, "items": {"type": "array", "items": RECORD_SCHEMA}},
}


def record(number):
    return {
        "id": number,
        "name": f"Customer {number}",
        "email": f"customer{number}@shop.example",
        "balance": number + 0.25,
        "active": number % 2 == 0,
        "created": "2030-01-31T09:30:00Z",
        "visits": number * 7,
        "city": "Lyon",
    }


def page(records=RECORDS_IN_A_KILOBYTE):
    return {"shop": "Teapots", "items": [record(number) for number in range(records)]}


def page_of(size):
    """A page whose JSON is just under this many bytes."""
    longest = len(json.dumps(record(size // 170))) + len(", ")
    return page(size // longest)


def changed(original):
    """A copy of a page with three changes, far apart."""
    items = [dict(item) for item in original["items"]]
    for place in (0, len(items) // 2, -1):
        items[place]["city"] = "Ghent"
    return {**original, "items": items}


def envelope(content):
    def text(value):
        return json.dumps(value).strip('"')

    items = (
        "".join(f"<{name}>{text(value)}</{name}>" for name, value in item.items())
        for item in content["items"]
    )
    listed = "".join(f"<items>{item}</items>" for item in items)
    return contracts.envelope(f'<GoResponse xmlns="urn:t">{listed}</GoResponse>')


def wsdl(url, route="kilobyte"):
    """Its operation Go takes an id, and answers as `envelope` does."""
    fields = "".join(
        f'<xs:element name="{name}" type="xs:{kind}"/>' for name, (_, kind) in FIELDS.items()
    )
    types = f"""{contracts.go('<xs:element name="id" type="xs:int"/>')}
        <xs:complexType name="Customer"><xs:sequence>{fields}</xs:sequence></xs:complexType>
        <xs:element name="GoResponse"><xs:complexType><xs:sequence>
          <xs:element name="items" type="t:Customer" maxOccurs="unbounded"/>
        </xs:sequence></xs:complexType></xs:element>"""
    return contracts.wsdl(
        contracts.schema(types),
        f"{url}/soap/{route}",
        output='<output message="t:Out"/>',
        more='<message name="Out"><part name="parameters" element="t:GoResponse"/></message>',
    )


def openapi(url, operations=20):
    """`fast`, `slow` and `files` reach the service's routes of those names; `add` takes a body."""

    def json_of(name):
        return {"application/json": {"schema": {"$ref": f"#/components/schemas/{name}"}}}

    def operation(name, id_type="integer", reply="Page", **more):
        return {
            "operationId": name,
            "summary": f"List the customers of {name}",
            "parameters": [
                {"name": "id", "in": "path", "required": True, "schema": {"type": id_type}},
                {"name": "city", "in": "query", "schema": {"type": "string"}},
            ],
            "responses": {"200": {"description": "Found.", "content": json_of(reply)}},
            **more,
        }

    body = {"required": True, "content": json_of("Customer")}
    paths = {
        "/fast/{id}": {"get": operation("fast")},
        "/slow/{id}": {"get": operation("slow")},
        "/files/{id}": {"get": operation("files", "string")},
        "/add/{id}": {"post": operation("add", reply="Customer", requestBody=body)},
    }
    for number in range(len(paths), operations):
        paths[f"/branch{number}/{{id}}"] = {"get": operation(f"branch{number}")}
    return json.dumps(
        {
            "openapi": "3.0.3",
            "info": {"title": "Shop", "version": "1"},
            "servers": [{"url": url}],
            "paths": paths,
            "components": {"schemas": {"Page": PAGE_SCHEMA, "Customer": RECORD_SCHEMA}},
        }
    )
