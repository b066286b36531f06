"""One request's way through a Postman run: its scripts, the send, and its tests."""

from collections import ChainMap
from functools import partial
from pathlib import Path
from uuid import uuid4

import msgspec

from wirebench_core.errors import WirebenchError
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_scripts.outgoing import Outgoing
from wirebench_scripts.postman.entries import Entry
from wirebench_scripts.sandbox import Sandbox, Script, Variables
from wirebench_scripts.session import SKIPPED, Findings, Setting
from wirebench_scripts.uploads import read_upload

_WITHOUT_BODY = frozenset({"GET", "COPY", "HEAD", "PURGE", "UNLOCK"})
_SCOPES = ("environment", "collection", "globals")


class PostmanSession:
    def __init__(
        self,
        setting: Setting,
        entries: list[Entry],
        path: Path,
        variables: Variables,
        environment_name: str | None,
    ) -> None:
        self.planned = [entry.step for entry in entries]
        self._setting = setting
        self._entries = entries
        # An id beats a name, and of two requests with one name the later counts.
        self._places = {entry.item.name: place for place, entry in enumerate(entries)}
        self._places |= {each.item.id: place for place, each in enumerate(entries) if each.item.id}
        self._folders = [Path.cwd(), path.resolve().parent]
        self._environment_name = environment_name
        self._info: JsonObject = {}
        self._unscripted = ChainMap({}, *(dict(variables[scope]) for scope in _SCOPES))
        self._sandbox = Sandbox(variables)
        setting.conceal_initial(variables)

    def begin_iteration(self, index: int, count: int, row: JsonObject) -> None:
        self._info = {"iteration": index, "iterationCount": count}
        self._unscripted.maps[0] = row
        self._setting.conceal(row.items())
        self._sandbox.replace("data", row)

    def place_of(self, name: str, following: int) -> int:
        if name not in self._places:
            self._setting.warn(f"setNextRequest ended an iteration: no request is named '{name}'.")
        return self._places.get(name, len(self._entries))

    def run(self, place: int) -> Findings:
        self._setting.wait_for_turn()
        entry, found = self._entries[place], Findings()
        request_id = entry.item.id or str(uuid4())
        info = {"requestName": entry.item.name, "requestId": request_id, "location": entry.location}
        given: JsonObject = {
            "request": entry.plain(),
            "environmentName": self._environment_name,
            "info": self._info | info,
        }
        self._run_scripts(entry, "prerequest", given, found)
        if found.output.get("skip"):
            found.output["skip"] = SKIPPED
        elif not self._must_stop(found):
            self._send(entry, given, found)
            # Tests run even if there is no response, since they may decide what comes next.
            if not self._must_stop(found):
                self._run_scripts(entry, "test", given, found)
        return found

    def _must_stop(self, found: Findings) -> bool:
        return found.is_unfinished or (self._setting.bail and found.went_wrong)

    def _run_scripts(self, entry: Entry, event: str, given: JsonObject, found: Findings) -> None:
        kind, setting = "test" if event == "test" else "pre-request", self._setting
        for node in entry.levels:
            for source in node.tests if event == "test" else node.pre_request:
                ran = self._sandbox.run(
                    "postman/layer",
                    Script(source, f"the {kind} script of '{node.name}'"),
                    {**given, "event": event, "owner": node.name},
                    setting.courier.answer,
                    setting.limits,
                )
                setting.conceal((change.name, change.value) for change in ran.changes)
                found.add_script(ran)
                given["request"] = ran.output.get("request", given["request"])
                if ran.output.get("skip") or (setting.bail and found.went_wrong):
                    return

    def _send(self, entry: Entry, given: JsonObject, found: Findings) -> None:
        """Send the request, and put it and its response into `given` as tests see them."""
        behaviour, courier = entry.behaviour, self._setting.courier
        read = partial(
            read_upload,
            declared=entry.files,
            values=self._unscripted,
            folders=self._folders,
            warn=self._setting.warn,
        )
        try:
            both = self._sandbox.call("postman/request", "resolved", given["request"])
            given["request"] = both["plain"]
            outgoing = Outgoing.of(both["outgoing"])
            if outgoing.method in _WITHOUT_BODY and not behaviour.get("disableBodyPruning"):
                outgoing = msgspec.structs.replace(outgoing, body=None)
            keeps_cookies = not behaviour.get("disableCookies")
            sent = courier.send(
                outgoing, entry.item.name, entry.settings, read, keeps_cookies=keeps_cookies
            )
        except WirebenchError as error:
            found.add_error(error)
            return
        found.add_sent(sent)
        headers = sent.exchange.request.headers
        given["request"]["header"] = [{"key": key, "value": value} for key, value in headers]
        given["response"] = courier.response_of(sent)
