"""Runs a Bruno collection as it is, by the rules of its command line."""
