"""The ui plugin."""
