"""Editing, filing, importing and running, in Chromium."""

import base64
import threading

import pytest

from tests.plugins.ui.conftest import Service
from tests.support.mocks import LIBRARY, STOCK, envelope
from tests.support.projects import request

pytestmark = pytest.mark.system

REQUESTS = "apis/Api/requests"
PIXEL = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7"


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def field(scope, label):
    return scope.get_by_label(label, exact=True)


def tab(page, name, pane=".definition"):
    page.locator(pane).get_by_role("tab", name=name).click()


def show(page, name):
    page.get_by_role("navigation").get_by_role("link", name=name).first.click()
    page.get_by_role("heading", level=1, name=name).wait_for()


def answer(page, opener, label, values=()):
    press(page, opener)
    dialog = page.get_by_role("dialog")
    for name, value in dict(values).items():
        field(dialog, name).fill(value)
    press(dialog, label)


def type_row(page, name, value):
    page.keyboard.type(name)
    page.keyboard.press("Tab")
    page.keyboard.type(value)


def save(page):
    page.keyboard.press("Control+s")
    page.get_by_role("button", name="Reset").wait_for(state="hidden")


def start_with(page, source, container, url):
    answer(page, "Import…", "Import", {"URL or path": str(source)})
    press(page, "Close")
    answer(page, "Environments…", "Save", {"Name": "local", f"Address of {container}": url})
    page.locator("#environment-picker").wait_for()


def keep_and_run(page, expect, selection):
    tab(page, "Snapshot", ".outcome")
    press(page, "Save as snapshot")
    expect(page.get_by_role("main")).to_contain_text("Matches the snapshot")
    press(page, "Run")
    with page.expect_navigation():
        field(page, "What to run").select_option(label=selection)
    press(page, "Start")
    expect(page.get_by_role("heading", name="1 passed", exact=True)).to_be_visible()
    expect(page.get_by_role("main")).to_contain_text("snapshot matched")


def test_from_an_empty_folder_to_a_passing_rest_suite(new_page, expect, cli, serve):
    page, service = new_page, Service('{"title": "${Emma}", "days": 12345678901234567890}')
    cli.write({"library.yaml": LIBRARY})
    url = serve.function(service.answer)
    start_with(page, "library.yaml", "Library", url)
    field(page, "Search requests").fill("getloan")
    expect(page.get_by_role("navigation").get_by_role("link")).to_have_count(1)
    press(page, "New…")
    field(page, "Operation").select_option("GET /loans/{no}")
    field(page, "Name").fill("One loan")
    field(page, "Folder").fill("smoke")
    press(page, "Create")
    tab(page, "Path")
    field(page, "Path 1 value").fill("seven")
    expect(field(page, "Path 1 value")).to_have_attribute("aria-invalid", "true")
    expect(page.locator(".pair")).to_contain_text("integer · required")
    field(page, "Path 1 value").fill("7")
    expect(field(page, "Destination")).to_have_text(f"GET {url}/loans/7")
    save(page)
    press(page, "Send")
    for count, line in enumerate((2, 3), start=1):
        press(page, f"Assert line {line}")
        expect(page.get_by_role("tab", name=f"Checks {count}")).to_be_visible()
    expect(page.get_by_role("tab", name="Assertions 2/2")).to_be_visible()
    keep_and_run(page, expect, "Library / smoke")
    assert cli("run", ".", "Library/smoke", "-e", "local", "--baseline").code == 0
    service.body = service.body.replace("890", "891")
    press(page, "Start")
    expect(page.get_by_role("heading", name="1 failed", exact=True)).to_be_visible()


