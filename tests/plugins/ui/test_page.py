"""The page in Chromium. Editing and filing are in test_working.py."""

import json

import pytest

from tests.support.projects import request
from wirebench_core.workbench import Workbench

pytestmark = pytest.mark.system

GOLDEN = "apis/Api/requests/Get order.golden.yaml"
MARKUP = '<img src=x onerror="window.ran=1"><script>window.ran=1</script><b id="planted">'


def send(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).click()
    page.get_by_role("heading", level=1, name=name).wait_for()
    page.get_by_role("button", name="Send", exact=True).click()


def lines(page):
    return page.locator(".outcome .line")


def test_a_request_is_found_edited_and_sent_by_keyboard(page, expect, service, project):
    assert "token" not in page.url
    page.keyboard.press("/")
    page.keyboard.type("post cre")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_count(1)
    for key in ("ArrowDown", "End", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_label("Request body")).to_have_value('{"sku": "tea"}')
    for key in ("b", "Control+a", *"[1]", "Control+Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("main")).to_contain_text("200 OK")
    for key in ("Escape", "2"):
        page.keyboard.press(key)
    expect(page.get_by_role("row", name="content-type")).to_contain_text("application/json")
    assert service.received == ["[1]"]
    assert (project / "apis/Api/requests/new/Create.json").read_text() == '{"sku": "tea"}'


def test_formatting_changes_only_blanks(page, expect, service):
    service.body = r'{"big":12345678901234567890.10,"2":[1E+2,{ }],"1":"a\",[ b"}'
    send(page, "Get order")
    expect(lines(page)).to_have_count(8)
    assert lines(page).all_text_contents() == [
        "{",
        '  "big": 12345678901234567890.10,',
        '  "2": [',
        "    1E+2,",
        "    {}",
        "  ],",
        r'  "1": "a\",[ b"',
        "}",
    ]
    service.body = '<a k="x>y"><b> 1 </b><c/><!-- <d> --><e></e></a>'
    page.get_by_role("button", name="Send", exact=True).click()
    expect(lines(page)).to_have_count(6)
    assert lines(page).all_text_contents() == [
        '<a k="x>y">',
        "  <b> 1 </b>",
        "  <c/>",
        "  <!-- <d> -->",
        "  <e></e>",
        "</a>",
    ]


def test_a_long_body_grows_as_it_is_scrolled_and_is_filtered_whole(page, expect, service):
    service.body = json.dumps([f"row {number}" for number in range(50_000)])
    send(page, "Get order")
    expect(lines(page)).to_have_count(100)
    lines(page).last.scroll_into_view_if_needed()
    expect(lines(page).nth(100)).to_have_text('"row 99",')
    page.get_by_label("Filter lines").fill("ROW 49999")
    expect(lines(page)).to_have_text(['"row 49999"'])


def test_markup_stays_text_in_every_view(page, expect, service, cli):
    def shows_text(scope):
        expect(scope).to_contain_text(MARKUP)
        assert page.locator("#planted, img[src=x], body script").count() == 0

    main = page.get_by_role("main")
    cli.write(request("Marked", f"name: {json.dumps(MARKUP)}\nurl: /"))
    shows_text(page.get_by_role("navigation"))
    service.body, service.content_type = "<p>before</p>", "text/html"
    cli.json("send", "Get order")
    cli.json("snapshot", "save", "Get order")
    service.body, service.headers = MARKUP, {"X-Note": MARKUP}
    send(page, "Get order")
    for name in ("Body", "Headers", "Snapshot"):
        page.locator(".outcome").get_by_role("tab", name=name).click()
        shows_text(page.locator(".outcome").get_by_role("tabpanel", name=name))
    boxes = page.get_by_role("complementary").get_by_role("checkbox", name="Compare")
    expect(boxes).to_have_count(2)
    for box in boxes.all():
        box.check()
    shows_text(main.get_by_role("tabpanel", name="Differences"))
    page.get_by_role("tab", name="Side by side").click()
    expect(main.locator("ins").first).to_contain_text("<img src=x")
    assert page.evaluate("window.ran") is None
    with pytest.raises(Exception, match="TrustedHTML"):
        page.evaluate("document.body.innerHTML = '<b>'")


def test_sends_of_other_processes_are_listed_compared_and_kept(page, expect, service, cli):
    history = page.get_by_role("complementary")
    expect(history).to_contain_text("Nothing sent yet")
    service.body = json.dumps(list(range(40)))
    assert cli.process("send", "Get order").code == 0
    expect(history.get_by_role("link")).to_contain_text(["Api/Get ordercli"])
    service.body = json.dumps([*range(20), *range(21, 40)])
    send(page, "Create")
    expect(history.locator(".origin")).to_have_text(["ui", "cli"])

    page.keyboard.press("h")
    for key in ("ArrowDown", "Space", "ArrowDown", "Space"):
        page.keyboard.press(key)
    expect(page.get_by_role("row", name="removed /20")).to_be_visible()
    page.get_by_role("tab", name="Side by side").click()
    expect(page.locator("del")).to_have_text(["20,"])
    expect(page.locator("ins")).to_have_count(0)
    page.get_by_role("button", name="Show 13 equal lines").click()
    expect(page.locator(".line", has_text="10,")).to_have_count(2)

    page.get_by_label("Filter History").fill("get ORDER")
    expect(history.get_by_role("link")).to_have_count(1)
    history.get_by_role("link").click()
    page.get_by_role("button", name="Keep as request").click()
    page.get_by_label("Name", exact=True).fill("Get order")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("item-exists")
    page.get_by_label("Name", exact=True).fill("Kept")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("Api / Kept")
    assert cli.json("send", "Kept")["outcome"] == "passed"


def test_a_protected_environment_is_used_only_when_chosen(page, expect, service, serve, cli):
    cli.write(
        {
            "environments/live.yaml": f"protected: true\nendpoints: {{Api: '{serve.closed()}'}}",
            "environments/local.yaml": "{}",
        }
    )
    picker = page.get_by_label("Environment")
    expect(picker).to_have_value("local")
    send(page, "Get order")
    expect(page.get_by_role("tab", name="Assertions 1/1")).to_be_visible()
    page.keyboard.type("eli")
    expect(picker).to_have_value("local")
    picker.select_option("live")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog").get_by_role("alert")).to_contain_text("Type “live”")
    expect(picker).to_have_value("local")
    page.keyboard.type("live\n")
    expect(picker).to_have_value("live")
    page.get_by_role("button", name="Send", exact=True).click()
    expect(page.get_by_role("main").get_by_role("alert")).to_contain_text("refused")
    assert len(service.received) == 1


def test_without_the_token_the_page_asks_for_the_link(page, expect, served):
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(page.get_by_role("alert")).to_contain_text("Open the link")
    page.goto(f"{served.url}/#token={served.token}")
    expect(page.get_by_role("link", name="Get order")).to_be_visible()


@pytest.fixture
def tab(page):
    """The Snapshot tab of a request that has been sent once."""
    page.get_by_role("link", name="Get order").click()
    press(page, "Send")
    page.get_by_role("tab", name="Snapshot").click()
    return page.get_by_role("tabpanel", name="Snapshot")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def test_a_change_is_seen_then_ignored_or_accepted(page, tab, expect, service, project, cli):
    expect(tab).to_contain_text("No snapshot saved")
    press(tab, "Save as snapshot")
    expect(tab).to_contain_text("Matches the snapshot")

    service.body = '{"at": "09:05", "id": 7.0, "price": 24.90}'
    press(page, "Send")
    expect(tab).to_contain_text("2 differences")
    cells = tab.get_by_role("row", name="/price").get_by_role("cell")
    expect(cells).to_have_text(["changed", "/price", "19.90", "24.90", "Ignore"])

    press(tab, "Compare side by side")
    expect(page.get_by_role("dialog").locator("ins").last).to_have_text('"price": 24.90')
    page.keyboard.press("Escape")

    press(tab, "Ignore /at")
    expect(tab).to_contain_text("1 difference (1 ignored)")
    expect(tab.get_by_label("Ignore rules")).to_have_text("/at✕")

    press(tab, "Update snapshot")
    press(page, "Cancel")
    assert "24.90" not in (project / GOLDEN).read_text()
    press(tab, "Update snapshot")
    press(page, "Update")
    expect(tab).to_contain_text("Matches the snapshot")
    golden = cli.json("snapshot", "show", "Get order")
    assert (golden["body"], golden["ignore"]) == (service.body, ["/at"])

    press(tab, "Delete snapshot")
    press(page, "Delete")
    expect(tab).to_contain_text("No snapshot saved")
    assert not (project / GOLDEN).exists()


def test_rules_are_added_and_removed_one_at_a_time(page, tab, expect, service, cli):
    service.body = '{"id": 7, "at": "09:00", "all": [{"n": 1}, {"n": 2}]}'
    press(page, "Send")
    expect(page.get_by_role("complementary").get_by_role("link")).to_have_count(2)
    press(tab, "Save as snapshot")
    expect(tab).to_contain_text("Matches the snapshot")
    service.body = '{"id": 8, "at": "09:05", "all": [{"n": 3}, {"n": 4}]}'
    press(page, "Send")
    expect(tab).to_contain_text("4 differences")
    tab.get_by_role("button", name="Ignore /id").dblclick(delay=150)
    expect(tab).to_contain_text("3 differences")
    tab.get_by_role("button", name="Ignore /all/*/n").first.click()
    expect(tab).to_contain_text("1 difference")

    rule = tab.get_by_label("New rule")
    rule.fill("$.at")
    press(tab, "Add")
    expect(tab.get_by_role("alert")).to_contain_text("is JSONPath")
    expect(rule).to_have_value("$.at")
    cli.json("snapshot", "ignore", "Get order", "//at")
    expect(tab.get_by_label("Ignore rules")).to_contain_text("//at")
    expect(tab.get_by_role("alert")).to_contain_text("is JSONPath")
    press(tab, "Stop ignoring /id")
    expect(tab.get_by_role("alert")).to_have_count(0)
    expect(tab.get_by_label("Ignore rules").locator("code")).to_have_text(["/all/*/n", "//at"])
    assert cli.json("snapshot", "show", "Get order")["ignore"] == ["/all/*/n", "//at"]


def test_the_response_follows_a_send_from_elsewhere(page, tab, expect, service, cli):
    press(tab, "Save as snapshot")
    expect(tab).to_contain_text("Matches the snapshot")
    service.status = 500
    cli("send", "Get order")
    expect(tab.get_by_role("row", name="status")).to_contain_text("500")
    expect(page.get_by_role("tab", name="Assertions 0/1")).to_be_visible()
    expect(page.locator(".outcome .origin")).to_have_text("cli")

    history = page.get_by_role("complementary")
    for box in history.get_by_role("checkbox", name="Compare").all():
        box.check()
    expect(page.get_by_role("heading", name="1 difference")).to_be_visible()
    history.get_by_label("Failed only").check()
    expect(history.get_by_role("link")).to_contain_text([f"{service.url}/orders/7"])
    expect(history.get_by_role("link")).to_have_count(1)


def test_an_empty_reply_differs_from_the_snapshot(page, tab, expect, service):
    press(tab, "Save as snapshot")
    expect(tab).to_contain_text("Matches the snapshot")
    service.body = ""
    press(page, "Send")
    expect(tab.get_by_role("heading", name="difference")).to_be_visible()


def test_history_is_paged_holds_still_and_follows_a_prune(page, expect, cli, project):
    with Workbench(project) as bench:
        for _ in range(101):
            bench.send("Get order")
    history = page.get_by_role("complementary")
    expect(history).to_contain_text("1\u2013100 of 101")
    press(history, "Older")
    expect(history.get_by_role("link")).to_have_count(1)
    history.get_by_role("link").hover()
    cli.json("history", "prune", "--keep", "3")
    expect(history).to_contain_text("paused under the pointer")
    page.get_by_role("main").hover()
    expect(history.get_by_role("link")).to_have_count(3)


def test_the_tab_says_why_it_cannot_compare_by_meaning(page, tab, expect, service, cli):
    press(tab, "Save as snapshot")
    expect(tab).to_contain_text("Matches the snapshot")
    update = tab.get_by_role("button", name="Update snapshot")

    service.body = '{"id": '
    press(page, "Send")
    expect(tab).to_contain_text("Compared as text.")

    service.body, service.content_type = b"\x89PNG\0", "image/png"
    press(page, "Send")
    expect(tab).to_contain_text("binary, SHA-256")
    expect(update).to_be_visible()

    service.body, service.content_type = "x" * (16 * 1024 * 1024 + 1), "text/plain"
    press(page, "Send")
    expect(tab).to_contain_text("Too large to compare semantically")
    expect(update).to_be_visible()

    service.body = "small again"
    cli.write({GOLDEN: "body: [broken"})
    press(page, "Send")
    expect(tab).to_contain_text("The snapshot cannot be read")
    expect(tab.get_by_role("button", name="Delete snapshot")).to_be_visible()


def test_a_broken_request_is_marked_and_the_others_are_sent(page, expect, cli):
    cli.write(request("Typo", "url: /x\nassertion: []\n"))
    page.get_by_role("navigation").get_by_role("link", name="broken Typo").click()
    expect(page.get_by_role("main")).to_contain_text("Did you mean 'assertions'?")
    cli.write(request("Typo", "url: /mended"))
    expect(page.get_by_label("URL", exact=True)).to_have_value("/mended")
    send(page, "Get order")
    expect(page.get_by_role("main")).to_contain_text("200 OK")
