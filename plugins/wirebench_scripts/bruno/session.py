"""One request's way through a Bruno run: scripts, the send, variables, asserts and tests."""

import os
from collections import ChainMap
from collections.abc import Iterator
from copy import copy
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from wirebench_core.errors import RefusedError, WirebenchError
from wirebench_core.toolbox.http import address_of
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_scripts.bruno.entries import Entry
from wirebench_scripts.outgoing import Outgoing
from wirebench_scripts.sandbox import Ran, Sandbox, Script, Variables
from wirebench_scripts.session import SKIPPED, Findings, Setting
from wirebench_scripts.uploads import read_upload

if TYPE_CHECKING:
    from wirebench_importers.saved import Suite

MAX_DEPTH = 8
"""Of `bru.runRequest` within `bru.runRequest`."""

_KINDS = {"pre": "pre-request script", "post": "post-response script", "tests": "tests"}
_SHARED_SCOPES = ("runtime", "environment", "collection", "globals")
_PROMPTS = "It has a {{?prompt}}, which only a person can answer."


class BrunoSession:
    def __init__(
        self,
        setting: Setting,
        entries: list[Entry],
        everything: list[Entry],
        top: Path,
        variables: Variables,
        about: JsonObject,
        suite: "Suite",
    ) -> None:
        """`entries` are those to run. A script may run any of `everything`."""
        self.planned = [entry.step for entry in entries]
        self._setting = setting
        self._entries = entries
        self._places = {each.item.name: place for place, each in [*enumerate(entries)][::-1]}
        self._by_file = {entry.item.file.rpartition(".")[0]: entry for entry in everything}
        self._top = top
        self._about = about
        self._inner_first = suite.inner_first
        self._unscripted = ChainMap(dict(variables["environment"]), dict(variables["collection"]))
        self._sandbox = Sandbox(variables)
        self._depth = 0

    def begin_iteration(self, index: int, count: int, row: JsonObject) -> None:
        self._about |= {"iterationIndex": index, "totalIterations": count}
        self._setting.conceal(row.items())
        self._sandbox.replace("data", row)

    def place_of(self, name: str, following: int) -> int:
        if name not in self._places:
            self._setting.warn(f"setNextRequest did nothing: no request is named '{name}'.")
        return self._places.get(name, following)

    def run(self, place: int) -> Findings:
        self._setting.wait_for_turn()
        return self._run(self._entries[place])

    def _run(self, entry: Entry) -> Findings:
        found, request = Findings(), entry.plain()
        if "{{?" in str(request):
            found.output["skip"] = _PROMPTS
            return found
        for scope, values in entry.own_variables.items():
            self._setting.conceal(values.items())
            if values or self._sandbox.variables.get(scope):
                self._sandbox.replace(scope, values)
        given: JsonObject = {**self._about, "request": request}
        self._run_scripts(entry, "pre", given, found)
        if found.output.get("skip"):
            found.output["skip"] = SKIPPED
        elif not found.errors and self._send(entry, given, found):
            if captures := entry.captures:
                self._script(Script("", "the vars"), given, found, captures=captures)
            self._run_scripts(entry, "post", given, found)
            if rows := [(row.name, row.value) for row in entry.item.asserts if row.enabled]:
                self._script(Script("", "the asserts"), given, found, asserts=rows)
            self._run_scripts(entry, "tests", given, found)
            found.output.pop("skip", None)
        return found

    def _run_scripts(self, entry: Entry, phase: str, given: JsonObject, found: Findings) -> None:
        """Bruno joins those of one phase, so an error in one ends them all."""
        for script in self._scripts(entry, phase):
            if self._script(script, given, found).error:
                return

    def _scripts(self, entry: Entry, phase: str) -> Iterator[Script]:
        for level in entry.levels[:: -1 if phase != "pre" and self._inner_first else 1]:
            name = f"the {_KINDS[phase]} of '{level.name}'"
            yield from (Script(each.code, name) for each in level.scripts if each.phase == phase)

    def _script(self, script: Script, given: JsonObject, found: Findings, **rows: object) -> Ran:
        setting = self._setting
        cookies = [cookie._asdict() | {"expires": None} for cookie in setting.cookies.listed()]
        whole = {**given, **rows, "cookies": cookies, "seed": os.urandom(32).hex()}
        ran = self._sandbox.run("bruno/layer", script, whole, self._answer, setting.limits)
        setting.conceal((change.name, change.value) for change in ran.changes)
        found.add_script(ran)
        given |= {key: ran.output[key] for key in ("request", "body") if key in ran.output}
        try:
            self._store(ran.output.get("cookies", ()))
        except WirebenchError as error:
            found.add_error(error)
        return ran

    def _store(self, cookies: list[list[str]]) -> None:
        for url, set_cookie in cookies:
            self._setting.cookies.store(address_of(url), [set_cookie])

    def _send(self, entry: Entry, given: JsonObject, found: Findings) -> bool:
        """Send the request, and put it and its response into `given` as tests see them."""
        courier = self._setting.courier
        read = partial(
            read_upload,
            declared=entry.files,
            values=ChainMap(*reversed(entry.own_variables.values()), self._unscripted),
            folders=[self._top],
            warn=self._setting.warn,
        )
        try:
            parts = self._sandbox.call("bruno/outgoing", "resolved", given["request"])
            outgoing = Outgoing.of(parts["outgoing"])
            sent = courier.send(outgoing, entry.item.name, parts["settings"], read)
        except WirebenchError as error:
            found.add_error(error)
            return False
        found.add_sent(sent)
        given |= {"request": parts["request"], "response": courier.response_of(sent)}
        return True

    def _answer(self, asked: JsonObject) -> JsonObject:
        """For `bru.sendRequest` and `bru.runRequest`."""
        self._store(asked["cookies"])
        if "file" not in asked:
            return self._setting.courier.answer(asked["outgoing"], asked["settings"])
        entry = self._by_file.get(asked["file"].removesuffix(".bru").removesuffix(".yml"))
        if entry is None:
            raise RefusedError("item-not-found", f"There is no request {asked['file']}.")
        if self._depth == MAX_DEPTH:
            raise RefusedError(
                "script-error", f"bru.runRequest is over {MAX_DEPTH} deep. Give it an end."
            )
        # The calling script is waiting in this sandbox, so the request gets another.
        inner = copy(self)
        variables = {scope: dict(values) for scope, values in self._sandbox.variables.items()}
        inner._sandbox, inner._depth = Sandbox(variables | asked["variables"]), self._depth + 1
        found = inner._run(entry)
        if found.errors:
            raise WirebenchError(found.errors[0].code, found.errors[0].message)
        return {
            "response": found.sent and self._setting.courier.response_of(found.sent),
            "variables": {name: inner._sandbox.variables[name] for name in _SHARED_SCOPES},
        }
