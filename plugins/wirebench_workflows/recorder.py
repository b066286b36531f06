"""The recordings that are open in this process, and their way to the store."""

import re
import threading
from collections.abc import Collection, Mapping

from msgspec import structs

from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.redaction import HANDLE, MASK, MIN_SECRET_LENGTH, is_common
from wirebench_core.toolbox import ids, jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.verbs.narrowing import Narrowing
from wirebench_core.workbench import Workbench
from wirebench_workflows.recording import CREDENTIAL, DEFAULT_GOAL, Recording
from wirebench_workflows.results import Recorded, Stepped
from wirebench_workflows.store import Store
from wirebench_workflows.targets.conversation import Conversation, typed_in
from wirebench_workflows.verbs import DoneInput, StepInput

MAX_OPEN = 32
MAX_STEPS = 2000


class Recorder:
    def __init__(self, bench: Workbench) -> None:
        self._bench, self._lock = bench, threading.Lock()
        self._open: dict[tuple[str, str], Conversation] = {}
        self._typed: dict[str, str] = {}
        """By marker, the credentials that were typed in this process."""
        self.logins: dict[tuple[str, str | None], JsonObject] = {}
        """By workflow and environment, those that every recording typed alike and none named."""

    @classmethod
    def of(cls, bench: Workbench) -> "Recorder":
        return bench.once(__name__, lambda: cls(bench))

    def open_ids(self) -> list[tuple[str, str]]:
        with self._lock:
            return [key for key, conversation in self._open.items() if conversation.answers]

    def step(self, given: StepInput) -> Stepped:
        key = (Store(self._bench, given.protocol).name, given.recording)
        narrowing, notes = Narrowing(given.select, given.fields), list[str]()
        conversation = self._open.get(key) or self._add(key, Conversation(self._bench, None))
        with conversation.lock:
            if (index := len(conversation.answers)) == 0:
                conversation.close()
                conversation.environment = given.environment
            if given.environment not in (None, conversation.environment):
                raise UsageError(
                    "invalid-input", "A recording stays in the environment of its first step."
                )
            if index >= MAX_STEPS:
                raise RefusedError(
                    "too-large", f"A recording holds {MAX_STEPS} steps. Record a shorter task."
                )
            target, command = conversation.resolve(given.target, given.command, given.arguments)
            answer = conversation.send(target, command, unchecked=given.unchecked)
        return Stepped(
            protocol=given.protocol,
            recording=given.recording or None,
            step=index,
            command=answer.command,
            status=answer.status,
            outcome=answer.step.outcome,
            ok=answer.step.ok,
            headers=answer.step.reply["headers"],
            response=answer.response(narrowing, notes),
            notes=notes,
            handles=answer.handles,
            history_id=answer.history_id,
        )

    def hand_over(self, name: str, run: Conversation) -> str:
        """Keep an escalated run open as a recording, so that its caller can finish it."""
        recording = f"run-{ids.new_id()[-8:].lower()}"
        self._add((name, recording), run)
        return recording

    def finish(self, given: DoneInput) -> Recorded:
        store, key = Store(self._bench, given.protocol), (given.protocol, given.recording)
        conversation = self._open.get(key)
        if conversation is None or not conversation.answers:
            which = f" '{given.recording}'" if given.recording else ""
            raise UsageError(
                "recording-not-found",
                f"'{store.name}' has no open recording{which}. Its first step opens one.",
            )
        goal = None if given.discard else given.goal or conversation.goal or DEFAULT_GOAL
        inputs = conversation.inputs if given.inputs is None else given.inputs
        with conversation.lock, self._lock:
            number = store.add(self._redacted(conversation, goal, inputs)) if goal else None
            self._open.pop(key, conversation).close()
        return Recorded(
            protocol=store.name,
            session_index=number,
            sessions=len(store.numbers()),
            steps=len(conversation.answers),
            goal=goal,
            discarded=given.discard,
        )

    def close(self) -> None:
        for conversation in self._open.values():
            conversation.close()

    def restored(self, recorded: JsonObject) -> JsonObject:
        """The inputs of a recording, with the credentials that were typed in this process."""

        def restore(marker: re.Match[str]) -> str:
            return jsontext.escape_string(self._typed.get(marker[0], marker[0]))

        return dict(jsontext.parse(CREDENTIAL.sub(restore, jsontext.dump(recorded))))

    def keep_login(
        self, name: str, recordings: Collection[Recording], keys: Collection[str]
    ) -> None:
        """Remember the credentials that all recordings typed alike, for runs in this process.

        A caller who took a password for a fixed value will not think to pass it to a run.
        """
        for environment in {recording.environment for recording in recordings}:
            there = [self.restored(r.inputs) for r in recordings if r.environment == environment]
            self.logins[name, environment] = {
                key: value
                for key in keys
                if isinstance(value := there[0].get(key), str)
                and not CREDENTIAL.search(value)
                and all(inputs.get(key) == value for inputs in there)
            }

    def _add(self, key: tuple[str, str], conversation: Conversation) -> Conversation:
        """If too many are open, one with no step is closed, or else the oldest run."""
        with self._lock:
            if len(self._open) >= MAX_OPEN:
                spare = [other for other, kept in self._open.items() if not kept.answers]
                if spare := spare or [other for other, kept in self._open.items() if kept.goal]:
                    self._open.pop(spare[0]).close()
                elif conversation.goal is None:
                    message = f"{MAX_OPEN} recordings are open. Finish or discard one."
                    raise RefusedError("too-many-recordings", message)
            return self._open.setdefault(key, conversation)

    def _redacted(self, conversation: Conversation, goal: str, inputs: JsonObject) -> Recording:
        """Make the recording to store, with a marker of its own for each credential."""
        identifier, masker, answers = ids.new_id(), self._bench.masker(), conversation.answers
        shown_inputs, named = masker.value(inputs), typed_in(inputs, masker.found)
        typed = [value for answer in answers for value in answer.typed] + named
        handles = HANDLE.findall(jsontext.dump([inputs, [answer.step for answer in answers]]))
        secrets = dict.fromkeys([*typed, *handles, MASK])
        markers = {text: f"<credential:{identifier[-8:]}n{at}>" for at, text in enumerate(secrets)}
        of_typed = {value: markers[value] for value in typed}
        self._typed.update({marker: value for value, marker in of_typed.items()})

        def without_secrets(scalar: Json) -> Json:
            if type(scalar) is not str:
                return scalar
            text = HANDLE.sub(lambda handle: markers[handle[0]], self._bench.redactor.text(scalar))
            return text.replace(MASK, markers[MASK])

        def marked(true: Json, shown: Json) -> Json:
            return jsontext.map_scalars(_with_markers(true, shown, of_typed), without_secrets)

        return Recording(
            id=identifier,
            goal=goal,
            # A password that no input is named for may be an input under any name.
            inputs=marked(inputs, shown_inputs if set(typed) == set(named) else None),
            steps=tuple(
                structs.replace(
                    answer.step,
                    arguments=marked(answer.step.arguments, answer.shown_arguments),
                    reply=marked(answer.step.reply, answer.step.reply),
                )
                for answer in answers
            ),
            environment=conversation.environment,
        )


def _with_markers(true: Json, shown: Json, markers: Mapping[str, str]) -> Json:
    """`true`, with a marker in the place of each credential.

    A common one, such as `admin`, is replaced only where `shown` has it masked.
    """
    if isinstance(true, dict | list):
        if type(shown) is not type(true) or len(shown) != len(true):
            return jsontext.map_scalars(true, lambda item: _with_markers(item, None, markers))
        if isinstance(shown, list):
            return [_with_markers(item, shown[at], markers) for at, item in enumerate(true)]
        return {key: _with_markers(true[key], shown.get(key), markers) for key in true}
    text = str(true) if type(true) in (str, int) else ""
    present = [each for each in markers if each in text and not (true == shown and is_common(each))]
    if type(true) is int or not present:
        return markers[text] if text in present else true
    patterns = [
        re.escape(value)
        if len(value) >= MIN_SECRET_LENGTH
        else rf"(?<![^\s=:]){re.escape(value)}(?![^\s&;])"
        for value in sorted(present, key=len, reverse=True)
    ]
    return re.sub("|".join(patterns), lambda match: markers[match[0]], text)
