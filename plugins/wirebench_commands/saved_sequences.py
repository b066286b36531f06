"""Several sends from History become a sequence, in which each id and token is taken anew."""

from copy import deepcopy
from functools import reduce
from operator import getitem

from wirebench_commands.drafts import References
from wirebench_commands.origins import TOKEN, Keys, Origin, Origins, leaves
from wirebench_commands.save import Saved, SaveInput, lasting_assertions
from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.model.shown import Entry
from wirebench_core.project.writing import literal
from wirebench_core.toolbox import jsontext, yamltext
from wirebench_core.toolbox.identifiers import snake, unused
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench


def save_sequence(bench: Workbench, entries: list[Entry], arguments: SaveInput) -> Saved:
    if arguments.snapshot:
        raise UsageError(
            "invalid-input",
            "A sequence gets its goldens from a run. Save it with no snapshot, then run it "
            "with --update-baseline.",
        )
    steps = _Steps(bench)
    for entry in entries:
        steps.add(entry)
    # The deletions at the end clean up, which must also happen after a failure.
    end = len(entries)
    while end > 1 and entries[end - 1].method == "DELETE" and entries[end - 1].ok:
        end -= 1
    end = end if steps.remove_own(end) else len(entries)
    document = {"steps": steps.written[:end], "finally": steps.written[end:]}
    text = yamltext.dump({key: value for key, value in document.items() if value}, sort_keys=False)
    written = bench.invoke("write-sequence", {"name": arguments.name, "text": text})
    if secrets := written.get("secrets", []):
        steps.notes.append(f"Credentials are not saved. Before a run, set {', '.join(secrets)}.")
    return Saved(
        item=written["item"],
        file=written["file"],
        wired=steps.wired,
        secrets=secrets,
        notes=steps.notes,
    )


class _Steps:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._origins = Origins()
        self._names: dict[tuple[int, str], str] = {}
        self._addresses: list[list[str]] = []
        self._takers: set[int] = set()
        self._secrets: list[str] = []
        self.written: list[JsonObject] = []
        self.wired: list[str] = []
        self.notes: list[str] = []

    def add(self, entry: Entry) -> None:
        at, notes, kept = len(self.written), list[str](), list[str]()
        self._addresses.append(entry.url.split("/")[:3])
        if entry.unexpanded.arguments is None:
            step = self._request(entry)
        else:
            step = self._call(entry, kept)
        if "call" in step or not entry.unexpanded.fields.get("assertions"):
            step["assertions"] = lasting_assertions(self._bench, entry, notes)
        self.notes += [f"Step {at + 1}: {note}" for note in notes]
        self.written.append(step)
        self._origins.add(at, entry, kept)

    def remove_own(self, start: int) -> bool:
        """Whether each step from there on names something that an earlier one made."""
        return self._takers.issuperset(range(start, len(self.written)))

    def _request(self, entry: Entry) -> JsonObject:
        sent = entry.unexpanded
        if not (sent.file and (self._bench.project.root / sent.file).is_file()) or sent.body:
            raise RefusedError(
                "cannot-save",
                f"{entry.id} is no call, and no saved request as it stands. Save it alone, send "
                "that, and give the id of that send.",
            )
        if self.written:
            self.notes.append(f"Step {len(self.written) + 1} is a saved request, and is not wired.")
        return {"request": entry.item}

    def _call(self, entry: Entry, kept: list[str]) -> JsonObject:
        sent, bench = entry.unexpanded, self._bench
        container = bench.project.container(sent.container)
        target = bench.catalog.by_key(container, sent.operation_key or "")
        arguments = literal(deepcopy(sent.arguments))
        for keys, text in leaves(sent.arguments):
            if template := self._template(entry, keys, text):
                reduce(getitem, keys[:-1], arguments)[keys[-1]] = template
            else:
                kept.append(text)
        references = References(container, entry, for_agent=bench.gates.agent)
        references.names = self._secrets  # Two logins may have two passwords.
        step = {"call": target.ref, "arguments": references.put_in(arguments, str)}
        return {key: value for key, value in {**step, "unchecked": sent.unchecked}.items() if value}

    def _template(self, entry: Entry, keys: Keys, text: str) -> str | None:
        """The argument with a placeholder, if its value came from an earlier response."""
        at = len(self.written)
        text = entry.unexpanded.fingerprints.get(jsontext.pointer(keys), text)
        token = TOKEN.search(text)
        value = token[0] if token else text
        found = self._origins.of(value, keys, entry)
        if token:
            found = [each for each in found if self._addresses[each.step] == self._addresses[at]]
        if not found:
            return None
        # A later response that repeats an id is less likely its origin than the one that made it.
        origin = found[0] if token else min(found, key=lambda each: each.step)
        source = origin.transfer.get("expression", "Location")
        place = ".".join(map(str, keys))
        self.wired.append(f"Step {at + 1} {place} is {source} of step {origin.step + 1}")
        self._takers.update([] if token else [at])
        before, _, after = text.partition(value)
        return f"{literal(before)}${{{self._name(origin, is_secret=bool(token))}}}{literal(after)}"

    def _name(self, origin: Origin, *, is_secret: bool) -> str:
        key = origin.step, jsontext.dump(origin.transfer)
        if key not in self._names:
            name = snake(origin.field)
            name = unused(name if name[:1].isalpha() else f"value{name}", self._names.values(), "_")
            transfer = {"name": name, **origin.transfer, **({"secret": True} if is_secret else {})}
            self.written[origin.step].setdefault("transfers", []).append(transfer)
            self._names[key] = name
        return self._names[key]
