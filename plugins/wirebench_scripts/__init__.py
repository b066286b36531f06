"""The script sandbox, and the runs of collections that need it."""
