"""The driver: its file, and the pure code that follows it. Nothing here sends or learns."""
