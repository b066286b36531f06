"""Comparison of two bodies by meaning: JSON, XML or text, under a golden's rules."""

from wirebench_core.toolbox.diff.comparing import compare
from wirebench_core.toolbox.diff.showing import clip, render_changes, rules_to_hide

__all__ = ["clip", "compare", "render_changes", "rules_to_hide"]
