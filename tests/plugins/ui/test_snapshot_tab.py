import pytest

pytestmark = pytest.mark.system

GOLDEN = "apis/Api/requests/Get order.golden.yaml"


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
    expect(tab.get_by_label("Ignore rules")).to_have_value("/at")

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


def test_rules_are_saved_when_their_box_is_left(page, tab, expect, service, cli):
    press(tab, "Save as snapshot")
    expect(tab).to_contain_text("Matches the snapshot")
    service.body = '{"id": 8, "price": 19.90, "at": "09:05"}'
    press(page, "Send")
    expect(tab).to_contain_text("2 differences")
    rules = tab.get_by_label("Ignore rules")

    rules.fill("$.at")
    rules.blur()
    expect(tab.get_by_role("alert")).to_contain_text("is JSONPath")
    expect(rules).to_have_value("$.at")

    rules.fill("# These vary\n//at\n/id")
    rules.blur()
    expect(tab).to_contain_text("Matches the snapshot (2 ignored)")
    assert cli.json("snapshot", "show", "Get order")["ignore"] == ["# These vary", "//at", "/id"]

    rules.fill("")
    rules.blur()
    expect(tab).to_contain_text("2 differences")

    cli.json("snapshot", "ignore", "Get order", "/id")
    expect(rules).to_have_value("/id")


def test_the_tab_says_why_it_cannot_compare_by_meaning(page, tab, expect, service, cli):
    press(tab, "Save as snapshot")
    expect(tab).to_contain_text("Matches the snapshot")
    update = tab.get_by_role("button", name="Update snapshot")

    service.body = '{"id": '
    press(page, "Send")
    expect(tab).to_contain_text("Compared as text.")

    service.body, service.content_type = b"\x89PNG\0", "image/png"
    press(page, "Send")
    expect(tab).to_contain_text("This response has no text body to compare.")
    expect(update).to_be_hidden()

    service.body, service.content_type = "x" * (16 * 1024 * 1024 + 1), "text/plain"
    press(page, "Send")
    expect(tab).to_contain_text("Too large to compare semantically")
    expect(update).to_be_visible()

    service.body = "small again"
    cli.write({GOLDEN: "body: [broken"})
    press(page, "Send")
    expect(tab).to_contain_text("The snapshot cannot be read")
    expect(tab.get_by_role("button", name="Delete snapshot")).to_be_visible()