def test_from_an_empty_folder_to_a_passing_soap_suite(new_page, expect, cli, serve):
    quoted = envelope('<Quoted xmlns="urn:stock"><price>1.50</price><note>a&amp;b</note></Quoted>')
    page, service = new_page, Service(quoted, "text/xml")
    cli.write(STOCK)
    start_with(page, "contract/stock.wsdl", "Stock", serve.function(service.answer))
    page.locator("#tree a").first.click()
    press(page, "Edit as JSON arguments")
    field(page, "Arguments").fill('{"symbol": "TOOLONG"}')
    expect(page.locator(".problems")).to_contain_text("symbol")
    field(page, "Arguments").fill('{"symbol": "TEA"}')
    save(page)
    assert ">TEA<" in field(page, "Request body").input_value()
    press(page, "Send")
    press(page, "Assert line 5")
    expect(page.get_by_role("tab", name="Assertions 1/1")).to_be_visible()
    assert ">TEA<" in service.received[0]
    keep_and_run(page, expect, "Stock / Quote")

    fault = "<e:Fault><faultcode>e:Server</faultcode><faultstring>No</faultstring></e:Fault>"
    service.body = envelope(fault)
    page.locator("#tree a").first.click()
    press(page, "Send")
    expect(page.locator(".summary .pill.bad")).to_contain_text("200")


def test_rows_are_edited_sent_and_saved_with_the_comments(page, expect, service, cli, project):
    text = "# Why\nurl: /orders\nquery:\n  - {name: old, value: '1'}  # Note\n"
    cli.write(request("Rows", text + "headers: [{name: Authorization, value: Bearer hush-1}]\n"))
    show(page, "Rows")
    field(page, "URL").fill("/orders/{id}")
    tab(page, "Path")
    field(page, "Path 1 value").fill("a b")
    for title, name in (("Headers", "X-New"), ("Query", "q")):
        tab(page, title)
        press(page, "Add row")
        type_row(page, name, "tea")
    field(page, "Query 1 is sent").uncheck()
    expect(field(page, "Destination")).to_have_text(f"GET {service.url}/orders/a%20b?q=tea")
    press(page, "Send")
    expect(page.locator(".summary")).to_contain_text("Of the unsaved edit")
    _, path, headers = service.calls[0]
    assert path == "/orders/a b?q=tea"
    assert (headers["Authorization"], headers["X-New"]) == ("Bearer hush-1", "tea")
    answer(page, "Copy as curl", "Cancel")
    save(page)
    saved = (project / REQUESTS / "Rows.request.yaml").read_text()
    assert "# Why" in saved
    assert "# Note" in saved
    cli.json("send", "Rows")
    assert service.calls[1] == service.calls[0]
    press(page, "Copy as curl")
    expect(page.get_by_role("dialog")).to_contain_text("/orders/a%20b?q=tea")
    expect(page.get_by_role("dialog")).not_to_contain_text("hush-1")


@pytest.mark.parametrize("kind", ["XML", "Form", "Multipart", "File", "GraphQL"])
def test_each_kind_of_body_is_sent_and_saved(page, expect, service, cli, kind):
    show(page, "Create")
    field(page, "Kind of body").select_option(kind)
    if kind in ("XML", "GraphQL"):
        field(page, "Request body").fill("<a>oolong</a>" if kind == "XML" else "{ oolong }")
    elif kind == "Form":
        press(page, "Add row")
        type_row(page, "tea", "oolong")
    else:
        with page.expect_file_chooser() as chooser:
            press(page, "Choose file" if kind == "File" else "Add file")
        chooser.value.set_files({"name": "a.txt", "mimeType": "text/plain", "buffer": b"oolong"})
        expect(page.locator(".definition")).to_contain_text("a.txt" if kind != "File" else "plain")
    press(page, "Send")
    expect(page.locator(".summary")).to_contain_text("200 OK")
    save(page)
    cli.json("send", "Create")
    assert ["oolong" in each for each in service.received] == [True, True]


