"""The marker that redaction writes in place of a secret, and that a comparison accepts for it."""

MASK = "<redacted>"
MASK_IN_XML = "&lt;redacted&gt;"
