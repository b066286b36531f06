"""What both ends of the surface agree on. docs/inspection.md shows the JSON."""

ROOT = "/_nwire"
MANIFEST = "/manifest"
EVENTS = "/events/recent"
TELEMETRY = "/telemetry/recent"
DISPATCH = "/dispatch"

DIALECT = "wirebench/1"
"""A manifest with this `dialect` promises that a dispatch answers with the events it caused."""

KEPT_RECORDS = 500
"""The size of a ring buffer, and so the most records that a client asks for."""
