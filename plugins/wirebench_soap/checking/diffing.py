"""Compare envelopes by meaning: shared values in their places, and fault codes by namespace."""

from wirebench_core.errors import UsageError
from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Diff, Rules
from wirebench_core.toolbox.diff import compare
from wirebench_core.toolbox.xmlnames import qualified
from wirebench_soap import names
from wirebench_soap.codec.envelope import Envelope
from wirebench_soap.codec.references import inlined

_HOLD_NAMES = frozenset(
    {
        "faultcode",
        qualified(names.ENVELOPE_11, "faultcode"),
        qualified(names.ENVELOPE_12, "Value"),
        qualified(names.ENCODING_11, "arrayType"),
        qualified(names.ENCODING_12, "itemType"),
    }
)


def diff(expected: Message, actual: Message, rules: Rules) -> Diff:
    return compare(
        _without_references(expected), _without_references(actual), rules, qnames=_HOLD_NAMES
    )


def _without_references(message: Message) -> Message:
    envelope = Envelope.within(message)
    if envelope is None:
        return message
    prepared = Message.of_text(message.text or "", message.content_type)
    try:
        prepared.xml = inlined(envelope.root, envelope.body)
    except UsageError:
        # Past the limits of expansion, the references themselves can still be compared.
        return message
    return prepared
