"""The `scripts` of a project's requests, folders and containers."""
