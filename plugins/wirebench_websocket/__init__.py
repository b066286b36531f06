"""The websocket plugin."""
