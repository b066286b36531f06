"""A rejection that nothing handles errors its request, as in newman and Bruno's developer mode."""

import pytest

FAIL = "pm.expect(1).to.equal(2)"

LOST = [
    f"(async () => {{ {FAIL} }})()",
    f"main(); async function main() {{ await null; {FAIL} }}",
    f"[1].forEach(async each => {FAIL})",
    f"const f = async (a, b = 1) => a ? {FAIL} : 0\nf(1)",
    f"({{ async check() {{ {FAIL} }} }}).check()",
    f"new (class {{ async #a() {{ {FAIL} }} b() {{ this.#a() }} }})().b()",
    f"const kept = (async () => Promise.resolve().then(() => {FAIL}))()",
    f"eval('(async () => {FAIL})()')",
    f"/'[/]/.test(`${{(async () => {FAIL})()}}'`) // async (",
    f"pm.test('t', () => {{ (async () => {FAIL})() }})",
    f"pm.sendRequest(pm.request.url.toString(), () => {{ (async () => {FAIL})() }})",
    f"Promise.resolve().then(() => {FAIL})",
    f"new Promise(() => {FAIL})",
    f"Promise.all([(async () => {FAIL})()])",
    "Promise.reject(new Error('expected 1 to equal 2'))",
]

HANDLED = [
    f"(async () => {FAIL})().catch(() => same(1, 1))",
    f"(async () => {{ try {{ await (async () => {FAIL})() }} catch {{ same(1, 1) }} }})()",
    f"const p = (async () => {FAIL})(); setTimeout(() => p.catch(() => same(1, 1)), 5)",
    f"Promise.allSettled([(async () => {FAIL})()]).then(([it]) => same(it.status, 'rejected'))",
    "class P extends Promise {}; P.reject(1).then(() => 0).catch(it => same(it, 1))",
    "async function f(a, {b}, c = 1, ...d) {}; same([f.length, f.name], [2, 'f'])",
    "async function f(a) { var a = a + arguments[1]; return a }; f(1, 2).then(it => same(it, 3))",
    "({ n: 1, async f() { return this.n } }).f().then(it => same(it, 1))",
    "class A { f() { return 1 } }; class B extends A { async f() { return super.f() } }\n"
    "new B().f().then(it => same(it, 1))",
    "const f = async () => {}\n(async () => same(1, 1))()",
    "const f = async a => async b => a + b; f(1).then(g => g(2)).then(it => same(it, 3))",
    "const f = true ? async () => 4 / 2 / 1 : 0; f().then(it => same(it, 2))",
    "const async = it => it, o = { async: 1, f: async(2) }; same([o.async, o.f], [1, 2])",
    "same('async () => 1'.length, 13)",
    "async function* g() { yield 1 }; (async () => { for await (const it of g()) same(it, 1) })()",
    "pm.test('same', async (done) => { await null; done() })",
    "eval('async function f() { return 1 }'); f().then(it => same(it, 1))",
]


def test_a_lost_rejection_errors_its_own_request(postman):
    items = [postman.item(str(at), code) for at, code in enumerate([*LOST, "1"])]
    report = postman.run(*items)
    assert (report.code, report.outcomes) == (3, ["errored"] * len(LOST) + ["passed"])
    assert all("expected 1 to equal 2" in row["error"]["message"] for row in report.rows[:-1])


@pytest.mark.parametrize("code", HANDLED)
def test_watching_changes_nothing_else(postman, code):
    same = "const same = (a, b) => pm.test('same', () => pm.expect(a).to.eql(b));"
    report = postman.run(postman.item("a", same + code))
    assert (report.code, report.tests, report.rows[0].get("notes", [])) == (
        0,
        {"same": "passed"},
        [],
    )


@pytest.mark.parametrize(
    "code",
    [
        "(async () => expect(1).to.equal(2))()",
        "require('./lib').check()",
        "bru.sendRequest({url: bru.getEnvVar('base') + '/status/500'})",
        "bru.runRequest('missing')",
    ],
)
def test_a_bruno_script_loses_no_rejection(bruno, code):
    library = "exports.check = async () => { throw new Error('no') }"
    report = bruno.run({"a.bru": bruno.request("a", tests=code), "lib.js": library})
    assert (report.code, report.errors) == (3, ["script-error"])


def test_lines_past_the_log_limit_are_counted(postman):
    report = postman.run(postman.item("a", "for (let i = 0; i < 1005; i++) console.log(i)"))
    assert report.rows[0]["notes"][-2:] == [
        "console: 999",
        "console: (5 more left out, after 1000 lines)",
    ]
