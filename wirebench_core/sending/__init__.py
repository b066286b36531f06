"""The one send pipeline: resolve, expand, authenticate, hand to the protocol, check, record."""