def test_a_change_on_disk_keeps_the_focus_and_is_not_overwritten(page, expect, cli, project):
    file = f"{REQUESTS}/new/Create.json"
    show(page, "Create")
    body = field(page, "Request body")
    body.fill('{"mine": ')
    cli.write({file: '"theirs"'})
    cli.write(request("new/Create", "method: POST\nurl: /b\nbody: {kind: raw, file: Create.json}"))
    expect(field(page, "URL")).to_have_value("/b")
    page.keyboard.type("true}")
    expect(body).to_have_value('{"mine": true}')
    answer(page, "Save", "Cancel")
    assert (project / file).read_text() == '"theirs"'
    press(page, "Reset")
    expect(body).to_have_value('"theirs"')
    press(page, "Undo")
    answer(page, "Save", "Overwrite")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert (project / file).read_text() == '{"mine": true}'


def test_a_typo_is_named_by_its_line_and_a_reload_warns(page, expect, cli, service):
    cli.write({f"{REQUESTS}/new/Create.json": '{\n"password": "hush-1",\n"n": 1\n}'})
    show(page, "Create")
    body = field(page, "Request body")
    body.fill(body.input_value().replace('"n":', '"n"'))
    expect(page.locator(".problems")).to_contain_text("Line 3")
    expect(page.locator(".gutter mark")).to_have_text("3")
    with page.expect_event("dialog") as warning:
        page.reload()
    assert warning.value.type == "beforeunload"


def test_a_slow_send_is_shown_once_and_cancelled(page, expect, service):
    service.gate = threading.Event()
    show(page, "Create")
    press(page, "Send")
    show(page, "Get order")
    show(page, "Create")
    page.reload()
    expect(page.get_by_text("Sending…")).to_be_visible()
    expect(page.get_by_text("Not sent yet")).to_be_hidden()
    page.keyboard.press("Control+Enter")
    press(page, "Cancel")
    expect(page.get_by_role("button", name="Send", exact=True)).to_be_enabled()
    expect(page.locator(".summary")).to_contain_text("No response")
    service.gate.set()
    assert len(service.received) == 1


def test_a_request_is_duplicated_renamed_and_deleted(page, expect, project, cli, service):
    def names():
        return sorted(each.name for each in (project / REQUESTS / "new").iterdir())

    before = names()
    show(page, "Create")
    answer(page, "Duplicate…", "Duplicate", {"Name": "Twin"})
    expect(page.get_by_role("heading", level=1)).to_contain_text("Twin")
    cli.json("send", "Twin")
    cli.json("snapshot", "save", "Twin")
    answer(page, "Rename…", "Rename", {"Name": "Other"})
    expect(page.get_by_role("heading", level=1)).to_contain_text("Other")
    assert [each.partition(".")[0] for each in names()] == ["Create"] * 2 + ["Other"] * 3
    cli.json("send", "Other")
    assert service.received == ['{"sku": "tea"}'] * 2
    answer(page, "Delete…", "Delete")
    expect(page.get_by_role("main")).to_contain_text("Nothing is open")
    assert names() == before


def test_a_pasted_curl_command_and_a_chosen_file_are_imported(new_page, expect):
    page = new_page
    answer(page, "Import…", "Import", {"Or paste a curl command": "curl http://127.0.0.1:1/a?b=c"})
    press(page, "Close")
    page.locator("#tree a").click()
    expect(field(page, "Destination")).to_have_text("GET http://127.0.0.1:1/a?b=c")
    press(page, "Import…")
    chosen = {"name": "library.yaml", "mimeType": "text/yaml", "buffer": LIBRARY.encode()}
    field(page, "Or files").set_input_files(chosen)
    press(page, "Import")
    expect(page.get_by_role("navigation")).to_contain_text("Library")


def test_an_environment_is_changed_and_keeps_what_is_masked(page, expect, cli, project):
    text = "# Mine\nendpoints: {Api: 'http://127.0.0.1:1'}\nproperties: {password: hush-1, old: a}"
    cli.write({"environments/local.yaml": text})
    expect(page.locator("#environment")).to_have_value("local")
    press(page, "Environments…")
    field(page, "Address of Api").fill("")
    field(page, "Properties, one a line").fill("password=<redacted>\nnew=b=c")
    field(page, "Protected").check()
    press(page, "Save")
    expect(page.locator("#environment")).to_have_value("")
    (local,) = cli.json("env", "list")["environments"]
    assert (local["protected"], local["endpoints"]) == (True, {})
    assert local["properties"] == {"password": "<redacted>", "new": "b=c"}
    assert "hush-1" in (project / "environments/local.yaml").read_text()


