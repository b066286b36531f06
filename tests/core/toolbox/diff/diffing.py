from decimal import Decimal

from wirebench_core.model.exchange import Message
from wirebench_core.model.findings import Rules
from wirebench_core.toolbox import jsontext
from wirebench_core.toolbox.diff import compare


def diff(expected, actual, *, ignore=(), unordered=(), tolerance=None, qnames=(), content_type=""):
    """Compare two texts, or two JSON values."""
    margins = {rule: Decimal(margin) for rule, margin in (tolerance or {}).items()}
    rules = Rules(ignore=tuple(ignore), unordered=tuple(unordered), tolerance=margins)
    sides = (side if isinstance(side, str) else jsontext.dump(side) for side in (expected, actual))
    return compare(*(Message.of_text(side, content_type) for side in sides), rules, qnames=qnames)


def changes(expected, actual, **rules):
    found = diff(expected, actual, **rules).changes
    return [(change.kind, change.path, change.expected, change.actual) for change in found]
