"""The one way out: all that leaves the process, other than a request itself, is masked here.

A secret is known by its value (`secrets`), and is masked in all output. A credential is recognised
in a message (`policy`), by its name (`names`) and by what it looks like (`shapes`).
"""

from wirebench_core.model.shown import MASK
from wirebench_core.redaction.findings import shown_assertion, shown_baseline, shown_change
from wirebench_core.redaction.fingerprints import put_fingerprints_in, without_fingerprints
from wirebench_core.redaction.handles import HANDLE, numbered
from wirebench_core.redaction.masker import Masker
from wirebench_core.redaction.names import Names
from wirebench_core.redaction.redactor import Redactor
from wirebench_core.redaction.references import Place, with_references
from wirebench_core.redaction.shapes import MIN_SECRET_LENGTH, is_common, is_distinctive
from wirebench_core.redaction.spans import ANY_MASK, Found

__all__ = [
    "ANY_MASK",
    "HANDLE",
    "MASK",
    "MIN_SECRET_LENGTH",
    "Found",
    "Masker",
    "Names",
    "Place",
    "Redactor",
    "is_common",
    "is_distinctive",
    "numbered",
    "put_fingerprints_in",
    "shown_assertion",
    "shown_baseline",
    "shown_change",
    "with_references",
    "without_fingerprints",
]
