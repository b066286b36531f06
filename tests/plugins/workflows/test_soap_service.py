import secrets

import pytest

spyne = pytest.importorskip("spyne")


def library(loans):
    from spyne import Application, Array, ComplexModel, Fault, Integer, ServiceBase, Unicode, rpc
    from spyne.protocol.soap import Soap11
    from spyne.server.wsgi import WsgiApplication

    class Session(ComplexModel):
        token = Unicode
        basket = Integer

    class Library(ServiceBase):
        @rpc(Unicode, _returns=Session)
        def Open(self, reader):  # noqa: N802
            token = secrets.token_hex()
            loans[token] = {"reader": reader, "books": [], "stamped": []}
            return Session(token=token, basket=len(loans))

        @rpc(Unicode, Unicode, _returns=Integer)
        def Borrow(self, token, title):  # noqa: N802
            if title.startswith("Lent"):
                raise Fault("Client.Lent", "It is out.", detail={"copy": f"Spare{title[4:]}"})
            loans[token]["books"].append(title)
            return len(loans[token]["books"])

        @rpc(Unicode, Integer, _returns=Array(Unicode))
        def Close(self, token, basket):  # noqa: N802
            assert list(loans).index(token) + 1 == basket
            return [f"slip-{title}" for title in loans[token]["books"]]

        @rpc(Unicode, Unicode, _returns=Unicode)
        def Stamp(self, token, slip):  # noqa: N802
            loans[token]["stamped"].append(slip)
            return "stamped"

        @rpc(Unicode, _returns=Unicode)
        def Locate(self, title):  # noqa: N802
            return f"shelf {title[::-1]}"

    protocols = {"in_protocol": Soap11(validator="lxml"), "out_protocol": Soap11()}
    return WsgiApplication(Application([Library], "urn:library", **protocols))


def record_loan(bench, inputs):
    def step(command, **arguments):
        typed = {"protocol": "loan", "command": f"library_{command}", "arguments": arguments}
        return bench.invoke("workflow step", typed)

    session = step("open", reader=inputs["reader"])["response"]["OpenResult"]
    for title in inputs["titles"]:
        borrowed = step("borrow", token=session["token"], title=title)
        if not borrowed["ok"]:
            step("borrow", token=session["token"], title=borrowed["response"]["detail"]["copy"])
    for slip in step("close", **session)["response"]["CloseResult"]["string"]:
        step("stamp", token=session["token"], slip=slip)
    bench.invoke("workflow record-done", {"protocol": "loan", "inputs": inputs})


def test_soap_operations_and_faults_are_told_apart(cli, bench, serve):
    loans = {}
    cli.json("import", f"{serve.wsgi(library(loans))}/?wsdl")
    recorded = {
        "ann": ["Emma"],
        "bob": ["Dune", "Lent 1", "Kim"],
        "cyd": ["Ulysses", "Beloved"],
        "dee": ["Lent 2", "Rebecca"],
        "eve": ["Ivanhoe", "Dracula", "Walden"],
    }
    for reader, titles in recorded.items():
        record_loan(bench, {"reader": reader, "titles": titles})
    assert cli.json("workflow", "compile", "loan")["passed"]

    titles = ["Lent 7", "A <b> & c", "Nana", "Heidi", "Lent 8"]
    ran = cli.json("workflow", "run", "loan", "--inputs", {"reader": "zed", "titles": titles})

    books = [title.replace("Lent", "Spare") for title in titles]
    stamped = [f"slip-{title}" for title in books]
    assert ran["reachedGoal"]
    assert ran["steps"][1]["outcome"] == "500 Client.Lent"
    assert list(loans.values())[-1] == {"reader": "zed", "books": books, "stamped": stamped}


def test_a_run_returns_each_answer_of_an_operation_that_only_its_caller_reads(cli, bench, serve):
    cli.json("import", f"{serve.wsgi(library({}))}/?wsdl")
    for titles in (["Emma", "Kim"], ["Dune", "Nana", "Heidi"], ["Walden", "Ivanhoe"]):
        for title in titles:
            step = {"command": "library_locate", "arguments": {"title": title}}
            bench.invoke("workflow step", {"protocol": "find", **step})
        bench.invoke("workflow record-done", {"protocol": "find", "inputs": {"titles": titles}})
    cli.json("workflow", "compile", "find")

    ran = cli.json("workflow", "run", "find", "--inputs", {"titles": ["ab", "cd", "ef"]})

    (found,) = ran["gathered"].values()
    assert [each["LocateResult"] for each in found] == ["shelf ba", "shelf dc", "shelf fe"]
