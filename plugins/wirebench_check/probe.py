"""Sends the cases of one operation, and keeps the smallest that shows each finding."""

from collections.abc import Callable, Iterator
from itertools import chain
from random import Random
from typing import NamedTuple

from msgspec import UNSET

from wirebench_check.cases import Case, fruitless, variations
from wirebench_check.identities import NOBODY, Identities
from wirebench_check.places import leaves, members, names_in, put
from wirebench_check.records import Record, Records
from wirebench_check.roles import Role, Vocabulary
from wirebench_check.symptoms import Symptom, says_not_found, symptoms
from wirebench_check.witnesses import Witnesses
from wirebench_core.errors import SendError, WirebenchError
from wirebench_core.model.exchange import Message
from wirebench_core.model.request import Draft
from wirebench_core.sending.options import Sent
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.jsontext import JsonObject
from wirebench_core.workbench import Workbench

RECORDS_READ = 25
"""How many records of each owner, the service and the check, a read is tried on."""

SETTLING_SECONDS = (0.25, 0.75, 2)
"""The pauses after which a record that was not found is asked for again."""

_SUSPECTS = 4
"""How many records that were not found, of each owner, are looked for elsewhere."""
_STAND_INS = 3
"""How many other records are tried when the first gives no success."""
_AGAIN = "the same record again"
_SHRINKS = 30
_NOT_SHRUNK = ("unsecured", "not-found", "wrong-record")
_ALIKE = 3
"""How many fields must fail in one way for that to count as one fault."""
_UNWRITABLE = ("invalid-input", "invalid-header")

Send = Callable[[Role, JsonObject, bool, bool], Sent | WirebenchError]
"""Takes the arguments, whether they are valid, and whether to go without credentials."""


class Evidence(NamedTuple):
    symptom: Symptom
    case: Case
    arguments: JsonObject
    answer: Sent | SendError
    subject: Record | None
    is_absent: bool = False
    """Whether it names no record, so that a 404 would be right."""
    key: str | int | None = None
    """The key that it asked for, if it got another record."""


