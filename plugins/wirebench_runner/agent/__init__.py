"""The tools with which an agent runs a suite, and writes and runs a sequence."""
