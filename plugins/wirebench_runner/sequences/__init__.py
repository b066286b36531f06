"""Sequences: requests and calls sent in turn, with values between them, loops and teardown."""
