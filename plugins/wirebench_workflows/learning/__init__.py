"""From recordings to a gated driver. Nothing here knows a target or a protocol."""
