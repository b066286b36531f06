"""The same suite for each runner: GET requests that check the status and one field."""

import json

from lxml import etree

FOLDER_SIZE = 50

OUR_REQUEST = """\
assertions:
  - equals: 200
    type: status
  - equals: Teapots
    expression: $.shop
    language: jsonpath
    type: match
id: request-{number}
kind: rest
method: GET
name: Request {number}
order: {number}
url: /{route}/{number}
"""
BRUNO_REQUEST = """\
meta {{
  name: Request {number}
  type: http
  seq: {order}
}}

get {{
  url: {url}/fast/{number}
  body: none
  auth: none
}}

assert {{
  res.status: eq 200
  res.body.shop: eq Teapots
}}
"""
POSTMAN_TESTS = [
    "pm.test('status', () => pm.response.to.have.status(200));",
    "pm.test('shop', () => pm.expect(pm.response.json().shop).to.eql('Teapots'));",
]


def our_api(url, requests, route="fast"):
    files = {"apis/Suite/api.yaml": f"baseUrl: {url}"}
    for number in range(requests):
        name = f"apis/Suite/requests/{_place(number)}.request.yaml"
        files[name] = OUR_REQUEST.format(number=number, route=route)
    return files


def ours(url, requests, route="fast"):
    return {"wirebench.yaml": "name: Suite", **our_api(url, requests, route)}


def bruno(url, requests):
    files = {"bruno.json": json.dumps({"version": "1", "name": "Suite", "type": "collection"})}
    for number in range(requests):
        text = BRUNO_REQUEST.format(number=number, order=number + 1, url=url)
        files[f"{_place(number)}.bru"] = text
    return files


def postman(url, requests):
    items = [
        {
            "name": f"Request {number}",
            "request": {"method": "GET", "url": f"{url}/fast/{number}"},
            "event": [{"listen": "test", "script": {"exec": POSTMAN_TESTS}}],
        }
        for number in range(requests)
    ]
    return {"suite.json": json.dumps({"info": {"name": "Suite"}, "item": items})}


def check_report(path, cases):
    """Check a JUnit report, and delete it so that it cannot vouch for a later run."""
    report = etree.parse(path)
    assert len(report.findall(".//testcase")) == cases, f"{path} does not have {cases} cases."
    assert not report.xpath("//failure | //error | //skipped"), f"Not all of {path} passed."
    path.unlink()


def our_run(lab, requests, *flags, route="fast"):
    """A job that runs a suite with an empty cache, and writes JUnit."""
    project = lab.folder(ours(lab.url, requests, route))
    report = lab.folder() / "junit.xml"

    def job():
        reporter = ("--reporter", f"junit={report}")
        cost = lab.wirebench("run", project, *reporter, *flags, empty_cache=True)
        check_report(report, requests)
        return cost

    return job


def _place(number):
    return f"Folder {number // FOLDER_SIZE}/Request {number}"
