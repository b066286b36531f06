"""Between JSON and envelopes, in both directions."""
