"""XPath and JSONPath over a message. An expression reaches nothing but that message."""

from wirebench_core.toolbox.query.evaluation import evaluate, evaluate_bound
from wirebench_core.toolbox.query.matches import Language, Matches

__all__ = ["Language", "Matches", "evaluate", "evaluate_bound"]
