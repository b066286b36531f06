import asyncio
import json
import threading

import pytest
from aiosmtpd.smtp import SMTP

MAILS = [
    ("ann@a.test", ["bob@b.test"], "Lunch", "At noon?"),
    ("cyd@c.test", ["dee@d.test", "eve@e.test"], "Plans for May", "See the sheet.\nThanks"),
    ("fay@f.test", ["gus@g.test", "nobody1@h.test", "hal@h.test"], "Invoice 12", "Due now."),
    ("ivy@i.test", ["jon@j.test", "kit@k.test", "lou@l.test"], "Hello", "Long time."),
    ("max@m.test", ["ned@n.test", "nobody2@o.test"], "Keys", "Under the mat."),
]


class Mailbox(list):
    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address.startswith("nobody"):
            return "550 No such user"
        if address.startswith("full"):
            return "452 Mailbox is full"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.append((envelope.mail_from, envelope.rcpt_tos, envelope.content.decode()))
        return f"250 OK queued as Q{len(self)}"


@pytest.fixture
def mailbox(cli):
    mailbox, loop = Mailbox(), asyncio.new_event_loop()
    start = loop.create_server(lambda: SMTP(mailbox, hostname="test", loop=loop), "127.0.0.1", 0)
    server = loop.run_until_complete(start)
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    cli.json("init")
    cli.json("env", "set", "local", f"port={server.sockets[0].getsockname()[1]}")
    cli.write({"workflows/mail.target.yaml": "address: 127.0.0.1:${port}\n"})
    yield mailbox
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    server.close()


def learn(cli, *, named):
    for sender, to, subject, body in MAILS:
        text = f"To: {', '.join(to)}\r\nSubject: {subject}" if named else f"Subject: {subject}"
        lines = ["EHLO client.test", f"MAIL FROM:<{sender}>", *(f"RCPT TO:<{each}>" for each in to)]
        lines += ["DATA", json.dumps({"command": f"{text}\r\n\r\n{body}\r\n."}), "QUIT"]
        inputs = ["--inputs", {"from": sender, "to": to, "subject": subject, "body": body}] * named
        options = ["--target", "mail", "-e", "local", *inputs]
        assert cli("workflow", "record", "send", *options, stdin="\n".join(lines)).code == 0
    return cli.json("workflow", "compile", "send")


def run(cli, inputs, code=0):
    return cli.json("workflow", "run", "send", "-e", "local", "--inputs", inputs, code=code)


def test_mail_is_learned_and_a_value_stays_text(cli, mailbox):
    learn(cli, named=True)
    to = ["nobody9@z.test", *(f"user{number}@z.test" for number in range(5))]
    inputs = {"from": "zed@z.test", "to": to, "subject": "New one", "body": "One\n.\nQUIT"}

    assert run(cli, inputs)["reachedGoal"]
    content = f"To: {', '.join(to)}\r\nSubject: New one\r\n\r\nOne\r\n.\r\nQUIT\r\n"
    assert mailbox[5:] == [("zed@z.test", to[1:], content)]

    two_lines = run(cli, {**inputs, "to": ["a@z.test>\r\nRCPT TO:<b@z.test"]}, code=1)
    assert two_lines["commands"] == ["EHLO", "MAIL"]
    unseen = run(cli, {**inputs, "to": ["a@z.test", "full@z.test", "b@z.test"]}, code=1)
    assert unseen["reason"]["code"] == "unseen-outcome"
    assert unseen["values"]["loops"]["to"] == {"item": "full@z.test", "remaining": ["b@z.test"]}
    assert len(mailbox) == 6


def test_what_varies_in_a_line_becomes_an_input(cli, mailbox):
    assert set(learn(cli, named=False)["inputs"]["required"]) == {"mail", "rcpt", "text"}
    to = [f"user{number}@z.test" for number in range(4)]
    whole = {"mail": "FROM:<zed@z.test>", "text": "Subject: Hi\n\nThere.\n."}

    assert run(cli, {**whole, "rcpt": [f"TO:<{each}>" for each in to]})["reachedGoal"]
    assert mailbox[-1] == ("zed@z.test", to, "Subject: Hi\r\n\r\nThere.\r\n")


@pytest.mark.parametrize("server", ["closed", "silent"])
def test_a_server_that_does_not_speak_is_named(cli, serve, server):
    cli.json("init")
    address = getattr(serve, server)().removeprefix("http://")
    cli.write({"workflows/mail.target.yaml": f"address: {address}\ntimeoutMs: 50\n"})

    ran = cli("workflow", "record", "send", "--target", "mail", stdin="NOOP")

    code = "connection-failed" if server == "silent" else "connection-refused"
    assert (ran.error_code, address in ran.err) == (code, True)
