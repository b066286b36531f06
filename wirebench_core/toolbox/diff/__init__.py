"""Comparison of two bodies by meaning: JSON, XML or text, under a golden's rules."""

from wirebench_core.toolbox.diff.comparing import compare
from wirebench_core.toolbox.diff.showing import clip, from_difference, render_changes, rules_to_hide

__all__ = ["clip", "compare", "from_difference", "render_changes", "rules_to_hide"]
