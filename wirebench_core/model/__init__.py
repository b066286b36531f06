"""The vocabulary that passes through the hooks. Every module here is public to plugins."""
