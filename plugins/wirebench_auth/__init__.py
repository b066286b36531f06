"""The auth plugin."""
