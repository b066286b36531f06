"""The workflows plugin."""
