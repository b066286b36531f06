"""Judging a response: by its request's assertions, and against its golden."""
