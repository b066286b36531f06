"""The one way out: all that leaves the process, other than a request itself, is masked here.

Two things are masked. A secret is known by its value, and is masked wherever it stands. A
credential is known by the name that it stands under, and is masked in messages only.
"""

from wirebench_core.model.shown import MASK
from wirebench_core.redaction.echoes import Found
from wirebench_core.redaction.findings import shown_assertion
from wirebench_core.redaction.handles import HANDLE
from wirebench_core.redaction.masker import Masker
from wirebench_core.redaction.names import Names
from wirebench_core.redaction.redactor import Redactor
from wirebench_core.redaction.secrets import SHORTEST_ECHO

__all__ = [
    "HANDLE",
    "MASK",
    "SHORTEST_ECHO",
    "Found",
    "Masker",
    "Names",
    "Redactor",
    "shown_assertion",
]
