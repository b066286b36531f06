"""The assertion words and the libraries."""

import hashlib
import hmac
import json

import pytest

HOLD = """\
pm.expect({a: [1]}).to.eql({a: [1]}).and.have.all.keys('a')
pm.expect({a: {b: [1]}}).to.have.nested.property('a.b[0]', 1)
pm.expect([{a: 1}]).to.have.deep.members([{a: 1}])
pm.expect([1, 2]).to.be.an('array').with.length.above(1)
pm.expect('abc').to.include('b').and.match(/c$/).and.not.be.empty
pm.response.to.have.status('OK').and.have.header('content-type')
pm.response.to.have.jsonBody('items[0].id', 7)
pm.response.to.have.jsonSchema({type: 'object', required: ['items']})
require('chai').assert.deepEqual([1], [1])
""".splitlines()
BREAK = """\
pm.expect(1).to.be.true
pm.expect(1).to.not.be.nul
pm.expect('1').to.equal(1)
pm.expect('1').to.be.above(0)
pm.expect(null).to.not.include('a')
pm.expect({a: undefined}).to.eql({})
pm.expect({a: 1, b: 2}).to.have.all.keys('a')
pm.expect([1, 1]).to.have.members([1, 2])
pm.response.to.be.error
pm.response.to.not.be.json
pm.response.to.have.jsonSchema({type: 'array'})
pm.response.to.have.jsonSchema({type: 'objet'})
require('assert').strictEqual(1, '1')
""".splitlines()
VALUES = {
    "CryptoJS.MD5('é').toString()": hashlib.md5("é".encode(), usedforsecurity=False).hexdigest(),
    "CryptoJS.SHA512('a'.repeat(200)).toString()": hashlib.sha512(b"a" * 200).hexdigest(),
    "CryptoJS.HmacSHA256('text', 'key').toString()": hmac.digest(b"key", b"text", "sha256").hex(),
    "[btoa('a'), atob('YQ=='), Buffer.from('é').toString('base64')]": ["YQ==", "a", "w6k="],
    "require('moment').utc('2020-01-31').add(1, 'month').format('MMM Do YY')": "Feb 29th 20",
    "require('moment').utc('01/02/2020', 'DD/MM/YYYY').unix()": 1580515200,
    "[_.pluck([{a: 1}], 'a'), _.get({a: [2]}, 'a[0]'), _.camelCase('a b')]": [[1], 2, "aB"],
    "require('lodash').orderBy([{a: 1}, {a: 2}], 'a', 'desc')": [{"a": 2}, {"a": 1}],
    "xml2Json('<a x=\"1\"><b>1</b><b>2</b></a>')": {"a": {"$": {"x": "1"}, "b": ["1", "2"]}},
    "[tv4.validate(1, {type: 'string'}), new (require('ajv'))().validate({}, 1)]": [False, True],
    "require('uuid').v4().length + pm.variables.replaceIn('{{$guid}}').length": 72,
    "require('url').parse('http://a.test/c?d=1', true).query": {"d": "1"},
    "require('querystring').stringify({a: [1, 2], b: 'x y'})": "a=1&a=2&b=x%20y",
    "(1234.5).toLocaleString()": "1,234.5",
    "new Date(2020, 0, 5).toLocaleDateString()": "1/5/2020",
    "['b', 'A', 'a'].sort((a, b) => a.localeCompare(b))": ["a", "A", "b"],
    "[new Date(2020, 0, 31).addMonths(1).getDate(), [1, 2].last()]": [29, 2],
    "eval('var twice = (n) => 2 * n; twice(2)')": 4,
}


def test_assertion_words(postman):
    script = "\n".join(f"pm.test({json.dumps(it)}, () => {{ {it} }});" for it in HOLD + BREAK)
    expected = dict.fromkeys(HOLD, "passed") | dict.fromkeys(BREAK, "failed")
    assert postman.run(postman.item("a", script)).tests == expected


def test_values(postman, service):
    pre = f"pm.request.body = {{mode: 'raw', raw: JSON.stringify([{', '.join(VALUES)}])}};"
    assert postman.run(postman.item("a", pre=pre, method="POST")).errors == [None]
    assert dict(zip(VALUES, json.loads(service.seen[0].get_data()), strict=True)) == VALUES


@pytest.mark.parametrize(
    ("use", "name"),
    [
        ("require('cheerio')", "cheerio"),
        ("CryptoJS.AES", "CryptoJS.AES"),
        ("_.debounce", "_.debounce"),
        ("pm.vault", "pm.vault"),
        ("(1).toLocaleString('de')", "toLocaleString"),
    ],
)
def test_what_is_lacking_errors_by_name_even_if_caught(postman, use, name):
    script = f"pm.test('t', () => {{ try {{ {use} }} catch {{}} }});"
    report = postman.run(postman.item("a", script))
    assert (report.errors, report.tests) == (["script-unsupported"], {"t": "errored"})
    assert name in report.rows[0]["error"]["message"]
