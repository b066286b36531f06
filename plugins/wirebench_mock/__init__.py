"""The mock plugin."""