def test_an_assertion_is_removed_and_another_added(page, expect, cli):
    show(page, "Get order")
    press(page, "Send")
    tab(page, "Checks")
    page.get_by_role("button", name="Remove status").click()
    tab(page, "Assertions", ".outcome")
    press(page, "Assert status 200")
    expect(page.get_by_role("tab", name="Assertions 1/1")).to_be_visible()
    assert len(cli.json("send", "Get order")["assertions"]) == 1


def test_a_sequence_is_run(page, expect, cli):
    cli.write({"sequences/flow.sequence.yaml": "name: Flow\nsteps: [{request: Get order}]"})
    press(page, "Run")
    with page.expect_navigation():
        field(page, "What to run").select_option(label="Sequence: Flow")
    press(page, "Start")
    expect(page.get_by_role("heading", name="1 passed", exact=True)).to_be_visible()


def test_a_cancelled_run_is_not_green(page, expect, cli, serve):
    slow = Service(gate=threading.Event())
    cli.write(request("zz/Wait", f"url: {serve.function(slow.answer)}/slow"))
    press(page, "Run")
    press(page, "Start")
    expect(page.get_by_text("3 sends")).to_be_visible()
    press(page, "Cancel")
    expect(page.locator(".verdict.bad")).to_contain_text("Cancelled, 2 passed")
    slow.gate.set()


def test_a_response_from_before_a_failed_run_says_so(page, expect, service):
    show(page, "Get order")
    press(page, "Send")
    expect(page.locator(".summary")).to_contain_text("200 OK")
    service.status = 500
    press(page, "Run")
    press(page, "Start")
    page.get_by_role("main").get_by_role("link", name="Get order").click()
    warning = page.get_by_text("failed in a run after this response")
    expect(warning).to_be_visible()
    press(page, "Send")
    expect(page.locator(".summary")).to_contain_text("500")
    expect(warning).to_be_hidden()


def test_a_response_still_belongs_to_its_edit_after_leaving(page, expect):
    show(page, "Create")
    field(page, "Request body").fill('{"sku": "oolong"}')
    press(page, "Send")
    expect(page.locator(".summary")).to_contain_text("Of the unsaved edit")
    show(page, "Get order")
    show(page, "Create")
    expect(page.locator(".summary")).to_contain_text("Of the unsaved edit")


def test_an_empty_folder_shows_no_error(new_page, expect):
    expect(new_page.get_by_text("Nothing sent yet")).to_be_visible()
    expect(new_page.locator(".notice.bad")).to_have_count(0)


def test_an_image_is_shown_and_downloaded(page, expect, service):
    service.body, service.content_type = base64.b64decode(PIXEL), "image/gif"
    show(page, "Get order")
    press(page, "Send")
    expect(page.get_by_role("img", name="The body")).to_be_visible()
    with page.expect_download() as download:
        press(page, "Download")
    assert download.value.path().read_bytes() == service.body


def test_a_new_tab_works_and_keeps_the_theme(page, expect):
    press(page, "Theme: auto")
    show(page, "Get order")
    with page.context.new_page() as other:
        other.goto(page.url)
        expect(field(other, "URL")).to_have_value("/orders/7")
        expect(other.get_by_role("button", name="Theme: light")).to_be_visible()
        pane = other.get_by_role("navigation")
        width = pane.bounding_box()["width"]
        field(other, "Resize the requests pane").press("ArrowRight")
        assert pane.bounding_box()["width"] == width + 24
        other.set_viewport_size({"width": 380, "height": 700})
        assert other.evaluate("document.documentElement.scrollWidth") <= 380
    page.context.clear_cookies()