class Probe:
    """Raises a `WirebenchError` where the operation cannot be checked any further."""

    def __init__(
        self,
        bench: Workbench,
        role: Role,
        known: Vocabulary,
        records: Records,
        witnesses: Witnesses,
        send: Send,
        wait: Callable[[float], object],
        seed: int,
    ) -> None:
        self.role = role
        self.evidence: dict[tuple[str, str], Evidence] = {}
        self.also: dict[tuple[str, str], list[str]] = {}
        """For a finding that stands for several: the other cases that show it."""
        self.sends = self.successes = self.left_out = 0
        self.refusal: Sent | None = None
        """The first reply to a valid case that was no success."""
        self.unchecked: dict[str, None] = {}
        self._bench, self._records, self._send = bench, records, send
        self._witnesses, self._wait = witnesses, wait
        self._missed: dict[Record, Evidence] = {}
        """The records that it did not find, and that no witness was asked about yet."""
        self._may_hide = False
        self._found: set[Record] = set()
        self._chance = Random(f"{seed} {role.target.ref}")
        self.identities = Identities(role, known, records, self._chance)
        self._lists_refusals = any(key[0] == "4" for key in role.target.operation.outputs)
        self._has_refused = False
        """Whether some invalid case got the refusal that it should."""
        self._base: Case | None = None
        """The first case that succeeded."""
        self._subject: Record | None = None
        """The record that it was about, which the cases after it are about too."""

    def gather(self) -> None:
        """Read once, for the ids in the reply."""
        if not self.attempt(self.role.least) and self.role.most.context != self.role.least.context:
            self.attempt(self.role.most)

    def run(self, max_cases: int) -> None:
        role, start = self.role, self.sends
        firsts = [role.least, *[role.most] * (role.most.context != role.least.context)]
        for case in firsts[:max_cases]:
            self.attempt(case)
        for record in self._stand_ins():
            if not self._base and self.sends - start < max_cases:
                self.attempt(role.least, record)
        if not self._base:
            self._look_for_missed()
        base = self._base or role.least
        if role.target.operation.secured and self.sends - start < max_cases:
            self.attempt(base._replace(name="no credentials"), anonymous=True)
        tried: list[tuple[Case, Record | None]] = [
            (each, None) for each in self._cases(base, max_cases)
        ]
        if not role.writes:
            found = self.identities.subjects()
            for is_own in (True, False):
                chosen = [each for each in found if each.is_own == is_own][:RECORDS_READ]
                tried += [(base._replace(name="another record"), each) for each in chosen]
        if self._base and self._subject:
            tried.append((base._replace(name="a made-up id"), NOBODY))
            if role.intent in ("change", "delete"):
                tried.append((base._replace(name=_AGAIN), self._subject))
        room = max(max_cases - self.sends + start, 0)
        self.left_out = max(len(tried) - room, 0)
        for index in sorted(self._chance.sample(range(len(tried)), len(tried) - self.left_out)):
            self.attempt(*tried[index])
        self._look_for_missed()
        self._drop_echoes()
        for kind in () if self._has_refused else ("accepted", "crash"):
            self._join_invalid(kind)
        for key in list(self.evidence):
            self._shrink(key)
        for shown in self.evidence.values():
            for record in self._records.named(role, shown.arguments).values():
                # What the case itself made must go, or its repeat is refused as a duplicate.
                if not (role.intent == "create" and record.kinds & role.kinds):
                    record.keep()

    def attempt(
        self, case: Case, subject: Record | None = None, *, anonymous: bool = False
    ) -> bool:
        """Send one case, and note what its reply shows. True if it is a success."""
        if subject and subject.may_be_renamed and self.role.intent == "change":
            return False
        usual = self._subject
        if usual and (usual.may_be_gone or usual.may_be_renamed):
            usual = None
        filled = self.identities.filled(case.context, subject or usual)
        if filled is None:
            return False
        arguments = case.applied(filled.arguments)
        answer = self._send(self.role, arguments, case.expected == "valid", anonymous)
        if isinstance(answer, WirebenchError) and answer.code in _UNWRITABLE:
            return False  # The protocol has no way to write it, or knows that it is not valid.
        self.sends += 1
        if not isinstance(answer, Sent):
            self._unanswered(case, arguments, subject, answer)
            return False
        found = list(
            symptoms(
                answer.subject, lists_refusals=self._lists_refusals, is_routed=subject is NOBODY
            )
        )
        if not answer.exchange.ok:
            self.refusal = self.refusal or (answer if case.expected == "valid" else None)
            if case.expected == "invalid" and all(each.kind != "crash" for each in found):
                self._has_refused = True
        elif anonymous:
            found.append(Symptom("unsecured", "The operation answered without credentials."))
        elif case.expected == "invalid":
            found.append(Symptom("accepted", "The service accepted a request that is not valid."))
            if case.edge and (names := names_in(case.path)):
                self._records.note_accepted(self.role, names[-1], case.edge.value)
        for symptom in found:
            if self._records.is_echo(self.role, symptom, answer.exchange.response.text or ""):
                continue
            is_absent = answer.exchange.status == 404 or (
                symptom.kind in ("crash", "undeclared-status") and self._is_absent(case, arguments)
            )
            self._note(Evidence(symptom, case, arguments, answer, subject, is_absent))
        if filled.subject and not (case.edge or anonymous):
            self._compare(case, arguments, filled.subject, answer)
        if answer.exchange.ok:
            if filled.subject and self.identities.renames(filled, arguments):
                filled.subject.may_be_renamed = True
            self._succeeded(case, arguments, filled.subject, answer)
        return answer.exchange.ok

    def removes(self, record: Record) -> bool:
        """Delete a record, for the clean-up. True if it is gone, whoever removed it."""
        filled = self.identities.filled(self.role.least.context, record)
        answer = filled and self._send(self.role, filled.arguments, True, False)
        if not isinstance(answer, Sent):
            return False
        return answer.exchange.ok or (answer.exchange.status == 404 and not record.may_be_renamed)

    def _look_for_missed(self) -> None:
        """A record that it does not find, while the service goes on showing it, is a finding."""
        missed, self._missed = self._missed, {}
        if ("not-found", "") in self.evidence:
            return
        suspects = [each for each in missed.items() if not self._has_found(each[0])]
        theirs = [each for each in suspects if not each[0].is_own][:_SUSPECTS]
        own = [each for each in suspects if each[0].is_own][:_SUSPECTS]
        if not self._may_hide:
            suspects = theirs + own  # One that was there before outlives a restart.
        else:
            # Rights do not explain it if its own are missed too, which may be on a later page.
            suspects = own + theirs if own and not self.successes else own
        for record, found in suspects:
            if self._witnesses.show(record, found.arguments):
                self._ask_again(record, found)
                return

    def _has_found(self, record: Record) -> bool:
        return record in self._found or record.is_written or record.may_be_gone

    def _ask_again(self, record: Record, found: Evidence) -> None:
        """A store may take a moment to show a record everywhere, or to drop it from its lists."""
        for pause in SETTLING_SECONDS:
            self._wait(pause)
            self.attempt(found.case, record)
            if (again := self._missed.pop(record, None)) is None:
                return
        if again and (shown := self._witnesses.show(record, again.arguments)):
            said = f"The service does not find this record, though {shown}."
            self._note(again._replace(symptom=Symptom("not-found", said)))

    def _compare(self, case: Case, arguments: JsonObject, record: Record, sent: Sent) -> None:
        """A record that the service has shown must be found, and a read must give that one."""
        witnesses, exchange = self._witnesses, sent.exchange
        if not witnesses.concern(record, arguments):
            return
        if exchange.ok:
            self._found.add(record)
        elif says_not_found(exchange):
            self._may_hide = self._may_hide or witnesses.may_hide(exchange)
            missed = Evidence(Symptom("not-found", ""), case, arguments, sent, record)
            self._missed.setdefault(record, missed)
        if self.role.writes or not exchange.ok or ("wrong-record", "") in self.evidence:
            return
        other = witnesses.other_key(arguments, exchange)
        if other is not None and (shown := witnesses.show(record, arguments)):
            key = leaves(arguments)[self.role.subjects[-1]]
            said = f"The service gave the record {other} for {key}, though {shown}."
            self._note(
                Evidence(Symptom("wrong-record", said), case, arguments, sent, record, key=key)
            )

    def _is_absent(self, case: Case, arguments: JsonObject) -> bool:
        role, named = self.role, self._records.named(self.role, arguments)
        asked = [path for path in role.subjects[-1:] if path in role.references]
        # The name or key that a write gives its own record refers to none.
        is_own = role.writes and role.references.get(case.path) == role.kinds
        if case.path in role.references and (case.path in role.subjects or not is_own):
            asked.append(case.path)
        return case.name == _AGAIN or any(path not in named for path in asked)

    def _stand_ins(self) -> list[Record]:
        """An earlier write may have closed the first record, and its own may all be drafts."""
        others = self.identities.subjects()[1:]
        newest = [] if self.role.writes else [each for each in others if each.is_own][-1:]
        return list(dict.fromkeys(others[: _STAND_INS - 1] + newest + others[-1:]))

    def _succeeded(
        self, case: Case, arguments: JsonObject, subject: Record | None, sent: Sent
    ) -> None:
        role = self.role
        self.successes += case.expected == "valid"
        if subject and role.writes and role.intent != "create":
            subject.is_written = True
        if not (case.edge or self._base):
            self._base, self._subject = case, subject
        if not (validation := sent.subject.validate()).checked and sent.exchange.response.body:
            self.unchecked.update(dict.fromkeys(() if validation.undeclared else validation.notes))
        is_upsert = role.intent == "change" and bool(role.own_name) and subject is None
        if not role.writes:
            self._records.read(role, arguments, sent.exchange.result)
        elif role.intent == "create" or sent.exchange.status == 201 or is_upsert:
            self._records.created(role, arguments, sent.exchange, subject)
        elif role.intent == "delete" and subject and subject.kinds & role.kinds:
            self._records.forget(subject)

    def _unanswered(
        self, case: Case, arguments: JsonObject, subject: Record | None, error: WirebenchError
    ) -> None:
        if not (isinstance(error, SendError) and error.delivered) or error.code == "cancelled":
            raise error
        self._note(Evidence(Symptom("crash", error.message), case, arguments, error, subject))
        if error.code == "timeout":
            raise error  # Each further case could take as long.

    def _note(self, found: Evidence) -> None:
        key = self._key(found)
        known = self.evidence.get(key)
        if known is None or _size(found) < _size(known):
            self.evidence[key] = found

    def _drop_echoes(self) -> None:
        """A field that takes any value also takes a null, and gives it back."""
        for key, (symptom, case, *_) in list(self.evidence.items()):
            names = names_in(case.path)
            is_unchecked = ("accepted", "/".join(names)) in self.evidence
            if (
                is_unchecked
                and case.edge
                and case.expected != "valid"
                and [symptom.field] == names[-1:]
            ):
                self._records.note_accepted(self.role, symptom.field, case.edge.value)
                del self.evidence[key]

    def _join_invalid(self, kind: str) -> None:
        """An operation that refuses no invalid case has one fault, and not one for each field."""
        keys = [
            key
            for key, found in self.evidence.items()
            if key[0] == kind and found.case.expected == "invalid"
        ]
        if len(keys) >= _ALIKE:
            first = min(keys, key=lambda key: _size(self.evidence[key]))
            self.also[first] = [self.evidence.pop(key).case.label for key in keys if key != first]

    def _key(self, found: Evidence) -> tuple[str, str]:
        """A crash, or an accepted request, is put down to the place that the case changed."""
        kind, cause = found.symptom.kind, found.symptom.cause
        if kind == "accepted" or (kind == "crash" and self._base):
            # A case that is given its record has changed the id.
            has_record = found.subject is not None and found.case.edge is None
            path = self.role.subjects[-1] if has_record and self.role.subjects else found.case.path
            cause = "/".join(names_in(path))
        if kind == "crash":
            for key, known in self.evidence.items():
                if key[0] == kind and found.case.is_inside(known.case):
                    return key
        return kind, cause

    def _cases(self, base: Case, max_cases: int) -> Iterator[Case]:
        seen = {jsontext.dump(base.context)}
        role = self.role
        searches = () if role.writes else fruitless(role.target, role.most.context, base.context)
        for case in chain(variations(role.target, base.context, max_cases), searches):
            text = jsontext.dump(case.applied(case.context))
            if text not in seen and self.identities.allows(case) and self._shows_on_the_wire(case):
                seen.add(text)
                yield case

    def _shows_on_the_wire(self, case: Case) -> bool:
        """JSON can be wrong in ways that a query or an XML document has no way to say."""
        if case.expected == "valid" or case.edge is None:
            return True
        try:
            valid, wrong = (
                self._draft(each) for each in (case.context, case.applied(case.context))
            )
        except (WirebenchError, LookupError, TypeError, AttributeError, ValueError):
            return False
        if wrong.files == valid.files:
            return wrong.fields != valid.fields and case.edge.is_wrong_as_text
        message = Message.of_text(next(iter(wrong.files.values()), ""))
        return bool(
            self._bench.pipeline.validate(self.role.target, message, "request", None).problems
        )

    def _draft(self, arguments: JsonObject) -> Draft:
        target = self.role.target
        return self._bench.plugins.generate(target.contract, target.operation, arguments, "call")

    def _shrink(self, key: tuple[str, str]) -> None:
        """Leave out one optional field after another, for as long as the finding stays."""
        first = self.evidence[key]
        if first.symptom.kind in _NOT_SHRUNK or isinstance(first.answer, SendError):
            return
        paths = [path for path, _ in members(first.case.context) if isinstance(path[-1], str)]
        attempts = 0
        for path in paths:
            case = self.evidence[key].case
            is_needed = (
                case.path[: len(path)] == path or path[: len(case.path) or None] == case.path
            )
            if is_needed or attempts == _SHRINKS or path not in dict(members(case.context)):
                continue
            smaller = put(case.context, path, UNSET)
            if not self.role.target.checker.problems(smaller):
                attempts += 1
                others = dict(self.evidence)
                self.attempt(case._replace(context=smaller, name="these fields"), first.subject)
                self.evidence = others | {key: self.evidence[key]}


def _size(found: Evidence) -> tuple[bool, int]:
    """A valid case says more than an invalid one."""
    return found.case.expected != "valid", sum(1 for _ in members(found.arguments))
