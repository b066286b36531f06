"""The nwire plugin."""
