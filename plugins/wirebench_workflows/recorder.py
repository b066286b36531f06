"""The recordings that are open in this process, and their way to the store."""

import threading
from collections.abc import Collection
from dataclasses import dataclass, field

from msgspec import structs

from wirebench_core.errors import RefusedError, UsageError
from wirebench_core.model.shown import MASK
from wirebench_core.redaction import HANDLE
from wirebench_core.toolbox import ids, jsontext
from wirebench_core.toolbox.jsontext import Json, JsonObject
from wirebench_core.workbench import Workbench
from wirebench_workflows.recording import CREDENTIAL, DEFAULT_GOAL, Recording
from wirebench_workflows.store import Store
from wirebench_workflows.targets.conversation import Answer, Conversation
from wirebench_workflows.targets.credentials import typed_in, with_markers

MAX_OPEN = 32
MAX_STEPS = 2000


@dataclass
class OpenRecording:
    """A recording that is still taking steps."""

    conversation: Conversation
    goal: str | None = None
    inputs: JsonObject | None = None
    """The goal and the inputs of the run that was handed over, if one was."""
    lock: threading.Lock = field(default_factory=threading.Lock)


class Recorder:
    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self._recordings: dict[tuple[str, str], OpenRecording] = {}
        self._lock = threading.Lock()
        self._typed: dict[str, str] = {}
        """By marker, the credentials that were typed in this process."""
        self.logins: dict[tuple[str, str | None], JsonObject] = {}
        """By workflow and environment, those that every recording typed alike and none named."""

    @classmethod
    def of(cls, bench: Workbench) -> "Recorder":
        return bench.once(__name__, lambda: cls(bench))

    def restored(self, recorded: Json) -> Json:
        """Put each credential that was typed in this process in the place of its marker."""

        def restore(scalar: Json) -> Json:
            if not isinstance(scalar, str):
                return scalar
            return CREDENTIAL.sub(lambda marker: self._typed.get(marker[0], marker[0]), scalar)

        return jsontext.map_scalars(recorded, restore)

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

    def open_ids(self) -> list[tuple[str, str]]:
        with self._lock:
            return [key for key, opened in self._recordings.items() if opened.conversation.answers]

    def step(
        self,
        key: tuple[str, str],
        target: str | None,
        command: str,
        arguments: JsonObject,
        environment: str | None,
    ) -> tuple[Answer, int]:
        """Send and record one step. Also returns its place in the recording."""
        with self._lock:
            opened = self._recordings.get(key) or self._open(
                key, OpenRecording(Conversation(self._bench, None))
            )
        with opened.lock:
            conversation = opened.conversation
            if environment != conversation.environment and not conversation.answers:
                conversation.close()
                conversation = opened.conversation = Conversation(self._bench, environment)
            elif environment not in (None, conversation.environment):
                raise UsageError(
                    "invalid-input", "A recording stays in the environment of its first step."
                )
            if len(conversation.answers) >= MAX_STEPS:
                raise RefusedError(
                    "too-large", f"A recording holds {MAX_STEPS} steps. Record a shorter task."
                )
            answer = conversation.send(*conversation.resolve(target, command, arguments))
            return answer, len(conversation.answers) - 1

    def hand_over(self, name: str, opened: OpenRecording) -> str:
        """Keep an escalated run open as a recording, so that its caller can finish it."""
        key = (name, f"run-{ids.new_id()[-8:].lower()}")
        with self._lock:
            self._open(key, opened)
        return key[1]

    def finish(
        self, key: tuple[str, str], goal: str | None, inputs: JsonObject | None
    ) -> tuple[int, Recording]:
        opened = self._find(key)
        with opened.lock:
            given = opened.inputs if inputs is None else inputs
            recording = self._redacted(
                opened.conversation, goal or opened.goal or DEFAULT_GOAL, given or {}
            )
            number = Store(self._bench, key[0]).add(recording)
        self.discard(key)
        return number, recording

    def discard(self, key: tuple[str, str]) -> int:
        """Close an open recording, and return how many steps it had."""
        conversation = self._find(key).conversation
        with self._lock:
            self._recordings.pop(key, None)
        conversation.close()
        return len(conversation.answers)

    def close(self) -> None:
        for opened in self._recordings.values():
            opened.conversation.close()

    def _find(self, key: tuple[str, str]) -> OpenRecording:
        opened = self._recordings.get(key)
        if opened is None or not opened.conversation.answers:
            which = f" '{key[1]}'" if key[1] else ""
            raise UsageError(
                "recording-not-found",
                f"'{key[0]}' has no open recording{which}. Its first step opens one.",
            )
        return opened

    def _open(self, key: tuple[str, str], opened: OpenRecording) -> OpenRecording:
        """Add a recording. If too many are open, close one with no step, or else the oldest run."""
        if len(self._recordings) >= MAX_OPEN:
            spare = [
                other for other, kept in self._recordings.items() if not kept.conversation.answers
            ]
            spare += [other for other, kept in self._recordings.items() if kept.goal]
            if spare:
                self._recordings.pop(spare[0]).conversation.close()
            elif opened.goal is None:
                raise RefusedError(
                    "too-many-recordings",
                    f"{MAX_OPEN} recordings are open. Finish or discard one.",
                )
        self._recordings[key] = opened
        return opened

    def _redacted(self, conversation: Conversation, goal: str, inputs: JsonObject) -> Recording:
        """Make the recording to store, with a marker of its own for each credential."""
        identifier = ids.new_id()
        masker = self._bench.masker()
        shown_inputs = masker.value(inputs)
        if not typed_in(inputs, masker.found).keys() >= conversation.typed.keys():
            shown_inputs = None  # A password may be an input under any name.
        typed = conversation.typed | typed_in(inputs, masker.found)
        answers = conversation.answers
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
            return jsontext.map_scalars(with_markers(true, shown, of_typed), without_secrets)

        return Recording(
            id=identifier,
            goal=goal,
            inputs=marked(inputs, shown_inputs),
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
