"""The work of `auth set`: options become edits of the project's files."""
