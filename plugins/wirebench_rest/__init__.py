"""The rest plugin."""
