"""The runner plugin."""
