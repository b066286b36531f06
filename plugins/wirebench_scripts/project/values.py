"""The variables that scripts see and set, and what placeholders then read."""

import re
from collections import ChainMap
from collections.abc import Collection, Iterable, Mapping

from msgspec.structs import replace

from wirebench_core.errors import RefusedError
from wirebench_core.sending.options import Sending
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.templates import PLACEHOLDER, split
from wirebench_core.workbench import Workbench
from wirebench_scripts.data import typed
from wirebench_scripts.sandbox import Change, Sandbox

_BY_PRECEDENCE = ("local", "runtime", "data", "environment", "collection", "globals")
_VARIABLE = re.compile(r"\{\{([^{}]{1,256})\}\}")
_GUARDED = ("secret:", "#System#", "#Login#")
_SCOPE = re.compile(r"#(?:Env|Project|Workspace|Sequence|Data)#")


def with_braces(text: str) -> str:
    """As Postman and Bruno write it. What a script may need a grant for stays a placeholder."""

    def spelled(name: str) -> str:
        return f"${{{name}}}" if name.startswith(_GUARDED) else f"{{{{{_SCOPE.sub('', name)}}}}}"

    return "".join(literal + (spelled(name) if name else "") for literal, name in split(text))


class Values:
    """Those of one iteration of a run, of one sequence, or of one send."""

    def __init__(self, bench: Workbench, sending: Sending) -> None:
        environment = bench.pipeline.environment(sending.environment)
        own = {**(environment.spec.enabled_properties if environment else {}), **sending.variables}
        shared = bench.project.properties
        self.environment = environment
        self.properties = {**shared, **own}
        self._unshadowed = shared
        self._redactor = bench.redactor
        self._set: dict[str, dict[str, str]] = {scope: {} for scope in (*_BY_PRECEDENCE, "vars")}
        self._transferred: dict[str, str] = {}
        # An import makes properties of both a collection's variables and the globals.
        scopes = {"environment": own, "collection": shared, "globals": shared}
        variables = {
            scope: {name: with_braces(text) for name, text in held.items()}
            for scope, held in scopes.items()
        }
        self._data = dict(sending.data)
        self.sandbox = Sandbox({**variables, "data": self._data.copy()})

    def show_data(self, api: str) -> None:
        """To a Postman script, a number in a data file is a number, as in newman."""
        if self._data:
            cells = self._data.items()
            self.sandbox.replace("data", {n: typed(t) if api == "postman" else t for n, t in cells})

    def take_transfers(self, sequence: Mapping[str, str]) -> None:
        """A sequence's values are variables to a script. The later of two with one name counts."""
        new = {name: text for name, text in sequence.items() if self._transferred.get(name) != text}
        self._transferred |= new
        for scope in ("local", "runtime", "vars") if new else ():
            self.sandbox.replace(scope, {**self.sandbox.variables.get(scope, {}), **new})
            self._set[scope] = {n: t for n, t in self._set[scope].items() if n not in new}

    def take(self, changes: Iterable[Change], granted: Collection[str]) -> None:
        for scope, name, value in ((each.scope, each.name, each.value) for each in changes):
            if scope not in self._set:
                continue
            if name not in self.sandbox.variables[scope]:
                self._set[scope].pop(name, None)
                continue
            text = jsontext.as_text(value)
            if isinstance(value, str) and "{{" not in text and self._redactor.names.is_field(name):
                self._redactor.conceal(text)
            self._set[scope][name] = text if scope == "vars" else self._property(text, granted)

    def laid_over(self, sending: Sending) -> Sending:
        variables: dict[str, str] = {}
        for at, scope in enumerate(_BY_PRECEDENCE):
            nearer = [self.sandbox.variables.get(each, {}) for each in _BY_PRECEDENCE[:at]]
            if scope == "globals":  # The project's properties stand in two scopes.
                nearer[-1] = self._set["collection"]
            own = self._set[scope].items()
            variables |= {name: t for name, t in own if not any(name in held for held in nearer)}
        sequence = sending.sequence
        if self._set["vars"]:
            sequence = ChainMap(self._set["vars"], sequence)  # type: ignore[arg-type]
        return replace(sending, variables={**sending.variables, **variables}, sequence=sequence)

    def as_saved(self, text: str, kept: Mapping[str, str], granted: Collection[str]) -> str:
        """A script's text, with placeholders. `kept` has those that it was shown, by their text."""

        def placeholder(match: re.Match[str]) -> str:
            if match[0] in kept:
                return kept[match[0]]
            if not match[1] or match[1].startswith(_GUARDED):
                return match[0].replace("${", "$${")
            if lacking := self.secrets_behind(match[1]) - set(granted):
                raise not_granted(min(lacking))
            return f"${{{match[1]}}}"

        return re.sub(
            rf"{_VARIABLE.pattern}|\$\{{(?!\{{)(?:[^{{}}]{{0,256}}\}})?", placeholder, text
        )

    def secrets_behind(self, name: str, seen: set[str] | None = None) -> set[str]:
        """What a placeholder would read that a script has no right to by default."""
        name, seen = _SCOPE.sub("", name.strip()), set() if seen is None else seen
        if name.startswith(_GUARDED):
            return {name.removeprefix("secret:").upper()}
        if name in seen:
            return set()
        seen.add(name)
        texts = [self._unshadowed.get(name, ""), self.properties.get(name, "")]
        texts += (held.get(name, "") for scope, held in self._set.items() if scope != "vars")
        used = (inner for text in texts for inner in PLACEHOLDER.findall(text) if inner)
        return {secret for inner in used for secret in self.secrets_behind(inner, seen)}

    def _property(self, text: str, granted: Collection[str]) -> str:
        """A value may come from a response, so a name that it may not read stays text."""

        def placeholder(match: re.Match[str]) -> str:
            name = match[1]
            is_known = name.startswith("$") or name in self.properties
            is_known |= any(name in held for held in self._set.values())
            is_allowed = is_known and self.secrets_behind(name) <= set(granted)
            return f"${{{name}}}" if is_allowed else match[0]

        return _VARIABLE.sub(placeholder, text.replace("${", "$${"))


def not_granted(secret: str) -> RefusedError:
    return RefusedError(
        "script-secret-denied",
        f"The script reads the secret {secret}. If it may, add that name to `scripts.secrets`.",
    )
