"""The soap plugin."""
