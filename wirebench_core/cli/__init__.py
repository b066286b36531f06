"""The terminal front: each verb becomes a command."""
