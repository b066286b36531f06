"""XPath and JSONPath over a message. An expression reaches nothing but that message."""

from wirebench_core.toolbox.query.evaluation import evaluate, evaluate_bound
from wirebench_core.toolbox.query.matches import Language, Matches
from wirebench_core.toolbox.query.mistakes import absent_field, require_syntax

__all__ = ["Language", "Matches", "absent_field", "evaluate", "evaluate_bound", "require_syntax"]
